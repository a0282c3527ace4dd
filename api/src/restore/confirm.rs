//! The operator's word on a restored database. It is given to Postgres itself, since no token can
//! be trusted.

use anyhow::{Context, anyhow, ensure};
use chrono::Utc;
use serde::Serialize;
use serde_json::json;
use sqlx::{Connection, PgConnection};
use tapfleet_protocol::{DEFAULT_TEAM, DeliveryAttempt, ErrorCode, TaskError};
use uuid::Uuid;

use super::{Doubt, watch::RestoreDetector};
use crate::{
    audit::{self, Actor, SYSTEM},
    credentials::{self, generate_secret},
    db::connect_and_migrate,
    error::Result,
    transitions,
};

const MAY_HAVE_RUN: &str =
    "the database was restored from a backup, and the task may have run since that was made";
const MAY_HAVE_BEEN_SENT: &str =
    "the database was restored from a backup, and this may have been sent since";

pub struct Restore(PgConnection);

/// What a database would bring back to life.
#[derive(Serialize)]
pub struct Findings {
    pub doubt: Option<Doubt>,
    pub tokens: Vec<String>,
    pub tasks: i64,
    pub schedules: Vec<String>,
    pub deliveries: i64,
    pub webhooks: Vec<String>,
}

/// What the operator vouches for.
#[derive(Serialize)]
pub struct Keep {
    pub tokens: Vec<String>,
    /// Tasks that have not ended, schedules, and deliveries that are pending.
    pub work: bool,
}

impl Restore {
    pub async fn open(database_url: &str) -> anyhow::Result<Self> {
        connect_and_migrate(database_url).await.map(Self)
    }

    pub async fn findings(&mut self) -> anyhow::Result<Findings> {
        let doubt = RestoreDetector::default().check(&mut self.0).await?;
        let findings = sqlx::query!(
            r#"select array(select qualified(team, name) from tokens where revoked_at is null order by team, name) as "tokens!",
                   (select count(*) from tasks where finished_at is null) as "tasks!",
                   array(select qualified(team, name) from schedules where next_at is not null order by team, name) as "schedules!",
                   (select count(*) from deliveries where next_at is not null) as "deliveries!",
                   array(select qualified(team, name) from webhooks order by team, name) as "webhooks!""#
        );
        let row = findings.fetch_one(&mut self.0).await?;
        let (tasks, deliveries) = (row.tasks, row.deliveries);
        Ok(Findings {
            doubt,
            tokens: row.tokens,
            tasks,
            schedules: row.schedules,
            deliveries,
            webhooks: row.webhooks,
        })
    }

    /// Lets the fleet go on, without what is not kept. Gives a new admin's token if no lasting one
    /// is left.
    pub async fn confirm(&mut self, keep: &Keep) -> anyhow::Result<Option<String>> {
        let live = self.findings().await?.tokens;
        for name in &keep.tokens {
            ensure!(
                live.contains(name),
                "there is no live token {name:?} to keep: `tapfleet restore` lists them"
            );
        }
        let mut tx = self.0.begin().await?;
        let admin = settle(&mut tx, keep)
            .await
            .map_err(|error| anyhow!("nothing was changed: {error}"))?;
        tx.commit().await.context("nothing was changed")?;
        Ok(admin)
    }
}

async fn settle(tx: &mut PgConnection, keep: &Keep) -> Result<Option<String>> {
    sqlx::query!(
        "update database_origin set doubt = null, cluster = (pg_control_system()).system_identifier,
             timeline = current_timeline(), written_by = pg_current_xact_id()::xid"
    )
    .execute(&mut *tx)
    .await?;
    // Workers and readers know fences and entries that this database has yet to give out. The time
    // is past them all.
    sqlx::query!(
        "select from unnest(array['fences', pg_get_serial_sequence('audit', 'seq')]::regclass[]) counter,
             setval(counter, greatest(nextval(counter), (extract(epoch from now()) * 1000)::bigint))"
    )
    .execute(&mut *tx)
    .await?;
    if !keep.work {
        // What the backup had yet to publish becomes deliveries, which are dropped with the others.
        publish(tx).await?;
        drop_work(tx).await?;
    }
    let admin = drop_tokens(tx, &keep.tokens).await?;
    audit::record(
        tx,
        Actor::system(DEFAULT_TEAM),
        "database.confirmed",
        "database",
        json!({"kept": keep}),
    )
    .await?;
    publish(tx).await.map(|()| admin)
}

async fn publish(tx: &mut PgConnection) -> Result<()> {
    while !audit::publish_some(tx).await?.is_empty() {}
    Ok(())
}

async fn drop_work(tx: &mut PgConnection) -> Result<()> {
    let error = TaskError::new(ErrorCode::Restored, MAY_HAVE_RUN);
    transitions::fail_all(tx, SYSTEM, error).await?;
    sqlx::query!(r#"update schedules set request = request || '{"paused": true}', next_at = null"#)
        .execute(&mut *tx)
        .await?;
    sqlx::query!(
        "update deliveries set status = 'failed', next_at = null, attempts = attempts || $1 where status = 'pending'",
        json!([DeliveryAttempt { at: Utc::now(), status: None, error: Some(MAY_HAVE_BEEN_SENT.to_owned()) }])
    )
    .execute(tx)
    .await?;
    Ok(())
}

/// Sessions go whatever is kept, since a browser may have signed out and a link may have been
/// spent.
async fn drop_tokens(tx: &mut PgConnection, kept: &[String]) -> Result<Option<String>> {
    sqlx::query!(
        "with signed_out as (delete from sessions),
         revoked as (update tokens set revoked_at = now() where revoked_at is null and qualified(team, name) <> all($1) returning team, name)
         insert into audit_outbox (team, actor, type, subject, data) select team, $2, 'token.revoked', name, '{}' from revoked",
        kept,
        SYSTEM
    )
    .execute(&mut *tx)
    .await?;
    let secret = generate_secret();
    let made = sqlx::query!(
        r#"with made as (
               insert into tokens (id, name, role, hash) select $1, 'admin', 'admin', $2
               where not exists (select from tokens where team = 'default' and role = 'admin' and revoked_at is null and expires_at is null)
               on conflict do nothing returning name
           )
           insert into audit_outbox (actor, type, subject, data) select $3, 'token.created', name, '{"role": "admin"}' from made"#,
        Uuid::now_v7(),
        credentials::hash(&secret),
        SYSTEM
    );
    Ok((made.execute(tx).await?.rows_affected() == 1).then_some(secret))
}

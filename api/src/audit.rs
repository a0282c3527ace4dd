//! Writes the audit log. A write adds its entry to an outbox, and publishing numbers it and hands
//! it to webhooks.

use serde_json::Value;
use sqlx::PgConnection;

use crate::{caller::Caller, error::Result, locks::Lock};

/// The actor of what sweeps do.
pub const SYSTEM: &str = "system";
pub const PUBLISHED_AT_ONCE: i64 = 5_000;

/// Who has made a write, and in which team's log it goes.
#[derive(Clone, Copy)]
pub struct Actor<'a> {
    pub team: &'a str,
    pub name: &'a str,
}

impl<'a> Actor<'a> {
    pub fn system(team: &'a str) -> Self {
        Self { team, name: SYSTEM }
    }
}

impl<'a> From<&'a Caller> for Actor<'a> {
    fn from(caller: &'a Caller) -> Self {
        Self {
            team: caller.team(),
            name: &caller.name,
        }
    }
}

/// Call it in the transaction that makes the write. Triggers do it for tasks' events and devices'
/// statuses.
pub async fn record(
    tx: &mut PgConnection,
    actor: impl Into<Actor<'_>>,
    kind: &str,
    subject: &str,
    data: Value,
) -> sqlx::Result<()> {
    let Actor { team, name } = actor.into();
    let entry = sqlx::query!(
        "insert into audit_outbox (team, actor, type, subject, data) values ($1, $2, $3, $4, $5)",
        team,
        name,
        kind,
        subject,
        data
    );
    entry.execute(tx).await.map(drop)
}

/// For a write to what is `team`'s. If the caller is not of that team, both logs get it.
pub async fn record_in(
    tx: &mut PgConnection,
    caller: &Caller,
    team: &str,
    kind: &str,
    subject: &str,
    mut data: Value,
) -> sqlx::Result<()> {
    if team != caller.team() {
        let name = &format!("{}/{}", caller.team(), caller.name);
        record(tx, Actor { team, name }, kind, subject, data.clone()).await?;
        data["team"] = team.into();
    }
    record(tx, caller, kind, subject, data).await
}

/// Gives the count of each type. The lock lasts until the commit, so a reader that sees a number
/// has seen all before it.
pub async fn publish_some(tx: &mut PgConnection) -> Result<Vec<(String, i64)>> {
    Lock::Audit.take(tx, "").await?;
    let published = sqlx::query!(
        r#"with taken as (
               delete from audit_outbox where id = any(array(select id from audit_outbox order by id limit $1)) returning *
           ), logged as (
               insert into audit (team, at, actor, type, subject, data)
               select team, at, actor, type, subject, data from taken order by id returning *
           ), head as (
               update audit_head set seq = greatest(seq, (select max(seq) from logged))
           ), hooked as (
               insert into deliveries (team, webhook, seq, entry)
               select w.team, w.name, l.seq, to_jsonb(l) - 'team' from logged l
               join (select * from webhooks where disabled_at is null for key share) w
                   on l.team = w.team and l.type = any(w.events) and l.at >= w.created_at
           )
           select type as kind, count(*) as "count!" from logged group by type"#,
        PUBLISHED_AT_ONCE
    );
    Ok(published
        .map(|row| (row.kind, row.count))
        .fetch_all(tx)
        .await?)
}

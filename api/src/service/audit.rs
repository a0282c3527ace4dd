//! Records who made a write that is not in a task's journal, and reads both back.

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use sqlx::PgConnection;
use tapfleet_protocol::Role;

use super::tokens::Caller;
use crate::{Api, error::Result};

/// Call it in the transaction that makes the write.
pub async fn record(tx: &mut PgConnection, actor: &str, action: &str, subject: &str, data: Value) -> sqlx::Result<()> {
    sqlx::query!(
        "insert into audit (actor, action, subject, data) values ($1, $2, $3, $4)",
        actor,
        action,
        subject,
        data
    )
    .execute(tx)
    .await?;
    Ok(())
}

#[derive(Serialize)]
pub struct Entry {
    at: DateTime<Utc>,
    actor: String,
    action: String,
    subject: String,
    data: Value,
}

/// The newest steps of tasks, and for an admin the newest other writes among them.
pub async fn newest(api: &Api, caller: &Caller, most: i64) -> Result<Vec<Entry>> {
    let entries = sqlx::query_as!(
        Entry,
        r#"select at as "at!", actor as "actor!", action as "action!", subject as "subject!", data as "data!" from (
               (select at, actor, action, subject, data from audit where $2 order by id desc limit $1)
               union all
               (select at, actor, body->>'type', task_id::text, body->'data' from events order by at desc limit $1)
           ) entries order by at desc limit $1"#,
        most,
        caller.role == Role::Admin
    );
    Ok(entries.fetch_all(&api.db).await?)
}

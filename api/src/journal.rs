//! Every write to a task's events.
//!
//! Events are numbered without gaps, so a writer must hold the task's row lock or have just made
//! the row. The macros add their insert to a statement of `transitions`: a change and its event
//! then take one round trip, however many tasks they are for.

use serde_json::json;
use sqlx::PgConnection;
use tapfleet_protocol::EventBody;
use uuid::Uuid;

use crate::error::Result;

pub async fn append(
    tx: &mut PgConnection,
    task: Uuid,
    actor: &str,
    event: &EventBody,
) -> Result<()> {
    sqlx::query!(
        "insert into events (task_id, seq, at, attempt, actor, body)
             select id, (select coalesce(max(seq), 0) + 1 from events where task_id = $1), clock_timestamp(), attempt, $2, $3
             from tasks where id = $1",
        task, actor, json!(event)
    ).execute(tx).await?;
    Ok(())
}

/// Gives each task in `created (id)` its first event. The statement's own parameters begin at `$3`.
macro_rules! with_first_event {
    ($actor:expr, $event:expr, $with_created:literal, $($parameter:expr),+ $(,)?) => {
        sqlx::query!(
            $with_created + "
             insert into events (task_id, seq, attempt, actor, body)
             select id, 1, 1, $1, $2 from created",
            $actor,
            serde_json::json!($event),
            $($parameter),+
        )
    };
}

/// Appends an event to each task in `changed (id, attempt)`. The statement's own parameters begin
/// at `$3`.
macro_rules! with_next_event {
    ($actor:expr, $event:expr, $with_changed:literal, $($parameter:expr),+ $(,)?) => {
        sqlx::query!(
            $with_changed + "
             insert into events (task_id, seq, at, attempt, actor, body)
             select id, (select max(seq) + 1 from events where task_id = id), clock_timestamp(), attempt, $1, $2
             from changed",
            $actor,
            serde_json::json!($event),
            $($parameter),+
        )
    };
}

pub(crate) use {with_first_event, with_next_event};

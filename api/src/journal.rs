//! Every write to a task's events.
//!
//! Events are numbered without gaps, so a writer must hold the task's row lock or have just made
//! the row. The macros add their insert to a statement of `transitions`: a change and its event
//! then take one round trip, however many tasks they are for.

use std::collections::HashMap;

use serde_json::{Value, json};
use sqlx::PgConnection;
use tapfleet_protocol::EventBody;
use uuid::Uuid;

use crate::error::Result;

/// Events for any number of tasks, as the columns that a statement takes.
#[derive(Default)]
pub struct NewEvents {
    pub tasks: Vec<Uuid>,
    /// How far each comes after the last that its task has stored.
    pub offsets: Vec<i32>,
    pub actors: Vec<String>,
    pub bodies: Vec<Value>,
    counts: HashMap<Uuid, i32>,
}

impl NewEvents {
    pub fn push(&mut self, task: Uuid, actor: &str, event: &EventBody) {
        let count = self.counts.entry(task).or_default();
        *count += 1;
        self.tasks.push(task);
        self.offsets.push(*count);
        self.actors.push(actor.to_owned());
        self.bodies.push(json!(event));
    }
}

/// Appends those of some [`NewEvents`] whose tasks are in `changed (id, attempt)`, and returns the `task_id` of each.
/// Their tasks are `$1`, and the statement's own parameters begin at `$5`.
macro_rules! with_events {
    ($events:expr, $with_changed:literal $(, $parameter:expr)* $(,)?) => {
        sqlx::query_scalar!(
            $with_changed + "
             insert into events (task_id, seq, at, attempt, actor, body)
             select id, (select coalesce(max(seq), 0) from events where task_id = id) + place, clock_timestamp(), attempt, actor, body
             from unnest($1::uuid[], $2::int[], $3::text[], $4::jsonb[]) as new (id, place, actor, body) join changed using (id)
             returning task_id",
            &$events.tasks,
            &$events.offsets,
            &$events.actors,
            &$events.bodies
            $(, $parameter)*
        )
    };
}

pub async fn append(
    tx: &mut PgConnection,
    task: Uuid,
    actor: &str,
    event: &EventBody,
) -> Result<()> {
    let mut events = NewEvents::default();
    events.push(task, actor, event);
    let appended = with_events!(
        events,
        "with changed as (select id, attempt from tasks where id = any($1))"
    );
    Ok(appended.fetch_all(tx).await.map(drop)?)
}

/// Gives each task in `created (id, actor)` its first event, and returns its `task_id` and `at`. The statement's own
/// parameters begin at `$2`.
macro_rules! with_first_event {
    ($event:expr, $with_created:literal, $($parameter:expr),+ $(,)?) => {
        sqlx::query!(
            $with_created + "
             insert into events (task_id, seq, attempt, actor, body)
             select id, 1, 1, actor, $1 from created returning task_id, at",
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

pub(crate) use {with_events, with_first_event, with_next_event};

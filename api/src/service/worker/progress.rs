//! Journals workers' entries, and adds them to their tasks' totals.

use serde_json::json;
use sqlx::PgConnection;
use tapfleet_protocol::{EventBody, Output, worker::Entry};
use uuid::Uuid;

use crate::{
    db::column,
    error::Result,
    journal::{self, NewEvents},
};

/// Some entries of one task, which have been accepted.
pub struct Progress<'a> {
    pub task: Uuid,
    pub actor: &'a str,
    pub entries: &'a [Entry],
}

impl Progress<'_> {
    /// For each step that begins, whether it sends input.
    fn intents(&self) -> impl Iterator<Item = bool> {
        self.entries.iter().filter_map(|entry| match &entry.body {
            EventBody::Intent(intent) => Some(intent.sends_input),
            _ => None,
        })
    }

    fn output(&self) -> Output {
        let mut output = Output::new();
        for entry in self.entries {
            if let EventBody::Result(result) = &entry.body {
                output.extend(result.output.clone());
            }
        }
        output
    }
}

/// The caller holds their tasks' locks.
pub async fn save(tx: &mut PgConnection, all: &[Progress<'_>]) -> Result<()> {
    let mut events = NewEvents::default();
    for progress in all {
        for entry in progress.entries {
            events.push(progress.task, progress.actor, &entry.body);
        }
    }
    if events.tasks.is_empty() {
        return Ok(());
    }

    let saved = journal::with_events!(events,
        "with progress as (
             select * from unnest($5::uuid[], $6::bigint[], $7::bool[], $8::int[], $9::jsonb[]) as p (id, seq, sends_input, steps, output)
         ), lease as (
             update leases set last_entry = greatest(last_entry, p.seq), input_sent = input_sent or p.sends_input,
                 active_at = case when active_at is not null then now() end
             from progress p where task_id = p.id
         ), task as (
             update tasks t set steps_taken = steps_taken + p.steps,
                 output = case when p.output = '{}' then t.output else t.output || p.output end
             from progress p where t.id = p.id and (p.steps > 0 or p.output <> '{}')
         ), changed as materialized (select id, attempt from tasks where id = any($5))",
        &column(all, |it| it.task),
        &column(all, |it| it.entries.last().map_or(0, |last| last.seq)),
        &column(all, |it| it.intents().any(|sends_input| sends_input)),
        &column(all, |it| it.intents().count() as i32),
        &column(all, |it| json!(it.output())),
    );
    Ok(saved.fetch_all(tx).await.map(drop)?)
}

//! Makes tasks, and starts them.

use std::{collections::HashMap, time::Duration};

use chrono::{DateTime, Utc};
use serde_json::{Value, json};
use sqlx::PgConnection;
use tapfleet_protocol::{EventBody, Output, TaskRequest};
use uuid::Uuid;

use crate::{
    caller::Caller,
    db::column,
    error::{Error, Result},
    journal::{self, NewEvents},
};

/// A task that is in no batch.
pub struct NewTask {
    pub id: Uuid,
    pub caller: Caller,
    pub request: TaskRequest,
    /// The request, as it is stored.
    pub json: String,
    pub priority: i32,
    pub idempotency_key: Option<String>,
    pub request_hash: Option<Vec<u8>>,
    pub holder: Option<String>,
}

/// What a task begins an attempt with.
pub struct Start<'a> {
    pub task: Uuid,
    pub worker: &'a str,
    pub device: &'a str,
    pub seed: i64,
    pub output: &'a Output,
    pub timeout_s: u32,
}

/// Queues tasks, each with its selector, and gives the time at which each was made. One whose idempotency key or holder
/// has a task already is left out.
pub async fn create(
    tx: &mut PgConnection,
    tasks: &[&NewTask],
    selectors: &[i64],
) -> Result<HashMap<Uuid, DateTime<Utc>>> {
    let created = journal::with_first_event!(EventBody::Queued {},
        "with new as (
             select * from unnest(
                 $2::uuid[], $3::uuid[], $4::text[], $5::text[], $6::text[], $7::bytea[], $8::text[], $9::text[], $10::bigint[],
                 $11::int[], $12::timestamptz[], $13::float8[], $14::text[]
             ) as new (id, token_id, team, actor, key, hash, request, title, selector_id, priority, not_before, timeout_s, holder)
         ), inserted as (
             insert into tasks (id, token_id, team, idempotency_key, request_hash, request, title, selector_id, priority,
                                queue_state, eligible_at, deadline, holder)
             select id, token_id, team, key, hash, request::jsonb, title, selector_id, priority,
                 case when not_before > now() then 'deferred' else 'ready' end,
                 greatest(not_before, now()), greatest(not_before, now()) + make_interval(secs => timeout_s), holder
             from new on conflict do nothing returning id
         ), created as (select id, actor from inserted join new using (id))",
        &column(tasks, |it| it.id),
        &column(tasks, |it| it.caller.token_id),
        &column(tasks, |it| it.caller.team()) as _,
        &column(tasks, |it| it.caller.name.as_str()) as _,
        &column(tasks, |it| it.idempotency_key.as_deref()) as _,
        &column(tasks, |it| it.request_hash.as_deref()) as _,
        &column(tasks, |it| it.json.as_str()) as _,
        &column(tasks, |it| title(&it.request)) as _,
        selectors,
        &column(tasks, |it| it.priority),
        &column(tasks, |it| it.request.not_before) as _,
        &column(tasks, |it| it.request.queue_timeout_s.map(f64::from)) as _,
        &column(tasks, |it| it.holder.as_deref()) as _,
    );
    let created = created
        .map(|row| (row.task_id, row.at))
        .fetch_all(tx)
        .await?;
    Ok(created.into_iter().collect())
}

/// Queues copies of a task, held back until their batch lets them in. Each of `changes` has the
/// fields in which one copy differs from the task.
pub async fn create_in_batch(
    tx: &mut PgConnection,
    caller: &Caller,
    batch: Uuid,
    task: &TaskRequest,
    selector: i64,
    changes: &[Value],
) -> Result<Vec<Uuid>> {
    let ids: Vec<Uuid> = changes.iter().map(|_| Uuid::now_v7()).collect();
    let created = journal::with_first_event!(EventBody::Queued {},
        "with lane as (insert into batch_lanes (batch_id, selector_id) values ($5, $7) on conflict do nothing),
         created as (
             insert into tasks (id, batch_id, token_id, request, title, written_name, selector_id, priority, queue_state, eligible_at, deadline, team)
             select id, $5, $6, $11::jsonb || change, coalesce(change->>'name', $12), nullif($12, coalesce(change->>'name', $12)), $7, $8, 'held',
                 greatest($9, now()), greatest($9, now()) + make_interval(secs => $10), $13
             from unnest($3::uuid[], $4::jsonb[]) as new (id, change) returning id, $2::text as actor
         )", caller.name, &ids, changes, batch, caller.token_id, selector, task.priority.unwrap_or(0), task.not_before, task.queue_timeout_s.map(f64::from), json!(task), title(task), caller.team());
    created.fetch_all(tx).await?;
    Ok(ids)
}

/// Runs queued tasks, whose workers have claimed their leases. The caller holds their locks.
pub async fn start(tx: &mut PgConnection, starts: &[Start<'_>], lease: Duration) -> Result<()> {
    let mut events = NewEvents::default();
    for start in starts {
        let device = start.device.to_owned();
        events.push(start.task, start.worker, &EventBody::Started { device });
    }
    let started = journal::with_events!(events,
        "with lease as (
             update leases set claimed = true, active_at = now(), expires_at = now() + make_interval(secs => $5)
             where task_id = any($1)
         ), changed as (
             update tasks t set status = 'running', queue_state = null, device = s.device, seed = s.seed, output = s.output,
                 started_at = coalesce(started_at, clock_timestamp()), deadline = now() + make_interval(secs => s.timeout_s)
             from unnest($1::uuid[], $6::text[], $7::bigint[], $8::jsonb[], $9::float8[]) as s (id, device, seed, output, timeout_s)
             where t.id = s.id and t.queue_state is not distinct from 'assigned' returning t.id, t.attempt
         )",
        lease.as_secs_f64(),
        &column(starts, |it| it.device) as _,
        &column(starts, |it| it.seed),
        &column(starts, |it| json!(it.output)),
        &column(starts, |it| f64::from(it.timeout_s)),
    );
    if started.fetch_all(tx).await?.len() < starts.len() {
        return Err(Error::stale_fence());
    }
    Ok(())
}

/// Gives a started task its whole lease and its whole time again, since its worker hears of the start only now. The caller
/// holds its lock.
pub async fn restart_clocks(
    tx: &mut PgConnection,
    start: &Start<'_>,
    lease: Duration,
) -> Result<()> {
    let restarted = sqlx::query!(
        "with lease as (update leases set expires_at = now() + make_interval(secs => $2) where task_id = $1)
         update tasks set deadline = now() + make_interval(secs => $3) where id = $1 and status = 'running'",
        start.task,
        lease.as_secs_f64(),
        f64::from(start.timeout_s)
    );
    Ok(restarted.execute(tx).await.map(drop)?)
}

/// What lists call a task.
pub fn title(request: &TaskRequest) -> Option<String> {
    let first_flow = request.maestro.as_ref().and_then(|flows| flows.run.first());
    let subject = request.goal.as_ref().or(first_flow);
    let start = subject.map(|subject| subject.chars().take(200).collect());
    request.name.clone().or(start)
}

//! Ends a task, or puts it back in the queue.

use serde_json::{Value, json};
use sqlx::PgConnection;
use tapfleet_protocol::{EventBody, TaskError, TaskStatus, wire_name};
use uuid::Uuid;

use super::LockedTask;
use crate::{
    db::column,
    error::Result,
    journal::{self, NewEvents},
};

/// How often a task that has sent no input may lose its worker or device and go back to the queue.
const FREE_REQUEUES: i32 = 5;

pub enum Ending {
    Succeeded(Option<String>),
    Failed(TaskError),
    Cancelled,
    /// A manual task was left unused, and is cancelled.
    Abandoned,
}

impl Ending {
    fn into_columns(self) -> (TaskStatus, Option<String>, Option<Value>, EventBody) {
        match self {
            Self::Succeeded(summary) => (
                TaskStatus::Succeeded,
                summary.clone(),
                None,
                EventBody::Succeeded { summary },
            ),
            Self::Failed(mut error) => {
                shorten(&mut error.message);
                (
                    TaskStatus::Failed,
                    None,
                    Some(json!(error)),
                    EventBody::Failed { error },
                )
            }
            Self::Cancelled => (TaskStatus::Cancelled, None, None, EventBody::Cancelled {}),
            Self::Abandoned => {
                let why = "it was left unused for too long, so its device was released".to_owned();
                (
                    TaskStatus::Cancelled,
                    Some(why),
                    None,
                    EventBody::Cancelled {},
                )
            }
        }
    }
}

/// Ends tasks whose locks the caller holds, each as its actor says, and orders the videos that they are to have. `events`
/// come before their endings in their journals. Says whether one had not ended before.
pub async fn end_all(
    tx: &mut PgConnection,
    mut events: NewEvents,
    endings: Vec<(Uuid, &str, Ending)>,
) -> Result<bool> {
    let tasks = column(&endings, |(task, ..)| *task);
    let (mut statuses, mut summaries, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for (task, actor, ending) in endings {
        let (status, summary, error, event) = ending.into_columns();
        events.push(task, actor, &event);
        statuses.push(wire_name(&status));
        summaries.push(summary);
        errors.push(error);
    }
    let ended = journal::with_events!(events,
        "with changed as (
             update tasks t set status = e.status, summary = e.summary, error = e.error, finished_at = clock_timestamp(),
                 queue_state = null, selector_id = null, deadline = null, question = null
             from unnest($5::uuid[], $6::text[], $7::text[], $8::jsonb[]) as e (id, status, summary, error)
             where t.id = e.id and finished_at is null
             returning t.id, attempt, wants_video(request, steps_taken, t.status = 'failed' or cancel_requested or attempt > 1)
         ), video as (insert into videos (task_id) select id from changed where wants_video)",
        &tasks,
        &statuses,
        &summaries as _,
        &errors as _,
    );
    Ok(!ended.fetch_all(tx).await?.is_empty())
}

/// Ends the task, unless it has ended. A claimed lease stays until its worker has stopped and cleaned up.
pub async fn end(locked: &mut LockedTask<'_>, ending: Ending) -> Result<()> {
    let ending = (locked.task.id, locked.actor, ending);
    if !end_all(&mut locked.tx, NewEvents::default(), vec![ending]).await? {
        return Ok(());
    }

    locked.task.ended = true;
    locked.follow_up.journalled = true;
    match &locked.lease {
        Some(lease) if lease.claimed => locked.alert_worker(),
        _ => locked.free_device().await?,
    }
    Ok(())
}

/// Asks a running task to stop, and ends a queued one.
pub async fn cancel(locked: &mut LockedTask<'_>) -> Result<()> {
    let asked = sqlx::query!(
        "update tasks set cancel_requested = true, holder = null where id = $1 and finished_at is null and not cancel_requested",
        locked.task.id
    );
    if asked.execute(&mut *locked.tx).await?.rows_affected() == 0 {
        return Ok(());
    }

    locked.task.cancel_requested = true;
    match &locked.lease {
        Some(lease) if lease.claimed => {
            locked.alert_worker();
            locked.append(&EventBody::CancelRequested {}).await
        }
        _ => end(locked, Ending::Cancelled).await,
    }
}

/// Takes the lease away, and decides what becomes of a task that it was still running.
pub async fn interrupt(locked: &mut LockedTask<'_>, cause: TaskError) -> Result<()> {
    let input_sent = locked.lease.as_ref().is_some_and(|lease| lease.input_sent);
    locked.free_device().await?;
    if locked.task.cancel_requested {
        return end(locked, Ending::Cancelled).await;
    }

    let requeued = sqlx::query!(
        "update tasks set status = 'queued', queue_state = 'ready', device = null, question = null,
             attempt = attempt + $2::bool::int, free_requeues = free_requeues + (not $2)::int,
             deadline = now() + make_interval(secs => (request->>'queue_timeout_s')::int)
         where id = $1 and finished_at is null
           and case when $2 then attempt < coalesce((request->>'max_attempts')::int, 1) else free_requeues < $3 end",
        locked.task.id,
        input_sent,
        FREE_REQUEUES
    );
    if requeued.execute(&mut *locked.tx).await?.rows_affected() == 1 {
        locked.follow_up.requeued = true;
        return locked.append(&EventBody::Requeued { cause }).await;
    }

    let why_not_again = match input_sent {
        true => "input had been sent, so it is run again only if max_attempts allows".to_owned(),
        false => format!("it had gone back to the queue {FREE_REQUEUES} times already"),
    };
    let message = format!("{}; {why_not_again}", cause.message);
    end(locked, Ending::Failed(TaskError::new(cause.code, message))).await
}

/// Takes the lease from an attempt that failed, and queues another if `retry_failures` allows.
pub async fn fail_or_retry(locked: &mut LockedTask<'_>, mut cause: TaskError) -> Result<()> {
    locked.free_device().await?;
    if !cause.code.may_pass_on_retry() {
        return end(locked, Ending::Failed(cause)).await;
    }

    shorten(&mut cause.message);
    let requeued = sqlx::query!(
        "update tasks set status = 'queued', queue_state = 'ready', device = null, question = null, attempt = attempt + 1,
             retried_failures = retried_failures || jsonb_build_object('attempt', attempt, 'code', $2::text, 'message', left($3, 1000)),
             deadline = now() + make_interval(secs => (request->>'queue_timeout_s')::int)
         where id = $1 and finished_at is null and not cancel_requested and not request ? 'manual'
           and (request->'retry_failures')::bool and attempt < (request->>'max_attempts')::int",
        locked.task.id,
        wire_name(&cause.code),
        cause.message
    );
    if requeued.execute(&mut *locked.tx).await?.rows_affected() == 0 {
        return end(locked, Ending::Failed(cause)).await;
    }
    locked.follow_up.requeued = true;
    locked.append(&EventBody::Requeued { cause }).await
}

/// Ends the tasks of a batch, or of one of its lanes, that have no device. One that is locked is
/// left.
pub async fn end_unplaced(
    tx: &mut PgConnection,
    actor: &str,
    batch: Uuid,
    selector: Option<i64>,
    ending: Ending,
) -> Result<()> {
    let (status, _, error, event) = ending.into_columns();
    let ended = journal::with_next_event!(actor, event,
        "with changed as (
             update tasks set status = $5, error = $6, finished_at = clock_timestamp(),
                 queue_state = null, selector_id = null, deadline = null
             where id in (
                 select id from tasks where batch_id = $3 and status = 'queued' and queue_state <> 'assigned'
                   and selector_id = coalesce($4, selector_id) for no key update skip locked
             ) returning id, attempt, wants_video(request, steps_taken, true)
         ), video as (insert into videos (task_id) select id from changed where wants_video)", batch, selector, wire_name(&status), error);
    ended.execute(tx).await?;
    Ok(())
}

/// Fails every task that has not ended, and frees every device.
pub async fn fail_all(tx: &mut PgConnection, actor: &str, error: TaskError) -> Result<()> {
    let stored_error = json!(error);
    let event = EventBody::Failed { error };
    let failed = journal::with_next_event!(
        actor,
        event,
        "with changed as (
             update tasks set status = 'failed', error = $3, finished_at = clock_timestamp(),
                 queue_state = null, selector_id = null, deadline = null, question = null
             where finished_at is null returning id, attempt, wants_video(request, steps_taken, true)
         ), video as (insert into videos (task_id) select id from changed where wants_video)",
        stored_error
    );
    failed.execute(&mut *tx).await?;

    sqlx::query!("delete from leases").execute(tx).await?;
    Ok(())
}

/// Cuts the middle out of a text that quotes a long step, since lists and reports have a thousand
/// such texts.
pub fn shorten(text: &mut String) {
    const END_BYTES: usize = 4 << 10;
    if text.len() > 3 * END_BYTES {
        let (start, end) = (
            text.floor_char_boundary(END_BYTES),
            text.ceil_char_boundary(text.len() - END_BYTES),
        );
        *text = format!("{}…{}", &text[..start], &text[end..]);
    }
}

//! Journals a worker's events under its fence, and releases its lease.

use serde_json::json;
use tapfleet_protocol::{
    ErrorCode, EventBody, Invalid, TaskError, TaskStatus, Usage,
    worker::{Entry, Fence, NOT_NOW, Outcome, Release},
};

use super::large_events;
use crate::{
    Api,
    dispatch::{self, Worker, quarantine},
    error::{Error, Result},
    service::{actions, questions, recordings},
    transitions::{self, Ending, LockedTask},
};

/// Adds a worker's event to the journal. One that is sent again is acknowledged, and adds nothing.
pub async fn record(
    api: &Api,
    worker: &Worker,
    fence: Fence,
    Entry { seq, body }: Entry,
) -> Result<()> {
    let mut locked = worker.lock_task(api, fence).await?;
    let lease = locked.claimed_lease().ok_or_else(Error::stale_fence)?;
    if lease.last_entry >= seq {
        return dispatch::commit(api, locked).await;
    }
    if let Some(error) = large_events::count(&mut locked, &body).await? {
        transitions::end(&mut locked, Ending::Failed(error)).await?;
        return dispatch::commit(api, locked)
            .await
            .and(Err(Error::task_stopping()));
    }

    let (mut steps, mut sends_input, mut usage, mut output) = (0, false, Usage::default(), None);
    let mut sender = None;
    match &body {
        EventBody::Intent(intent) => {
            (steps, sends_input) = (1, intent.sends_input);
            match intent.action_id {
                Some(id) => sender = Some(actions::begin(&mut locked, id, intent.step).await?),
                None => refuse_if_paused(&locked)?,
            }
        }
        EventBody::Result(result) => {
            output = (!result.output.is_empty()).then(|| json!(result.output));
            if let Some(id) = result.action_id {
                actions::finish(&mut locked, id, result).await?;
            }
        }
        EventBody::ModelReplied { usage: used, .. } => usage = *used,
        EventBody::Planned { .. }
        | EventBody::Progressed { .. }
        | EventBody::Judged { .. }
        | EventBody::Replaying { .. }
        | EventBody::Diverged { .. }
        | EventBody::Detour { .. }
        | EventBody::ModelDelayed { .. }
        | EventBody::Checked { .. }
        | EventBody::Crashed { .. } => {}
        EventBody::Waiting { question } => {
            refuse_if_paused(&locked)?;
            questions::pose(&mut locked, question).await?;
        }
        _ => {
            return Err(
                Invalid::new("body.type", "only the API writes events of this type").into(),
            );
        }
    }
    if locked.task.ended || (locked.task.cancel_requested && steps > 0) {
        return Err(Error::task_stopping());
    }

    let count = |count: u64| i64::from(u32::try_from(count).unwrap_or(u32::MAX));
    sqlx::query!(
        "with lease as (
             update leases set last_entry = $2, input_sent = input_sent or $3, active_at = case when active_at is not null then now() end
             where task_id = $1
         )
         update tasks set steps_taken = steps_taken + $4, output = coalesce(output || $5, output),
             model_calls = model_calls + $6::bigint, input_tokens = input_tokens + $7, output_tokens = output_tokens + $8,
             cost_usd = case when $6 > 0 then cost_usd + $9 else cost_usd end
         where id = $1 and ($4::int > 0 or $5::jsonb is not null or $6::bigint + $7::bigint + $8::bigint > 0)",
        locked.task.id,
        seq,
        sends_input,
        steps,
        output,
        count(usage.model_calls),
        count(usage.input_tokens),
        count(usage.output_tokens),
        usage.cost_usd.map(|dollars| dollars.clamp(0.0, f64::from(u32::MAX)))
    )
    .execute(&mut *locked.tx)
    .await?;
    locked
        .append_as(sender.as_ref().unwrap_or(&worker.caller.name), &body)
        .await?;
    dispatch::commit(api, locked)
        .await
        .inspect(|()| api.metrics.observe(&body))
}

fn refuse_if_paused(locked: &LockedTask<'_>) -> Result<()> {
    if locked.status() == TaskStatus::Paused
        || locked
            .lease
            .as_ref()
            .is_some_and(|lease| lease.pause_expired)
    {
        Err(Error::conflict(NOT_NOW, "the task is paused"))
    } else {
        Ok(())
    }
}

/// Ends the task, if nothing else has, and frees its device.
pub async fn release(
    api: &Api,
    worker: &Worker,
    fence: Fence,
    Release { outcome, fault }: Release,
) -> Result<()> {
    let mut locked = worker.lock_task(api, fence).await?;
    let device = locked
        .claimed_lease()
        .ok_or_else(Error::stale_fence)?
        .device
        .clone();
    quarantine::judge(api, &mut locked.tx, worker, &device, fault.as_deref()).await?;

    let ending = match outcome {
        Outcome::Succeeded { summary, course } => {
            if let Some(course) = course {
                recordings::learn(&mut locked, &device, *course).await?;
            }
            Ok(Ending::Succeeded(summary))
        }
        Outcome::Failed { error } => Ok(Ending::Failed(error)),
        Outcome::Abandoned => Ok(Ending::Cancelled),
        Outcome::Stopped => Err(TaskError::new(
            ErrorCode::WorkerLost,
            format!("the worker of {device} stopped"),
        )),
        Outcome::Interrupted { cause } => Err(cause),
    };
    match ending {
        Ok(ending) => {
            locked.free_device().await?;
            transitions::end(&mut locked, ending).await?;
        }
        Err(cause) => transitions::interrupt(&mut locked, cause).await?,
    }
    dispatch::commit(api, locked).await
}

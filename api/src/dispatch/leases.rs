//! What a worker does under a fence: claim it, journal under it, and release it.

use std::collections::BTreeMap;

use serde_json::json;
use sqlx::types::Json;
use tapfleet_protocol::{
    DeviceSettings, ErrorCode, EventBody, Invalid, Output, TaskError, TaskRequest, TaskStatus,
    Usage,
    worker::{Assignment, Claim, Entry, Fence, NOT_NOW, Outcome, Release, TASK_STOPPING},
};

use super::{Worker, crash_loops, large_events, quarantine};
use crate::{
    Api,
    error::{Error, Result},
    service::{actions, admission, models, questions, recordings, secrets},
    transitions::{Ending, LockedTask},
};

/// A healthy worker times its task out itself, and says so within this long.
const TIMEOUT_SLACK_S: u32 = 2;

/// Starts the task. Claiming again gives the same answer, until the journal shows that the fence has run.
pub async fn claim(
    api: &Api,
    worker: &Worker,
    device: &str,
    fence: Fence,
    claim: Claim,
) -> Result<Assignment> {
    let mut locked = held_by(api, worker, fence).await?;
    let unrun = locked
        .lease
        .as_ref()
        .filter(|lease| lease.device == device && lease.last_entry == 0);
    let claimed = unrun.ok_or_else(Error::stale_fence)?.claimed;
    let row = sqlx::query!(
        r#"select t.request as "request: Json<TaskRequest>", d.settings as "settings: Json<DeviceSettings>",
               t.output as "output: Json<Output>", t.seed, t.steps_taken, t.attempt, t.worker_deaths,
               t.input_tokens + t.output_tokens as "tokens_used!",
               (select jsonb_object_agg(name, digest) from task_apps where task_id = $1) as "apps: Json<BTreeMap<String, String>>"
           from tasks t, devices d where t.id = $1 and d.name = $2"#,
        locked.task.id,
        device
    );
    let row = row.fetch_one(&mut *locked.tx).await?;
    let (Json(request), Json(settings), Json(mut output)) = (row.request, row.settings, row.output);
    let seed = request
        .humanize
        .unwrap_or_default()
        .or(settings.humanize)
        .seed
        .or(row.seed)
        .unwrap_or(claim.seed);
    if !claimed {
        crash_loops::take_turn(&mut locked, worker, row.worker_deaths).await?;
        // A script starts over, and what it appends must not be there twice.
        if request.steps.is_some() || request.replay == Some(tapfleet_protocol::Replay::Strict) {
            output.clear();
        }
        sqlx::query!(
            "with lease as (
                 update leases set claimed = true, active_at = now(), expires_at = now() + make_interval(secs => $5) where task_id = $1
             )
             update tasks set status = 'running', queue_state = null, device = $2, seed = $3, output = $6,
                 started_at = coalesce(started_at, clock_timestamp()), deadline = now() + make_interval(secs => $4)
             where id = $1",
            locked.task.id,
            device,
            seed,
            f64::from(request.timeout_s() + request.teardown_grace_s() + TIMEOUT_SLACK_S),
            api.lease.as_secs_f64(),
            json!(output)
        )
        .execute(&mut *locked.tx)
        .await?;
        locked
            .append(&EventBody::Started {
                device: device.to_owned(),
            })
            .await?;
    }
    let earlier_steps = if row.attempt > 1 {
        earlier_steps(&mut locked).await?
    } else {
        Vec::new()
    };
    let (secrets, secret_uses) = secrets::release(
        api,
        &mut locked.tx,
        locked.task.id,
        device,
        &request.secrets,
    )
    .await?;
    let models = match request.model.as_ref().or(settings.model.as_ref()) {
        Some(name) => Some(models::release(api, &mut locked.tx, name).await?),
        None => None,
    };
    let (is_agents, policy) = admission::effective_policy(&mut locked.tx, locked.task.id).await?;
    let (task, recording) = (
        locked.task.id,
        recordings::for_task(&mut locked, &request, device).await?,
    );
    locked.commit().await?;
    let (device, lease_ms, steps_taken) = (
        device.to_owned(),
        api.lease.as_millis() as u64,
        row.steps_taken.unsigned_abs(),
    );
    let (apps, tokens_used) = (
        row.apps.unwrap_or_default().0,
        row.tokens_used.unsigned_abs(),
    );
    Ok(Assignment {
        task,
        recording,
        device,
        request,
        settings,
        seed,
        lease_ms,
        steps_taken,
        earlier_steps,
        output,
        apps,
        tokens_used,
        policy,
        is_agents,
        secrets,
        secret_uses,
        models,
    })
}

async fn earlier_steps(locked: &mut LockedTask<'_>) -> Result<Vec<String>> {
    let intents = sqlx::query_scalar!(
        r#"select body as "body: Json<EventBody>" from events
           where task_id = $1 and body->>'type' = 'step.intent' and (body->'data'->'sends_input')::bool
           order by seq desc limit 10"#,
        locked.task.id
    );
    let describe = |Json(body): Json<EventBody>| match body {
        EventBody::Intent(intent) => {
            let element = intent
                .element
                .map(|element| format!(", which was {element}"))
                .unwrap_or_default();
            Some(format!(
                "{}{element} ({})",
                intent.action.action, intent.purpose
            ))
        }
        _ => None,
    };
    Ok(intents
        .fetch_all(&mut *locked.tx)
        .await?
        .into_iter()
        .rev()
        .filter_map(describe)
        .collect())
}

/// Adds a worker's event to the journal. One that is sent again is acknowledged, and adds nothing.
pub async fn record(
    api: &Api,
    worker: &Worker,
    fence: Fence,
    Entry { seq, body }: Entry,
) -> Result<()> {
    let mut locked = held_by(api, worker, fence).await?;
    if locked
        .lease
        .as_ref()
        .filter(|lease| lease.claimed)
        .ok_or_else(Error::stale_fence)?
        .last_entry
        >= seq
    {
        return locked.commit().await;
    }
    if let Some(error) = large_events::count(&mut locked, &body).await? {
        locked.end(Ending::Failed(error)).await?;
        return locked.commit().await.and(Err(stopping()));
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
        return Err(stopping());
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
    locked
        .commit()
        .await
        .inspect(|()| api.metrics.observe(&body))
}

fn stopping() -> Error {
    Error::conflict(TASK_STOPPING, "the task has ended or is being cancelled")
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
    let mut locked = held_by(api, worker, fence).await?;
    let device = locked
        .lease
        .as_ref()
        .filter(|lease| lease.claimed)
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
            locked.end(ending).await?;
        }
        Err(cause) => locked.interrupt(cause).await?,
    }
    locked.commit().await
}

pub(crate) async fn held_by<'a>(
    api: &'a Api,
    worker: &'a Worker,
    fence: Fence,
) -> Result<LockedTask<'a>> {
    let locked = LockedTask::of_fence(api, &worker.caller.name, fence).await?;
    let is_own = |locked: &LockedTask<'_>| {
        locked
            .lease
            .as_ref()
            .is_some_and(|lease| lease.worker_id == worker.id)
    };
    locked.filter(is_own).ok_or_else(Error::stale_fence)
}

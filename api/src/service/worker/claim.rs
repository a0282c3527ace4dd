//! Starts a task for the worker that claims its lease, and gathers what it needs to run it.

use std::collections::BTreeMap;

use sqlx::types::Json;
use tapfleet_protocol::{
    DeviceSettings, EventBody, Output, TaskRequest,
    worker::{Assignment, Claim, Fence},
};

use crate::{
    Api,
    dispatch::{self, Worker, crash_loops},
    error::{Error, Result},
    service::{admission, models, recordings, secrets},
    transitions::{self, LockedTask, Start},
};

/// A healthy worker times its task out itself, and says so within this long.
const TIMEOUT_SLACK_S: u32 = 2;
/// A task that the sweep times out is not retried, so this one's worker gets time to clean up too.
const RETRY_SLACK_S: u32 = 30;

/// Starts the task. Claiming again gives the same answer, until the journal shows that the fence
/// has run.
pub async fn claim(
    api: &Api,
    worker: &Worker,
    device: &str,
    fence: Fence,
    claim: Claim,
) -> Result<Assignment> {
    let mut locked = worker.lock_task(api, fence).await?;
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
        let is_script = request.steps.is_some() || request.maestro.is_some();
        if is_script || request.replay == Some(tapfleet_protocol::Replay::Strict) {
            output.clear();
        }
        let slack_s = if request.retry_failures {
            RETRY_SLACK_S
        } else {
            TIMEOUT_SLACK_S
        };
        let start = Start {
            device,
            seed,
            output: &output,
            timeout_s: request.timeout_s() + request.teardown_grace_s() + slack_s,
            lease: api.lease,
        };
        transitions::start(&mut locked, start).await?;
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
    let recording = recordings::for_task(&mut locked, &request, device).await?;
    let task = locked.task.id;
    dispatch::commit(api, locked).await?;

    Ok(Assignment {
        task,
        recording,
        device: device.to_owned(),
        request,
        settings,
        seed,
        lease_ms: api.lease.as_millis() as u64,
        steps_taken: row.steps_taken.unsigned_abs(),
        earlier_steps,
        output,
        apps: row.apps.unwrap_or_default().0,
        tokens_used: row.tokens_used.unsigned_abs(),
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

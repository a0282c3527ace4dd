//! Starts a task for the worker that claims its lease, and gathers what it needs to run it.

use std::collections::{BTreeMap, HashMap};

use sqlx::{PgConnection, types::Json};
use tapfleet_protocol::{
    DeviceSettings, EventBody, Output, Policy, Replay, TaskRequest,
    worker::{Assignment, Claim, Fence, NEEDS_WIPE},
};
use uuid::Uuid;

use super::spend;
use crate::{
    Api,
    dispatch::{self, Worker, crash_loops},
    error::{Error, Result},
    service::{admission, models, recordings, secrets},
    transitions::{self, Start},
};

/// A healthy worker times its task out itself, and says so within this long.
const TIMEOUT_SLACK_S: u32 = 2;
/// A task that the sweep times out is not retried, so this one's worker gets time to clean up too.
const RETRY_SLACK_S: u32 = 30;

/// A leased task as it is stored, with its device.
pub struct Claimable {
    task: Uuid,
    fence: Fence,
    device: String,
    worker_id: Uuid,
    claimed: bool,
    request: Json<TaskRequest>,
    settings: Json<DeviceSettings>,
    output: Json<Output>,
    amendments: Json<Policy>,
    apps: Option<Json<BTreeMap<String, String>>>,
    seed: Option<i64>,
    steps_taken: i32,
    attempt: i32,
    worker_deaths: i32,
    tokens_used: i64,
    is_agents: bool,
    needs_wipe: bool,
    spend_limit: Option<f64>,
    spent: Option<f64>,
}

impl Claimable {
    /// Whether this worker may start it on this device, and nothing has to happen first.
    pub fn is_ready_for(&self, worker: &Worker, device: &str) -> bool {
        let is_its_own = self.worker_id == worker.id && self.device == device && !self.claimed;
        is_its_own && !self.needs_wipe && self.worker_deaths < crash_loops::SUSPECT_AFTER
    }
}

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
    let is_new = !unrun.ok_or_else(Error::stale_fence)?.claimed;

    let task = lock_unlocked(&mut locked.tx, &[fence])
        .await?
        .remove(&fence)
        .ok_or_else(Error::stale_fence)?;
    if is_new {
        if task.needs_wipe {
            return Err(Error::conflict(
                NEEDS_WIPE,
                "another team has used the device: wipe it first",
            ));
        }
        crash_loops::take_turn(&mut locked, worker, task.worker_deaths).await?;
    }
    let assignment = assign(api, &mut locked.tx, task, claim).await?;
    let start = start_of(&assignment, worker);
    if is_new {
        transitions::start(&mut locked.tx, &[start], api.lease).await?;
        locked.follow_up.journalled = true;
    } else {
        transitions::restart_clocks(&mut locked.tx, &start, api.lease).await?;
        // A cancel or a pause may have come before the worker knew the fence.
        locked.alert_worker();
    }
    dispatch::commit(api, locked).await?;
    Ok(assignment)
}

/// Locks and reads the tasks of these fences. It leaves out those that another transaction has locked.
pub async fn lock_unlocked(
    tx: &mut PgConnection,
    fences: &[Fence],
) -> Result<HashMap<Fence, Claimable>> {
    let rows = sqlx::query_as!(
        Claimable,
        r#"select t.id as task, l.fence, l.device, l.worker_id, l.claimed,
               t.request as "request: _", d.settings as "settings: _", t.output as "output: _",
               t.amendments as "amendments: _", t.seed, t.steps_taken, t.attempt, t.worker_deaths,
               t.input_tokens + t.output_tokens as "tokens_used!", d.used_by <> t.team as "needs_wipe!",
               (select jsonb_object_agg(name, digest) from task_apps where task_id = t.id) as "apps: _",
               (select not may_answer from tokens where id = t.token_id)
                   or coalesce((select is_agents from batches where id = t.batch_id), false) as "is_agents!",
               (select max_monthly_spend_usd from teams where name = t.team) as spend_limit,
               (select usd from spend where team = t.team and month = this_month()) as spent
           from unnest($1::bigint[]) wanted,
               lateral (select * from leases where fence = wanted for no key update skip locked) l,
               lateral (select * from tasks where id = l.task_id for no key update skip locked) t,
               devices d where d.name = l.device"#,
        fences
    );
    let rows = rows.fetch_all(tx).await?.into_iter();
    Ok(rows.map(|row| (row.fence, row)).collect())
}

/// It only reads, and for a task with no secret, model or recording it asks Postgres nothing.
pub async fn assign(
    api: &Api,
    tx: &mut PgConnection,
    stored: Claimable,
    claim: Claim,
) -> Result<Assignment> {
    let (task, device) = (stored.task, stored.device);
    let (Json(request), Json(settings), Json(mut output)) =
        (stored.request, stored.settings, stored.output);
    let humanize = request.humanize.unwrap_or_default().or(settings.humanize);
    // A script starts over, and what it appends must not be there twice.
    if request.steps.is_some()
        || request.maestro.is_some()
        || request.replay == Some(Replay::Strict)
    {
        output.clear();
    }

    let earlier_steps = match stored.attempt {
        1 => Vec::new(),
        _ => earlier_steps(tx, task).await?,
    };
    let (secrets, secret_uses) = secrets::release(api, tx, task, &device, &request.secrets).await?;
    let models = match request.model.as_ref().or(settings.model.as_ref()) {
        Some(name) => Some(models::release(api, tx, name).await?),
        None => None,
    };
    Ok(Assignment {
        task,
        recording: recordings::for_task(tx, task, &request, &device).await?,
        policy: admission::effective_policy(&request, stored.amendments.0, stored.is_agents),
        device,
        request,
        settings,
        seed: humanize.seed.or(stored.seed).unwrap_or(claim.seed),
        lease_ms: api.lease.as_millis() as u64,
        steps_taken: stored.steps_taken.unsigned_abs(),
        earlier_steps,
        output,
        apps: stored.apps.unwrap_or_default().0,
        tokens_used: stored.tokens_used.unsigned_abs(),
        is_agents: stored.is_agents,
        secrets,
        secret_uses,
        models,
        budget: spend::budget(stored.spend_limit, stored.spent.unwrap_or(0.0)),
        signs_uploads: api.upload_signer.is_some(),
    })
}

pub fn start_of<'a>(assignment: &'a Assignment, worker: &'a Worker) -> Start<'a> {
    let request = &assignment.request;
    let slack_s = if request.retry_failures {
        RETRY_SLACK_S
    } else {
        TIMEOUT_SLACK_S
    };
    Start {
        task: assignment.task,
        worker: &worker.caller.name,
        device: &assignment.device,
        seed: assignment.seed,
        output: &assignment.output,
        timeout_s: request.timeout_s() + request.teardown_grace_s() + slack_s,
    }
}

async fn earlier_steps(tx: &mut PgConnection, task: Uuid) -> Result<Vec<String>> {
    let intents = sqlx::query_scalar!(
        r#"select body as "body: Json<EventBody>" from events
           where task_id = $1 and body->>'type' = 'step.intent' and (body->'data'->'sends_input')::bool
           order by seq desc limit 10"#,
        task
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
        .fetch_all(tx)
        .await?
        .into_iter()
        .rev()
        .filter_map(describe)
        .collect())
}

//! One job, from its claim to its release.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures::{FutureExt, future::BoxFuture};
use tapfleet_agent::Environment;
use tapfleet_model::{Model, ModelConfig};
use tapfleet_protocol::{
    ErrorCode, KeepVideo, ModelSpec, TaskError,
    grouped::Next,
    worker::{Assignment, Claim, Job, Models, NEEDS_WIPE, Outcome, Release, STALE_FENCE},
};
use tokio::{sync::OnceCell, time::Instant};
use tracing::{Instrument, field::Empty};

use crate::{
    binding::Binding, journal::ApiJournal, lease::Lease, retry::with_retries, state::WorkerState,
    sync::lock, task_api::LeasedApi, wipe,
};

/// A job may come twice. The API refuses the claim of a fence that has run, so it never runs twice.
///
/// Boxed here, or an optimised program that embeds a worker would work out the whole loop's layout, which is too deep.
pub fn handle(worker: Arc<WorkerState>, binding: Arc<Binding>, job: Job) -> BoxFuture<'static, ()> {
    claim_and_run(worker, binding, job).boxed()
}

/// A task that the API has started.
struct Claimed {
    lease: Arc<Lease>,
    assignment: Box<Assignment>,
}

/// A release may claim the device's next task, so under a backlog this goes on.
async fn claim_and_run(worker: Arc<WorkerState>, binding: Arc<Binding>, job: Job) {
    // The API cannot tell that it has run if it journalled nothing and its release was refused.
    if *lock(&binding.last_job) == Some(job) {
        return;
    }
    let _busy = binding.busy();
    let mut next = claim(&worker, &binding, job).await;
    while let Some(Claimed { lease, assignment }) = next {
        let (task, device) = (assignment.task, &binding.name);
        // At this level, so that a warning names its task whatever the log's filter is.
        let span = tracing::error_span!(parent: None, "task", %task, device, outcome = Empty);
        span.in_scope(|| tracing::info!("started"));

        let release = run(&worker, &binding, &lease, &assignment)
            .instrument(span.clone())
            .await;
        let outcome = describe(&release.outcome);
        span.in_scope(|| tracing::info!("ended: {outcome}"));
        span.record("outcome", outcome);
        if release.fault.is_some() {
            binding.end.cancel();
        }
        let job = Job {
            task,
            fence: lease.fence,
        };
        *lock(&binding.last_job) = Some(job);
        next = hand_back(&worker, &binding, job, &release).await;
    }
}

async fn claim(worker: &WorkerState, binding: &Binding, job: Job) -> Option<Claimed> {
    let (device, claim) = (&binding.name, new_claim(worker));
    let lease = worker.leases.track(job.fence);
    let ask = || with_retries(&worker.stop, || worker.api.claim(device, job.fence, claim));
    let (mut sent, mut claimed) = (Instant::now(), ask().await);
    if claimed
        .as_ref()
        .is_err_and(|error| error.code() == Some(NEEDS_WIPE))
    {
        wipe::run(worker, binding, &lease).await;
        (sent, claimed) = (Instant::now(), ask().await);
    }
    match claimed {
        Ok(assignment) => Some(Claimed::new(lease, Box::new(assignment), sent)),
        Err(error) if error.code() == Some(STALE_FENCE) => None,
        // The claim stands, and left alone the task would cost five leases before it failed.
        Err(tapfleet_client::Error::Unreadable(why)) => {
            let why =
                format!("the worker of {device} cannot read the task ({why}): upgrade that worker");
            let release = Release {
                outcome: Outcome::Failed {
                    error: TaskError::new(ErrorCode::Unsupported, why),
                },
                fault: None,
                entries: Vec::new(),
            };
            hand_back(worker, binding, job, &release).await
        }
        Err(error) => {
            tracing::warn!(task = %job.task, device, "the task could not be claimed: {error}");
            None
        }
    }
}

/// Gives the device's next task, if the release has claimed one.
async fn hand_back(
    worker: &WorkerState,
    binding: &Binding,
    job: Job,
    release: &Release,
) -> Option<Claimed> {
    let (device, sent) = (&binding.name, Instant::now());
    let ask = || {
        let claim = (!binding.end.is_cancelled()).then(|| new_claim(worker));
        worker.api.release(job.fence, release, claim)
    };
    match with_retries(&worker.stop, ask).await {
        Ok(Next::Run(next, assignment)) => {
            return Some(Claimed::new(
                worker.leases.track(next.fence),
                assignment,
                sent,
            ));
        }
        Ok(Next::Claim(next)) => worker.inboxes.offer(device, next),
        Err(error) if error.code() != Some(STALE_FENCE) => {
            tracing::warn!(task = %job.task, device, "the release failed: {error}")
        }
        _ => {}
    }
    None
}

fn new_claim(worker: &WorkerState) -> Claim {
    let seed = worker.agent.humanize.seed;
    Claim {
        seed: seed.unwrap_or_else(|| rand::random::<u32>().into()),
    }
}

impl Claimed {
    fn new(lease: Arc<Lease>, assignment: Box<Assignment>, asked_at: Instant) -> Self {
        lease.renew(asked_at + Duration::from_millis(assignment.lease_ms));
        Self { lease, assignment }
    }
}

async fn run(
    worker: &Arc<WorkerState>,
    binding: &Binding,
    lease: &Arc<Lease>,
    assignment: &Assignment,
) -> Release {
    let journal = ApiJournal::new(worker, lease, assignment);
    let (outcome, fault) = tokio::select! {
        ended = run_and_clean(worker, binding, lease, assignment, &journal) => ended,
        never = journal.entries.send_stragglers() => match never {},
    };
    let entries = journal.entries.take_rest().await;
    Release {
        outcome,
        fault,
        entries,
    }
}

/// Also gives the device's fault, if it has one now.
async fn run_and_clean(
    worker: &WorkerState,
    binding: &Binding,
    lease: &Lease,
    assignment: &Assignment,
    journal: &ApiJournal<'_>,
) -> (Outcome, Option<String>) {
    let facts = binding.facts();
    let (platform, apps, folder) = (facts.platform, &assignment.apps, OnceCell::new());
    let api = LeasedApi {
        worker,
        lease,
        platform,
        apps,
        files: &assignment.request.files,
        folder,
    };
    // A stored model brings its own key: the worker's keys never go to a server that the API names.
    let open = |spec: ModelSpec| {
        let config = ModelConfig::resolve(spec, |_| None)
            .ok()
            .flatten()
            .ok_or(())?;
        Model::new(ModelConfig {
            allows_plain_http: worker.allows_plain_http,
            ..config
        })
        .map_err(drop)
    };
    let none = Models::default();
    let stored = assignment
        .models
        .clone()
        .map(|specs| specs.try_map(open).unwrap_or(none));
    let env = Environment {
        device: &binding.on(
            assignment.request.display.or(assignment.settings.display),
            worker.agent.display,
        ),
        facts: &facts,
        journal,
        control: lease,
        api: &api,
        models: stored.as_ref().unwrap_or(&worker.models),
        settings: &worker.agent,
    };
    let outcome = AssertUnwindSafe(tapfleet_agent::run(assignment, env))
        .catch_unwind()
        .await
        .unwrap_or_else(|_| {
            binding.device.privacy.end_task();
            Outcome::Failed {
                error: TaskError::new(
                    ErrorCode::StepFailed,
                    "the worker hit a bug in this task; its log has the place",
                ),
            }
        });
    let has_failed = !matches!(outcome, Outcome::Succeeded { .. } | Outcome::Abandoned);
    let wants_video = has_failed || assignment.request.video == Some(KeepVideo::Always);
    let (cleaned, ()) = tokio::join!(binding.device.clean(), journal.finish(wants_video));
    let fault = match &outcome {
        Outcome::Interrupted { cause } => Some(cause.message.clone()),
        _ => cleaned
            .err()
            .map(|error| format!("it could not be left clean: {error}")),
    };
    (outcome, fault)
}

fn describe(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Succeeded { .. } => "succeeded".to_owned(),
        Outcome::Stopped => "stopped".to_owned(),
        Outcome::Abandoned => "left idle".to_owned(),
        Outcome::Failed { error } | Outcome::Interrupted { cause: error } => {
            tapfleet_protocol::wire_name(&error.code)
        }
    }
}

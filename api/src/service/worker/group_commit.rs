//! Lets one transaction serve the claims, the entries or the successes of many devices, of any number of workers.
//!
//! A group takes only the calls that cannot be refused and wait for no lock. Their workers send the others again, to
//! `claim`, `record` or `release`, which use the same statements.

use std::{collections::HashMap, sync::Arc};

use sqlx::PgConnection;
use tapfleet_batcher::{Batcher, MOST_ITEMS};
use tapfleet_protocol::{
    Invalid,
    grouped::{Call, ClaimCall, Next, RecordCall, Recorded, SuccessCall},
    worker::{Assignment, Entry},
};

use super::{
    claim,
    progress::{self, Progress},
};
use crate::{
    Api,
    db::column,
    dispatch::{self, Change, Worker, quarantine},
    error::{Error, Result},
    journal::NewEvents,
    transitions::{self, Ending, Running},
};

/// For each call, in their order. There is none for a call that the group has left.
pub type Replies<C> = Vec<Option<<C as Call>::Reply>>;
type Calls<C> = Vec<(Arc<Worker>, C)>;

pub struct Group<C: Call>(Batcher<(Arc<Worker>, C), Option<C::Reply>, Error>);

/// A call that the group has taken, with its task.
struct Member<'a, C> {
    place: usize,
    worker: &'a Arc<Worker>,
    call: &'a C,
    running: Running,
}

impl<C> Member<'_, C> {
    fn actor(&self) -> &str {
        &self.worker.caller.name
    }
}

impl<C: Call> Group<C> {
    pub fn start<Work>(api: Arc<Api>, serve: fn(Arc<Api>, Calls<C>) -> Work) -> Self
    where
        Work: Future<Output = Result<Replies<C>>> + Send + 'static,
    {
        Self(Batcher::start(move |calls| serve(api.clone(), calls)))
    }

    pub async fn serve(&self, worker: Worker, calls: Vec<C>) -> Result<Replies<C>> {
        if calls.len() > MOST_ITEMS || !calls.iter().all(C::is_plain) {
            let rule = format!("must be at most {MOST_ITEMS} plain calls: send the rest alone");
            return Err(Invalid::new("", rule).into());
        }
        let (worker, count) = (Arc::new(worker), calls.len());
        let calls = calls.into_iter().map(|call| (worker.clone(), call));
        match self.0.run_all(calls.collect()).await {
            // One call's fault must not fail the others.
            Err(error) if !error.is_outage() => Ok(in_order(count, [])),
            replies => replies,
        }
    }
}

pub async fn claims(api: Arc<Api>, calls: Calls<ClaimCall>) -> Result<Replies<ClaimCall>> {
    let mut tx = api.begin_keyed().await?;
    let started = start(&api, &mut tx, &calls).await?;
    tx.commit().await?;

    started.iter().for_each(|(_, it)| api.bus.wake(it.task));
    Ok(in_order(calls.len(), started))
}

pub async fn records(api: Arc<Api>, calls: Calls<RecordCall>) -> Result<Replies<RecordCall>> {
    let mut tx = api.begin_keyed().await?;
    let members = lock(&mut tx, &calls, |call| &call.entries, false).await?;
    let all = column(&members, |it| Progress {
        task: it.running.task,
        actor: it.actor(),
        entries: &it.call.entries,
    });
    progress::save(&mut tx, &all).await?;
    tx.commit().await?;

    for Progress { task, entries, .. } in all {
        api.bus.wake(task);
        entries.iter().for_each(|it| api.metrics.observe(&it.body));
    }
    let replies = members.iter().map(|it| (it.place, Recorded {}));
    Ok(in_order(calls.len(), replies))
}

pub async fn successes(api: Arc<Api>, calls: Calls<SuccessCall>) -> Result<Replies<SuccessCall>> {
    let mut tx = api.begin_keyed().await?;
    let members = lock(&mut tx, &calls, |call| &call.entries, true).await?;
    end(&mut tx, &members).await?;
    let changes = column(&members, |Member { running, .. }| Change {
        task: running.task,
        batch: running.batch_id,
        is_journalled: true,
        has_ended: true,
        freed_device: Some(running.device.clone()),
        alerted_worker: None,
    });
    let leased = dispatch::lease_freed(&api, &mut tx, &changes).await?;
    let jobs: HashMap<_, _> = leased
        .iter()
        .map(|it| (it.device.clone(), it.job))
        .collect();
    let next_claim = |it: &Member<'_, SuccessCall>| {
        let device = it.running.device.clone();
        let (fence, claim) = (jobs.get(&device)?.fence, it.call.claim?);
        Some((
            it.worker.clone(),
            ClaimCall {
                device,
                fence,
                claim,
            },
        ))
    };
    let next_claims = Vec::from_iter(members.iter().filter_map(next_claim));
    let started = start(&api, &mut tx, &next_claims).await?;
    tx.commit().await?;

    let mut started: HashMap<_, _> = started.into_iter().map(|(_, it)| (it.task, it)).collect();
    started.keys().for_each(|task| api.bus.wake(*task));
    let entries = members.iter().flat_map(|it| &it.call.entries);
    entries.for_each(|it| api.metrics.observe(&it.body));
    let rest = async move { dispatch::after_commit(&api, &changes, &leased).await };
    // It may wait for a batch's lock, while the clocks of the started tasks run.
    match started.is_empty() {
        true => rest.await,
        false => drop(tokio::spawn(rest)),
    }

    let replies = members.iter().map(|it| {
        let next = jobs
            .get(&it.running.device)
            .map(|job| match started.remove(&job.task) {
                Some(assignment) => Next::Run(*job, Box::new(assignment)),
                None => Next::Claim(*job),
            });
        (it.place, next.unwrap_or(Next::Wait))
    });
    Ok(in_order(calls.len(), replies))
}

/// Starts the tasks that are ready, and gives each with the place of its call.
async fn start(
    api: &Api,
    tx: &mut PgConnection,
    calls: &Calls<ClaimCall>,
) -> Result<Vec<(usize, Assignment)>> {
    if calls.is_empty() {
        return Ok(Vec::new());
    }
    let mut stored = claim::lock_unlocked(tx, &column(calls, |(_, call)| call.fence)).await?;
    let mut assigned = Vec::new();
    for (place, (worker, call)) in calls.iter().enumerate() {
        let task = stored.remove(&call.fence);
        if let Some(task) = task.filter(|it| it.is_ready_for(worker, &call.device)) {
            assigned.push((place, claim::assign(api, tx, task, call.claim).await?));
        }
    }
    let starts = column(&assigned, |(place, it)| {
        claim::start_of(it, &calls[*place].0)
    });
    transitions::start(tx, &starts, api.lease).await?;
    Ok(assigned)
}

/// The calls whose tasks are running on their workers, and have none of their entries yet.
async fn lock<'a, C: Call>(
    tx: &mut PgConnection,
    calls: &'a Calls<C>,
    entries_of: fn(&C) -> &[Entry],
    are_ending: bool,
) -> Result<Vec<Member<'a, C>>> {
    let fences = column(calls, |(_, call)| call.fence());
    let mut locked = transitions::lock_running(tx, &fences, are_ending).await?;

    let members = calls.iter().enumerate();
    let members = members.filter_map(|(place, (worker, call))| {
        let running = locked.remove(&call.fence())?;
        let is_new = entries_of(call)
            .iter()
            .all(|it| it.seq > running.last_entry);
        (is_new && running.worker_id == worker.id).then_some(Member {
            place,
            worker,
            call,
            running,
        })
    });
    Ok(members.collect())
}

async fn end(tx: &mut PgConnection, members: &[Member<'_, SuccessCall>]) -> Result<()> {
    let mut events = NewEvents::default();
    for member in members {
        for entry in &member.call.entries {
            events.push(member.running.task, member.actor(), &entry.body);
        }
    }
    let endings = column(members, |it| {
        let summary = it.call.summary.clone();
        (it.running.task, it.actor(), Ending::Succeeded(summary))
    });
    quarantine::note_successes(tx, &column(members, |it| it.running.task)).await?;
    transitions::free_devices(tx, &column(members, |it| it.running.fence)).await?;
    transitions::end_all(tx, events, endings).await.map(drop)
}

fn in_order<Reply>(
    count: usize,
    served: impl IntoIterator<Item = (usize, Reply)>,
) -> Vec<Option<Reply>> {
    let mut served: HashMap<_, _> = served.into_iter().collect();
    (0..count).map(|place| served.remove(&place)).collect()
}

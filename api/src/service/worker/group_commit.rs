//! Lets one transaction serve the claims, entries and releases of many devices.
//!
//! A group takes only the ordinary calls, which cannot be refused and wait for no lock. Any other call is served
//! alone, by `claim`, `record` or `release`, with the same statements.

use std::{mem::discriminant, sync::Arc};

use sqlx::PgConnection;
use tapfleet_protocol::{
    TaskStatus,
    worker::{
        Assignment, Budget, Claim, Entries, Entry, Fence, Job, Outcome, Release, TASK_STOPPING,
    },
};

use super::{
    claim,
    progress::{self, Progress},
    record, release,
};
use crate::{
    Api,
    batcher::Batcher,
    db::column,
    dispatch::{self, Worker, quarantine},
    error::Result,
    transitions::{self, Ending, FollowUp, Lease, TaskRow},
};

pub struct WorkerCalls {
    api: Arc<Api>,
    groups: Batcher<Arc<Call>, Answer>,
}

struct Call {
    worker: Worker,
    fence: Fence,
    entries: Vec<Entry>,
    kind: Kind,
}

enum Kind {
    Claim { device: String, claim: Claim },
    Record,
    Success { summary: Option<String> },
}

enum Answer {
    /// The group has left it to be served alone.
    Alone,
    Claimed(Box<Assignment>),
    /// After a release, with the device's next job if it has one already.
    Done(Option<Job>),
}

/// A call that the group has taken.
struct Member<'a> {
    place: usize,
    call: &'a Call,
    task: TaskRow,
    device: String,
}

impl WorkerCalls {
    pub fn start(api: Arc<Api>) -> Self {
        let shared = api.clone();
        // A statement costs more than its rows. So one kind goes at a time, and the others gather meanwhile.
        let groups = Batcher::start_by_kind(
            |a: &Arc<Call>, b| discriminant(&a.kind) == discriminant(&b.kind),
            move |calls| serve(shared.clone(), calls),
        );
        Self { api, groups }
    }

    pub async fn claim(
        &self,
        worker: Worker,
        device: &str,
        fence: Fence,
        claim: Claim,
    ) -> Result<Assignment> {
        let kind = Kind::Claim {
            device: device.to_owned(),
            claim,
        };
        let call = Arc::new(Call {
            worker,
            fence,
            entries: Vec::new(),
            kind,
        });
        match self.in_group(&call).await? {
            Answer::Claimed(assignment) => Ok(*assignment),
            _ => claim::claim(&self.api, &call.worker, device, fence, claim).await,
        }
    }

    /// If the last entry is refused, the earlier ones are kept.
    pub async fn record(
        &self,
        worker: Worker,
        fence: Fence,
        Entries { mut earlier, last }: Entries,
    ) -> Result<Option<Budget>> {
        earlier.push(last);
        let call = Arc::new(Call {
            worker,
            fence,
            entries: earlier,
            kind: Kind::Record,
        });
        match self.in_group(&call).await? {
            Answer::Done(_) => Ok(None),
            _ => self.record_alone(&call).await,
        }
    }

    pub async fn release(
        &self,
        worker: Worker,
        fence: Fence,
        release: Release,
    ) -> Result<Option<Job>> {
        let Release {
            outcome,
            fault,
            entries,
        } = release;
        let kind = match &outcome {
            Outcome::Succeeded {
                summary,
                course: None,
                lessons,
            } if lessons.is_empty() && fault.is_none() => Kind::Success {
                summary: summary.clone(),
            },
            _ => Kind::Record,
        };
        let call = Arc::new(Call {
            worker,
            fence,
            entries,
            kind,
        });
        if call.is_release()
            && let Answer::Done(next) = self.in_group(&call).await?
        {
            return Ok(next);
        }

        match self.record_alone(&call).await {
            Err(error) if error.code() != TASK_STOPPING => return Err(error),
            _ => {}
        }
        release::release(&self.api, &call.worker, fence, outcome, fault.as_deref()).await?;
        Ok(None)
    }

    /// One call's fault must not fail the others, so after a failure each is served alone.
    async fn in_group(&self, call: &Arc<Call>) -> Result<Answer> {
        if !call.entries.iter().all(|it| record::is_plain(&it.body)) {
            return Ok(Answer::Alone);
        }
        match self.groups.run(call.clone()).await {
            Err(error) if !error.is_outage() => Ok(Answer::Alone),
            answer => answer,
        }
    }

    async fn record_alone(&self, call: &Call) -> Result<Option<Budget>> {
        let mut budget = None;
        for entry in &call.entries {
            budget = record::record(&self.api, &call.worker, call.fence, entry).await?;
        }
        Ok(budget)
    }
}

impl Call {
    fn is_release(&self) -> bool {
        matches!(self.kind, Kind::Success { .. })
    }

    fn is_ordinary(&self, task: &TaskRow, lease: &Lease) -> bool {
        let is_in_turn = match &self.kind {
            Kind::Claim { device, .. } => !lease.claimed && lease.device == *device,
            Kind::Record | Kind::Success { .. } => {
                let is_new = self.entries.iter().all(|it| it.seq > lease.last_entry);
                lease.claimed
                    && is_new
                    && task.status == TaskStatus::Running
                    && !lease.pause_expired
            }
        };
        is_in_turn && lease.worker_id == self.worker.id && !task.cancel_requested
    }
}

async fn serve(api: Arc<Api>, calls: Vec<Arc<Call>>) -> Result<Vec<Answer>> {
    let mut tx = api.begin_keyed().await?;
    let mut answers = Vec::from_iter(calls.iter().map(|_| Answer::Alone));
    let (claims, mut members) = lock(&mut tx, &calls).await?;

    progress::save(&mut tx, &column(&members, Member::progress)).await?;
    end_successes(&mut tx, &mut members).await?;
    for (member, assignment) in start(&api, &mut tx, claims).await? {
        answers[member.place] = Answer::Claimed(Box::new(assignment));
        members.push(member);
    }

    let served = column(&members, |it| (it.place, it.device.clone()));
    let changes = Vec::from_iter(members.into_iter().map(Member::into_change));
    let leased = dispatch::commit_all(&api, tx, &changes).await?;
    for (place, device) in served {
        calls[place]
            .entries
            .iter()
            .for_each(|entry| api.metrics.observe(&entry.body));
        if let Answer::Alone = answers[place] {
            let next = leased.iter().find(|it| it.device == device);
            answers[place] = Answer::Done(next.map(|it| it.job));
        }
    }
    Ok(answers)
}

/// The ordinary calls whose locks are free: the claims, and the rest.
async fn lock<'a>(
    tx: &mut PgConnection,
    calls: &'a [Arc<Call>],
) -> Result<(Vec<Member<'a>>, Vec<Member<'a>>)> {
    let ending = Vec::from_iter(calls.iter().filter(|it| it.is_release()).map(|it| it.fence));
    let mut locked = transitions::lock_unlocked(tx, &column(calls, |it| it.fence), &ending).await?;

    let members = calls.iter().enumerate().filter_map(|(place, call)| {
        let (task, lease) = locked.remove(&call.fence)?;
        call.is_ordinary(&task, &lease).then_some(Member {
            place,
            call,
            task,
            device: lease.device,
        })
    });
    Ok(members.partition(|it| matches!(it.call.kind, Kind::Claim { .. })))
}

async fn start<'a>(
    api: &Api,
    tx: &mut PgConnection,
    claims: Vec<Member<'a>>,
) -> Result<Vec<(Member<'a>, Assignment)>> {
    if claims.is_empty() {
        return Ok(Vec::new());
    }
    let mut stored = claim::read(tx, &column(&claims, |it| it.task.id)).await?;
    let mut started = Vec::new();
    for member in claims {
        let task = stored.remove(&member.task.id).filter(|it| it.is_ready());
        if let (Some(task), Kind::Claim { claim, .. }) = (task, &member.call.kind) {
            started.push((member, claim::assign(api, tx, task, *claim).await?));
        }
    }
    let starts = column(&started, |(member, it)| {
        claim::start_of(it, &member.call.worker)
    });
    transitions::start(tx, &starts, api.lease).await?;
    Ok(started)
}

async fn end_successes(tx: &mut PgConnection, members: &mut [Member<'_>]) -> Result<()> {
    let (mut fences, mut endings) = (Vec::new(), Vec::new());
    for Member { call, task, .. } in members {
        if let Kind::Success { summary } = &call.kind {
            task.ended = true;
            fences.push(call.fence);
            endings.push((
                task.id,
                call.worker.caller.name.as_str(),
                Ending::Succeeded(summary.clone()),
            ));
        }
    }
    if endings.is_empty() {
        return Ok(());
    }
    quarantine::note_successes(tx, &column(&endings, |(task, ..)| *task)).await?;
    transitions::free_devices(tx, &fences).await?;
    transitions::end_all(tx, endings).await.map(drop)
}

impl Member<'_> {
    fn progress(&self) -> Progress<'_> {
        Progress {
            task: self.task.id,
            actor: &self.call.worker.caller.name,
            entries: &self.call.entries,
        }
    }

    fn into_change(self) -> (TaskRow, FollowUp) {
        let follow_up = FollowUp {
            journalled: true,
            freed_device: self.call.is_release().then_some(self.device),
            ..FollowUp::default()
        };
        (self.task, follow_up)
    }
}

//! Journals a worker's events under its fence.

use tapfleet_protocol::{
    EventBody, Invalid, TaskStatus,
    grouped::is_remark,
    worker::{Budget, Entry, Fence, NOT_NOW},
};

use super::{
    large_events,
    progress::{self, Progress},
    spend,
};
use crate::{
    Api,
    dispatch::{self, Worker},
    error::{Error, Result},
    service::{actions, questions},
    transitions::{self, Ending, LockedTask},
};

/// Adds events to the journal. If one is refused, the earlier ones are kept. After a model's reply, it gives the team's
/// budget.
pub async fn record(
    api: &Api,
    worker: &Worker,
    fence: Fence,
    entries: Vec<&Entry>,
) -> Result<Option<Budget>> {
    let mut budget = None;
    for entry in entries {
        budget = record_one(api, worker, fence, entry).await?;
    }
    Ok(budget)
}

/// An event that is sent again is acknowledged, and adds nothing.
async fn record_one(
    api: &Api,
    worker: &Worker,
    fence: Fence,
    entry: &Entry,
) -> Result<Option<Budget>> {
    let mut locked = worker.lock_task(api, fence).await?;
    let lease = locked.claimed_lease().ok_or_else(Error::stale_fence)?;
    if lease.last_entry >= entry.seq {
        return dispatch::commit(api, locked).await.map(|()| None);
    }
    if let Some(error) = large_events::count(&mut locked, &entry.body).await? {
        transitions::end(&mut locked, Ending::Failed(error)).await?;
        return dispatch::commit(api, locked)
            .await
            .and(Err(Error::task_stopping()));
    }

    let (task, mut sender, mut budget) = (locked.task.id, None, None);
    match &entry.body {
        EventBody::Intent(intent) => match intent.action_id {
            Some(id) => sender = Some(actions::begin(&mut locked, id, intent.step).await?),
            None => refuse_if_paused(&locked)?,
        },
        EventBody::Result(result) => {
            if let Some(id) = result.action_id {
                actions::finish(&mut locked, id, result).await?;
            }
        }
        EventBody::ModelReplied { usage, .. } => {
            budget = Some(spend::add(&mut locked.tx, task, *usage).await?)
        }
        EventBody::Waiting { question } => {
            refuse_if_paused(&locked)?;
            questions::pose(&mut locked, question).await?;
        }
        other if is_remark(other) => {}
        _ => {
            return Err(
                Invalid::new("body.type", "only the API writes events of this type").into(),
            );
        }
    }
    let is_step = matches!(entry.body, EventBody::Intent(_));
    if locked.task.ended || (locked.task.cancel_requested && is_step) {
        return Err(Error::task_stopping());
    }

    let actor = sender.as_ref().unwrap_or(&worker.caller.name);
    let entries = std::slice::from_ref(entry);
    progress::save(
        &mut locked.tx,
        &[Progress {
            task,
            actor,
            entries,
        }],
    )
    .await?;
    locked.follow_up.journalled = true;
    dispatch::commit(api, locked).await?;
    api.metrics.observe(&entry.body);
    Ok(budget)
}

fn refuse_if_paused(locked: &LockedTask<'_>) -> Result<()> {
    let pause_expired = locked.lease.as_ref().is_some_and(|it| it.pause_expired);
    if locked.status() == TaskStatus::Paused || pause_expired {
        return Err(Error::conflict(NOT_NOW, "the task is paused"));
    }
    Ok(())
}

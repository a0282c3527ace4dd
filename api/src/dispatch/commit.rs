//! Commits a change to a task, and hands out the device or the task that it has freed.

use super::{assign, batch_queue};
use crate::{
    Api,
    error::Result,
    transitions::{FollowUp, LockedTask},
};

/// Whatever follows the commit is also done by sweeps and heartbeats, should the replica die first.
pub async fn commit(api: &Api, locked: LockedTask<'_>) -> Result<()> {
    let (mut tx, task, follow_up) = locked.into_parts();
    let FollowUp {
        journalled,
        alerted_worker,
        mut freed_device,
        requeued,
    } = follow_up;

    // Under a backlog the device is then never seen idle, so submitters do not race for it.
    let next = match &freed_device {
        Some(device) if task.batch_id.is_none() => {
            assign::lease_best(api, &mut *tx, std::slice::from_ref(device)).await?
        }
        _ => None,
    };
    tx.commit().await?;

    if let Some(next) = next {
        next.announce(api);
        freed_device = None;
    }
    if journalled {
        api.bus.wake(task.id);
    }
    if let Some(worker) = alerted_worker {
        api.bus.wake(worker);
    }

    // Before the device looks for work, or a batch that is to fail fast would start one more task.
    let batch = task.batch_id.filter(|_| task.ended && journalled);
    if let Some(batch) = batch {
        batch_queue::advance(api, batch).await;
    }
    if let Some(device) = freed_device {
        assign::find_task(api, &device).await;
        if let Some(batch) = batch {
            batch_queue::advance(api, batch).await;
        }
    }
    if requeued && let Some(selector) = task.selector_id {
        assign::find_device(api, selector).await;
    }
    Ok(())
}

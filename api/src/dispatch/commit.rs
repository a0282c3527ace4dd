//! Commits changes to tasks, and hands out the devices or the tasks that they have freed.

use std::collections::BTreeSet;

use sqlx::PgTransaction;
use uuid::Uuid;

use super::{
    assign, batch_queue,
    leasing::{self, IfLocked, Leased},
};
use crate::{
    Api,
    error::Result,
    transitions::{FollowUp, LockedTask, TaskRow},
};

pub async fn commit(api: &Api, locked: LockedTask<'_>) -> Result<()> {
    let (tx, task, follow_up) = locked.into_parts();
    let leased = commit_all(api, tx, &[(task, follow_up)]).await?;
    leased.iter().for_each(|it| it.announce(api));
    Ok(())
}

/// Gives the leases that freed devices have got in the same transaction, for the caller to tell their workers of.
///
/// Whatever follows the commit is also done by sweeps and heartbeats, should the replica die first.
pub async fn commit_all(
    api: &Api,
    mut tx: PgTransaction<'_>,
    changes: &[(TaskRow, FollowUp)],
) -> Result<Vec<Leased>> {
    // Under a backlog the device is then never seen idle, so submitters do not race for it.
    let unbatched = changes.iter().filter(|(task, _)| task.batch_id.is_none());
    let freed = Vec::from_iter(unbatched.filter_map(|(_, it)| it.freed_device.clone()));
    let leased = leasing::lease(api, &mut tx, &freed, IfLocked::Skip).await?;
    tx.commit().await?;

    let (mut batches, mut idle) = (BTreeSet::new(), Vec::new());
    for (task, follow_up) in changes {
        if follow_up.journalled {
            api.bus.wake(task.id);
            batches.extend(task.batch_id.filter(|_| task.ended));
        }
        if let Some(worker) = follow_up.alerted_worker {
            api.bus.wake(worker);
        }
        idle.extend(follow_up.freed_device.clone());
    }
    idle.retain(|device| leased.iter().all(|it| it.device != *device));

    // Before the devices look for work, or a batch that is to fail fast would start one more task.
    batches.extend(leased.iter().filter_map(|it| it.batch));
    advance(api, &batches).await;
    // A batch shows one task at a time, so it must let the next in before another device chooses.
    let at_once = if batches.is_empty() { usize::MAX } else { 1 };
    for devices in idle.chunks(at_once) {
        let found = assign::find_tasks(api, devices).await;
        batches.extend(found.iter().filter_map(|it| it.batch));
        advance(api, &batches).await;
    }
    let requeued = changes.iter().filter(|(_, it)| it.requeued);
    for selector in Vec::from_iter(requeued.filter_map(|(task, _)| task.selector_id)) {
        assign::find_devices(api, selector, 1).await;
    }
    Ok(leased)
}

async fn advance(api: &Api, batches: &BTreeSet<Uuid>) {
    for batch in batches {
        batch_queue::advance(api, *batch).await;
    }
}

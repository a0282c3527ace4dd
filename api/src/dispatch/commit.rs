//! Commits changes to tasks, and hands out the devices or the tasks that they have freed.
//!
//! Whatever follows a commit is also done by sweeps and heartbeats, should the replica die first.

use std::collections::BTreeSet;

use sqlx::PgConnection;
use uuid::Uuid;

use super::{
    assign, batch_queue,
    leasing::{self, IfLocked, Leased},
};
use crate::{Api, error::Result, transitions::LockedTask};

/// What a transaction has done to one task.
pub struct Change {
    pub task: Uuid,
    pub batch: Option<Uuid>,
    pub is_journalled: bool,
    pub has_ended: bool,
    pub freed_device: Option<String>,
    pub alerted_worker: Option<Uuid>,
}

pub async fn commit(api: &Api, locked: LockedTask<'_>) -> Result<()> {
    let (mut tx, task, follow_up) = locked.into_parts();
    let changes = [Change {
        task: task.id,
        batch: task.batch_id,
        is_journalled: follow_up.journalled,
        has_ended: task.ended,
        freed_device: follow_up.freed_device,
        alerted_worker: follow_up.alerted_worker,
    }];
    let leased = lease_freed(api, &mut tx, &changes).await?;
    tx.commit().await?;
    leased.iter().for_each(|it| it.announce(api));
    after_commit(api, &changes, &leased).await;
    if let Some(selector) = task.selector_id.filter(|_| follow_up.requeued) {
        assign::find_devices(api, selector, 1).await;
    }
    Ok(())
}

/// Gives freed devices their next tasks in the same transaction. Under a backlog a device is then never seen idle, so
/// submitters do not race for it.
pub async fn lease_freed(
    api: &Api,
    tx: &mut PgConnection,
    changes: &[Change],
) -> Result<Vec<Leased>> {
    let unbatched = changes.iter().filter(|it| it.batch.is_none());
    let freed = Vec::from_iter(unbatched.filter_map(|it| it.freed_device.clone()));
    leasing::lease(api, tx, &freed, IfLocked::Skip).await
}

/// Tells listeners, advances batches, and finds work for the devices that `lease_freed` has not `leased`.
pub async fn after_commit(api: &Api, changes: &[Change], leased: &[Leased]) {
    let (mut batches, mut idle) = (BTreeSet::new(), Vec::new());
    for change in changes {
        if change.is_journalled {
            api.bus.wake(change.task);
            batches.extend(change.batch.filter(|_| change.has_ended));
        }
        if let Some(worker) = change.alerted_worker {
            api.bus.wake(worker);
        }
        idle.extend(change.freed_device.clone());
    }
    idle.retain(|device| leased.iter().all(|it| it.device != *device));

    // Before the devices look for work, or a batch that is to fail fast would start one more task.
    batches.extend(leased.iter().filter_map(|it| it.batch));
    advance(api, &batches).await;
    // A batch shows one task at a time, so it must let the next in before another device chooses.
    let at_once = if batches.is_empty() { usize::MAX } else { 1 };
    for devices in idle.chunks(at_once) {
        let found = assign::find_tasks(api, devices).await;
        advance(api, &found.iter().filter_map(|it| it.batch).collect()).await;
    }
}

async fn advance(api: &Api, batches: &BTreeSet<Uuid>) {
    for batch in batches {
        batch_queue::advance(api, *batch).await;
    }
}

//! Who a worker is.

use tapfleet_protocol::worker::Fence;
use uuid::Uuid;

use crate::{
    Api, bus,
    caller::Caller,
    error::{Error, Result},
    transitions::LockedTask,
};

/// A worker process, as one of its requests names it.
pub struct Worker {
    pub caller: Caller,
    pub id: Uuid,
}

impl Worker {
    pub fn new(caller: Caller, process: Uuid) -> Self {
        Self {
            id: worker_id(caller.token_id, process),
            caller,
        }
    }

    /// Locks the task that this worker holds under a fence.
    pub async fn lock_task(&self, api: &Api, fence: Fence) -> Result<LockedTask<'_>> {
        let locked = LockedTask::of_fence(&api.db, &self.caller.name, fence).await?;
        locked
            .filter(|locked| locked.is_leased_to(self.id))
            .ok_or_else(Error::stale_fence)
    }

    /// The id that another process has under the same token.
    pub fn sibling(&self, process: Uuid) -> Uuid {
        worker_id(self.caller.token_id, process)
    }
}

/// The token is part of the id, so a worker cannot pose as another token's process, whatever it
/// calls itself.
fn worker_id(token: Uuid, process: Uuid) -> Uuid {
    bus::private_topic(token, process.as_bytes())
}

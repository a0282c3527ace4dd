//! Who a worker is.

use tapfleet_protocol::{DEFAULT_TEAM, worker::Fence};
use uuid::Uuid;

use crate::{
    Api,
    audit::Actor,
    bus,
    caller::Caller,
    error::{Error, Result},
    transitions::LockedTask,
};

/// A worker process, as one of its requests names it.
#[derive(Clone)]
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

    /// As the actor of a change to a device of this team, or to a shared one.
    pub fn in_log_of<'a>(&'a self, team: Option<&'a str>) -> Actor<'a> {
        Actor {
            team: team.unwrap_or(DEFAULT_TEAM),
            name: &self.caller.name,
        }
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

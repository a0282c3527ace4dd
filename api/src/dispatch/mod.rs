//! Gets tasks to workers, and takes them back from workers that are gone.

pub mod assign;
pub mod attach;
pub mod batch_queue;
mod crash_loops;
pub mod instructions;
mod large_events;
pub mod leases;
pub mod presence;
mod quarantine;
pub mod selectors;
pub mod sweep;

use uuid::Uuid;

use crate::{bus, service::callers::Caller};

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

    /// The id that another process has under the same token.
    pub fn sibling(&self, process: Uuid) -> Uuid {
        worker_id(self.caller.token_id, process)
    }
}

/// The token is part of the id, so a worker cannot pose as another token's process, whatever it calls itself.
fn worker_id(token: Uuid, process: Uuid) -> Uuid {
    bus::private_topic(token, process.as_bytes())
}

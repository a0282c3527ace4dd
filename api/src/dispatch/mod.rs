//! Gets tasks to workers, and takes them back from workers that are gone.

pub mod assign;
pub mod attach;
pub mod batch_queue;
mod commit;
pub mod crash_loops;
pub mod leasing;
pub mod presence;
pub mod quarantine;
pub mod selectors;
mod shares;
pub mod sweep;
mod worker;

pub use commit::{Change, after_commit, commit, lease_freed};
pub use shares::SUCCESSOR_PRIORITY;
pub use worker::Worker;

//! Gets tasks to workers, and takes them back from workers that are gone.

pub mod assign;
pub mod attach;
pub mod batch_queue;
mod commit;
pub mod crash_loops;
pub mod presence;
pub mod quarantine;
pub mod selectors;
pub mod sweep;
mod worker;

pub use commit::commit;
pub use worker::Worker;

//! What users can ask of the fleet, whichever protocol they ask in.

pub mod actions;
pub mod admission;
pub mod apps;
pub mod artifacts;
pub mod audit_log;
pub mod batches;
pub mod callers;
mod checks;
pub mod devices;
pub mod events;
pub mod hidden;
pub mod holds;
mod idempotency;
mod in_use;
pub mod inspection;
pub mod models;
mod paging;
pub mod pauses;
pub mod questions;
pub mod queue_limit;
mod queued_reason;
pub mod recordings;
pub mod report;
pub mod retention;
pub mod rotation;
pub mod schedules;

pub mod secrets;
pub mod sessions;
pub mod stats;
pub mod submit;
pub mod task_files;
pub mod tasks;
pub mod tokens;
pub mod webhooks;
pub mod worker;

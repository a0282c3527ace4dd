//! What users can ask of the fleet, whichever protocol they ask in.

pub mod actions;
pub mod apps;
pub mod artifacts;
pub mod audit;
pub mod batches;
pub mod devices;
pub mod events;
pub mod holds;
pub mod looks;
pub mod models;
mod paging;
pub mod pauses;
pub mod questions;
pub mod queue_limit;
mod queued_reason;
pub mod reach;
pub mod recordings;
pub mod report;
pub mod retention;
pub mod schedules;
pub mod secrets;
pub mod submit;
pub mod tasks;
pub mod tokens;
pub mod webhooks;

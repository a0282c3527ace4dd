//! What a worker asks for under a fence.

pub mod claim;
pub mod group_commit;
pub mod instructions;
mod large_events;
mod progress;
pub mod record;
pub mod release;
mod spend;
pub mod wipe;

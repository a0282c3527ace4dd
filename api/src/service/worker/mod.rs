//! What a worker asks for under a fence.

mod claim;
pub mod group_commit;
pub mod instructions;
mod large_events;
mod progress;
mod record;
mod release;
mod spend;
pub mod wipe;

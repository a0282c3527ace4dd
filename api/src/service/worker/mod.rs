//! What a worker asks for under a fence.

pub mod claim;
pub mod instructions;
mod large_events;
pub mod leases;

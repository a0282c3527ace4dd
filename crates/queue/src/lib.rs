//! The Redis job lists and wake-ups, at both ends.
//!
//! Redis only makes the fleet quick. Everything here may be lost at any moment, so nothing here reports a failure to
//! its caller: Postgres holds the truth, and sweeps and heartbeats repeat what went missing.

mod backend;
mod inbox;
mod link;
mod outbox;

pub use inbox::{Inboxes, Mailbox};
pub use link::{Heard, Redis};
pub use outbox::Outbox;

/// Carries the name of a device whose list has a new job.
const WAKE_CHANNEL: &str = "tapfleet:wake";

fn list_of(device: &str) -> String {
    format!("tapfleet:jobs:{device}")
}

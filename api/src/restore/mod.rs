//! Keeps a fleet still whose database has been restored, until an operator confirms it.
//!
//! A backup holds tasks that have run since, and tokens that have been revoked since. [`watch`]
//! notices a restore and writes its doubt into the database, where every replica's authentication
//! sees it. [`Restore`] is the operator's side.

mod confirm;
pub(crate) mod watch;

pub use confirm::{Findings, Keep, Restore};

use serde::{Deserialize, Serialize};

pub(crate) const STANDING_STILL: &str = "the database seems to have been restored, so the fleet stands still: its operator must run `tapfleet restore`";

/// Why a database may lack what the fleet has done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    Copied,
    Behind,
    Recovered,
}

impl std::fmt::Display for Doubt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Copied => "it was loaded from a dump, or moved to another cluster",
            Self::Behind => "it lacks writes that the fleet has made",
            Self::Recovered => {
                "it was recovered or promoted while no replica of the API was running"
            }
        })
    }
}

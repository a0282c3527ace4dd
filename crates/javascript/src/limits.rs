//! What a script may use.

use std::time::Duration;

pub(crate) const MB: usize = 1 << 20;
/// The longest script.
pub(crate) const MAX_TEXT: usize = 2 * MB;

/// Times count for each evaluation, and memory for the whole engine.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Time spent other than in waiting.
    pub computing: Duration,
    /// Time spent in loops that watch the clock, in sum.
    pub clock_waits: Duration,
    /// One HTTP request, with its redirects and its reply.
    pub request: Duration,
    /// All HTTP requests, in sum.
    pub requests: Duration,
    pub memory_bytes: usize,
    /// The body of one HTTP request or reply.
    pub body_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            computing: Duration::from_secs(5),
            clock_waits: Duration::from_secs(60),
            request: Duration::from_secs(60),
            requests: Duration::from_secs(300),
            memory_bytes: 64 * MB,
            body_bytes: 8 * MB,
        }
    }
}

/// A limit that ended a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Computing,
    ClockWaits,
    Requests,
    Memory,
    Cancelled,
}

impl Stop {
    pub(crate) fn message(self, limits: &Limits) -> String {
        match self {
            Self::Computing => format!(
                "the script computed for more than {} s and was stopped: look for a loop or a \
                 regular expression that does not end",
                limits.computing.as_secs_f32()
            ),
            Self::ClockWaits => format!(
                "the script waited on the clock for more than {} s and was stopped: wait in the \
                 flow, with extendedWaitUntil",
                limits.clock_waits.as_secs_f32()
            ),
            Self::Requests => format!(
                "the script waited for HTTP replies for more than {} s in all and was stopped: \
                 spread its requests over several scripts",
                limits.requests.as_secs_f32()
            ),
            Self::Memory => format!(
                "the flow's scripts needed more than {} MB of memory: keep less data, also in \
                 `output`",
                limits.memory_bytes / MB
            ),
            Self::Cancelled => "the script was interrupted".to_owned(),
        }
    }
}

//! Tells the time that one evaluation computes from the time that it waits.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use crate::limits::{Limits, Stop};

/// A script that reads the clock this often within `BURST_TIME` is waiting for it.
const BURST_READS: u32 = 100;
const BURST_TIME: Duration = Duration::from_millis(50);
/// Keeps such a loop from taking a whole core.
const NAP: Duration = Duration::from_millis(5);

pub(crate) struct Meter {
    limits: Limits,
    pub(crate) cancel: CancellationToken,
    state: Mutex<State>,
}

struct State {
    /// `None` until the engine takes the evaluation up.
    started: Option<Instant>,
    on_clock: Duration,
    on_requests: Duration,
    is_in_request: bool,
    burst_started: Instant,
    burst_reads: u32,
    stop: Option<Stop>,
}

impl State {
    fn computed(&self) -> Duration {
        match self.started {
            Some(started) if !self.is_in_request => started
                .elapsed()
                .saturating_sub(self.on_clock + self.on_requests),
            _ => Duration::ZERO,
        }
    }
}

impl Meter {
    pub(crate) fn new(limits: Limits, cancel: CancellationToken) -> Self {
        let state = State {
            started: None,
            on_clock: Duration::ZERO,
            on_requests: Duration::ZERO,
            is_in_request: false,
            burst_started: Instant::now(),
            burst_reads: 0,
            stop: None,
        };
        Self {
            limits,
            cancel,
            state: Mutex::new(state),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn start(&self) {
        self.state().started = Some(Instant::now());
    }

    pub(crate) fn computed(&self) -> Duration {
        self.state().computed()
    }

    /// The first limit that was passed. It stays, whatever the script catches.
    pub(crate) fn stop(&self) -> Option<Stop> {
        let mut state = self.state();
        let passed = [
            (self.cancel.is_cancelled(), Stop::Cancelled),
            (state.on_clock > self.limits.clock_waits, Stop::ClockWaits),
            (state.on_requests > self.limits.requests, Stop::Requests),
            (state.computed() > self.limits.computing, Stop::Computing),
        ];
        let first = passed
            .into_iter()
            .find_map(|(is_passed, stop)| is_passed.then_some(stop));
        state.stop = state.stop.or(first);
        state.stop
    }

    pub(crate) fn note_out_of_memory(&self) {
        self.state().stop.get_or_insert(Stop::Memory);
    }

    /// Flows have no `sleep`, so they spin on the clock. That counts as waiting.
    pub(crate) fn note_clock_read(&self) {
        let mut state = self.state();
        if state.burst_reads == 0 || state.burst_started.elapsed() > BURST_TIME {
            state.burst_started = Instant::now();
            state.burst_reads = 0;
        }
        state.burst_reads += 1;
        if state.burst_reads < BURST_READS || state.stop.is_some() {
            return;
        }
        drop(state);

        std::thread::sleep(NAP);
        let mut state = self.state();
        let waited = state.burst_started.elapsed();
        state.on_clock += waited;
        state.burst_reads = 0;
    }

    pub(crate) fn during_request<T>(&self, request: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        self.state().is_in_request = true;
        let reply = request();

        let mut state = self.state();
        state.is_in_request = false;
        state.on_requests += started.elapsed();
        // The request must not be excused a second time as a part of a burst.
        state.burst_reads = 0;
        reply
    }
}

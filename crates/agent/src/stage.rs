//! What one run of a task carries from step to step.

use std::{sync::Arc, time::Duration};

use rand::{SeedableRng, rngs::ChaCha8Rng};
use tapfleet_gesture::Hand;
use tapfleet_protocol::{ErrorCode, Output, worker::Assignment};
use tapfleet_screen::Frame;
use tokio::time::{Instant, sleep_until};

use crate::{Control, Surroundings, eyes::Eyes, fault::Fault, placeholders::Placeholders};

pub struct Stage<'a> {
    pub world: Surroundings<'a>,
    pub eyes: Eyes<'a>,
    /// ChaCha gives the same numbers on every machine and in every version, so a recorded seed stays good.
    pub hand: Hand<ChaCha8Rng>,
    pub placeholders: Placeholders,
    pub output: Output,
    pub steps_taken: u32,
    pub watchdog: Watchdog<'a>,
    kept: Option<(Arc<Frame>, String)>,
}

impl<'a> Stage<'a> {
    pub fn new(assignment: &Assignment, world: Surroundings<'a>) -> Self {
        let request = &assignment.request;
        let humanize =
            request.humanize.unwrap_or_default().or(assignment.settings.humanize).or(world.settings.humanize);
        let timeout_s = request.timeout_s();
        let deadline = Instant::now() + Duration::from_secs(timeout_s.into());
        Self {
            world,
            eyes: Eyes::new(world.device),
            hand: Hand::new(humanize, ChaCha8Rng::seed_from_u64(assignment.seed.unsigned_abs())),
            placeholders: Placeholders::new(assignment),
            output: assignment.output.clone(),
            steps_taken: assignment.steps_taken,
            watchdog: Watchdog { control: world.control, deadline, timeout_s },
            kept: None,
        }
    }

    /// Stores the newest frame, once for as long as the screen stays the same, and gives its name.
    pub fn keep_screenshot(&mut self) -> Option<String> {
        let frame = self.eyes.last_frame()?;
        if !self.kept.as_ref().is_some_and(|(kept, _)| kept.same_as(&frame)) {
            self.kept = self.world.journal.keep(frame.clone()).map(|name| (frame, name));
        }
        self.kept.as_ref().map(|(_, name)| name.clone())
    }
}

/// Cuts work short when the task is stopped or its time is up.
#[derive(Clone, Copy)]
pub struct Watchdog<'a> {
    control: &'a dyn Control,
    deadline: Instant,
    timeout_s: u32,
}

impl Watchdog<'_> {
    pub fn extend(&mut self, seconds: u32) {
        self.deadline += Duration::from_secs(seconds.into());
    }

    pub async fn guard<T>(self, work: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
        tokio::select! {
            biased;
            () = self.control.stopped() => Err(Fault::Stopped),
            () = sleep_until(self.deadline) => {
                Err(Fault::task(ErrorCode::Timeout, format!("the task ran for its timeout_s of {}", self.timeout_s)))
            }
            done = work => done,
        }
    }
}

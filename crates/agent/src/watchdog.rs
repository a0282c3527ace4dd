//! Cuts work short when the task is stopped or paused, or its time is up.

use std::time::Duration;

use tapfleet_protocol::ErrorCode;
use tokio::{
    sync::watch,
    time::{Instant, sleep_until},
};

use crate::{Control, fault::Fault};

/// A wait for the API that takes longer than this is an outage.
pub const OUTAGE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Watchdog<'a> {
    control: &'a dyn Control,
    clock: watch::Sender<Clock>,
    timeout_s: u32,
}

#[derive(Clone, Copy)]
struct Clock {
    deadline: Instant,
    /// How many waits are under way, one inside the other.
    holds: u32,
    /// Whether callers have the device just now.
    is_taken_over: bool,
}

impl<'a> Watchdog<'a> {
    pub fn new(control: &'a dyn Control, timeout_s: u32) -> Self {
        let deadline = Instant::now() + Duration::from_secs(timeout_s.into());
        Self {
            control,
            clock: watch::Sender::new(Clock {
                deadline,
                holds: 0,
                is_taken_over: false,
            }),
            timeout_s,
        }
    }

    pub fn extend(&self, by: Duration) {
        self.clock.send_modify(|clock| clock.deadline += by);
    }

    pub fn time_left(&self) -> Duration {
        self.clock
            .borrow()
            .deadline
            .saturating_duration_since(Instant::now())
    }

    pub fn is_taken_over(&self) -> bool {
        self.clock.borrow().is_taken_over
    }

    pub fn set_taken_over(&self, is_taken_over: bool) {
        self.clock
            .send_modify(|clock| clock.is_taken_over = is_taken_over);
    }

    /// Ends when a long wait is to make way for a pause. It never does for a step that a caller sent.
    pub async fn paused(&self) -> Fault {
        if self.is_taken_over() {
            std::future::pending::<()>().await;
        }
        self.control.paused().await;
        Fault::Deferred
    }

    /// Returns when input may be sent, which is not while the lease is in doubt.
    pub async fn may_send(&self) -> Result<(), Fault> {
        Ok(self.excuse(self.control.may_send()).await?)
    }

    /// Waits for the API or for a person. A long wait is not charged to the task.
    pub async fn excuse<T>(&self, wait: impl Future<Output = T>) -> T {
        self.clock.send_modify(|clock| clock.holds += 1);
        let _hold = Hold {
            clock: &self.clock,
            began: Instant::now(),
        };
        wait.await
    }

    /// Runs work until the task is stopped or its time is up.
    pub async fn bound<T>(self, work: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
        tokio::select! {
            biased;
            () = self.control.stopped() => Err(Fault::Stopped),
            () = self.time_is_up() => {
                Err(Fault::task(ErrorCode::Timeout, format!("the task ran for its timeout_s of {}", self.timeout_s)))
            }
            done = work => done,
        }
    }

    async fn time_is_up(&self) {
        let mut clock = self.clock.subscribe();
        loop {
            let Clock {
                deadline, holds, ..
            } = *clock.borrow_and_update();
            tokio::select! {
                biased;
                _ = clock.changed() => {}
                () = sleep_until(deadline), if holds == 0 => return,
            }
        }
    }
}

struct Hold<'a> {
    clock: &'a watch::Sender<Clock>,
    began: Instant,
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.clock.send_modify(|clock| {
            clock.holds -= 1;
            let lost = self.began.elapsed();
            if clock.holds == 0 && lost > OUTAGE {
                clock.deadline += lost;
            }
        });
    }
}

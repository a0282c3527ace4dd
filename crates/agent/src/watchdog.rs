//! Cuts work short when the task is stopped or its time is up.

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
    is_held: bool,
}

impl<'a> Watchdog<'a> {
    pub fn new(control: &'a dyn Control, timeout_s: u32) -> Self {
        let deadline = Instant::now() + Duration::from_secs(timeout_s.into());
        Self { control, clock: watch::Sender::new(Clock { deadline, is_held: false }), timeout_s }
    }

    pub fn extend(&self, by: Duration) {
        self.clock.send_modify(|clock| clock.deadline += by);
    }

    /// Waits for the API. Its outage is not charged to the task.
    pub async fn excuse<T>(&self, wait: impl Future<Output = T>) -> T {
        let began = Instant::now();
        self.clock.send_modify(|clock| clock.is_held = true);
        let waited = wait.await;
        self.extend(Some(began.elapsed()).filter(|lost| *lost > OUTAGE).unwrap_or_default());
        self.clock.send_modify(|clock| clock.is_held = false);
        waited
    }

    pub async fn guard<T>(self, work: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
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
            let Clock { deadline, is_held } = *clock.borrow_and_update();
            tokio::select! {
                biased;
                _ = clock.changed() => {}
                () = sleep_until(deadline), if !is_held => return,
            }
        }
    }
}

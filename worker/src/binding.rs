//! A device from one attach to the next: it takes jobs, and is checked while it has none.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use tapfleet_driver::Device;
use tapfleet_protocol::worker::{DeviceFacts, Job};
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};
use tokio_util::sync::CancellationToken;

use crate::sync::lock;

/// Someone is probably mending an unhealthy device just now.
const UNHEALTHY_INTERVAL: Duration = Duration::from_secs(2);

pub struct Binding {
    pub name: String,
    pub device: Device,
    /// As the API has them.
    pub facts: Mutex<Arc<DeviceFacts>>,
    /// Why it gets no work.
    pub fault: Option<String>,
    pub attached_at: Instant,
    /// Ends this binding once its task, if it has one, is over.
    pub end: CancellationToken,
    pub is_busy: watch::Sender<bool>,
    /// The job that it ran last.
    pub last_job: Mutex<Option<Job>>,
}

pub struct Busy<'a>(&'a Binding);

impl Binding {
    /// The device, on the display that is asked for. The worker's `usual` one holds only for the devices that have it.
    pub fn on(&self, display: Option<u32>, usual: u32) -> Device {
        let has_usual = (usual as usize) < self.facts().displays.len();
        self.device
            .on(display.unwrap_or(if has_usual { usual } else { 0 }))
    }

    pub fn facts(&self) -> Arc<DeviceFacts> {
        lock(&self.facts).clone()
    }

    pub fn set_facts(&self, facts: DeviceFacts) {
        *lock(&self.facts) = Arc::new(facts);
    }

    pub fn busy(&self) -> Busy<'_> {
        self.is_busy.send_replace(true);
        Busy(self)
    }

    /// Ends the binding when a self-check finds the device changed. A task cuts a check short, and is not delayed.
    pub async fn watch(&self, interval: Duration) {
        let mut is_busy = self.is_busy.subscribe();
        let interval = if self.fault.is_some() {
            interval.min(UNHEALTHY_INTERVAL)
        } else {
            interval
        };
        loop {
            sleep(interval).await;
            let _ = is_busy.wait_for(|is_busy| !is_busy).await;
            let checkup = tokio::select! {
                checkup = self.device.self_check() => checkup,
                _ = is_busy.changed() => continue,
            };
            if checkup.fault() != self.fault || checkup.facts.as_ref() != Some(&self.facts()) {
                return self.end.cancel();
            }
        }
    }
}

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.is_busy.send_replace(false);
    }
}

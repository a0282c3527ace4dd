//! A device from one attach to the next: it takes jobs, and is checked while it has none.

use std::{sync::Arc, time::Duration};

use tapfleet_driver::Device;
use tapfleet_protocol::worker::DeviceFacts;
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};
use tokio_util::sync::CancellationToken;

use crate::{Process, job, lock};

/// Someone is probably mending an unhealthy device just now.
const UNHEALTHY_INTERVAL: Duration = Duration::from_secs(2);

pub struct Binding {
    pub name: String,
    pub device: Device,
    pub facts: DeviceFacts,
    /// Why it gets no work.
    pub fault: Option<String>,
    pub attached_at: Instant,
    /// Ends this binding once its task, if it has one, is over.
    pub end: CancellationToken,
    pub is_busy: watch::Sender<bool>,
}

pub struct Busy<'a>(&'a Binding);

impl Binding {
    /// Works the device until it has to be attached anew.
    pub async fn work(self, process: &Arc<Process>) {
        let binding = Arc::new(self);
        let name = &binding.name;
        lock(&process.bindings).insert(name.clone(), binding.clone());
        let (handling_process, handled) = (process.clone(), binding.clone());
        let handle = move |job| job::handle(handling_process.clone(), handled.clone(), job);
        let working = async {
            if let Err(error) = process
                .inboxes
                .open(name)
                .work(name, binding.end.clone(), handle)
                .await
            {
                tracing::error!(device = name, "its queue worker ended: {error}");
            }
            binding.end.cancel();
        };
        tokio::join!(
            working,
            binding
                .end
                .run_until_cancelled(binding.watch(process.device_options.check_interval))
        );
        lock(&process.bindings).remove(name);
    }

    /// The worker's own choice of a display holds only for the devices that have it.
    pub fn on(&self, display: Option<u32>, process: &Process) -> Device {
        let usual = Some(process.agent.display)
            .filter(|usual| (*usual as usize) < self.facts.displays.len());
        self.device.on(display.or(usual).unwrap_or(0))
    }

    pub fn busy(&self) -> Busy<'_> {
        self.is_busy.send_replace(true);
        Busy(self)
    }

    /// Ends the binding when a self-check finds the device changed. A task cuts a check short, and is not delayed.
    async fn watch(&self, interval: Duration) {
        let mut is_busy = self.is_busy.subscribe();
        let interval = if self.fault.is_some() {
            interval.min(UNHEALTHY_INTERVAL)
        } else {
            interval
        };
        loop {
            sleep(interval).await;
            drop(is_busy.wait_for(|is_busy| !is_busy).await);
            let checkup = tokio::select! {
                checkup = self.device.self_check() => checkup,
                _ = is_busy.changed() => continue,
            };
            if checkup.fault() != self.fault || checkup.facts.as_ref() != Some(&self.facts) {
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

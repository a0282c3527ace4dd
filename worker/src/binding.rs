//! Keeps one device attached: opens it, locks it, cleans it, works it, and starts over when it is lost.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use tapfleet_driver::Device;
use tapfleet_protocol::worker::{Attach, DEVICE_IN_USE, DeviceFacts, Fault};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::{DeviceConfig, Process, device_lock::DeviceLock, job, lock, retry::persist};

const CHECK_INTERVAL: Duration = Duration::from_secs(5);
const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// A device, from one attach until it has to be attached anew.
pub struct Binding {
    pub config: DeviceConfig,
    pub device: Device,
    pub facts: DeviceFacts,
    pub attached_at: Instant,
    /// Ends this binding once its task, if it has one, is over.
    pub end: CancellationToken,
}

pub struct Bound(Arc<Binding>, DeviceLock);

/// Binds a device at the start. A holder that died on another host is waited out, which takes a lease.
pub async fn first(process: &Process, config: &DeviceConfig, lease: Duration) -> anyhow::Result<Bound> {
    let deadline = Instant::now() + lease * 2 + RETRY_PAUSE;
    loop {
        match bind(process, config).await {
            Err(error) if is_in_use(&error) && Instant::now() < deadline => {
                tracing::warn!(device = config.name, "{error}")
            }
            bound => return bound.with_context(|| format!("{} ({}) cannot be bound", config.name, config.url)),
        }
        sleep(RETRY_PAUSE).await;
    }
}

/// Works the device until the process stops.
pub async fn keep(process: Arc<Process>, mut bound: Bound) {
    loop {
        let config = bound.0.config.clone();
        work(&process, bound).await;
        match process.stop.run_until_cancelled(rebind(&process, &config)).await {
            Some(again) => bound = again,
            None => return,
        }
    }
}

async fn bind(process: &Process, config: &DeviceConfig) -> anyhow::Result<Bound> {
    let device = Device::new(tapfleet_platforms::open(&config.url, &config.apps).await?);
    let facts = device.check().await?;
    let device_lock = DeviceLock::take(&std::env::temp_dir(), &facts.hardware_id, process.id)?;
    device.clean().await?;
    let attach = Attach { facts: facts.clone(), labels: config.labels.clone(), replaces: device_lock.predecessor };
    persist(&process.stop, || process.api.attach(&config.name, &attach)).await?;
    tracing::info!(device = config.name, "attached");
    let binding =
        Binding { config: config.clone(), device, facts, attached_at: Instant::now(), end: process.stop.child_token() };
    let binding = Arc::new(binding);
    lock(&process.bindings).insert(config.name.clone(), binding.clone());
    Ok(Bound(binding, device_lock))
}

async fn rebind(process: &Process, config: &DeviceConfig) -> Bound {
    let mut reported = None;
    loop {
        let reason = match bind(process, config).await {
            Ok(bound) => return bound,
            Err(error) => format!("{error:#}"),
        };
        if reported.as_ref() != Some(&reason) {
            tracing::warn!(device = config.name, "{reason}");
            reported =
                process.api.report_fault(&config.name, &Fault { reason: reason.clone() }).await.ok().map(|()| reason);
        }
        sleep(RETRY_PAUSE).await;
    }
}

async fn work(process: &Arc<Process>, Bound(binding, _device_lock): Bound) {
    let name = &binding.config.name;
    let (handling_process, handled) = (process.clone(), binding.clone());
    let handle = move |job| job::handle(handling_process.clone(), handled.clone(), job);
    let working = async {
        if let Err(error) = process.inboxes.open(name).work(name, binding.end.clone(), handle).await {
            tracing::error!(device = name, "its queue worker ended: {error}");
        }
        binding.end.cancel();
    };
    tokio::join!(working, binding.end.run_until_cancelled(watch(&binding)));
    lock(&process.bindings).remove(name);
}

/// Notices a device that has gone or changed while no task was using it.
async fn watch(binding: &Binding) {
    loop {
        sleep(CHECK_INTERVAL).await;
        if binding.device.check().await.as_ref() != Ok(&binding.facts) {
            return binding.end.cancel();
        }
    }
}

fn is_in_use(error: &anyhow::Error) -> bool {
    error.downcast_ref::<tapfleet_client::Error>().and_then(|error| error.code()) == Some(DEVICE_IN_USE)
}

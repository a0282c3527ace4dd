//! Keeps one device in the fleet: opens, locks, checks, cleans and attaches it, and starts over when it is lost.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use tapfleet_driver::{Checkup, Device, DriverError, Input, Level, Privacy, Subject};
use tapfleet_protocol::{
    Platform,
    worker::{Attach, DEVICE_IN_USE, DeviceFacts},
};
use tokio::{
    sync::{oneshot, watch},
    time::{Instant, sleep},
};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{
    DeviceConfig, binding::Binding, device_lock::DeviceLock, job, retry::with_retries,
    state::WorkerState, sync::lock,
};

const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub struct Supervisor {
    pub worker: Arc<WorkerState>,
    pub config: DeviceConfig,
    pub stop: CancellationToken,
    pub privacy: Privacy,
    /// Told once, when the device is listed or when it cannot be.
    pub first: Option<oneshot::Sender<anyhow::Result<()>>>,
}

impl Supervisor {
    pub fn new(worker: &Arc<WorkerState>, config: DeviceConfig, stop: CancellationToken) -> Self {
        Self {
            worker: worker.clone(),
            config,
            stop,
            privacy: Privacy::default(),
            first: None,
        }
    }

    /// A holder that died on another host is waited out for `takeover_timeout`.
    pub async fn run(mut self, takeover_timeout: Duration) {
        let (deadline, mut logged) = (Instant::now() + takeover_timeout, String::new());
        while !self.stop.is_cancelled() {
            let error = match self.serve().await {
                Ok(()) => continue,
                Err(error) => error,
            };
            let error = match error.downcast_ref::<DriverError>() {
                Some(why) if self.config.source.may_come_later() || self.first.is_none() => {
                    self.list_unreached(why).await.err().unwrap_or(error)
                }
                _ => error,
            };
            let may_pass = is_in_use(&error) && Instant::now() < deadline;
            if let Some(first) = self.first.take_if(|_| !may_pass) {
                let DeviceConfig { name, source, .. } = &self.config;
                return drop(first.send(
                    Err(error).with_context(|| format!("{name} ({source}) cannot be bound")),
                ));
            }
            if std::mem::replace(&mut logged, format!("{error:#}")) != logged
                && !self.stop.is_cancelled()
            {
                tracing::warn!(device = self.config.name, "{logged}");
            }
            self.stop.run_until_cancelled(sleep(RETRY_PAUSE)).await;
        }
    }

    /// Returns when the device has to be opened anew.
    async fn serve(&mut self) -> anyhow::Result<()> {
        let opening = self.config.open(&self.worker.device_options);
        let Some(device) = self.stop.run_until_cancelled(opening).await.transpose()? else {
            return Ok(());
        };
        let device = device.with_privacy(self.privacy.clone());
        let served = self.serve_open(&device).await;
        device.close().await;
        served
    }

    async fn serve_open(&mut self, device: &Device) -> anyhow::Result<()> {
        let stop = self.stop.clone();
        let Some(facts) = stop.run_until_cancelled(device.check()).await.transpose()? else {
            return Ok(());
        };
        let (device_lock, hardware_id) =
            (DeviceLock::take(&facts, self.worker.id)?, facts.hardware_id);
        while let Some(checkup) = stop
            .run_until_cancelled(self.prepare(device))
            .await
            .transpose()?
        {
            let fault = checkup.fault();
            let facts = checkup
                .facts
                .ok_or_else(|| DriverError::Lost(fault.clone().unwrap_or_default()))?;
            if facts.hardware_id != hardware_id {
                break;
            }
            self.attach(facts.clone(), fault.clone(), device_lock.predecessor)
                .await?;
            // What the API has kept may be of a screen that no longer exists.
            device.reveal_if_blank();
            match &fault {
                Some(fault) => tracing::warn!(device = self.config.name, "unhealthy: {fault}"),
                None => tracing::info!(device = self.config.name, "attached"),
            }

            let binding = Binding {
                name: self.config.name.clone(),
                device: device.clone(),
                facts: Arc::new(facts).into(),
                fault,
                attached_at: Instant::now(),
                end: stop.child_token(),
                is_busy: watch::Sender::new(false),
                last_job: Default::default(),
            };
            self.work(Arc::new(binding)).await;
        }
        Ok(())
    }

    /// Runs the device's jobs until it has to be attached anew.
    async fn work(&self, binding: Arc<Binding>) {
        let worker = &self.worker;
        let name = &binding.name;
        lock(&worker.bindings).insert(name.clone(), binding.clone());

        let handle = {
            let (worker, binding) = (worker.clone(), binding.clone());
            move |job| job::handle(worker.clone(), binding.clone(), job)
        };
        let working = async {
            let inbox = worker.inboxes.open(name);
            if let Err(error) = inbox.work(name, binding.end.clone(), handle).await {
                tracing::error!(device = name, "its queue worker ended: {error}");
            }
            binding.end.cancel();
        };
        let checking = binding.watch(worker.device_options.check_interval);
        tokio::join!(working, binding.end.run_until_cancelled(checking));

        lock(&worker.bindings).remove(name);
    }

    async fn prepare(&self, device: &Device) -> Result<Checkup, DriverError> {
        device.clean().await?;
        let checkup = device.self_check().await;
        let lacks_keyboard = checkup
            .findings
            .iter()
            .any(|found| (found.subject, found.level) == (Subject::Keyboard, Level::Warning));
        if let Some(apk) = self
            .worker
            .device_options
            .keyboard_apk
            .clone()
            .filter(|_| lacks_keyboard && self.config.source.platform() == Platform::Android)
            && let Err(error) = device.perform(&Input::Install(apk)).await
        {
            tracing::warn!(
                device = self.config.name,
                "keyboard_apk cannot be installed: {error}"
            );
        }
        Ok(checkup)
    }

    /// Lists the device as unhealthy, once for each reason.
    async fn list_unreached(&mut self, why: &DriverError) -> anyhow::Result<()> {
        let (name, why) = (self.config.name.clone(), why.to_string());
        if lock(&self.worker.unreached).get(&name) != Some(&why) {
            self.attach(
                DeviceFacts::new(self.config.source.platform()),
                Some(why.clone()),
                None,
            )
            .await?;
            lock(&self.worker.unreached).insert(name, why);
        }
        Ok(())
    }

    async fn attach(
        &mut self,
        facts: DeviceFacts,
        fault: Option<String>,
        replaces: Option<Uuid>,
    ) -> anyhow::Result<()> {
        let attach = Attach {
            facts: DeviceFacts {
                has_model: self.worker.models.planner.is_some(),
                ..facts
            },
            labels: self.config.labels.clone(),
            replaces,
            fault,
        };
        lock(&self.worker.unreached).remove(&self.config.name);
        let in_turn = || async {
            match self
                .stop
                .run_until_cancelled(self.worker.attaching.acquire())
                .await
            {
                Some(_turn) => self.worker.api.attach(&self.config.name, &attach).await,
                None => Err(tapfleet_client::Error::Setup(
                    "the worker is stopping".to_owned(),
                )),
            }
        };
        self.privacy
            .restore(with_retries(&self.stop, in_turn).await?);
        self.first.take().map(|first| first.send(Ok(())));
        Ok(())
    }
}

fn is_in_use(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<tapfleet_client::Error>()
        .and_then(|error| error.code())
        == Some(DEVICE_IN_USE)
}

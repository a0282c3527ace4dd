//! A worker process: it binds devices, keeps their leases, runs the agent and delivers its journal.
//!
//! It only makes outbound connections, to the API, to Redis and to the object store.

mod binding;
mod commands;
mod device_config;
mod device_lock;
mod device_options;
mod direct_uploads;
mod discovery;
mod drain;
mod entries;
mod exercise;
mod heartbeat;
mod inspection;
mod job;
mod journal;
mod lease;
mod retry;
mod spool;
mod state;
mod supervisor;
mod sync;
mod task_api;
mod wipe;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::Context;
pub use device_config::{DeviceConfig, Source};
pub use device_options::DeviceOptions;
pub use discovery::Discovery;
pub use drain::Drain;
pub use exercise::{Trial, exercise};
use futures::future::try_join_all;
use tapfleet_client::{Client, StoreClient, Transport, WorkerClient};
use tapfleet_model::{Model, ModelConfig};
use tapfleet_protocol::worker::Models;
use tapfleet_queue::{Inboxes, Redis};
use tokio::sync::{Semaphore, oneshot};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use uuid::Uuid;

use crate::{
    direct_uploads::DirectUploads, lease::Leases, spool::Spool, state::WorkerState,
    supervisor::Supervisor,
};

pub struct Config {
    pub client: Client,
    /// Without Redis, tasks arrive with the next heartbeat.
    pub redis_url: Option<String>,
    /// In PEM, for a Redis or a store whose certificate is not a public one.
    pub authority: Option<Vec<u8>>,
    /// Screenshots wait in its folder `spool` until the API has them.
    pub data_dir: PathBuf,
    pub drain: Drain,
    pub devices: Vec<DeviceConfig>,
    pub discovery: Option<Discovery>,
    pub models: Models<ModelConfig>,
    /// Lets the key of a stored model, and screenshots for the store, cross a network unencrypted.
    pub allows_plain_http: bool,
    pub agent: tapfleet_agent::Settings,
    pub device_options: DeviceOptions,
}

/// Works until `stop` or the end of a drain, and calls `ready` once every named device is listed.
///
/// A device that does not answer is tried again until it does, but a desktop must be there at the start.
pub async fn run(
    config: Config,
    stop: CancellationToken,
    ready: impl FnOnce(),
) -> anyhow::Result<()> {
    let redis = config
        .redis_url
        .as_deref()
        .map(|url| Redis::open(url, config.authority.as_deref()));
    let redis = redis.transpose().context("REDIS_URL is not a Redis URL")?;
    let id = Uuid::now_v7();
    let transport = Transport {
        authority: config.authority.unwrap_or_default(),
        allows_plain_http: config.allows_plain_http,
    };
    let worker = Arc::new(WorkerState {
        id,
        direct_uploads: DirectUploads::new(StoreClient::new(&config.client, transport)),
        api: WorkerClient::new(config.client, id),
        inboxes: Inboxes::new(redis),
        leases: Leases::default(),
        spool: Spool::new(config.data_dir.join("spool")),
        bindings: Mutex::default(),
        unreached: Mutex::default(),
        attaching: Semaphore::new(4),
        device_options: config.device_options,
        models: config.models.try_map(Model::new)?,
        allows_plain_http: config.allows_plain_http,
        agent: config.agent,
        stop: stop.child_token(),
    });
    let first = stop.run_until_cancelled(
        config
            .drain
            .signal
            .run_until_cancelled(heartbeat::first(&worker)),
    );
    let Some(lease) = first.await.flatten().transpose()? else {
        return Ok(());
    };

    let supervisors = TaskTracker::new();
    let start = |device: &DeviceConfig| {
        let (first, listed) = oneshot::channel();
        let supervisor = Supervisor {
            first: Some(first),
            ..Supervisor::new(&worker, device.clone(), worker.stop.clone())
        };
        supervisors.spawn(supervisor.run(lease * 2 + Duration::from_secs(1)));
        async { listed.await.unwrap_or(Ok(())) }
    };
    let work = async {
        let listed = try_join_all(config.devices.iter().map(start))
            .await
            .inspect_err(|_| worker.stop.cancel());
        if !worker.stop.is_cancelled() {
            ready();
        }
        if let Some(discovery) = &config.discovery {
            discovery.run(&worker, &config.devices, &supervisors).await;
        }
        worker.stop.cancelled().await;
        supervisors.close();
        supervisors.wait().await;
        listed.map(drop)
    };
    let wind_down = async {
        worker
            .stop
            .run_until_cancelled(config.drain.run(&worker))
            .await;
        worker.stop.cancel();
        // The devices go offline first, so that a task which is handed back does not come straight here again.
        drop(tokio::time::timeout(Duration::from_secs(1), worker.api.leave()).await);
        worker.leases.stop_all();
    };
    let mut refusal = Ok(());
    let upkeep = async {
        let beating = async {
            refusal = Err(heartbeat::until_refused(&worker, lease).await);
            worker.stop.cancel();
        };
        tokio::join!(
            beating,
            commands::listen(&worker),
            worker.inboxes.listen(),
            worker.spool.drain(&worker.api)
        );
    };
    let worked = tokio::select! {
        (worked, ()) = async { tokio::join!(work, wind_down) } => worked,
        () = upkeep => Ok(()),
    };
    worked.and(refusal)
}

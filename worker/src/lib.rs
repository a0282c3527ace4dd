//! A worker process: it binds devices, keeps their leases, runs the agent and delivers its journal.
//!
//! It only makes outbound connections, to the API and to Redis.

mod binding;
mod commands;
mod device_lock;
mod heartbeat;
mod job;
mod journal;
mod lease;
mod retry;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use anyhow::Context;
use futures::future::{join_all, try_join_all};
use tapfleet_client::{Client, WorkerClient};
use tapfleet_model::{Model, ModelConfig};
use tapfleet_platforms::{Apps, DeviceUrl};
use tapfleet_protocol::Labels;
use tapfleet_queue::{Inboxes, Redis};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{binding::Binding, lease::Leases};

pub struct Config {
    pub client: Client,
    /// Without Redis, tasks arrive with the next heartbeat.
    pub redis_url: Option<String>,
    pub devices: Vec<DeviceConfig>,
    pub model: Option<ModelConfig>,
    pub agent: tapfleet_agent::Settings,
}

#[derive(Clone, Debug)]
pub struct DeviceConfig {
    pub name: String,
    pub url: DeviceUrl,
    pub labels: Labels,
    pub apps: Apps,
}

/// What every part of one worker process shares.
struct Process {
    id: Uuid,
    api: WorkerClient,
    inboxes: Inboxes,
    leases: Leases,
    /// The devices that are attached now.
    bindings: Mutex<HashMap<String, Arc<Binding>>>,
    model: Option<Model>,
    agent: tapfleet_agent::Settings,
    stop: CancellationToken,
}

/// Works until `stop`, and calls `ready` once every device is attached.
///
/// A device that cannot be bound at the start is an error. One that is lost later is tried again until it is back.
pub async fn run(config: Config, stop: CancellationToken, ready: impl FnOnce()) -> anyhow::Result<()> {
    let redis = config.redis_url.as_deref().map(Redis::open).transpose().context("REDIS_URL is not a Redis URL")?;
    let id = Uuid::now_v7();
    let process = Arc::new(Process {
        id,
        api: WorkerClient::new(config.client, id),
        inboxes: Inboxes::new(redis),
        leases: Leases::default(),
        bindings: Mutex::default(),
        model: config.model.map(Model::new).transpose()?,
        agent: config.agent,
        stop: stop.child_token(),
    });
    let Some(lease) = stop.run_until_cancelled(heartbeat::first(&process)).await.transpose()? else { return Ok(()) };

    let work = async {
        let binding = try_join_all(config.devices.iter().map(|device| binding::first(&process, device, lease)));
        let bound =
            process.stop.run_until_cancelled(binding).await.transpose().inspect_err(|_| process.stop.cancel())?;
        if let Some(bound) = bound {
            ready();
            join_all(bound.into_iter().map(|bound| tokio::spawn(binding::keep(process.clone(), bound)))).await;
        }
        process.stop.cancelled().await;
        anyhow::Ok(())
    };
    let wind_down = async {
        process.stop.cancelled().await;
        // The devices go offline first, so that a task which is handed back does not come straight here again.
        drop(tokio::time::timeout(Duration::from_secs(1), process.api.leave()).await);
        process.leases.stop_all();
    };
    let mut refusal = Ok(());
    let upkeep = async {
        let beating = async {
            refusal = Err(heartbeat::until_refused(&process, lease).await);
            process.stop.cancel();
        };
        tokio::join!(beating, commands::obey(&process), process.inboxes.listen());
    };
    let worked = tokio::select! {
        (worked, ()) = async { tokio::join!(work, wind_down) } => worked,
        () = upkeep => Ok(()),
    };
    worked.and(refusal)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

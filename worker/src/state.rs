//! What every part of one worker process shares.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use tapfleet_client::WorkerClient;
use tapfleet_model::Model;
use tapfleet_protocol::worker::Models;
use tapfleet_queue::Inboxes;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{
    DeviceOptions, binding::Binding, direct_uploads::DirectUploads, lease::Leases, spool::Spool,
};

pub struct WorkerState {
    pub id: Uuid,
    pub api: WorkerClient,
    pub direct_uploads: DirectUploads,
    pub inboxes: Inboxes,
    pub leases: Leases,
    pub spool: Spool,
    /// The devices that are attached now.
    pub bindings: Mutex<HashMap<String, Arc<Binding>>>,
    /// The devices that are listed as unhealthy because they do not answer, each with its reason.
    pub unreached: Mutex<HashMap<String, String>>,
    /// The API attaches one device at a time, and thousands of waiting requests would keep heartbeats from it.
    pub attaching: Semaphore,
    pub device_options: DeviceOptions,
    pub models: Models<Model>,
    pub allows_plain_http: bool,
    pub agent: tapfleet_agent::Settings,
    pub stop: CancellationToken,
}

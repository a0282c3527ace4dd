//! The settings of a replica.

use std::time::Duration;

use tapfleet_protocol::{Limits, Secret};

use crate::{oidc::Oidc, store::Location};

pub struct Config {
    pub database_url: String,
    pub database_connections: u32,
    pub redis_url: String,
    /// In PEM, for a Redis, a webhook's receiver or an identity provider whose certificate is not a public one.
    pub authority: Option<Vec<u8>>,
    pub artifacts: Location,
    pub retention: Retention,
    /// The private networks that webhooks may lead to.
    pub webhook_networks: Vec<ipnet::IpNet>,
    /// How many tasks in a row may lose a device before it gets no more. 0 is any number.
    pub quarantine_after: u16,
    pub lease: Duration,
    /// How long a manual task keeps its device without being used.
    pub manual_idle: Duration,
    /// The web origins whose pages may call `/mcp`.
    pub mcp_origins: Vec<String>,
    /// Lets a test of a stored model send its key over a network unencrypted.
    pub allows_plain_http: bool,
    /// Lets people sign in through their company's provider.
    pub oidc: Option<Oidc>,
    pub limits: Limits,
    /// The first seals secrets, and those under another are moved to it at the start.
    pub secret_keys: Vec<Secret>,
}

/// How long things are kept. Where none is given, that is for good.
#[derive(Clone, Copy, Default)]
pub struct Retention {
    /// From its end, with its events and artifacts. It also holds for batches and for webhooks'
    /// deliveries.
    pub tasks: Option<Duration>,
    pub artifacts: Option<Duration>,
    pub audit: Option<Duration>,
}

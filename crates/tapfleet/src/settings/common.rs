//! The settings of every command: where the fleet is, and how to reach it.

use std::path::PathBuf;

use anyhow::Context;
use serde::Deserialize;

use super::values::Flag;
use crate::dev_folder::{self, Addresses};

pub const USUAL_PORT: u16 = 60_008;

#[derive(Deserialize)]
pub struct Common {
    pub url: Option<String>,
    pub token: Option<String>,
    pub database_url: Option<String>,
    pub redis_url: Option<String>,
    data_dir: Option<PathBuf>,
    allow_plain_http: Flag,
}

impl Common {
    pub fn data_dir(&self) -> anyhow::Result<PathBuf> {
        self.data_dir
            .clone()
            .map_or_else(dev_folder::usual_data_dir, Ok)
    }

    pub fn allows_plain_http(&self) -> bool {
        self.allow_plain_http.0.unwrap_or(false)
    }

    /// The `dev` on this machine, unless the settings point to another fleet.
    pub fn running_dev(&self) -> Option<Addresses> {
        let dev = dev_folder::find_running(self.data_dir.clone())?;
        let url = self.url.as_deref().unwrap_or(&dev.url);
        (url.trim_end_matches('/') == dev.url).then_some(dev)
    }

    /// The configured fleet, or else `dev`.
    pub fn fleet_url(&self, dev: Option<&Addresses>) -> anyhow::Result<String> {
        let usual = self
            .token
            .as_ref()
            .map(|_| format!("http://127.0.0.1:{USUAL_PORT}"));
        let url = self
            .url
            .clone()
            .or(dev.map(|dev| dev.url.clone()))
            .or(usual);
        url.context(
            "no fleet was found: start `tapfleet dev`, or set TAPFLEET_URL and TAPFLEET_TOKEN",
        )
    }
}

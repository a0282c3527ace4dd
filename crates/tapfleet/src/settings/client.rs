//! A client of the fleet that the settings point to.

use anyhow::Context;
use serde::Deserialize;
use tapfleet_client::{Client, Transport};

use super::layers::Settings;
use crate::{dev_folder::Addresses, logins};

/// Apart from the others, so that its file is read only by a command that connects.
#[derive(Deserialize)]
pub struct Trust {
    ca_file: Option<Certificates>,
}

impl Settings {
    pub fn client(&self) -> anyhow::Result<Client> {
        self.client_as(|dev| dev.token)
    }

    /// A client of the configured fleet, or else of the running `dev`, with the token that `dev_token` picks.
    pub fn client_as(&self, dev_token: fn(Addresses) -> String) -> anyhow::Result<Client> {
        let dev = self.common.running_dev();
        let url = self.common.fleet_url(dev.as_ref())?;
        let is_dev = dev.is_some();
        let token = match self.common.token.clone().or(dev.map(dev_token)) {
            Some(token) => Some(token),
            None => self
                .common
                .data_dir()
                .map_or(Ok(None), |folder| logins::token(&folder, &url))?,
        };
        let token = token.with_context(|| {
            format!("{url} needs a token: set TAPFLEET_TOKEN, or run `tapfleet login`")
        })?;
        self.connect(&url, &token, is_dev)
    }

    /// With this token and no other, which may be empty.
    pub fn client_with(&self, token: &str) -> anyhow::Result<Client> {
        let dev = self.common.running_dev();
        self.connect(&self.common.fleet_url(dev.as_ref())?, token, dev.is_some())
    }

    fn connect(&self, url: &str, token: &str, is_dev: bool) -> anyhow::Result<Client> {
        let transport = Transport {
            authority: self.authority()?.unwrap_or_default(),
            // A `dev` is on this machine, whichever of its addresses it listens on.
            allows_plain_http: self.common.allows_plain_http() || is_dev,
        };
        Client::over(url, token, &transport).context("check TAPFLEET_URL and TAPFLEET_TOKEN")
    }

    /// The certificate of a private authority, in PEM.
    pub fn authority(&self) -> anyhow::Result<Option<Vec<u8>>> {
        Ok(self.read::<Trust>()?.ca_file.map(|pem| pem.0))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Certificates(Vec<u8>);

impl TryFrom<String> for Certificates {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        let rule = "must be a PEM file of certificates";
        match std::fs::read_to_string(&path) {
            Ok(pem) if pem.contains("-----BEGIN CERTIFICATE-----") => Ok(Self(pem.into())),
            Ok(_) => Err(format!("{rule}, and {path} is not")),
            Err(why) => Err(format!("{rule}, and {path} cannot be read: {why}")),
        }
    }
}

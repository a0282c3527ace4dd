//! How a program sets a fleet up.

use std::{net::SocketAddr, path::PathBuf, sync::Arc};

use anyhow::Context;
use tapfleet_driver::Driver;

use super::{Fleet, Plan};
use crate::settings::Settings;

/// A fleet that has not started. It reads no environment variable, and binds no device that it is not given.
#[must_use]
pub struct Builder {
    data_dir: PathBuf,
    listen: Option<SocketAddr>,
    settings: String,
    devices: Vec<(String, String)>,
    drivers: Vec<(String, Arc<dyn Driver>)>,
}

impl Fleet {
    /// Its database and screenshots are kept in `data_dir`, from one start to the next.
    pub fn builder(data_dir: impl Into<PathBuf>) -> Builder {
        Builder {
            data_dir: data_dir.into(),
            listen: None,
            settings: String::new(),
            devices: Vec::new(),
            drivers: Vec::new(),
        }
    }
}

impl Builder {
    /// Where to serve REST and MCP. A free port on loopback if this is not called.
    pub fn listen(self, address: SocketAddr) -> Self {
        Self {
            listen: Some(address),
            ..self
        }
    }

    /// The text of a settings file. With `database_url` and `redis_url`, those servers are used and none is started.
    pub fn settings(self, toml: impl Into<String>) -> Self {
        Self {
            settings: toml.into(),
            ..self
        }
    }

    /// Binds a device by its URL, such as `desktop://`.
    pub fn device(mut self, name: &str, url: &str) -> Self {
        self.devices.push((name.to_owned(), url.to_owned()));
        self
    }

    /// Binds a device that a driver of your own operates.
    pub fn driver(mut self, name: &str, driver: impl Driver + 'static) -> Self {
        self.drivers.push((name.to_owned(), Arc::new(driver)));
        self
    }

    /// Returns when every device that was named is listed.
    pub async fn start(self) -> anyhow::Result<Fleet> {
        let settings = Settings::from_toml(&self.settings)?;
        let parse = |(name, url): (String, String)| {
            let url = url
                .parse()
                .map_err(anyhow::Error::msg)
                .with_context(|| format!("the device {name}"))?;
            anyhow::Ok((name, url))
        };
        let devices = self
            .devices
            .into_iter()
            .map(parse)
            .collect::<Result<_, _>>()?;
        let mut plan = Plan::new(
            self.data_dir,
            settings.bindings.clone().with_devices(devices)?,
        );
        plan.listen = self
            .listen
            .or(settings.chosen_listen()?)
            .or(Some(Plan::ANY_PORT));
        let common = &settings.common;
        plan.servers = common.database_url.clone().zip(common.redis_url.clone());
        plan.drivers = self.drivers;
        Fleet::launch(plan, &settings).await
    }
}

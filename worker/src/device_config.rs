//! A device that a worker is to bind, and how it is reached.

use std::{fmt, sync::Arc, time::Duration};

use tapfleet_driver::{Device, Driver, DriverError};
use tapfleet_platforms::{Aliases, Apps, DeviceUrl};
use tapfleet_protocol::{Labels, Platform};

#[derive(Clone)]
pub struct DeviceConfig {
    pub name: String,
    pub source: Source,
    pub labels: Labels,
    pub apps: Apps,
    pub aliases: Aliases,
}

#[derive(Clone)]
pub enum Source {
    Url(DeviceUrl),
    /// One that an embedding program brought. It is used again after it has reported its device lost.
    Driver(Platform, Arc<dyn Driver>),
}

impl DeviceConfig {
    /// Connects to the device, and sends it no input.
    pub async fn open(&self, timeout: Duration) -> Result<Device, DriverError> {
        self.source.open(&self.apps, &self.aliases, timeout).await
    }
}

impl Source {
    pub fn platform(&self) -> Platform {
        match self {
            Self::Url(url) => url.platform(),
            Self::Driver(platform, _) => *platform,
        }
    }

    pub fn is_phone(&self) -> bool {
        matches!(self.platform(), Platform::Android | Platform::Ios)
    }

    async fn open(
        &self,
        apps: &Apps,
        aliases: &Aliases,
        timeout: Duration,
    ) -> Result<Device, DriverError> {
        let driver = match self {
            Self::Url(url) => tapfleet_platforms::open(url, apps, aliases, timeout)
                .await?
                .into(),
            Self::Driver(_, driver) => driver.clone(),
        };
        Ok(Device::new(driver, timeout))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url(url) => url.fmt(f),
            Self::Driver(..) => f.write_str("the program's own driver"),
        }
    }
}

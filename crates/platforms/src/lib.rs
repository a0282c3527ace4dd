//! A [`Driver`] for each kind of device, chosen by the device's URL.

mod x11;

use std::{collections::BTreeMap, fmt, path::PathBuf, str::FromStr};

use serde::Deserialize;
use tapfleet_driver::{Driver, DriverError};

/// Where a device is, and by which route it is driven.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceUrl(Route);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Route {
    X11(x11::Address),
}

impl FromStr for DeviceUrl {
    type Err = String;

    fn from_str(url: &str) -> Result<Self, String> {
        match url.trim().split_once("://") {
            Some(("x11", rest)) => rest.parse().map(Route::X11).map(Self),
            _ => Err(format!("{url:?} is not a device URL: give one such as x11://:0")),
        }
    }
}

impl fmt::Display for DeviceUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Route::X11(address) => write!(f, "x11://{}", address.display),
        }
    }
}

/// A program that tasks may start on a desktop. It is run as it stands here, never through a shell.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct App {
    pub path: PathBuf,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

/// The applications of one device, by the names that tasks use.
pub type Apps = BTreeMap<String, App>;

/// Connects to a device without sending it any input.
pub async fn open(url: &DeviceUrl, apps: &Apps) -> Result<Box<dyn Driver>, DriverError> {
    match &url.0 {
        Route::X11(address) => Ok(Box::new(x11::X11Driver::open(address, apps).await?)),
    }
}

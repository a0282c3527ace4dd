//! A [`Driver`] for each kind of device, chosen by the device's URL.
//!
//! The four routes to a phone (`adb`, and WebDriverAgent and Appium in `webdriver`) only translate. What a phone does
//! on all of them is in `phone`, and what Android does on both of its own is in `android`.
//! Likewise `desktop` is the one driver for desktops. Its backends are `x11`, and `native` for macOS and Windows.

mod adb;
mod android;
mod desktop;
mod device_url;
pub mod native;
mod phone;
mod processes;
#[cfg(test)]
mod samples;
mod typed;
mod webdriver;
mod x11;

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

pub use adb::{AdbServer, Found};
pub use desktop::Desktop;
pub use device_url::DeviceUrl;
#[doc(hidden)]
pub use phone::trees;
use serde::Deserialize;
use tapfleet_driver::{Driver, DriverError};
pub use x11::{keep_clipboard, leave_clipboards_to};

use crate::{
    device_url::Route,
    phone::Phone,
    webdriver::{AppiumAndroid, Ios},
};

type Result<T> = std::result::Result<T, DriverError>;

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

/// The applications of one desktop, by the names that tasks use.
pub type Apps = BTreeMap<String, App>;
/// The ids of a phone's apps, by further names that tasks may use.
pub type Aliases = BTreeMap<String, String>;

/// Connects to a device without sending it any input.
pub async fn open(
    url: &DeviceUrl,
    apps: &Apps,
    aliases: &Aliases,
    timeout: Duration,
) -> Result<Box<dyn Driver>> {
    let route: Box<dyn phone::Route> = match &url.0 {
        Route::Desktop => return Ok(Box::new(open_own_screen(apps).await?)),
        Route::X11(address) => return Ok(Box::new(open_x11(address, apps).await?)),
        Route::Adb { server, serial } => Box::new(adb::Adb::open(server, serial).await?),
        Route::Wda(base) => Box::new(Ios::direct(base, timeout).await?),
        Route::Appium(appium) if appium.is_android => Box::new(AppiumAndroid::open(appium).await?),
        Route::Appium(appium) => Box::new(Ios::through_appium(appium, timeout).await?),
    };
    Ok(Box::new(Phone::new(route, url.platform(), aliases)))
}

async fn open_own_screen(apps: &Apps) -> Result<Desktop> {
    cfg_select! {
        any(target_os = "macos", windows) => Ok(native::desktop(off_thread(native::host::system).await?, apps)),
        _ => open_x11(&x11::Address::of_session()?, apps).await,
    }
}

async fn open_x11(address: &x11::Address, apps: &Apps) -> Result<Desktop> {
    Ok(Desktop::new(x11::X11::open(address).await?, apps))
}

fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// What a phone or a server said, on one line. The cause may stand at either end, so a long middle is left out.
fn excerpt(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match (
        line.floor_char_boundary(200),
        line.floor_char_boundary(line.len().saturating_sub(300)),
    ) {
        (start_ends, end_starts) if start_ends < end_starts => {
            format!("{} … {}", &line[..start_ends], &line[end_starts..])
        }
        _ => line,
    }
}

fn is_loopback(host: &str) -> bool {
    host == "localhost"
        || host
            .trim_matches(['[', ']'])
            .parse()
            .is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
}

/// What tells a server's host from others across the fleet, which a loopback address does not.
fn host_name(host: &str) -> String {
    if is_loopback(host) {
        gethostname::gethostname().to_string_lossy().into_owned()
    } else {
        host.to_owned()
    }
}

/// For work that blocks or takes long, so that it delays no other device.
async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| DriverError::Lost(format!("the driver broke down: {error}")))?
}

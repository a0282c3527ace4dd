//! A [`Driver`] for each kind of device, chosen by the device's URL.
//!
//! The four routes to a phone (`adb`, and WebDriverAgent and Appium in `webdriver`) only translate. What a phone does
//! on all of them is in `phone`, and what Android does on both of its own is in `android`.
//! Likewise `desktop` is the one driver for desktops. Its backends are `x11` and `wayland`, which read elements
//! through `atspi`; `vnc`; and `native` for macOS and Windows.

mod adb;
mod android;
mod apps;
mod atspi;
mod desktop;
mod device_url;
mod discovery;
mod hosts;
pub mod native;
mod phone;
mod processes;
#[cfg(test)]
mod samples;
mod typed;
mod util;
mod vnc;
#[cfg(target_os = "linux")]
mod wayland;
mod wayland_address;
mod webdriver;
mod x11;

use std::time::Duration;

pub use adb::{AdbServer, HelperOptions, HelperUse};
pub use apps::{Aliases, App, Apps};
pub use desktop::Desktop;
pub use device_url::DeviceUrl;
pub use discovery::Found;
pub use phone::Pin;
#[doc(hidden)]
pub use phone::trees;
use tapfleet_driver::Driver;
pub use x11::{keep_clipboard, leave_clipboards_to};

use crate::{
    device_url::Route,
    hosts::{host_name, is_loopback},
    phone::Phone,
    util::{Result, excerpt, lock, off_thread},
    webdriver::{AppiumAndroid, Ios},
};

/// What a driver needs to know beside its device's URL.
#[derive(Clone, Default)]
pub struct Options {
    pub apps: Apps,
    pub aliases: Aliases,
    pub helper: HelperOptions,
    pub pin: Option<Pin>,
}

/// Connects to a device without sending it any input.
pub async fn open(
    url: &DeviceUrl,
    options: &Options,
    timeout: Duration,
) -> Result<Box<dyn Driver>> {
    let Options {
        apps,
        aliases,
        helper,
        pin,
    } = options;
    let route: Box<dyn phone::Route> = match &url.0 {
        Route::Desktop => return Ok(Box::new(open_own_screen(apps, timeout).await?)),
        Route::X11(address) => return Ok(Box::new(open_x11(address, apps).await?)),
        Route::Wayland(address) => {
            return Ok(Box::new(open_wayland(address, apps, timeout).await?));
        }
        Route::Vnc(address) => {
            return Ok(Box::new(Desktop::new(
                vnc::Vnc::open(address, timeout).await?,
                apps,
            )));
        }
        Route::Adb { server, serial } => Box::new(adb::Adb::open(server, serial, helper).await?),
        Route::Wda { base, udid } => Box::new(Ios::direct(base, udid.as_deref(), timeout).await?),
        Route::Appium(appium) if appium.is_android => Box::new(AppiumAndroid::open(appium).await?),
        Route::Appium(appium) => Box::new(Ios::through_appium(appium, timeout).await?),
    };
    Ok(Box::new(Phone::new(
        route,
        url.platform(),
        aliases,
        pin.clone(),
    )))
}

async fn open_own_screen(apps: &Apps, timeout: Duration) -> Result<Desktop> {
    if is_wayland() {
        return open_wayland(&Default::default(), apps, timeout).await;
    }
    cfg_select! {
        any(target_os = "macos", windows) => Ok(native::desktop(off_thread(native::host::system).await?, apps)),
        _ => open_x11(&x11::Address::of_session()?, apps).await,
    }
}

/// Xwayland sets `DISPLAY` too, but it shows only the X applications, and its root window is black.
fn is_wayland() -> bool {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let has_compositor =
        !variable("WAYLAND_DISPLAY").is_empty() || variable("XDG_SESSION_TYPE") == "wayland";
    has_compositor && !cfg!(any(target_os = "macos", windows))
}

#[cfg(target_os = "linux")]
async fn open_wayland(
    address: &wayland_address::Address,
    apps: &Apps,
    timeout: Duration,
) -> Result<Desktop> {
    let opening = tapfleet_driver::timed("a connection", timeout, wayland::Wayland::open(address));
    Ok(Desktop::new(opening.await?, apps))
}

#[cfg(not(target_os = "linux"))]
async fn open_wayland(_: &wayland_address::Address, _: &Apps, _: Duration) -> Result<Desktop> {
    let why = "only a worker on Linux can use a Wayland compositor";
    Err(tapfleet_driver::DriverError::Unsupported(why.to_owned()))
}

async fn open_x11(address: &x11::Address, apps: &Apps) -> Result<Desktop> {
    Ok(Desktop::new(x11::X11::open(address).await?, apps))
}

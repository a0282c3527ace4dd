//! The system that this program was built for.

mod clipboard;
mod controls;
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod os;
mod screen;

use std::fmt::Display;

use tapfleet_driver::DriverError;

use super::{Clip, Clipboard, Controls, NativeDriver, PointerEvent, System};
use crate::{Apps, Result};

pub async fn open(apps: &Apps) -> Result<NativeDriver> {
    Ok(NativeDriver::new(crate::off_thread(system).await?, apps))
}

fn system() -> Result<System> {
    os::prepare();
    let machine = machine_uid::get().map_err(cannot("identify this machine"))?;
    // Each user who is logged in has a screen of their own.
    let user = std::env::var(os::USER_VARIABLE).unwrap_or_default();
    Ok(System {
        platform: os::PLATFORM,
        hardware_id: format!("desktop:{machine}/{user}"),
        screen: Box::new(screen::OwnScreen),
        controls: Box::new(controls::EnigoControls::new(os::OwnDialect)),
        clipboard: Box::new(clipboard::OwnClipboard::open()?),
        // Both systems give each user a temporary folder of their own.
        clipboard_backup: std::env::temp_dir().join("tapfleet-clipboard.json"),
    })
}

fn cannot<E: Display>(what: &'static str) -> impl Fn(E) -> DriverError {
    move |error| DriverError::Failed(format!("the system cannot {what}: {error}"))
}

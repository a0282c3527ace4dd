//! The system that this program was built for.

mod clipboard;
mod controls;
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod os;
mod screen;
mod system;

use std::fmt::Display;

pub use system::system;
use tapfleet_driver::DriverError;

use super::{Clip, Clipboard, Controls, PointerEvent};
use crate::Result;

fn cannot<E: Display>(what: &'static str) -> impl Fn(E) -> DriverError {
    move |error| DriverError::Failed(format!("the system cannot {what}: {error}"))
}

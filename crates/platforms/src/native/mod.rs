//! The backend for macOS and Windows. All that it decides runs anywhere; a [`System`] makes the system's own calls.

mod backend;
#[cfg(any(target_os = "macos", windows))]
pub(crate) mod host;
mod permission;
mod saved_clipboard;
mod system;

pub use crate::desktop::Monitor;
pub use permission::Permission;
pub use system::{Clip, Clipboard, Controls, Screen, System};

use self::backend::Native;
pub use crate::desktop::{AppWindow, PointerEvent};
use crate::{Apps, Desktop};

/// The driver of a system's screen.
pub fn desktop(system: System, apps: &Apps) -> Desktop {
    Desktop::new(Native::new(system), apps)
}

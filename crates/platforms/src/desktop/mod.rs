//! What every desktop does alike, whichever system draws it.

mod launcher;
pub mod playback;
mod read_back;
pub mod typing;
pub mod visibility;

use async_trait::async_trait;
pub use launcher::Launcher;
pub use playback::PointerEvent;
use tapfleet_driver::DriverError;
use tapfleet_protocol::{Capability, Display, Platform, Rect, worker::DeviceFacts};

use crate::Result;

/// Bounds for a spreadsheet's million cells, and for a tree that contains itself.
pub const MOST_ELEMENTS: usize = 20_000;
pub const MOST_DEPTH: usize = 128;

#[derive(Clone, Debug)]
pub struct AppWindow {
    pub id: u32,
    pub pid: Option<u32>,
    pub title: String,
    pub bounds: Rect,
    /// False while it is minimised or on another workspace.
    pub shown: bool,
}

#[async_trait]
pub trait WindowManager: Sync {
    /// From the bottom of the stack to its top, without menus and tooltips.
    async fn stack(&self) -> Result<Vec<AppWindow>>;

    /// Raises and focuses a window.
    async fn activate(&self, window: AppWindow) -> Result<()>;
}

pub fn facts(platform: Platform, displays: Vec<Display>, launcher: &Launcher) -> DeviceFacts {
    let always = [
        Capability::Screenshot,
        Capability::Elements,
        Capability::Pointer,
        Capability::Hover,
        Capability::Keyboard,
    ];
    DeviceFacts {
        hardware_id: launcher.hardware_id().to_owned(),
        displays,
        capabilities: always.into_iter().chain(launcher.capabilities()).collect(),
        apps: launcher.names(),
        ..DeviceFacts::new(platform)
    }
}

pub fn is_pressable(role: &str) -> bool {
    let pressable = [
        "button", "checkbox", "radio", "switch", "link", "menu", "menuitem", "tab", "listitem",
        "combobox", "cell", "slider",
    ];
    pressable.contains(&role)
}

pub fn manages_no_apps() -> DriverError {
    DriverError::Unsupported("only a phone's apps can be installed, removed or cleared".to_owned())
}

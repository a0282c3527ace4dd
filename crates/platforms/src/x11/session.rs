//! The X display of the session that the worker runs in, which is what `desktop://` means on Linux.

use tapfleet_driver::DriverError;

use super::Address;
use crate::Result;

const WAYLAND: &str = "this is a Wayland session, which Tapfleet cannot see or operate: log in to an X11 session \
    (such as \"GNOME on Xorg\"), or use a private desktop with `tapfleet dev --desktop`";
const NO_DISPLAY: &str = "this session has no screen, since DISPLAY is not set: start the worker in a graphical \
    session, name a display as in x11://:0, or use a private desktop with `tapfleet dev --desktop`";

impl Address {
    pub fn of_session() -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        // Xwayland sets DISPLAY too, but it shows only the X applications, and its root window is black.
        if variable("WAYLAND_DISPLAY").is_some()
            || variable("XDG_SESSION_TYPE").is_some_and(|kind| kind == "wayland")
        {
            return Err(DriverError::Unsupported(WAYLAND.to_owned()));
        }
        let display =
            variable("DISPLAY").ok_or_else(|| DriverError::Unsupported(NO_DISPLAY.to_owned()))?;
        display
            .parse()
            .map_err(|why| DriverError::Unsupported(format!("DISPLAY is wrong: {why}")))
    }
}

//! The X display of the session that the worker runs in, which is what `desktop://` means on Linux.

use tapfleet_driver::DriverError;

use super::Address;
use crate::Result;

const NO_DISPLAY: &str = "this session has no screen, since DISPLAY is not set: start the worker in a graphical \
    session, name a display as in x11://:0, or use a private desktop with `tapfleet dev --desktop`";

impl Address {
    pub fn of_session() -> Result<Self> {
        let display = std::env::var("DISPLAY").ok().filter(|it| !it.is_empty());
        let display = display.ok_or_else(|| DriverError::Unsupported(NO_DISPLAY.to_owned()))?;
        display
            .parse()
            .map_err(|why| DriverError::Unsupported(format!("DISPLAY is wrong: {why}")))
    }
}

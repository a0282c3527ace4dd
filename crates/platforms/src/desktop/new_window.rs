//! Tells when an application that was started has shown a window.

use tapfleet_protocol::Rect;
use tapfleet_screen::Frame;

use super::{AppWindow, Backend};
use crate::Result;

/// What changes less than one part in so many of a screen is a clock or a caret.
const LEAST_WINDOW: u64 = 100;

/// A desktop from before the start.
pub enum Before {
    Windows(Vec<AppWindow>),
    /// Of one that lists no windows.
    Screen(Frame),
}

impl Before {
    pub async fn of(backend: &dyn Backend) -> Result<Self> {
        Ok(match backend.lists_windows() {
            true => Self::Windows(backend.stack().await?),
            false => Self::Screen(backend.capture(0).await?),
        })
    }

    pub async fn has_new_window(&self, backend: &dyn Backend) -> Result<bool> {
        Ok(match self {
            Self::Windows(before) => backend.stack().await?.iter().any(|window| {
                window.shown && !before.iter().any(|old| old.id == window.id && old.shown)
            }),
            Self::Screen(before) => {
                let screen = Rect::from(before.size());
                let changed = backend.capture(0).await?.difference(before, screen);
                changed.is_some_and(|area| area.area() * LEAST_WINDOW >= screen.area())
            }
        })
    }
}

//! What macOS must grant a program before it may see or operate the screen.

use tapfleet_driver::{DriverError, Subject};
use tapfleet_protocol::Platform;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    ScreenRecording,
    /// For input as well as for elements.
    Accessibility,
}

impl Permission {
    pub(super) fn needed_on(platform: Platform) -> &'static [Self] {
        if platform == Platform::Macos {
            &[Self::ScreenRecording, Self::Accessibility]
        } else {
            &[]
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::ScreenRecording => "screen_recording",
            Self::Accessibility => "accessibility",
        }
    }

    pub(super) fn subject(self) -> Subject {
        match self {
            Self::ScreenRecording => Subject::Screen,
            Self::Accessibility => Subject::Keyboard,
        }
    }

    pub(super) fn missing(self) -> DriverError {
        let pane = match self {
            Self::ScreenRecording => "Screen Recording",
            Self::Accessibility => "Accessibility",
        };
        DriverError::Failed(format!(
            "the {pane} permission is missing: in System Settings > Privacy & Security > {pane}, allow the program \
             that starts the worker, such as Terminal, and then restart that program"
        ))
    }
}

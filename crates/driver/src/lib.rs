//! The narrow trait that every kind of device implements, and the handle through which it is used.

mod checkup;
mod conventions;
mod device;
mod live_view;
mod privacy;

use std::path::{Path, PathBuf};

use async_trait::async_trait;
pub use checkup::{Checkup, Finding, Level, Subject};
use chrono::{DateTime, FixedOffset};
pub use conventions::{Conventions, PermissionDialog, PermissionRules, Pointer};
pub use device::{Device, timed};
pub use privacy::Privacy;
pub use tapfleet_ocr::{OcrError, Tesseract};
use tapfleet_protocol::{
    Chord, Crash, Direction, Element, Gesture, LaunchArguments, Location, Orientation, Point,
    Secret, worker::DeviceFacts,
};
use tapfleet_screen::{BadFrame, Frame, Table, Tree};

/// A way to see and operate one device. `display` is an index into the displays that it lists, and points
/// are pixels of that display's frame.
///
/// Any future may be dropped half-way, as when a task is cancelled; [`Driver::clean`] then undoes what was left.
#[async_trait]
pub trait Driver: Send + Sync {
    /// Confirms that the device can be used, and says what it is and what it can do.
    async fn check(&self) -> Result<DeviceFacts, DriverError>;

    async fn capture(&self, display: u32) -> Result<Frame, DriverError>;

    async fn elements(&self, display: u32) -> Result<Tree, DriverError>;

    async fn perform(&self, display: u32, input: &Input) -> Result<Performed, DriverError>;

    /// Lets go of every button and key and restores the clipboard and the keyboard, whichever process left them so.
    async fn clean(&self) -> Result<(), DriverError>;

    /// Returns once something may have been drawn since it last returned, or at once if the device does not say.
    #[doc(hidden)]
    async fn await_damage(&self, _display: u32) -> Result<Damage, DriverError> {
        Ok(Damage::Unknown)
    }

    /// The part of [`Driver::clean`] that a task needs before its teardown.
    #[doc(hidden)]
    async fn let_go(&self) -> Result<(), DriverError> {
        self.clean().await
    }

    /// Whether cleaning leaves nothing of a task on the screen.
    #[doc(hidden)]
    fn is_blank_when_clean(&self) -> bool {
        false
    }

    /// Removes the apps and the data that tasks have left, if its facts say that it can. The `kept` apps lose only their data.
    #[doc(hidden)]
    async fn wipe(&self, _kept: &[String]) -> Result<(), DriverError> {
        Err(DriverError::Unsupported(
            "this device cannot be wiped".to_owned(),
        ))
    }

    /// Where the mouse pointer is, as a logical point among all displays.
    async fn pointer(&self) -> Result<Point, DriverError> {
        Err(DriverError::Unsupported(
            "this device has no pointer".to_owned(),
        ))
    }

    /// The date and the time that the device goes by, if it can tell.
    async fn time(&self) -> Result<Option<DateTime<FixedOffset>>, DriverError> {
        Ok(None)
    }

    /// The element that a press at this point would reach, where the application itself can tell, as a web page can.
    #[doc(hidden)]
    async fn element_at(
        &self,
        _display: u32,
        _point: Point,
    ) -> Result<Option<Element>, DriverError> {
        Ok(None)
    }

    /// The rows that a table, a list or a select of the newest tree has loaded, in view or not, if it can tell.
    #[doc(hidden)]
    async fn rows(
        &self,
        _display: u32,
        _of: &Element,
        _which: Rows,
    ) -> Result<Option<Table>, DriverError> {
        Ok(None)
    }

    #[doc(hidden)]
    fn conventions(&self, facts: &DeviceFacts) -> Conventions {
        Conventions::of(facts)
    }

    /// Whether the permission dialog that shows is for an app that the task has started on or opened.
    #[doc(hidden)]
    async fn is_asked_by_app_under_test(&self) -> Result<bool, DriverError> {
        Ok(false)
    }

    /// Gives up what would keep another program from the device.
    async fn close(&self) {}

    /// The self-checks beyond the connection and the screen. They send no input.
    #[doc(hidden)]
    async fn diagnose(&self) -> Vec<Finding> {
        let tree = self.elements(0).await.map(|_| "it can be read");
        vec![Finding::of(Subject::Tree, tree).at_worst(Level::Warning)]
    }

    /// A task begins: crashes count from now. It sends no input.
    #[doc(hidden)]
    async fn begin(&self) -> Result<Alertness, DriverError> {
        Ok(Alertness::Awake)
    }

    /// Until the device is cleaned, what its browser downloads goes to this folder.
    #[doc(hidden)]
    async fn download_to(&self, _folder: &Path) -> Result<(), DriverError> {
        Ok(())
    }

    /// The app that gets the keys, if that can be told.
    #[doc(hidden)]
    async fn front(&self) -> Result<Option<Front>, DriverError> {
        Ok(None)
    }

    /// Whether the field that has the focus takes a password, for a device whose tree does not mark the focus.
    #[doc(hidden)]
    async fn is_in_password(&self) -> Result<Option<bool>, DriverError> {
        Ok(None)
    }

    #[doc(hidden)]
    async fn is_on(&self, _mode: Mode) -> Result<bool, DriverError> {
        Err(DriverError::Unsupported(
            "only a phone tells its dark mode or its airplane mode".to_owned(),
        ))
    }

    /// A crash since the task began, of an app that it has used.
    #[doc(hidden)]
    async fn crash(&self) -> Result<Option<Crashed>, DriverError> {
        Ok(None)
    }
}

/// What a window system says of its own drawing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Damage {
    Reported,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    All,
    /// The first and the last, which is quick however many there are.
    Ends,
}

/// A setting of a phone that is on or off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Dark,
    Airplane,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alertness {
    Awake,
    /// It needs the key `wake` first.
    Asleep,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Front {
    pub id: String,
    /// What else a task may call it.
    pub aliases: Vec<String>,
    /// Whether no other app shows beside it, as on a phone.
    pub fills_screen: bool,
}

impl Front {
    /// Begins the id of a desktop program that the worker has no name for. The number of its process follows.
    pub const UNNAMED: &str = "process ";

    /// Whether a phone's app of this id shows the system's dialogs.
    pub fn hosts_dialogs(id: &str) -> bool {
        let hosts = [
            "permissioncontroller",
            "packageinstaller",
            "springboard",
            "com.lbe.security",
        ];
        hosts.iter().any(|host| id.contains(host))
    }

    /// Whether a phone's app of this id is its home screen.
    pub fn is_home_screen(id: &str) -> bool {
        ["launcher", "springboard", ".home", "trebuchet"]
            .iter()
            .any(|word| {
                id.split_once(word)
                    .is_some_and(|(_, rest)| !rest.starts_with(char::is_alphabetic))
            })
    }
}

pub struct Crashed {
    pub crash: Crash,
    /// The device's log since the task began, if the route gives one.
    pub log: Option<String>,
}

/// Input that is resolved and humanized: all that is left is to send it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Input {
    Pointer(Gesture),
    /// Turns the wheel where the pointer is.
    Wheel {
        direction: Direction,
        notches: u32,
    },
    /// Types into whatever has the focus.
    Text(String),
    /// Types text that holds a secret, by the route that leaves the least trace.
    Secret(Secret),
    /// Puts text into the focused field in one piece, so that its line breaks and tabs are no keys.
    Paste(String),
    /// Scrolls a table to the first or the last of the rows that it has loaded.
    ScrollToEnd {
        table: Box<Element>,
        direction: Direction,
    },
    /// The next press is to bring up a request for a file.
    ExpectFileRequest,
    /// Answers that request, or the file dialog that is open, with a file on this machine.
    GiveFile(PathBuf),
    /// Empties the field that has the focus.
    ClearText,
    Keys(Chord),
    Launch(String),
    /// Launches a phone's app, and hands it these values.
    LaunchWith(String, LaunchArguments),
    Terminate(String),
    /// Ends a phone's app as the system would, so that it can restore its state.
    Evict(String),
    /// Like `Terminate`, and by force if the application does not end when asked.
    Kill(String),
    /// An APK or an IPA on this machine.
    Install(PathBuf),
    /// Like `Install`, but a version that cannot be updated is removed first, with its data.
    Replace(PathBuf),
    Uninstall(String),
    ClearData(String),
    /// A URL that has passed `check_link`.
    Open(String),
    /// Like `Open`, but in the browser even if an app claims the URL.
    Browse(String),
    ClearKeychain,
    HideKeyboard,
    Change(Change),
}

/// A change to a phone, which [`Driver::clean`] undoes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Change {
    OpenNotifications,
    Orientation(Orientation),
    Clipboard(String),
    Location(Location),
    DarkMode(bool),
    AirplaneMode(bool),
    Permission {
        app: String,
        permission: String,
        granted: bool,
    },
    /// Puts a file from this machine among the phone's pictures or downloads.
    File(PathBuf),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Performed {
    /// Set when the device did less than was asked, or did it another way.
    pub note: Option<String>,
}

impl Performed {
    pub fn noting(note: impl Into<String>) -> Self {
        Self {
            note: Some(note.into()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DriverError {
    /// The device cannot be reached, and must be opened anew.
    #[error("{0}")]
    Lost(String),
    /// This device can never do what was asked.
    #[error("{0}")]
    Unsupported(String),
    /// This one call failed; the device is still there.
    #[error("{0}")]
    Failed(String),
}

impl DriverError {
    /// For the last arm of a `match` on [`Input`].
    pub fn unknown_input() -> Self {
        Self::Unsupported("this device's driver does not know that kind of input".to_owned())
    }

    pub fn no_display(display: u32, count: usize) -> Self {
        Self::Unsupported(format!(
            "there is no display {display}: the device has {count}, counted from 0"
        ))
    }
}

impl From<BadFrame> for DriverError {
    fn from(bad: BadFrame) -> Self {
        Self::Failed(bad.to_string())
    }
}

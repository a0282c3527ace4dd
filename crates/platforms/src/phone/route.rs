//! What a route to a phone must translate. Points are in the units of the phone's own input.

use std::path::Path;

use async_trait::async_trait;
use chrono::{DateTime, FixedOffset};
use tapfleet_driver::{Change, DriverError, Finding, Level, Mode, Performed, Subject};
use tapfleet_protocol::{Gesture, Key, LaunchArguments, Rect, Size, worker::DeviceFacts};

use crate::Result;

#[async_trait]
pub trait Route: Send + Sync {
    fn keyboard(&self) -> &dyn Keyboard;

    fn apps(&self) -> &dyn AppManager;

    fn monitor(&self) -> &dyn AppMonitor;

    async fn identify(&self) -> Result<DeviceFacts>;

    async fn screenshot(&self) -> Result<Screenshot>;

    async fn source(&self) -> Result<Source>;

    /// What Android's tree leaves out about typing. An iPhone's tree has it all.
    async fn input_method(&self) -> Result<InputMethod> {
        Ok(InputMethod::default())
    }

    /// The app that has brought the permission dialog up, if the route can tell.
    async fn asker(&self) -> Result<Option<String>> {
        Ok(None)
    }

    async fn touch(&self, gesture: &Gesture) -> Result<Performed>;

    async fn press(&self, keys: &[Key]) -> Result<Performed>;

    async fn lock(&self) -> Result<Lock>;

    /// A toast from before some input is no answer to it. Touches and keys see to that themselves.
    async fn forget_toast(&self) -> Result<()> {
        Ok(())
    }

    /// Whether the lock screen shows its field. An alarm or a call may be over it.
    async fn asks_for_pin(&self) -> Result<bool> {
        Ok(false)
    }

    /// Types into the lock screen, by a way that leaves no trace of it.
    async fn type_pin(&self, _pin: &str) -> Result<()> {
        Err(DriverError::Unsupported(
            "only adb can enter a PIN".to_owned(),
        ))
    }

    /// Says whether there was a keyboard to hide. An open one takes Android's Back for itself.
    async fn hide_keyboard(&self) -> Result<bool> {
        let is_shown = self.input_method().await?.is_shown;
        if is_shown {
            self.press(&[Key::Back]).await?;
        }
        Ok(is_shown)
    }

    /// An app is named by its id.
    async fn change(&self, change: &Change) -> Result<()>;

    async fn is_on(&self, mode: Mode) -> Result<bool>;

    async fn time(&self) -> Result<Option<DateTime<FixedOffset>>>;

    /// A task begins.
    async fn begin(&self) -> Result<()> {
        Ok(())
    }

    /// Returns when no finger is down.
    async fn let_go(&self) -> Result<()>;

    /// Lets go, and undoes what the task has changed.
    async fn clean(&self) -> Result<()>;

    async fn wipe(&self, _kept: &[String]) -> Result<()> {
        Err(DriverError::Unsupported(
            "only adb can wipe a phone".to_owned(),
        ))
    }

    /// What a self-check has to say of the route itself.
    fn diagnose(&self) -> Option<Finding> {
        None
    }

    async fn close(&self) {}
}

pub enum Screenshot {
    /// A picture file, and the screen's size in the units of input, however it is turned.
    Scaled(Vec<u8>, Size),
    /// A picture file whose pixels are those of input.
    Exact(Vec<u8>),
    Refused(Size),
}

#[derive(Default)]
pub struct Source {
    /// The element tree.
    pub xml: String,
    /// The text of a toast that is showing, if the tree does not list it.
    pub toast: Option<String>,
    /// Texts that the tree has damaged, with their places.
    pub whole_texts: Vec<(Rect, String)>,
}

impl Source {
    pub fn of(xml: String) -> Self {
        Self {
            xml,
            ..Self::default()
        }
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct InputMethod {
    pub is_shown: bool,
    /// Where the keyboard takes touches, if the route can tell.
    pub areas: Vec<Rect>,
    /// That of the field which has the focus.
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lock {
    Open,
    /// Asleep or locked, with no credential.
    Closed,
    /// Asleep or locked. Only trying tells whether it needs a credential.
    Untried,
    NeedsCredential,
}

#[async_trait]
pub trait Keyboard: Send + Sync {
    async fn focused(&self) -> Result<Option<Field>>;

    /// Types one line into the focus, which is `field` if that is known.
    async fn write(&self, text: &str, field: Option<&Field>) -> Result<()>;

    /// The same, by the way that leaves the least trace on the phone.
    async fn write_secret(&self, text: &str, field: Option<&Field>) -> Result<()> {
        self.write(text, field).await
    }

    async fn erase(&self, field: Option<&Field>) -> Result<()>;

    /// Whether any text can be typed.
    async fn diagnose(&self) -> Finding {
        Finding::new(Subject::Keyboard, Level::Ok, "it takes any text")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Tells it from the other fields of its screen.
    pub handle: String,
    /// Its content; or its hint, which some routes give for an empty field; or dots, for a password.
    pub text: String,
    pub is_password: bool,
}

#[async_trait]
pub trait AppManager: Send + Sync {
    /// The ids of the installed apps, if the route can list them.
    async fn installed(&self) -> Result<Option<Vec<String>>>;

    async fn command(&self, command: AppCommand<'_>) -> Result<Performed>;
}

/// Ids have been checked to hold nothing that a shell would read.
#[derive(Clone, Copy, Debug)]
pub enum AppCommand<'a> {
    /// An id, or on Android `package/activity`.
    Launch(&'a str, &'a LaunchArguments),
    Terminate(&'a str),
    Evict(&'a str),
    ClearData(&'a str),
    Uninstall(&'a str),
    Install(&'a Path),
    Open(&'a str),
    Browse(&'a str),
    ClearKeychain,
}

#[async_trait]
pub trait AppMonitor: Send + Sync {
    /// Makes the log begin now, to the second.
    async fn mark_log(&self) -> Result<()> {
        Ok(())
    }

    /// The whole log since the mark, if the route gives one.
    async fn log(&self) -> Result<Option<String>> {
        Ok(None)
    }

    async fn status(&self) -> Result<Status>;

    async fn app_state(&self, app: &str) -> Result<AppState>;
}

#[derive(Default)]
pub struct Status {
    /// At least the errors that were logged since the mark.
    pub errors: String,
    pub front: Option<String>,
    /// The title of the window that has the focus.
    pub window: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AppState {
    Gone,
    Running,
    /// Still in front, under an alert of the system's.
    Covered,
}

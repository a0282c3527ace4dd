//! What a route to a phone must translate. Points are in the units of the phone's own input.

use std::path::Path;

use async_trait::async_trait;
use tapfleet_driver::{Finding, Level, Performed, Subject};
use tapfleet_protocol::{Gesture, Key, Rect, Size, worker::DeviceFacts};

use crate::Result;

#[async_trait]
pub trait Route: Send + Sync {
    fn keyboard(&self) -> &dyn Keyboard;

    fn apps(&self) -> &dyn AppManager;

    fn monitor(&self) -> &dyn AppMonitor;

    async fn identify(&self) -> Result<DeviceFacts>;

    /// A picture file, unless the phone refuses one, and the screen's size in the units of input, however it is turned.
    async fn screenshot(&self) -> Result<(Option<Vec<u8>>, Size)>;

    /// The element tree, as XML.
    async fn source(&self) -> Result<String>;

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

    async fn clean(&self) -> Result<()>;

    async fn close(&self) {}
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
    Launch(&'a str),
    Terminate(&'a str),
    ClearData(&'a str),
    Uninstall(&'a str),
    Install(&'a Path),
    Open(&'a str),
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

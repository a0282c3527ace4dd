//! Apps: the files that are uploaded, the ones that a device has, and their crashes.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// An uploaded APK or IPA, which `install_app` can name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AppFile {
    pub name: String,
    /// Its SHA-256, in hexadecimal.
    pub digest: String,
    pub bytes: i64,
    pub uploaded_at: DateTime<Utc>,
}

/// What `launch_app` can name on a device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AppList {
    pub items: Vec<String>,
    /// False if the device's route cannot list what is installed. Any other app can then be launched by its id.
    pub complete: bool,
}

/// The end of an app that a task was using.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Crash {
    pub app: String,
    pub kind: CrashKind,
    /// The key lines of the device's log. Empty where there are none, as on an iPhone.
    pub stack: Vec<String>,
}

/// `exited` is an app that went away without a word. New values may be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CrashKind {
    Exception,
    Native,
    NotResponding,
    Exited,
}

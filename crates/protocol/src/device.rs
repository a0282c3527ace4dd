//! A device as the API reports it.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::{Humanize, Labels, Size, Variables};

/// A phone or a desktop that a worker has attached.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Device {
    pub name: String,
    pub platform: Platform,
    /// A phone's `model` and `os_version`, then the worker's labels, then an admin's. `platform` and `simulated` come
    /// from the driver.
    #[schema(value_type = HashMap<String, String>)]
    pub labels: Labels,
    pub status: DeviceStatus,
    /// Why the device is offline or unhealthy.
    pub reason: Option<String>,
    /// The task that holds it.
    pub task_id: Option<Uuid>,
    pub displays: Vec<Display>,
    pub capabilities: Vec<Capability>,
    /// The applications that `launch_app` can name.
    pub apps: Vec<String>,
    pub settings: DeviceSettings,
}

/// New values may be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Platform {
    Android,
    Ios,
    Linux,
    Macos,
    Windows,
}

/// Only an `idle` device is given work. New values may be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeviceStatus {
    Idle,
    Busy,
    Offline,
    Unhealthy,
}

/// Something that a device can do. New values may be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Capability {
    Screenshot,
    Elements,
    Pointer,
    Hover,
    Keyboard,
    /// `launch_app` and `terminate_app`.
    Apps,
    /// `install_app`, `uninstall_app` and `clear_app`.
    ManageApps,
    /// `open_url`.
    Links,
}

/// One screen of a device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Display {
    pub index: u32,
    /// The size of a full-size screenshot.
    pub size: Size,
    /// Physical pixels for each logical one.
    pub scale: f64,
    pub primary: bool,
}

/// What an admin sets for a device's tasks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DeviceSettings {
    #[serde(default)]
    pub humanize: Humanize,
    /// Values for `{{name}}` placeholders that a task does not give itself.
    #[serde(default)]
    #[schema(value_type = HashMap<String, String>)]
    pub variables: Variables,
    /// The stored model for tasks that name none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Chords that are otherwise refused as dangerous, such as `alt+f4`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_chords: Vec<String>,
}

/// Each field that is given replaces the stored one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DevicePatch {
    /// The admin's labels, which win over the worker's.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<HashMap<String, String>>)]
    pub labels: Option<Labels>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<DeviceSettings>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DeviceQuery {
    pub status: Option<DeviceStatus>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    pub limit: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ScreenshotQuery {
    pub format: Option<ImageFormat>,
    /// JPEG quality. The default is the worker's, which is 75 unless set.
    #[param(minimum = 1, maximum = 100)]
    pub quality: Option<u32>,
    /// The longest that either side may be.
    #[param(minimum = 16, maximum = 16_384, default = 1920)]
    pub max_edge: Option<u32>,
    /// JPEG quality is stepped down until the picture is this small.
    #[param(minimum = 1, maximum = 67_108_864)]
    pub max_bytes: Option<u32>,
}

/// `jpeg` if left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ImageFormat {
    #[default]
    Jpeg,
    Png,
}

impl ImageFormat {
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Jpeg => "image/jpeg",
            Self::Png => "image/png",
        }
    }
}

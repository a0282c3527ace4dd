//! A device as the API reports it.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::{Humanize, Labels, Platform, Point, Size, Variables};

/// A phone or a desktop that a worker has attached.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Device {
    pub name: String,
    pub platform: Platform,
    /// Null if all teams share it.
    #[serde(default)]
    pub team: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reservation: Option<Reservation>,
    /// A phone's `model` and `os_version`, then the worker's labels, then an admin's. `platform` and `simulated` come
    /// from the driver.
    #[schema(value_type = HashMap<String, String>)]
    pub labels: Labels,
    /// Those of its labels that an admin has set.
    #[serde(default)]
    #[schema(value_type = HashMap<String, String>)]
    pub admin_labels: Labels,
    pub status: DeviceStatus,
    /// Why the device gets no work, if it is neither idle nor busy.
    pub reason: Option<String>,
    /// For an Android phone over adb: whether tasks use the helper or plain adb, and why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<String>,
    /// The task that holds it, unless that is another team's.
    pub task_id: Option<Uuid>,
    /// That task's `name`, or else the start of its goal.
    pub task_name: Option<String>,
    pub displays: Vec<Display>,
    pub capabilities: Vec<Capability>,
    /// What the system has to grant the worker, and whether it has: on macOS, `screen_recording` and `accessibility`.
    #[schema(value_type = HashMap<String, bool>)]
    pub permissions: std::collections::BTreeMap<String, bool>,
    /// The applications that `launch_app` can name.
    pub apps: Vec<String>,
    /// Whether its worker or its settings give it a model, which a goal needs.
    #[serde(default)]
    pub has_model: bool,
    pub settings: DeviceSettings,
}

/// Until it ends, the device runs only the tasks of one token that name it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Reservation {
    /// That token's name, unless it is another team's.
    pub by: Option<String>,
    pub until: DateTime<Utc>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewReservation {
    #[schema(minimum = 1, maximum = 86_400)]
    pub duration_s: u32,
}

/// Only an `idle` device is given work. New values may be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DeviceStatus {
    Idle,
    Busy,
    Offline,
    Unhealthy,
    Draining,
}

/// Something that a device can do. New values may be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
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
    /// `pinch`, `rotate_fingers` and `multi_touch`.
    MultiTouch,
    /// `hide_keyboard`, `open_notifications`, and at least some of the actions that change a phone's settings.
    PhoneSettings,
}

/// One screen of a device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Display {
    /// The primary display is 0.
    pub index: u32,
    /// What the platform calls it, such as `HDMI-1`.
    pub label: String,
    /// The size of a full-size screenshot.
    pub size: Size,
    /// Physical pixels for each logical one.
    pub scale: f64,
    pub primary: bool,
    /// Its top left corner among the device's displays, in logical pixels, but on Windows in physical ones. Either
    /// number may be negative.
    pub origin: Point,
}

impl Display {
    /// The screen of a phone.
    pub fn sole(size: Size, scale: f64) -> Self {
        Self {
            index: 0,
            label: "screen".to_owned(),
            size,
            scale,
            primary: true,
            origin: Point::default(),
        }
    }

    /// A pixel of its screenshot as a logical point among all displays.
    pub fn to_global(&self, pixel: Point) -> Point {
        let logical = |value: i32| (f64::from(value) / self.scale).floor() as i32;
        Point {
            x: self.origin.x + logical(pixel.x),
            y: self.origin.y + logical(pixel.y),
        }
    }

    /// The other way. The pixel may be outside the screenshot.
    pub fn to_pixel(&self, global: Point) -> Point {
        let physical = |value: i32, origin: i32| {
            ((f64::from(value) - f64::from(origin)) * self.scale).round() as i32
        };
        Point {
            x: physical(global.x, self.origin.x),
            y: physical(global.y, self.origin.y),
        }
    }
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
    /// The display for tasks and looks that name none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(maximum = 63)]
    pub display: Option<u32>,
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
    /// Gives it to a team. Only an admin of the team `default` may.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// True lets every team use it. It is then wiped whenever it goes from one team to another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared: Option<bool>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DeviceQuery {
    pub status: Option<DeviceStatus>,
    /// The team whose own and shared devices to list. Only an admin of the team `default` may name another.
    pub team: Option<String>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    pub limit: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ScreenshotQuery {
    /// If left out, that of the device's task, or else of its settings, or else the primary one.
    #[param(maximum = 63)]
    pub display: Option<u32>,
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

//! What both routes to an Android phone need to know of Android.

pub mod apk;
pub mod keys;
pub mod logcat;
pub mod permissions;

use std::time::Duration;

use serde_json::Value;
use tapfleet_driver::DriverError;
use tapfleet_protocol::{
    Capability, Display, LaunchArguments, Platform, Size, worker::DeviceFacts,
};

use crate::{Result, excerpt};

/// How long a dump may hold UiAutomation after its caller has gone.
pub const ABANDONED_DUMP: Duration = Duration::from_secs(3);
pub const MAIN: &str = "android.intent.action.MAIN";
pub const VIEW: &str = "android.intent.action.VIEW";
pub const LAUNCHER: &str = "android.intent.category.LAUNCHER";
/// A new task, reset if need be: what a tap on the app's icon does.
pub const LAUNCH_FLAGS: &str = "0x10200000";
/// In the order in which they are preferred.
pub const BROWSERS: [&str; 2] = ["com.android.chrome", "org.mozilla.firefox"];
pub const NO_KEYCHAIN: &str = "Android has no keychain: clear_app also deletes an app's keys";
/// Libraries add launcher activities of their own to debug builds.
const DEBUG_WORDS: [&str; 6] = [
    "leakcanary",
    "debug",
    "chucker",
    "devsettings",
    "devtools",
    "flipper",
];

/// Each as `am` takes it: the letter of its type, and its name and its value in quotes.
pub fn extras(arguments: &LaunchArguments) -> Vec<[String; 3]> {
    let extra = |(name, value): (&String, &Value)| {
        let (kind, text) = match value {
            Value::String(text) => ("s", text.clone()),
            Value::Bool(_) => ("z", value.to_string()),
            _ => match value.as_i64() {
                Some(whole) if i32::try_from(whole).is_ok() => ("i", whole.to_string()),
                Some(whole) => ("l", whole.to_string()),
                None => ("d", value.to_string()),
            },
        };
        [kind.to_owned(), quoted(name), quoted(&text)]
    };
    arguments.iter().map(extra).collect()
}

pub struct Identity {
    pub hardware_id: String,
    pub model: String,
    pub os_version: String,
    pub size: Size,
    pub simulated: bool,
    pub has_multi_touch: bool,
}

impl From<Identity> for DeviceFacts {
    fn from(phone: Identity) -> Self {
        let abilities = [
            Capability::Screenshot,
            Capability::Elements,
            Capability::Pointer,
            Capability::Keyboard,
        ];
        Self {
            hardware_id: format!("android:{}", phone.hardware_id),
            simulated: phone.simulated,
            displays: vec![Display::sole(phone.size, 1.0)],
            capabilities: [
                &abilities[..],
                &[
                    Capability::Apps,
                    Capability::ManageApps,
                    Capability::Links,
                    Capability::PhoneSettings,
                ],
                &[Capability::MultiTouch][..usize::from(phone.has_multi_touch)],
            ]
            .concat(),
            labels: [
                ("model".to_owned(), phone.model),
                ("os_version".to_owned(), phone.os_version),
            ]
            .into(),
            ..Self::new(Platform::Android)
        }
    }
}

/// Whether a serial belongs to one phone in the world, and is not an address, an emulator's or a factory's filler.
pub fn is_unique_serial(serial: &str) -> bool {
    let lower = serial.to_lowercase();
    serial.len() >= 6
        && serial
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '-')
        && !["emulator", "0123456789", "000000", "unknown"]
            .iter()
            .any(|filler| lower.starts_with(filler))
}

/// Airplane mode would cut a phone off that adb reaches over Wi-Fi, and then nothing could turn it off again.
pub fn check_airplane_mode(serial: &str, is_simulated: bool) -> Result<()> {
    if serial.contains([':', '.']) && !is_simulated {
        let why = "airplane mode would cut off a phone that is reached over Wi-Fi: plug it in";
        return Err(DriverError::Unsupported(why.to_owned()));
    }
    Ok(())
}

/// One word for the phone's shell.
pub fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

pub fn size(text: &str) -> Option<Size> {
    let (width, height) = text.trim().split_once('x')?;
    Some(Size {
        width: width.parse().ok()?,
        height: height.parse().ok()?,
    })
}

pub fn is_debug_activity(activity: &str) -> bool {
    DEBUG_WORDS
        .iter()
        .any(|word| activity.to_lowercase().contains(word))
}

/// `am start` fails with the exit code 0.
pub fn check_started(output: &str) -> Result<()> {
    match output
        .lines()
        .rfind(|line| line.starts_with("Error") || line.contains("SecurityException"))
    {
        Some(error) => Err(DriverError::Failed(format!(
            "the phone says: {}; check that the app is installed",
            excerpt(error)
        ))),
        None => Ok(()),
    }
}

/// Whether a tree is missing only because of what is on the screen just now.
pub fn is_about_the_screen(error: &DriverError) -> bool {
    ["idle state", "null root node", "hogging the main UI thread"]
        .iter()
        .any(|words| error.to_string().contains(words))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_phones_own_serial_is_unique() {
        assert!(is_unique_serial("R58M12ABCDE"));
        for serial in [
            "emulator-5556",
            "EMULATOR34X1X19X0",
            "10.0.0.7:5555",
            "0123456789ABCDEF",
            "adb-R5-x._adb-tls-connect._tcp",
            "",
        ] {
            assert!(!is_unique_serial(serial), "{serial}");
        }
    }
}

//! Android's runtime permissions, by the names that its Settings give their groups.

use tapfleet_driver::DriverError;
use tapfleet_protocol::loose_name;

use crate::Result;

const PREFIX: &str = "android.permission.";
const GROUPS: [(&str, &[&str]); 10] = [
    (
        "bluetooth",
        &["BLUETOOTH_CONNECT", "BLUETOOTH_SCAN", "BLUETOOTH_ADVERTISE"],
    ),
    ("calendar", &["READ_CALENDAR", "WRITE_CALENDAR"]),
    ("camera", &["CAMERA"]),
    ("contacts", &["READ_CONTACTS", "WRITE_CONTACTS"]),
    (
        "location",
        &["ACCESS_COARSE_LOCATION", "ACCESS_FINE_LOCATION"],
    ),
    ("microphone", &["RECORD_AUDIO"]),
    ("notifications", &["POST_NOTIFICATIONS"]),
    ("phone", &["CALL_PHONE", "READ_PHONE_STATE"]),
    (
        "photos",
        &[
            "READ_MEDIA_IMAGES",
            "READ_MEDIA_VIDEO",
            "READ_EXTERNAL_STORAGE",
        ],
    ),
    ("sms", &["READ_SMS", "RECEIVE_SMS", "SEND_SMS"]),
];

/// Those of an app's permissions that `name` stands for, each with whether it is granted.
pub fn named(name: &str, app: &str, asked_for: Vec<(String, bool)>) -> Result<Vec<(String, bool)>> {
    let name = name.trim();
    if name == "all" {
        return Ok(asked_for);
    }
    let group = GROUPS.iter().find(|(group, _)| *group == loose_name(name));
    let is_meant = |(permission, _): &&(String, bool)| {
        let short = permission.strip_prefix(PREFIX).unwrap_or(permission);
        permission == name
            || short.eq_ignore_ascii_case(name)
            || group.is_some_and(|(_, all)| all.contains(&short))
    };
    let meant: Vec<_> = asked_for.iter().filter(is_meant).cloned().collect();
    if !meant.is_empty() {
        return Ok(meant);
    }

    let own: Vec<&str> = asked_for
        .iter()
        .map(|(it, _)| it.trim_start_matches(PREFIX))
        .collect();
    Err(DriverError::Failed(match own[..] {
        [] => format!("{app} asks for no permission"),
        _ => format!(
            "{app} does not ask for the permission {name:?}, but for {}",
            own.join(", ")
        ),
    }))
}

/// From `dumpsys package APP`, which has a section for each user, the owner's first.
pub fn in_dump(dump: &str) -> Vec<(String, bool)> {
    let section = dump
        .lines()
        .skip_while(|line| line.trim() != "runtime permissions:")
        .skip(1);
    let entry = |line: &str| {
        let (name, state) = line.trim().split_once(": granted=")?;
        Some((name.to_owned(), state.starts_with("true")))
    };
    section.map_while(entry).collect()
}

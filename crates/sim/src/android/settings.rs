//! The commands that change a phone's settings.

use crate::{Phone, phone::Overlay};

/// The apps that ask for these.
const ASKING: [&str; 2] = ["dev.tapfleet.shop", "dev.tapfleet.trips"];
pub const PERMISSIONS: [&str; 3] = [
    "android.permission.CAMERA",
    "android.permission.ACCESS_COARSE_LOCATION",
    "android.permission.ACCESS_FINE_LOCATION",
];

/// What the command prints, or its complaint.
pub fn run(phone: &mut Phone, words: &[&str]) -> Result<Option<String>, String> {
    let system = &mut phone.system;
    match words {
        ["settings", "get", _, name] => return Ok(Some(system.setting(name).to_owned())),
        ["settings", "put", _, name, value] => system.put(name, value),
        ["settings", "delete", _, name] => drop(system.settings.remove(*name)),
        ["cmd", "uimode", "night", mode @ ..] => {
            mode.iter()
                .for_each(|mode| system.put("ui_night_mode", mode));
            return Ok(Some(format!(
                "Night mode: {}",
                system.setting("ui_night_mode")
            )));
        }
        ["cmd", "connectivity", "airplane-mode", verb] => system.put(
            "airplane_mode_on",
            if *verb == "enable" { "1" } else { "0" },
        ),
        ["cmd", "statusbar", "expand-notifications"] => {
            phone.overlay = Some(Overlay::Notifications)
        }
        ["cmd", "statusbar", "collapse"] => {
            _ = phone.overlay.take_if(|it| *it == Overlay::Notifications)
        }
        ["appops", "get", _, "android:mock_location"] => {
            return Ok(Some(match system.setting("mock_location") {
                "null" => "No operations.".to_owned(),
                mode => format!("MOCK_LOCATION: {mode}"),
            }));
        }
        ["appops", "set", _, "android:mock_location", "default"] => {
            drop(system.settings.remove("mock_location"))
        }
        ["appops", "set", _, "android:mock_location", mode] => system.put("mock_location", mode),
        ["cmd", "location", "providers", ..] if system.setting("mock_location") != "allow" => {
            return Err("java.lang.SecurityException: android from uid 2000 not allowed to perform MOCK_LOCATION".to_owned());
        }
        [
            "cmd",
            "location",
            "providers",
            "remove-test-provider",
            "gps",
        ] => system.mock_location = None,
        [
            "cmd",
            "location",
            "providers",
            "set-test-provider-location",
            "gps",
            "--location",
            place,
            ..,
        ] => {
            let degrees = place
                .split_once(',')
                .and_then(|(north, east)| north.parse().ok().zip(east.parse().ok()));
            system.mock_location = degrees;
        }
        ["pm", "grant" | "revoke", app, permission]
            if !ASKING.contains(app) || !PERMISSIONS.contains(permission) =>
        {
            return Err(format!(
                "java.lang.SecurityException: Package {app} has not requested permission {permission}"
            ));
        }
        ["pm", "grant", _, permission] => _ = system.granted.insert((*permission).to_owned()),
        // Android ends an app that loses a permission.
        ["pm", "revoke", app, permission] if system.granted.remove(*permission) => phone.stop(app),
        _ => {}
    }
    Ok(None)
}

/// An app's part of `dumpsys package`.
pub fn permissions_of(phone: &Phone, app: &str) -> String {
    let line = |name: &&str| {
        format!(
            "        {name}: granted={}, flags=[ USER_SENSITIVE ]\n",
            phone.system.granted.contains(*name)
        )
    };
    let lines: String = PERMISSIONS
        .iter()
        .filter(|_| ASKING.contains(&app))
        .map(line)
        .collect();
    format!(
        "Packages:\n    User 0: installed=true\n      runtime permissions:\n{lines}      enabledComponents:\n"
    )
}

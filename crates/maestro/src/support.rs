//! What a platform cannot honour. A command that does nothing there in Maestro is no refusal,
//! unless the flow would then check something else than it means to.

use tapfleet_protocol::Orientation;

use crate::{
    command::{Command, FlowPlatform, Kind, Permissions},
    selector::NO_CSS,
    values,
};

const IPHONE_KEYS: [&str; 7] = [
    "enter",
    "backspace",
    "tab",
    "home",
    "back",
    "volumeup",
    "volumedown",
];
const BROWSER_KEYS: [&str; 8] = [
    "enter",
    "backspace",
    "tab",
    "escape",
    "up",
    "down",
    "left",
    "right",
];

/// Why the command cannot run there, and what to do. A command that may fail can always be tried.
pub fn refusal(command: &Command, platform: FlowPlatform, may_fail: bool) -> Option<String> {
    if command.selectors().iter().any(|it| it.uses_css()) {
        return Some(format!("{}: {NO_CSS}", command.name));
    }
    let why = match platform {
        _ if may_fail => None,
        FlowPlatform::Android => None,
        FlowPlatform::Ios => on_iphone(&command.kind),
        FlowPlatform::Web => in_browser(&command.kind),
    }?;
    let remedy = match platform {
        FlowPlatform::Web => "remove this, or make it optional",
        _ => "put this in a runFlow with `when: { platform: Android }`, or make it optional",
    };
    Some(format!("{}: {why}: {remedy}", command.name))
}

/// The same for an iPhone that is no simulator behind Appium.
pub fn refusal_without_simulator(command: &Command) -> Option<String> {
    let clears = match &command.kind {
        Kind::LaunchApp(launch) => launch.clear_state || launch.clear_keychain,
        kind => matches!(kind, Kind::ClearState { .. } | Kind::ClearKeychain),
    };
    clears.then(|| {
        format!(
            "{}: only a simulator behind Appium lets an app's data or the keychain be cleared: run the flow on one",
            command.name
        )
    })
}

fn on_iphone(kind: &Kind) -> Option<&'static str> {
    const MIXED: &str = "an iPhone's dialogs are either all allowed or all denied";
    match kind {
        Kind::AirplaneMode(_) => Some("an iPhone lets no tool set airplane mode"),
        Kind::AddMedia(_) => Some("an iPhone lets no tool add to its gallery"),
        Kind::PressKey(key) => {
            let key = values::key(key.literal()?).ok()?;
            (!IPHONE_KEYS.contains(&key)).then_some("this key cannot be pressed on an iPhone")
        }
        Kind::SetOrientation(orientation) => {
            let orientation = values::orientation(orientation.literal()?).ok()?;
            (!matches!(orientation, Orientation::Portrait | Orientation::Landscape))
                .then_some("an iPhone turns only to PORTRAIT and LANDSCAPE_LEFT")
        }
        Kind::LaunchApp(launch) => is_mixed(&launch.permissions).then_some(MIXED),
        Kind::SetPermissions { permissions, .. } => is_mixed(permissions).then_some(MIXED),
        _ => None,
    }
}

fn in_browser(kind: &Kind) -> Option<&'static str> {
    match kind {
        Kind::SetLocation { .. } | Kind::Travel { .. } => {
            Some("a desktop's browser cannot be given a location")
        }
        Kind::DarkMode(_) | Kind::AssertDarkMode(_) => {
            Some("a desktop's dark mode can be neither set nor read")
        }
        Kind::PressKey(key) => {
            let key = values::key(key.literal()?).ok()?;
            (!BROWSER_KEYS.contains(&key)).then_some("a desktop's browser has no such key")
        }
        _ => None,
    }
}

fn is_mixed(permissions: &Permissions) -> bool {
    let has = |wanted| {
        let mut values = permissions.iter().filter_map(|(_, value)| value.literal());
        values.any(|it| values::permission(it) == Ok(Some(wanted)))
    };
    has(true) && has(false)
}

//! The names of Maestro's commands, and the forms in which each may be written.

use tapfleet_protocol::{nearest, quoted};

#[derive(Clone, Copy)]
pub struct Form {
    pub name: &'static str,
    /// The field that a value after the colon stands for.
    pub main: Option<&'static str>,
    /// Whether the name alone is a command.
    pub may_be_bare: bool,
}

/// A name, or `name: value`, or a name with fields.
const BARE_OR_VALUE: [(&str, &str); 5] = [
    ("launchApp", "appId"),
    ("stopApp", "appId"),
    ("killApp", "appId"),
    ("clearState", "appId"),
    ("eraseText", "charactersToErase"),
];

const BARE: [&str; 19] = [
    "clearKeychain",
    "inputRandomText",
    "inputRandomNumber",
    "inputRandomEmail",
    "inputRandomPersonName",
    "inputRandomCityName",
    "inputRandomCountryName",
    "inputRandomColorName",
    "back",
    "hideKeyboard",
    "pasteText",
    "scroll",
    "waitForAnimationToEnd",
    "stopRecording",
    "toggleAirplaneMode",
    "toggleDarkMode",
    "assertDarkMode",
    "assertLightMode",
    "assertNoDefectsWithAI",
];

const VALUE: [(&str, &str); 24] = [
    ("tapOn", "text"),
    ("doubleTapOn", "text"),
    ("longPressOn", "text"),
    ("assertVisible", "text"),
    ("assertNotVisible", "text"),
    ("copyTextFrom", "text"),
    ("assertTrue", "condition"),
    ("assertScreenshot", "path"),
    ("assertWithAI", "assertion"),
    ("extractTextWithAI", "query"),
    ("inputText", "text"),
    ("setClipboard", "text"),
    ("openLink", "link"),
    ("openBrowser", "link"),
    ("pressKey", "key"),
    ("takeScreenshot", "path"),
    ("startRecording", "path"),
    ("runFlow", "file"),
    ("runScript", "file"),
    ("evalScript", "script"),
    ("setOrientation", "orientation"),
    ("setAirplaneMode", "value"),
    ("setDarkMode", "value"),
    ("addMedia", "files"),
];

const FIELDS_ONLY: [&str; 8] = [
    "setPermissions",
    "swipe",
    "scrollUntilVisible",
    "extendedWaitUntil",
    "setLocation",
    "travel",
    "repeat",
    "retry",
];

/// What `action:` may name.
pub const ACTIONS: [&str; 5] = [
    "back",
    "hideKeyboard",
    "scroll",
    "clearKeychain",
    "pasteText",
];

fn all() -> impl Iterator<Item = Form> {
    let form = |name, main, may_be_bare| Form {
        name,
        main,
        may_be_bare,
    };
    let either = BARE_OR_VALUE.map(|(name, main)| form(name, Some(main), true));
    either
        .into_iter()
        .chain(BARE.map(|name| form(name, None, true)))
        .chain(VALUE.map(|(name, main)| form(name, Some(main), false)))
        .chain(FIELDS_ONLY.map(|name| form(name, None, false)))
}

pub fn find(name: &str) -> Option<Form> {
    let name = if name == "hide keyboard" {
        "hideKeyboard"
    } else {
        name
    };
    all().find(|form| form.name == name)
}

/// Why this is no command, and what to write.
pub fn unknown(name: &str) -> String {
    let first_word = name.split([':', ' ']).next().unwrap_or(name);
    let remedy = match (name, nearest(name, all().map(|form| form.name))) {
        ("sleep" | "wait" | "delay" | "pause", _) => {
            ": wait for something with extendedWaitUntil or waitForAnimationToEnd".to_owned()
        }
        _ if find(first_word).is_some() => format!(": put a colon and a space after {first_word}"),
        (_, Some(meant)) => format!("; did you mean {meant}?"),
        _ => ": docs/maestro.md lists them".to_owned(),
    };
    let shown: String = name.chars().take(80).collect();
    format!("{} is not a command{remedy}", quoted(&shown))
}

/// Whether Maestro passes over fields that the command does not have.
pub fn ignores_unknown_fields(name: &str) -> bool {
    matches!(
        name,
        "inputText"
            | "evalScript"
            | "assertTrue"
            | "swipe"
            | "setOrientation"
            | "setAirplaneMode"
            | "setDarkMode"
    )
}

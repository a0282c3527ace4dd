//! Readers for what a `Text` stands for. The parser gives them literals, and the runner what
//! scripts have made.

use std::time::Duration;

use tapfleet_protocol::{Direction, Location, Offset, Orientation, loose_name, nearest, quoted};

const MOST_RETRIES: u32 = 3;

/// Maestro's name, and ours.
const KEYS: &[(&str, &str)] = &[
    ("Enter", "enter"),
    ("Backspace", "backspace"),
    ("Back", "back"),
    ("Home", "home"),
    ("Lock", "lock"),
    ("Volume Up", "volumeup"),
    ("Volume Down", "volumedown"),
    ("Escape", "escape"),
    ("Power", "power"),
    ("Tab", "tab"),
    ("Remote Dpad Up", "up"),
    ("Remote Dpad Down", "down"),
    ("Remote Dpad Left", "left"),
    ("Remote Dpad Right", "right"),
    ("Remote Dpad Center", "dpadcenter"),
    ("Remote Media Play Pause", "mediaplaypause"),
    ("Remote Media Stop", "mediastop"),
    ("Remote Media Next", "medianext"),
    ("Remote Media Previous", "mediaprevious"),
    ("Remote Media Rewind", "mediarewind"),
    ("Remote Media Fast Forward", "mediafastforward"),
    ("Remote System Navigation Up", "systemnavigationup"),
    ("Remote System Navigation Down", "systemnavigationdown"),
    ("Remote Button A", "buttona"),
    ("Remote Button B", "buttonb"),
    ("Remote Menu", "menu"),
    ("TV Input", "tvinput"),
    ("TV Input HDMI 1", "tvinputhdmi1"),
    ("TV Input HDMI 2", "tvinputhdmi2"),
    ("TV Input HDMI 3", "tvinputhdmi3"),
];

/// Tapfleet's name for a key of `pressKey`.
pub fn key(text: &str) -> Result<&'static str, String> {
    one_of(text, "key", KEYS)
}

pub fn direction(text: &str) -> Result<Direction, String> {
    let directions = [
        ("UP", Direction::Up),
        ("DOWN", Direction::Down),
        ("LEFT", Direction::Left),
        ("RIGHT", Direction::Right),
    ];
    one_of(text, "direction", &directions)
}

pub fn orientation(text: &str) -> Result<Orientation, String> {
    let orientations = [
        ("PORTRAIT", Orientation::Portrait),
        ("LANDSCAPE_LEFT", Orientation::Landscape),
        ("LANDSCAPE_RIGHT", Orientation::LandscapeRight),
        ("UPSIDE_DOWN", Orientation::UpsideDown),
    ];
    one_of(text, "orientation", &orientations)
}

/// Whether a permission is granted, or nothing for `unset`. The last five are for iOS.
pub fn permission(text: &str) -> Result<Option<bool>, String> {
    let values = [
        ("allow", Some(true)),
        ("deny", Some(false)),
        ("unset", None),
        ("always", Some(true)),
        ("inuse", Some(true)),
        ("limited", Some(true)),
        ("critical", Some(true)),
        ("never", Some(false)),
    ];
    one_of(text, "value for a permission", &values)
}

pub fn point(text: &str) -> Result<Offset, String> {
    text.parse()
}

pub fn location(latitude: &str, longitude: &str) -> Result<Location, String> {
    format!("{latitude}, {longitude}").parse()
}

pub fn index(text: &str) -> Result<i32, String> {
    number(text).map(|index| index as i32)
}

/// For `times`. Below 0 is 0.
pub fn count(text: &str) -> Result<u32, String> {
    number(text).map(|count| count as u32)
}

/// Maestro allows at most 3, and takes what is no number for 1.
pub fn retries(text: &str) -> u32 {
    count(text).unwrap_or(1).min(MOST_RETRIES)
}

/// For a timeout or a duration. Below 0 is nothing, which asks for the default.
pub fn milliseconds(text: &str) -> Result<Option<Duration>, String> {
    let milliseconds = number(text)?;
    Ok((milliseconds >= 0.0).then(|| Duration::from_millis(u64::from(milliseconds as u32))))
}

/// How long each swipe of `scrollUntilVisible` takes at this speed.
pub fn scroll_duration(speed: &str) -> Result<Duration, String> {
    let slowness = 100.0 - number(speed)?.clamp(0.0, 100.0);
    Ok(Duration::from_millis(10 * slowness as u64 + 1))
}

pub fn percent(text: &str) -> Result<f64, String> {
    let percent = number(text).ok().filter(|it| (0.0..=100.0).contains(it));
    percent.ok_or_else(|| format!("{} is no percentage: give a number up to 100", quoted(text)))
}

/// Whether a condition with this value holds.
pub fn is_true(text: &str) -> bool {
    let text = text.trim();
    let is_false = matches!(text, "" | "undefined" | "null")
        || text.eq_ignore_ascii_case("false")
        || text.parse() == Ok(0.0);
    !is_false
}

/// As YAML writes it, where `_` may group the digits.
pub(crate) fn number(text: &str) -> Result<f64, String> {
    let number = text.trim().replace('_', "").parse().ok();
    number
        .filter(|number: &f64| number.is_finite())
        .ok_or_else(|| {
            format!(
                "{} is not a number: give digits alone, with no unit",
                quoted(text)
            )
        })
}

pub(crate) fn one_of<T: Copy>(text: &str, what: &str, known: &[(&str, T)]) -> Result<T, String> {
    let loose = loose_name(text);
    if let Some((_, value)) = known.iter().find(|(name, _)| loose_name(name) == loose) {
        return Ok(*value);
    }

    let names: Vec<&str> = known.iter().map(|(name, _)| *name).collect();
    Err(match nearest(text, names.iter().copied()) {
        Some(meant) => format!("{} is no {what}; did you mean {meant}?", quoted(text)),
        None => format!(
            "{} is no {what}: give one of {}",
            quoted(text),
            names.join(", ")
        ),
    })
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::Chord;

    use super::*;

    #[test]
    fn every_key_is_one_of_ours() {
        for (name, _) in KEYS {
            let ours = key(&name.to_uppercase()).unwrap();
            assert!(Chord::parse(&[ours.to_owned()]).is_ok(), "{name}");
        }
    }

    #[test]
    fn numbers_are_read_as_maestro_reads_them() {
        assert_eq!(milliseconds("10_000"), Ok(Some(Duration::from_secs(10))));
        assert_eq!(milliseconds("-1"), Ok(None));
        assert_eq!(scroll_duration("40"), Ok(Duration::from_millis(601)));
        assert_eq!((index("-1.0"), count("-2")), (Ok(-1), Ok(0)));
        assert_eq!(["9", "0", "undefined"].map(retries), [3, 0, 1]);
        assert!(
            ["5s", "NaN", "inf", ""]
                .iter()
                .all(|it| number(it).is_err())
        );
    }

    #[test]
    fn only_a_few_values_are_false() {
        assert!(
            !["", " ", "False", "null", "undefined", "0", "-0.0"]
                .into_iter()
                .any(is_true)
        );
        assert!(["true", "no", "1", "NaN"].into_iter().all(is_true));
    }
}

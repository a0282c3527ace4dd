//! Key names, with the spellings that people and models use.

use crate::{loose_name, nearest};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Key {
    // Modifiers come first, so that sorting a chord gives the order in which to press it.
    Control,
    Alt,
    Shift,
    Meta,
    Enter,
    Tab,
    Escape,
    Backspace,
    Delete,
    Insert,
    Home,
    End,
    PageUp,
    PageDown,
    Up,
    Down,
    Left,
    Right,
    Menu,
    Back,
    Recents,
    VolumeUp,
    VolumeDown,
    /// Wakes a phone, and dismisses a lock screen that needs no credential.
    Wake,
    /// A key that only Android has, such as one of a remote control, by its key code.
    Android(u16),
    Function(u8),
    /// The key that bears this character. Letters are lower case.
    Character(char),
}

const NAMES: &[(Key, &[&str])] = &[
    (Key::Control, &["ctrl", "control"]),
    (Key::Alt, &["alt", "option", "opt"]),
    (Key::Shift, &["shift"]),
    (
        Key::Meta,
        &["meta", "super", "cmd", "command", "win", "windows"],
    ),
    (Key::Enter, &["enter", "return"]),
    (Key::Tab, &["tab"]),
    (Key::Escape, &["escape", "esc"]),
    (Key::Backspace, &["backspace"]),
    (Key::Delete, &["delete", "del"]),
    (Key::Insert, &["insert", "ins"]),
    (Key::Home, &["home"]),
    (Key::End, &["end"]),
    (Key::PageUp, &["pageup", "pgup"]),
    (Key::PageDown, &["pagedown", "pgdn"]),
    (Key::Up, &["up", "arrowup"]),
    (Key::Down, &["down", "arrowdown"]),
    (Key::Left, &["left", "arrowleft"]),
    (Key::Right, &["right", "arrowright"]),
    (Key::Menu, &["menu"]),
    (Key::Back, &["back"]),
    (Key::Recents, &["recents", "appswitch"]),
    (Key::VolumeUp, &["volumeup"]),
    (Key::VolumeDown, &["volumedown"]),
    (Key::Wake, &["wake", "wakeup"]),
    (Key::Android(26), &["power"]),
    (Key::Android(276), &["lock"]),
    (Key::Android(23), &["dpadcenter"]),
    (Key::Android(85), &["mediaplaypause"]),
    (Key::Android(86), &["mediastop"]),
    (Key::Android(87), &["medianext"]),
    (Key::Android(88), &["mediaprevious"]),
    (Key::Android(89), &["mediarewind"]),
    (Key::Android(90), &["mediafastforward"]),
    (Key::Android(280), &["systemnavigationup"]),
    (Key::Android(281), &["systemnavigationdown"]),
    (Key::Android(96), &["buttona"]),
    (Key::Android(97), &["buttonb"]),
    (Key::Android(178), &["tvinput"]),
    (Key::Android(243), &["tvinputhdmi1"]),
    (Key::Android(244), &["tvinputhdmi2"]),
    (Key::Android(245), &["tvinputhdmi3"]),
    (Key::Character(' '), &["space"]),
    (Key::Character('+'), &["plus"]),
    (Key::Character('-'), &["minus"]),
];

impl Key {
    fn parse(name: &str) -> Result<Self, String> {
        let mut characters = name.chars();
        if let (Some(only), None) = (characters.next(), characters.next()) {
            return Ok(Self::Character(only.to_lowercase().next().unwrap_or(only)));
        }
        let loose = loose_name(name);
        let function = loose
            .strip_prefix('f')
            .and_then(|number| number.parse().ok())
            .filter(|n| (1..=24).contains(n));
        let named = NAMES
            .iter()
            .find(|(_, names)| names.contains(&loose.as_str()))
            .map(|(key, _)| *key);
        named.or(function.map(Self::Function)).ok_or_else(|| {
            match nearest(
                &loose,
                NAMES.iter().flat_map(|(_, names)| names.iter().copied()),
            ) {
                Some(meant) => format!("{name:?} is not a key; did you mean {meant:?}?"),
                None => format!(
                    "{name:?} is not a key: give one character or a name such as enter, ctrl or f5"
                ),
            }
        })
    }
}

/// Keys that are held together, in the order in which they go down.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chord(Vec<Key>);

impl Chord {
    /// Reads `["ctrl", "s"]`, and also `["ctrl+s"]`.
    pub fn parse(names: &[String]) -> Result<Self, String> {
        let mut keys = Vec::new();
        for name in names {
            if name.chars().count() == 1 {
                keys.push(Key::parse(name)?);
                continue;
            }
            for part in name.replace("++", "+plus").split('+') {
                keys.push(Key::parse(part.trim())?);
            }
        }
        keys.sort();
        keys.dedup();
        match keys.iter().filter(|key| **key > Key::Meta).count() {
            _ if keys.is_empty() => Err("name at least one key".to_owned()),
            0 | 1 => Ok(Self(keys)),
            _ => Err(
                "a chord is modifiers and one other key: use a step for each key, or input_text"
                    .to_owned(),
            ),
        }
    }

    /// The modifiers must come first.
    #[doc(hidden)]
    pub fn of(keys: &[Key]) -> Self {
        Self(keys.to_vec())
    }

    pub fn keys(&self) -> &[Key] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(names: &[&str]) -> Result<Vec<Key>, String> {
        Chord::parse(
            &names
                .iter()
                .map(|name| name.to_string())
                .collect::<Vec<_>>(),
        )
        .map(|chord| chord.0)
    }

    #[test]
    fn order_case_and_aliases_give_one_chord() {
        for names in [
            &["ctrl", "s"][..],
            &["S", "Control"],
            &["CTRL+S"],
            &["ctrl + s"],
        ] {
            assert_eq!(
                parse(names).unwrap(),
                [Key::Control, Key::Character('s')],
                "{names:?}"
            );
        }
        assert_eq!(
            parse(&["ctrl++"]).unwrap(),
            [Key::Control, Key::Character('+')]
        );
        assert_eq!(parse(&["+"]).unwrap(), [Key::Character('+')]);
        assert_eq!(parse(&["Page_Down"]).unwrap(), [Key::PageDown]);
        assert_eq!(parse(&["F12"]).unwrap(), [Key::Function(12)]);
    }

    #[test]
    fn nonsense_is_explained() {
        assert!(
            parse(&["entr"])
                .unwrap_err()
                .contains("did you mean \"enter\"")
        );
        assert!(parse(&["f25"]).unwrap_err().contains("not a key"));
        assert!(parse(&[]).unwrap_err().contains("at least one"));
        assert!(parse(&["a", "b"]).unwrap_err().contains("input_text"));
    }
}

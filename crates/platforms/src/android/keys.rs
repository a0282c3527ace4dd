//! Android's key codes.

use tapfleet_driver::DriverError;
use tapfleet_protocol::Key;

use crate::Result;

pub const CONTROL: u32 = 113;
pub const A: u32 = 29;
pub const BACKSPACE: u32 = 67;
pub const DELETE: u32 = 112;
pub const SLEEP: u32 = 223;

pub fn codes(keys: &[Key]) -> Result<Vec<u32>> {
    let missing = |key: Key| {
        DriverError::Unsupported(format!(
            "Android has no key {key:?}: use input_text for characters"
        ))
    };
    keys.iter()
        .map(|&key| code(key).ok_or_else(|| missing(key)))
        .collect()
}

/// The bits that say which modifiers are held.
pub fn meta_state(keys: &[Key]) -> u32 {
    let bit = |key: &Key| match key {
        Key::Shift => 0x1,
        Key::Alt => 0x2,
        Key::Control => 0x1000,
        Key::Meta => 0x1_0000,
        _ => 0,
    };
    keys.iter().map(bit).sum()
}

fn code(key: Key) -> Option<u32> {
    Some(match key {
        Key::Home => 3,
        Key::Back => 4,
        Key::Up => 19,
        Key::Down => 20,
        Key::Left => 21,
        Key::Right => 22,
        Key::VolumeUp => 24,
        Key::VolumeDown => 25,
        Key::Alt => 57,
        Key::Shift => 59,
        Key::Tab => 61,
        Key::Enter => 66,
        Key::Backspace => BACKSPACE,
        Key::Menu => 82,
        Key::PageUp => 92,
        Key::PageDown => 93,
        Key::Escape => 111,
        Key::Delete => DELETE,
        Key::Control => CONTROL,
        Key::Meta => 117,
        Key::End => 123,
        Key::Insert => 124,
        Key::Recents => 187,
        Key::Wake => 224,
        Key::Android(code) => code.into(),
        Key::Function(number @ 1..=12) => 130 + u32::from(number),
        Key::Character(' ') => 62,
        Key::Character(digit @ '0'..='9') => 7 + digit.to_digit(10)?,
        Key::Character(letter @ 'a'..='z') => A + letter.to_digit(36)? - 10,
        _ => return None,
    })
}

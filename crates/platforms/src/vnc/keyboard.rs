//! Turns keys into a server's events, which name symbols and leave the layout to the server.

use tapfleet_protocol::Key;

use super::wire::key_event;
use crate::desktop::keysym;

/// A virtual machine's server finds the key of a symbol, and leaves Shift to the client. Others let go of it as needed.
const SHIFTED: &str = "~!@#$%^&*()_+{}|:\"<>?";
const MAC_OPTION: u32 = 0xffe7;
const MODIFIERS: [Key; 4] = [Key::Shift, Key::Control, Key::Alt, Key::Meta];

/// Presses the keys in order, and lets go of them the other way round.
pub fn press(symbols: &[u32]) -> Vec<u8> {
    let down = symbols.iter().map(|symbol| key_event(*symbol, true));
    let up = symbols.iter().rev().map(|symbol| key_event(*symbol, false));
    down.chain(up).flatten().collect()
}

pub fn release_modifiers() -> Vec<u8> {
    MODIFIERS.map(|key| key_event(keysym(key), false)).concat()
}

/// Shift and a letter's case must agree, or a server takes Caps Lock to be on.
pub fn symbols(keys: &[Key]) -> Vec<u32> {
    let needs_shift =
        |key: &Key| matches!(key, Key::Character(it) if it.is_uppercase() || SHIFTED.contains(*it));
    let has_shift = keys.contains(&Key::Shift);
    let added = (!has_shift && keys.iter().any(needs_shift)).then_some(Key::Shift);
    let as_held = |key: &Key| match key {
        Key::Character(letter) if has_shift => Key::Character(letter.to_ascii_uppercase()),
        other => *other,
    };
    added
        .into_iter()
        .chain(keys.iter().map(as_held))
        .map(keysym)
        .collect()
}

/// A Mac's own server takes Alt for Command.
pub fn for_mac(symbols: Vec<u32>) -> Vec<u32> {
    let own = |symbol| {
        if symbol == keysym(Key::Alt) {
            MAC_OPTION
        } else {
            symbol
        }
    };
    symbols.into_iter().map(own).collect()
}

/// QEMU reads only 16 bits of a symbol, which make "（" Backspace and "－" Enter.
pub fn is_misread_by_qemu(character: char) -> bool {
    let read = u32::from(character) as u16;
    read >= 0xfe00 || (character.len_utf16() > 1 && read <= 0xff)
}

#[cfg(test)]
mod tests {
    use super::{Key::*, *};

    #[test]
    fn what_a_virtual_machine_would_take_for_another_key_is_known() {
        assert!("（）；－\u{20041}".chars().all(is_misread_by_qemu));
        assert!(!"(é你🙂".chars().any(is_misread_by_qemu));
    }

    #[test]
    fn shift_goes_with_what_needs_it() {
        for (keys, sent) in [
            (&[Character('a')][..], &[Character('a')][..]),
            (&[Character('A')], &[Shift, Character('A')]),
            (&[Character('?')], &[Shift, Character('?')]),
            (&[Character('Ä')], &[Shift, Character('Ä')]),
            (
                &[Control, Shift, Character('t')],
                &[Control, Shift, Character('T')],
            ),
        ] {
            assert_eq!(
                symbols(keys),
                Vec::from_iter(sent.iter().copied().map(keysym))
            );
        }
    }
}

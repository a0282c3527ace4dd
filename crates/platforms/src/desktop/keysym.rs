//! The numbers that X11 has for keys and characters, and that VNC uses too.

use tapfleet_protocol::Key;

/// No keyboard has it.
pub const VOID_SYMBOL: u32 = 0x00ff_ffff;

#[warn(clippy::wildcard_enum_match_arm)]
pub fn keysym(key: Key) -> u32 {
    match key {
        Key::Control => 0xffe3,
        Key::Alt => 0xffe9,
        Key::Shift => 0xffe1,
        Key::Meta => 0xffeb,
        Key::Enter | Key::Character('\n') => 0xff0d,
        Key::Tab | Key::Character('\t') => 0xff09,
        Key::Escape => 0xff1b,
        Key::Backspace => 0xff08,
        Key::Delete => 0xffff,
        Key::Insert => 0xff63,
        Key::Home => 0xff50,
        Key::End => 0xff57,
        Key::PageUp => 0xff55,
        Key::PageDown => 0xff56,
        Key::Left => 0xff51,
        Key::Up => 0xff52,
        Key::Right => 0xff53,
        Key::Down => 0xff54,
        Key::Menu => 0xff67,
        Key::Back => 0x1008_ff26,
        Key::Recents => 0x1008_ff7f,
        Key::VolumeUp => 0x1008_ff13,
        Key::VolumeDown => 0x1008_ff11,
        Key::Wake => 0x1008_ff2b,
        Key::Function(number) => 0xffbd + u32::from(number),
        Key::Character(latin @ (' '..='~' | '\u{a0}'..='\u{ff}')) => latin.into(),
        Key::Character(other) => 0x0100_0000 + u32::from(other),
        Key::Android(_) | _ => VOID_SYMBOL,
    }
}

/// In GTK, IBus and Chromium, a character's number follows these keys.
pub const BY_NUMBER: [Key; 3] = [Key::Control, Key::Shift, Key::Character('u')];

/// The keys that follow [`BY_NUMBER`].
pub fn number_keys(character: char) -> Vec<Key> {
    let digits = format!("{:x} ", u32::from(character));
    digits.chars().map(Key::Character).collect()
}

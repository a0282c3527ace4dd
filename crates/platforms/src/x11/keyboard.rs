//! Presses keys, found by their symbols in the server's current keymap.

use tapfleet_driver::DriverError;
use tapfleet_protocol::{Key, Point};
use x11rb::{
    connection::Connection,
    protocol::xproto::{ConnectionExt, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, Keycode, Keysym},
};

use super::server::{X, XResult};

/// The bits of the keyboard's state that change what a key types: Shift, Caps Lock, Control, Alt and the layout.
const ALTERING_STATE: u16 = 0b0110_0000_0000_1111;

pub fn press(x: &X, keys: &[Key]) -> XResult<()> {
    let keymap = Keymap::read(x)?;
    let mut codes = Vec::new();
    for &key in keys {
        let missing = || DriverError::Unsupported(format!("the display's keyboard layout has no key for {key:?}"));
        codes.extend(
            keymap.codes(key).ok_or_else(missing)?.into_iter().filter(|code| !codes.contains(code)).collect::<Vec<_>>(),
        );
    }
    strike(x, &codes)?;
    x.deliver()
}

/// Types the text key by key. If the keyboard as it is cannot give exactly that text, it sends nothing and says so.
pub fn try_typing(x: &X, text: &str) -> XResult<bool> {
    let state = u16::from(x.connection.query_pointer(x.root)?.reply()?.mask);
    let keymap = Keymap::read(x)?;
    let strokes: Option<Vec<_>> = text.replace("\r\n", "\n").chars().map(|c| keymap.codes(Key::Character(c))).collect();
    let Some(strokes) = strokes.filter(|_| state & ALTERING_STATE == 0) else { return Ok(false) };
    strokes.iter().try_for_each(|codes| strike(x, codes))?;
    x.deliver()?;
    Ok(true)
}

pub fn release_all(x: &X) -> XResult<()> {
    let down = x.connection.query_keymap()?.reply()?.keys;
    for code in (0..=Keycode::MAX).filter(|code| down[usize::from(code / 8)] & (1 << (code % 8)) != 0) {
        x.fake(KEY_RELEASE_EVENT, code, Point::default())?;
    }
    x.deliver()
}

fn strike(x: &X, codes: &[Keycode]) -> XResult<()> {
    codes.iter().try_for_each(|code| x.fake(KEY_PRESS_EVENT, *code, Point::default()))?;
    codes.iter().rev().try_for_each(|code| x.fake(KEY_RELEASE_EVENT, *code, Point::default()))
}

struct Keymap {
    first_code: Keycode,
    symbols_per_code: usize,
    symbols: Vec<Keysym>,
}

impl Keymap {
    fn read(x: &X) -> XResult<Self> {
        let (first_code, last_code) = (x.connection.setup().min_keycode, x.connection.setup().max_keycode);
        let map = x.connection.get_keyboard_mapping(first_code, last_code - first_code + 1)?.reply()?;
        Ok(Self { first_code, symbols_per_code: usize::from(map.keysyms_per_keycode).max(1), symbols: map.keysyms })
    }

    /// The keys to hold for a symbol: its own, after Shift if it needs that.
    fn codes(&self, key: Key) -> Option<Vec<Keycode>> {
        let find = |key: Key, level: usize| {
            let mut keys = self.symbols.chunks(self.symbols_per_code).zip(self.first_code..=Keycode::MAX);
            keys.find(|(symbols, _)| symbols.get(level) == Some(&symbol(key))).map(|(_, code)| code)
        };
        find(key, 0).map(|code| vec![code]).or_else(|| Some(vec![find(Key::Shift, 0)?, find(key, 1)?]))
    }
}

#[warn(clippy::wildcard_enum_match_arm)]
fn symbol(key: Key) -> Keysym {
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
        Key::Function(number) => 0xffbd + Keysym::from(number),
        Key::Character(latin @ (' '..='~' | '\u{a0}'..='\u{ff}')) => latin.into(),
        Key::Character(other) => 0x0100_0000 + Keysym::from(other),
        // VoidSymbol, which no keyboard has.
        _ => 0x00ff_ffff,
    }
}

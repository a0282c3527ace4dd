//! Presses keys, found by their symbols in the server's current keymap. A symbol that it lacks borrows a spare key.

use tapfleet_driver::DriverError;
use tapfleet_protocol::{Key, Point};
use x11rb::{
    connection::Connection,
    protocol::xproto::{
        AtomEnum, ConnectionExt, EventMask, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, Keycode, Keysym,
        MAPPING_NOTIFY_EVENT, Mapping, MappingNotifyEvent, PropMode,
    },
    wrapper::ConnectionExt as _,
};

use super::server::{X, XResult};
use crate::desktop::keysym;

/// Bits of the keyboard's state: Shift, Control and Alt; Caps Lock; and a layout other than the first.
const HELD: u16 = 0b1101;
const CAPS_LOCKED: u16 = 0b10;
const OTHER_LAYOUT: u16 = 0b11 << 13;
const CAPS_LOCK: Keysym = 0xffe5;
const NO_SYMBOL: Keysym = 0;

/// How far [`type_start`] came.
pub struct Typed {
    pub characters: usize,
    /// An application looks a key up only when it reads the event, so they stay borrowed until it has.
    pub has_borrowed_keys: bool,
}

pub fn press(x: &X, keys: &[Key]) -> XResult<()> {
    let keymap = Keymap::read(x)?;
    let mut codes = Vec::new();
    for &key in keys {
        let missing = || {
            DriverError::Unsupported(format!(
                "the display's keyboard layout has no key for {key:?}"
            ))
        };
        codes.extend(
            keymap
                .codes(key)
                .ok_or_else(missing)?
                .into_iter()
                .filter(|code| !codes.contains(code))
                .collect::<Vec<_>>(),
        );
    }
    strike(x, &codes)?;
    x.deliver()
}

/// Types as much of the text as the keyboard and its spare keys can give at once.
pub fn type_start(x: &X, text: &[char]) -> XResult<Typed> {
    let (state, keymap) = (
        u16::from(x.connection.query_pointer(x.root)?.reply()?.mask),
        Keymap::read(x)?,
    );
    if state & HELD != 0 {
        return Err(DriverError::Failed(
            "Shift, Control or Alt is held down on the display: let go of it".into(),
        )
        .into());
    }
    let (mut spare, mut borrowed, mut strokes) =
        (keymap.spare(), Vec::<(Keycode, Keysym)>::new(), Vec::new());
    for key in text.iter().map(|character| Key::Character(*character)) {
        let own = keymap.codes(key).filter(|_| state & OTHER_LAYOUT == 0);
        let reused = borrowed
            .iter()
            .find(|(_, given)| *given == keysym(key))
            .map(|(code, _)| vec![*code]);
        let borrow = || {
            spare
                .next()
                .inspect(|code| borrowed.push((*code, keysym(key))))
                .map(|code| vec![code])
        };
        let Some(codes) = own.or(reused).or_else(borrow) else {
            break;
        };
        strokes.push(codes);
    }
    if strokes.is_empty() {
        let why = "the display's keyboard layout lacks a character of the text, and has no spare key to give it";
        return Err(DriverError::Unsupported(why.to_owned()).into());
    }
    borrow_keys(x, &borrowed)?;
    let caps_lock = keymap
        .find(CAPS_LOCK, 0)
        .filter(|_| state & CAPS_LOCKED != 0)
        .map(|code| vec![code]);
    caps_lock
        .iter()
        .chain(&strokes)
        .chain(&caps_lock)
        .try_for_each(|codes| strike(x, codes))?;
    x.deliver()?;
    Ok(Typed {
        characters: strokes.len(),
        has_borrowed_keys: !borrowed.is_empty(),
    })
}

/// Their codes are noted in the X server, for the next worker to return if this one is killed.
fn borrow_keys(x: &X, keys: &[(Keycode, Keysym)]) -> XResult<()> {
    for (code, symbol) in keys {
        x.connection.change_property8(
            PropMode::APPEND,
            x.root,
            x.atoms._TAPFLEET_KEYS,
            AtomEnum::CARDINAL,
            &[*code],
        )?;
        // Given once, a capital letter would need Shift.
        x.connection
            .change_keyboard_mapping(1, *code, 2, &[*symbol; 2])?;
    }
    if keys.is_empty() {
        Ok(())
    } else {
        announce_keymap(x)
    }
}

/// The server tells a client that speaks XKB of a new keymap only in a way that Chromium does not listen for.
fn announce_keymap(x: &X) -> XResult<()> {
    let (setup, focus) = (
        x.connection.setup(),
        x.connection.get_input_focus()?.reply()?.focus,
    );
    let change = MappingNotifyEvent {
        response_type: MAPPING_NOTIFY_EVENT,
        sequence: 0,
        request: Mapping::KEYBOARD,
        first_keycode: setup.min_keycode,
        count: setup.max_keycode - setup.min_keycode + 1,
    };
    // The window may have closed.
    x.connection
        .send_event(false, focus, EventMask::NO_EVENT, change)?
        .ignore_error();
    Ok(())
}

pub fn return_keys(x: &X) -> XResult<()> {
    let borrowed = x.property(x.root, x.atoms._TAPFLEET_KEYS)?.value;
    if borrowed.is_empty() {
        return Ok(());
    }
    for code in borrowed {
        x.connection
            .change_keyboard_mapping(1, code, 1, &[NO_SYMBOL])?;
    }
    announce_keymap(x)?;
    x.connection
        .delete_property(x.root, x.atoms._TAPFLEET_KEYS)?;
    x.deliver()
}

pub fn release_all(x: &X) -> XResult<()> {
    let down = x.connection.query_keymap()?.reply()?.keys;
    for code in
        (0..=Keycode::MAX).filter(|code| down[usize::from(code / 8)] & (1 << (code % 8)) != 0)
    {
        x.fake(KEY_RELEASE_EVENT, code, Point::default())?;
    }
    x.deliver()
}

fn strike(x: &X, codes: &[Keycode]) -> XResult<()> {
    codes
        .iter()
        .try_for_each(|code| x.fake(KEY_PRESS_EVENT, *code, Point::default()))?;
    codes
        .iter()
        .rev()
        .try_for_each(|code| x.fake(KEY_RELEASE_EVENT, *code, Point::default()))
}

struct Keymap {
    first_code: Keycode,
    symbols_per_code: usize,
    symbols: Vec<Keysym>,
}

impl Keymap {
    fn read(x: &X) -> XResult<Self> {
        let (first_code, last_code) = (
            x.connection.setup().min_keycode,
            x.connection.setup().max_keycode,
        );
        let map = x
            .connection
            .get_keyboard_mapping(first_code, last_code - first_code + 1)?
            .reply()?;
        Ok(Self {
            first_code,
            symbols_per_code: usize::from(map.keysyms_per_keycode).max(1),
            symbols: map.keysyms,
        })
    }

    /// The keys to hold for a symbol: its own, after Shift if it needs that.
    fn codes(&self, key: Key) -> Option<Vec<Keycode>> {
        let find = |key: Key, level: usize| self.find(keysym(key), level);
        find(key, 0)
            .map(|code| vec![code])
            .or_else(|| Some(vec![find(Key::Shift, 0)?, find(key, 1)?]))
    }

    fn find(&self, symbol: Keysym, level: usize) -> Option<Keycode> {
        self.keys()
            .find(|(symbols, _)| symbols.get(level) == Some(&symbol))
            .map(|(_, code)| code)
    }

    /// The first code stands for no key at all.
    fn spare(&self) -> impl Iterator<Item = Keycode> {
        self.keys()
            .skip(1)
            .filter(|(symbols, _)| symbols.iter().all(|it| *it == NO_SYMBOL))
            .map(|(_, code)| code)
    }

    fn keys(&self) -> impl Iterator<Item = (&[Keysym], Keycode)> {
        self.symbols
            .chunks(self.symbols_per_code)
            .zip(self.first_code..=Keycode::MAX)
    }
}

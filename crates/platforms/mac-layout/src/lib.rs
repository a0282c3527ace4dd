//! Asks macOS which character a key gives. This is the workspace's only `unsafe`.
//!
//! The safe way, enigo's, can crash off the main thread. A fixed table would press Cmd+Q for Cmd+A on a French keyboard.

#![cfg(target_os = "macos")]

use objc2_core_graphics::{CGEvent, CGEventFlags};

/// What the key gives in the current layout while `modifiers` are held. No input is sent.
pub fn character(code: u16, modifiers: CGEventFlags) -> Option<char> {
    let event = CGEvent::new_keyboard_event(None, code, true)?;
    CGEvent::set_flags(Some(&event), modifiers);
    let (mut length, mut unit) = (0, 0);
    // SAFETY: both pointers are to live locals, and the call is told that there is room for one UTF-16 unit.
    unsafe {
        CGEvent::keyboard_get_unicode_string(Some(&event), 1, &raw mut length, &raw mut unit)
    };
    char::from_u32(unit.into()).filter(|_| length == 1)
}

//! Input as Windows needs it.

use enigo::{Button, Enigo, Key as Own};
use tapfleet_protocol::{Key, Point};
use windows::Win32::UI::Input::KeyboardAndMouse::VIRTUAL_KEY;
use winsafe::{
    GetAsyncKeyState, GetSystemMetrics, SetCursorPos,
    co::{SM, VK},
};

use crate::{
    Result,
    native::host::{cannot, controls::OsInput},
};

/// Only these can be left down: any other key goes down and up in one call.
const MODIFIERS: [VK; 8] = [
    VK::LCONTROL,
    VK::RCONTROL,
    VK::LMENU,
    VK::RMENU,
    VK::LSHIFT,
    VK::RSHIFT,
    VK::LWIN,
    VK::RWIN,
];

pub struct OwnInput;

impl OsInput for OwnInput {
    /// Enigo's own moves reach only the primary display.
    fn move_to(&self, _: &mut Enigo, to: Point) -> Result<()> {
        SetCursorPos(to.x, to.y).map_err(cannot("move the pointer, as on a locked screen"))
    }

    fn spell(&self, key: Key, _: &[Key]) -> Option<Vec<Own>> {
        Some(vec![match key {
            // Shortcuts go by these codes, which even a layout without Latin letters has.
            Key::Character(plain) if plain.is_ascii_alphanumeric() => {
                Own::Other(plain.to_ascii_uppercase().into())
            }
            Key::Character(other) => return in_layout(other),
            Key::Function(number) => Own::Other(u32::from(VK::F1.raw()) + u32::from(number) - 1),
            Key::Insert => Own::Insert,
            Key::Menu => Own::Apps,
            Key::Back => Own::BrowserBack,
            _ => return None,
        }])
    }

    fn held(&self) -> (Vec<Button>, Vec<Own>) {
        let buttons = [
            (VK::LBUTTON, Button::Left),
            (VK::RBUTTON, Button::Right),
            (VK::MBUTTON, Button::Middle),
        ];
        let buttons = buttons
            .into_iter()
            .filter(|(code, _)| GetAsyncKeyState(*code))
            .map(|(_, button)| button);
        let keys = MODIFIERS.into_iter().filter(|code| GetAsyncKeyState(*code));
        (
            buttons.collect(),
            keys.map(|code| Own::Other(code.raw().into())).collect(),
        )
    }

    fn swaps_buttons(&self) -> bool {
        GetSystemMetrics(SM::SWAPBUTTON) != 0
    }
}

/// The lookup gives the modifiers in its high byte, which enigo would send as part of the key's code.
fn in_layout(character: char) -> Option<Vec<Own>> {
    let [code, needed] = VIRTUAL_KEY::try_from(Own::Unicode(character))
        .ok()?
        .0
        .to_le_bytes();
    let modifiers = [(1, Own::Shift), (2, Own::Control), (4, Own::Alt)].into_iter();
    let modifiers = modifiers
        .filter(|(bit, _)| needed & bit != 0)
        .map(|(_, key)| key);
    Some(modifiers.chain([Own::Other(code.into())]).collect())
}

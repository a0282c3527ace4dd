//! Input as macOS needs it.

use std::time::{Duration, Instant};

use enigo::{Button, Coordinate, Enigo, Key as Own, Mouse};
use objc2_core_graphics::{CGEventFlags, CGEventSource, CGEventSourceStateID, CGMouseButton};
use tapfleet_protocol::{Key, Point};

use crate::{
    Result,
    native::host::{cannot, controls::OsInput},
};

const KEY_CODES: std::ops::Range<u16> = 0..128;
/// It counts as down for as long as it is on.
const CAPS_LOCK: u16 = 57;
const ARRIVAL_TIMEOUT: Duration = Duration::from_millis(200);

pub struct OwnInput;

impl OsInput for OwnInput {
    /// A move is only queued, and enigo presses a button wherever the pointer is at that moment.
    fn move_to(&self, enigo: &mut Enigo, to: Point) -> Result<()> {
        enigo
            .move_mouse(to.x, to.y, Coordinate::Abs)
            .map_err(cannot("move the pointer"))?;
        let deadline = Instant::now() + ARRIVAL_TIMEOUT;
        while !enigo
            .location()
            .is_ok_and(|(x, y)| to.distance_to(Point { x, y }) < 2.0)
        {
            if Instant::now() > deadline {
                return Err(cannot("move the pointer")(
                    "it did not arrive, as when a person holds the mouse",
                ));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    fn spell(&self, key: Key, chord: &[Key]) -> Option<Vec<Own>> {
        let Key::Character(wanted) = key else {
            return None;
        };
        // Some layouts, such as the Russian one, give other letters while Command is held.
        let command = if chord.contains(&Key::Meta) {
            CGEventFlags::MaskCommand
        } else {
            CGEventFlags::empty()
        };
        let find = |held| {
            KEY_CODES
                .into_iter()
                .find(|code| tapfleet_mac_layout::character(*code, held) == Some(wanted))
        };
        match find(command) {
            Some(code) => Some(vec![Own::Other(code.into())]),
            None => Some(vec![
                Own::Shift,
                Own::Other(find(CGEventFlags::MaskShift)?.into()),
            ]),
        }
    }

    fn held(&self) -> (Vec<Button>, Vec<Own>) {
        let session = CGEventSourceStateID::CombinedSessionState;
        let buttons = [
            (CGMouseButton::Left, Button::Left),
            (CGMouseButton::Right, Button::Right),
            (CGMouseButton::Center, Button::Middle),
        ];
        let buttons = buttons
            .into_iter()
            .filter(|(own, _)| CGEventSource::button_state(session, *own));
        let keys =
            KEY_CODES.filter(|code| *code != CAPS_LOCK && CGEventSource::key_state(session, *code));
        (
            buttons.map(|(_, button)| button).collect(),
            keys.map(|code| Own::Other(code.into())).collect(),
        )
    }
}

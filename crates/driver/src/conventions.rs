//! How a platform differs from others in ways that the agent has to respect. The agent itself names no platform.

use std::time::Duration;

use tapfleet_protocol::{
    Capability, Element,
    Key::{self, Alt, Backspace, Character, Control, Delete, Down, End, Escape, Function, Meta},
    Platform, Size,
    worker::DeviceFacts,
};
use tapfleet_screen::Tree;

#[derive(Clone, Copy)]
pub struct Conventions {
    pub pointer: Pointer,
    /// The chords that close a program or end a session.
    pub closing_chords: &'static [&'static [Key]],
    /// The key that closes an on-screen keyboard and does nothing else.
    pub keyboard_closing_key: Option<&'static str>,
    /// The key that closes a select's open list.
    pub list_closing_key: Option<Key>,
    /// The chords that take the caret to the end of a field, whether that has one line or several.
    pub to_end_of_text: &'static [&'static [Key]],
    /// Whether the tree says which element has the focus.
    pub marks_focus: bool,
    /// Whether the tree gives no place for what is under the on-screen keyboard.
    pub hides_under_keyboard: bool,
    pub permissions: Option<&'static dyn PermissionRules>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointer {
    Finger,
    Mouse,
}

/// How a system's own permission dialogs show in its tree.
pub trait PermissionRules: Sync {
    fn dialog<'a>(&self, tree: &'a Tree) -> Option<PermissionDialog<'a>>;

    /// Whether the screen, or this frame of it, asks for control of the whole device.
    fn asks_for_control(&self, tree: &Tree, frame: Option<&Element>) -> bool;

    /// Whether a press on this element grants what such a screen asks for.
    fn is_granting(&self, element: &Element) -> bool;
}

pub struct PermissionDialog<'a> {
    pub allow: &'a Element,
    pub deny: &'a Element,
    /// Absent where the tree holds nothing but the dialog.
    pub frame: Option<&'a Element>,
}

impl Conventions {
    /// What follows from a device's facts alone.
    pub fn of(facts: &DeviceFacts) -> Self {
        Self {
            pointer: if facts.can(Capability::Hover) {
                Pointer::Mouse
            } else {
                Pointer::Finger
            },
            closing_chords: match facts.platform {
                Platform::Macos => &[
                    &[Meta, Character('q')],
                    &[Meta, Character('w')],
                    &[Meta, Alt, Escape],
                ],
                Platform::Windows => &[&[Alt, Function(4)], &[Control, Alt, Delete]],
                Platform::Linux => &[&[Control, Alt, Delete], &[Control, Alt, Backspace]],
                _ => &[],
            },
            keyboard_closing_key: None,
            list_closing_key: match facts.platform {
                Platform::Android => Some(Key::Back),
                Platform::Ios => None,
                _ => Some(Escape),
            },
            to_end_of_text: match facts.platform {
                Platform::Macos => &[&[Meta, Down]],
                Platform::Windows | Platform::Linux => &[&[End], &[Control, End]],
                _ => &[],
            },
            marks_focus: true,
            hides_under_keyboard: false,
            permissions: None,
        }
    }
}

impl Pointer {
    /// How long a drag rests before it moves. A finger picks things up with a long press.
    pub fn pick_up_ms(self) -> u32 {
        match self {
            Self::Finger => 700,
            Self::Mouse => 150,
        }
    }

    /// After this long, a second tap is a tap of its own. Android waits 300 ms, and desktops 500 ms.
    pub fn double_tap_gap(self) -> Duration {
        Duration::from_millis(match self {
            Self::Finger => 350,
            Self::Mouse => 520,
        })
    }

    /// How many pixels apart two taps may be and still make a double tap.
    pub fn double_tap_distance(self, screen: Size) -> f64 {
        match self {
            // Android allows 100 dp, and the narrowest phones are 320 dp wide.
            Self::Finger => f64::from(screen.width.min(screen.height)) / 3.0,
            Self::Mouse => 16.0,
        }
    }
}

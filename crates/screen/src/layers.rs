//! What lies on top of what.

use std::fmt;

use tapfleet_protocol::Rect;

/// Something that lies over elements and takes the presses that are meant for them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cover {
    pub kind: CoverKind,
    pub name: String,
    pub bounds: Rect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoverKind {
    Keyboard,
    /// A bar, a floating button or a sheet, which content may scroll out from under.
    Fixed,
    /// A window that may go when the pointer moves.
    Popup,
    /// No true cover: its elements' places are wrong until the pointer moves in it.
    Unplaced,
    /// A window, a menu or a dialog, which stays until it is closed.
    Window,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Layers {
    /// Each with the numbers of the elements under it, in order.
    pub covers: Vec<(Cover, Vec<u32>)>,
    pub is_phones: bool,
}

impl Cover {
    pub fn keyboard(bounds: Rect) -> Self {
        Self {
            kind: CoverKind::Keyboard,
            name: "the keyboard".to_owned(),
            bounds,
        }
    }
}

impl fmt::Display for Cover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

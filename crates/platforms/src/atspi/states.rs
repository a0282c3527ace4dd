//! The states of an AT-SPI object.

/// Each by its bit.
#[derive(Clone, Copy)]
pub enum State {
    Active = 1,
    Checked = 4,
    Defunct = 6,
    Editable = 7,
    Enabled = 8,
    Expandable = 9,
    Expanded = 10,
    Focusable = 11,
    Focused = 12,
    Modal = 16,
    MultiLine = 17,
    Pressed = 20,
    Selected = 23,
    Sensitive = 24,
    Showing = 25,
    /// It makes its children on demand, and may have billions.
    ManagesDescendants = 31,
    Indeterminate = 32,
    ReadOnly = 43,
}

#[derive(Clone, Copy, Default)]
pub struct States(u64);

impl States {
    pub fn from_words(words: &[u32]) -> Self {
        let word = |at: usize| u64::from(words.get(at).copied().unwrap_or_default());
        Self(word(0) | word(1) << 32)
    }

    pub fn has(self, state: State) -> bool {
        self.0 & (1 << state as u32) != 0
    }

    /// An object that has gone answers with no states at all.
    pub fn is_alive(self) -> bool {
        self.0 != 0 && !self.has(State::Defunct)
    }

    pub fn is_enabled(self) -> bool {
        self.has(State::Enabled) || self.has(State::Sensitive)
    }
}

//! Why an element is looked for.

/// What the element is wanted for, which decides how strictly it is matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To press it: it must be enabled, and what can be clicked wins.
    Input,
    /// To type into it: as for input, but a field wins over its label.
    Typing,
    /// To set or read its value: a control wins over its caption, and a mark such as `*` does not count.
    Value,
    /// To know that it shows.
    Check,
    /// To know that it does not: "Hello" is not gone while "Hello, Ann" shows.
    Absence,
    /// To read it. Its text is not known yet, so some of its words will do.
    Read,
    /// To go to it, or to find something else from it.
    Look,
}

impl Purpose {
    pub(super) fn acts(self) -> bool {
        matches!(self, Self::Input | Self::Typing)
    }
}

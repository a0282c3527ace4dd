//! Bounds the work of checking one request's patterns and schemas, which their length does not tell.

use std::collections::HashSet;

use crate::Invalid;

/// A unit is about the work of parsing one character of a pattern.
const MOST_EFFORT: usize = 250_000;

#[derive(Default)]
pub(crate) struct Effort {
    spent: usize,
    checked: HashSet<(&'static str, String)>,
}

impl Effort {
    pub fn spend(&mut self, amount: usize) -> Result<(), Invalid> {
        self.spent = self.spent.saturating_add(amount);
        if self.spent <= MOST_EFFORT {
            return Ok(());
        }
        let remedy = "use fewer or simpler ones, or split the request";
        Err(Invalid::new(
            "",
            format!("the request's patterns and schemas are too much to check together: {remedy}"),
        ))
    }

    /// Whether a text of this kind has yet to be checked. The tasks of a batch mostly have the same ones.
    pub fn is_new(&mut self, kind: &'static str, text: &str) -> bool {
        self.checked.insert((kind, text.to_owned()))
    }
}

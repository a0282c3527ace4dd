//! The arguments of a call to `faker`. In an expression, numbers come as text.

use serde_json::Value;

pub(super) const MAX_LENGTH: usize = 10_000;

#[derive(Clone, Copy)]
pub(super) struct Arguments<'a>(pub(super) &'a [Value]);

impl Arguments<'_> {
    pub(super) fn text(self, index: usize) -> Result<String, String> {
        self.0
            .get(index)
            .map(as_text)
            .ok_or_else(|| format!("argument {} is missing", index + 1))
    }

    pub(super) fn integer(self, index: usize) -> Result<i64, String> {
        self.text(index)?
            .parse()
            .map_err(|_| format!("argument {} must be a whole number", index + 1))
    }

    /// How many of something to make.
    pub(super) fn count_or(self, index: usize, default: usize) -> Result<usize, String> {
        if index >= self.0.len() {
            return Ok(default);
        }
        usize::try_from(self.integer(index)?)
            .ok()
            .filter(|count| *count <= MAX_LENGTH)
            .ok_or_else(|| format!("argument {} must be from 0 to {MAX_LENGTH}", index + 1))
    }

    /// A length given as `(exact)` or as `(least, most)`.
    pub(super) fn length_or(self, least: usize, most: usize) -> Result<usize, String> {
        let least = self.count_or(0, least)?;
        let most = match self.0.get(1) {
            Some(Value::Bool(_)) => least,
            None if self.0.len() == 1 => least,
            _ => self.count_or(1, most)?,
        };
        Ok(rand::random_range(least..=most.max(least)))
    }

    pub(super) fn flag_or(self, index: usize, default: bool) -> bool {
        self.text(index).map_or(default, |text| text == "true")
    }
}

pub(super) fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

//! How bad input is reported.

/// A fault in a request: where it is, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", if field.is_empty() { String::new() } else { format!("{field}: ") })]
pub struct Invalid {
    /// A path such as `steps[2].target.text`. Empty when the fault is in the request as a whole.
    pub field: String,
    pub message: String,
    /// Whether a configurable limit, which the message names, is the cause.
    pub over_limit: bool,
}

impl Invalid {
    pub fn new(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            field: field.into(),
            message: message.into(),
            over_limit: false,
        }
    }

    /// Puts `parent`, a field's name or an `[index]`, in front of the path.
    #[must_use]
    pub fn under(mut self, parent: &str) -> Self {
        let dot = if self.field.is_empty() || self.field.starts_with('[') {
            ""
        } else {
            "."
        };
        self.field = format!("{parent}{dot}{}", self.field);
        self
    }
}

/// The known name that `given` is most likely a misspelling of.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given: String = given
        .chars()
        .take(100)
        .flat_map(char::to_lowercase)
        .collect();
    known
        .into_iter()
        .map(|name| {
            (
                strsim::normalized_damerau_levenshtein(&given, &name.to_lowercase()),
                name,
            )
        })
        .filter(|(likeness, _)| *likeness >= 0.6)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

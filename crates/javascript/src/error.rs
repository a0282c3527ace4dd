//! Why a script gave no result.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptError {
    script: Option<String>,
    line: Option<usize>,
    message: String,
}

impl ScriptError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            script: None,
            line: None,
            message: message.into(),
        }
    }

    pub(crate) fn at_line(self, line: Option<usize>) -> Self {
        Self { line, ..self }
    }

    pub(crate) fn in_script(self, name: &str) -> Self {
        Self {
            script: Some(name.to_owned()).filter(|name| !name.is_empty()),
            ..self
        }
    }

    /// The line in the script's text, from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// The cause, without the script's name and line.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.script, self.line) {
            (Some(script), Some(line)) => write!(f, "{script}:{line}: {}", self.message),
            (Some(script), None) => write!(f, "{script}: {}", self.message),
            (None, _) => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for ScriptError {}

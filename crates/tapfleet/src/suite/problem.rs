//! How what is wrong with a file is shown.

use std::{fmt, path::Path};

use serde::Serialize;
use tapfleet_task_file::Unreadable;

use crate::output::one_line;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Problem {
    /// As it can be opened from the current folder.
    pub file: String,
    pub line: Option<usize>,
    pub message: String,
    /// That line's text. Rows are never quoted, since they may hold passwords.
    pub source: Option<String>,
}

impl Problem {
    pub fn of_file(file: &Path, message: impl Into<String>) -> Self {
        Self {
            file: file.display().to_string(),
            line: None,
            message: message.into(),
            source: None,
        }
    }

    pub fn unreadable(file: &Path, Unreadable { line, message }: Unreadable) -> Self {
        Self {
            line,
            ..Self::of_file(file, message)
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, message) = (one_line(&self.file), one_line(&self.message));
        let Some(line) = self.line else {
            return write!(f, "{file}: {message}");
        };
        write!(f, "{file}:{line}: {message}")?;
        self.source
            .iter()
            .try_for_each(|source| write!(f, "\n{line:>5} | {source}"))
    }
}

/// An error that shows them all, if there are any.
pub fn refuse(problems: &[Problem]) -> anyhow::Result<()> {
    let all: Vec<String> = problems.iter().map(ToString::to_string).collect();
    match &all[..] {
        [] => Ok(()),
        [only] => anyhow::bail!("{only}"),
        _ => anyhow::bail!("there are {} problems\n{}", all.len(), all.join("\n")),
    }
}

//! What linking needs to know of the files around a task file.

use std::collections::BTreeSet;

use tapfleet_protocol::Variables;

/// Paths are from the workspace's root, with `/` between their parts and no `.` or `..`.
pub trait Files {
    /// The path of what the file at `from` calls `written`. One file has one path.
    fn find(&self, from: &str, written: &str) -> Result<String, String>;

    fn text(&self, path: &str) -> Result<String, Unreadable>;

    /// In base64.
    fn image(&self, path: &str) -> Result<String, Unreadable>;

    /// A table's rows, each with those of `columns` that it has.
    fn rows(&self, path: &str, columns: &BTreeSet<String>) -> Result<Vec<Variables>, Unreadable>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable {
    /// In that file. Without one, the step that names the file gets the blame.
    pub line: Option<usize>,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub file: String,
    pub line: usize,
    pub message: String,
}

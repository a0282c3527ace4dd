//! Files that come with a task.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A file that a task's `files` can name. Unless one does, it is deleted after an hour.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct UploadedFile {
    /// Its SHA-256, in hexadecimal.
    pub digest: String,
    pub bytes: i64,
}

/// What an application sees of a name such as `scans/a.pdf`. Nothing if no file can have it.
#[doc(hidden)]
pub fn file_name(path: &str) -> Option<&str> {
    let name = path.rsplit(['/', '\\']).next()?;
    let is_plain =
        !matches!(name, "" | "." | "..") && !name.contains(|c: char| c.is_control() || c == ':');
    (is_plain && path.len() <= 200).then_some(name)
}

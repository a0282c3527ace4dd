//! The files in a folder.

use std::path::Path;

use super::{problem::Problem, workspace::Workspace};
use crate::text_file::unreadable;

/// Their paths, however deep, in the order of their names. A link to a folder is not followed.
pub fn files(
    workspace: &Workspace,
    folder: &str,
    is_wanted: &impl Fn(&str) -> bool,
) -> Result<Vec<String>, Problem> {
    let refusal = |error| Problem::unreadable(&workspace.shown(folder), unreadable(error));
    let entries = std::fs::read_dir(workspace.on_disk(folder)).map_err(refusal)?;
    let mut entries: Vec<_> = entries.collect::<Result<_, _>>().map_err(refusal)?;
    entries.sort_by_key(std::fs::DirEntry::file_name);

    let mut found = Vec::new();
    for entry in entries {
        let name = entry.file_name().to_string_lossy().into_owned();
        let path = join(folder, &name);
        if !is_wanted(&name) {
            continue;
        }
        if entry.file_type().map_err(refusal)?.is_dir() {
            found.extend(files(workspace, &path, is_wanted)?);
        } else if entry.path().is_file() || !entry.path().exists() {
            found.push(path);
        }
    }
    Ok(found)
}

/// Whether a file or a folder of this name may be a part of a suite.
pub fn is_own(name: &str) -> bool {
    !name.starts_with('.') && name != "node_modules"
}

pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    let extension = Path::new(path).extension();
    extension.is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

pub fn join(folder: &str, name: &str) -> String {
    match folder {
        "" => name.to_owned(),
        _ => format!("{folder}/{name}"),
    }
}

/// The rest of a path that is in this folder.
pub fn within<'a>(folder: &str, path: &'a str) -> &'a str {
    path.strip_prefix(&join(folder, "")).unwrap_or(path)
}

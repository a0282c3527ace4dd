//! The files in a folder.

use std::path::Path;

use super::{problem::Problem, workspace::Workspace};
use crate::text_file::unreadable;

/// Where Maestro's projects keep their flows.
pub const FLOWS_FOLDER: &str = ".maestro";

/// Paths, however deep, in the order of their names.
#[derive(Default)]
pub struct Listing {
    pub files: Vec<String>,
    /// They are not followed.
    pub linked_folders: Vec<String>,
    /// Those called [`FLOWS_FOLDER`], wanted or not.
    pub flows_folders: Vec<String>,
}

pub fn list(
    workspace: &Workspace,
    folder: &str,
    is_wanted: &impl Fn(&str) -> bool,
) -> Result<Listing, Problem> {
    let mut found = Listing::default();
    add(workspace, folder, is_wanted, &mut found)?;
    Ok(found)
}

fn add(
    workspace: &Workspace,
    folder: &str,
    is_wanted: &impl Fn(&str) -> bool,
    found: &mut Listing,
) -> Result<(), Problem> {
    let refusal = |error| Problem::unreadable(&workspace.shown(folder), unreadable(error));
    let entries = std::fs::read_dir(workspace.on_disk(folder)).map_err(refusal)?;
    let mut entries: Vec<_> = entries.collect::<Result<_, _>>().map_err(refusal)?;
    entries.sort_by_key(std::fs::DirEntry::file_name);

    for entry in entries {
        let name = entry.file_name().to_string_lossy().into_owned();
        let path = join(folder, &name);
        if name == FLOWS_FOLDER && entry.path().is_dir() {
            found.flows_folders.push(path.clone());
        }
        if !is_wanted(&name) {
            continue;
        }
        if entry.file_type().map_err(refusal)?.is_dir() {
            add(workspace, &path, is_wanted, found)?;
        } else if entry.path().is_dir() {
            found.linked_folders.push(path);
        } else if entry.path().is_file() || !entry.path().exists() {
            found.files.push(path);
        }
    }
    Ok(())
}

/// Whether a run of the folder does not see this file in it.
pub fn is_hidden(folder: &str, path: &str) -> bool {
    !within(folder, path).split('/').all(is_own)
}

pub fn is_at_top(folder: &str, path: &str) -> bool {
    !within(folder, path).contains('/')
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

//! The files of a workspace, and the paths that flows give for them.

use tapfleet_protocol::{MaestroFlows, quoted};

const PICTURE_EXTENSIONS: [&str; 9] = [
    "png", "jpg", "jpeg", "gif", "bmp", "tiff", "wbmp", "heic", "heif",
];

/// Paths are from the workspace's root, with `/` between their parts and no `.` or `..`.
pub trait Files {
    /// An error says why the file cannot be read.
    fn text(&self, path: &str) -> Result<String, String>;

    /// Whether it is a file.
    fn exists(&self, path: &str) -> bool;

    /// The paths of all files in a folder, however deep. The root is `""`.
    fn under(&self, folder: &str) -> Vec<String>;
}

/// What a task carries.
pub(crate) struct TaskFiles<'a> {
    pub flows: &'a MaestroFlows,
    pub names: &'a [&'a str],
}

impl Files for TaskFiles<'_> {
    fn text(&self, path: &str) -> Result<String, String> {
        let text = self.flows.sources.get(path).cloned();
        text.ok_or_else(|| "it is not among the task's `sources`: add it there".to_owned())
    }

    fn exists(&self, path: &str) -> bool {
        self.flows.sources.contains_key(path) || self.names.contains(&path)
    }

    fn under(&self, folder: &str) -> Vec<String> {
        let inside = self
            .names
            .iter()
            .filter(|name| within(folder, name).is_some());
        inside.map(|name| (*name).to_owned()).collect()
    }
}

/// Where `assertScreenshot`, in the flow at the path `flow`, looks for a picture: beside the flow,
/// then from the root. Failing both, it is an earlier `takeScreenshot` of that name.
pub fn reference_paths(flow: &str, name: &str) -> Vec<String> {
    let file = picture_file(name);
    let mut paths = Vec::from_iter([flow, ""].iter().filter_map(|it| resolve(it, &file).ok()));
    paths.dedup();
    paths
}

/// The name with `.png`, unless it ends as a picture does.
pub fn picture_file(name: &str) -> String {
    if is_picture(name) {
        name.to_owned()
    } else {
        format!("{name}.png")
    }
}

pub(crate) fn is_picture(name: &str) -> bool {
    PICTURE_EXTENSIONS.contains(&extension(name).to_lowercase().as_str())
}

/// The path of what the file at `from` calls `written`.
pub(crate) fn resolve(from: &str, written: &str) -> Result<String, String> {
    let has_drive = matches!(written.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    if written.starts_with(['/', '\\']) || has_drive {
        return Err(format!(
            "{} is an absolute path: put the file into the workspace, and give its path from this flow",
            quoted(written)
        ));
    }

    let mut parts = Vec::from_iter(folder_of(from).split('/').filter(|part| !part.is_empty()));
    for part in written.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.pop().is_some() => {}
            ".." => {
                return Err(format!(
                    "{} is outside the workspace: move the file in, or give --workspace a folder that holds both",
                    quoted(written)
                ));
            }
            name => parts.push(name),
        }
    }
    Ok(parts.join("/"))
}

/// The rest of a path that is in this folder.
pub(crate) fn within<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match folder {
        "" => Some(path),
        _ => path.strip_prefix(folder)?.strip_prefix('/'),
    }
}

pub(crate) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// A file's name without its folder and its extension.
pub fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

pub(crate) fn extension(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, extension)| extension)
}

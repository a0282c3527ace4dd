//! Sorts the YAML and JSON of a folder by what it is.

use tapfleet_maestro::{is_config, is_flow};
use tapfleet_task_file::{looks_like_task, parse_value};

use super::{listing::has_extension, workspace::Workspace};

#[derive(Default)]
pub struct Kinds {
    pub tasks: Vec<String>,
    pub flows: Vec<String>,
    /// Maestro's, under the name that it looks for.
    pub configs: Vec<String>,
    pub others: Vec<String>,
}

impl Kinds {
    pub fn of(workspace: &Workspace, paths: Vec<String>) -> Self {
        let mut kinds = Self::default();
        for path in paths {
            let is_yaml = has_extension(&path, &["yaml", "yml"]);
            if !is_yaml && !has_extension(&path, &["json"]) {
                continue;
            }

            let name = path.rsplit('/').next().unwrap_or_default();
            let list = match rough_text(workspace, &path) {
                // It is taken for a task file, to be refused.
                None => &mut kinds.tasks,
                Some(text) if is_yaml && is_flow(&text) && !is_one_mapping(&text) => {
                    &mut kinds.flows
                }
                Some(text) if matches!(name, "config.yaml" | "config.yml") && is_config(&text) => {
                    &mut kinds.configs
                }
                Some(text) if looks_like_task(&text) => &mut kinds.tasks,
                Some(_) => &mut kinds.others,
            };
            list.push(path);
        }
        kinds
    }
}

/// The settings of other programs may have an `appId` too, but no commands after it.
fn is_one_mapping(text: &str) -> bool {
    !text.contains("\n---") && parse_value(text).is_ok_and(|(value, _)| value.is_object())
}

/// A wrong encoding is a problem only in a file that is one of ours.
fn rough_text(workspace: &Workspace, path: &str) -> Option<String> {
    if let Ok(text) = workspace.read(path) {
        return Some(text.to_string());
    }
    let bytes = std::fs::read(workspace.on_disk(path)).ok()?;
    Some(String::from_utf8_lossy(&bytes).replace('\0', ""))
}

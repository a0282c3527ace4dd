//! Sorts the YAML and JSON of a folder by what it is.

use tapfleet_maestro::{is_config, is_flow, is_settings};
use tapfleet_task_file::looks_like_task;

use super::{
    listing::{has_extension, is_hidden},
    workspace::Workspace,
};

#[derive(Default)]
pub struct Kinds {
    pub tasks: Vec<String>,
    pub flows: Vec<String>,
    /// Maestro's, under the name that it looks for.
    pub configs: Vec<String>,
    pub other_yaml: Vec<String>,
    /// Beside flows, JSON is their data, and is not listed here.
    pub other_json: Vec<String>,
    /// Such data that would elsewhere be a task file.
    pub task_like_data: Vec<String>,
}

impl Kinds {
    pub fn of(workspace: &Workspace, folder: &str, paths: &[String]) -> Self {
        let mut kinds = Self::default();
        for path in paths
            .iter()
            .filter(|it| has_extension(it, &["yaml", "yml"]))
        {
            let name = path.rsplit('/').next().unwrap_or_default();
            let list = match rough_text(workspace, path) {
                // It is taken for a task file, to be refused.
                None => &mut kinds.tasks,
                Some(text) if is_flow(&text) && !is_settings(&text) => &mut kinds.flows,
                Some(text) if matches!(name, "config.yaml" | "config.yml") && is_config(&text) => {
                    &mut kinds.configs
                }
                Some(text) if looks_like_task(&text) => &mut kinds.tasks,
                Some(_) => &mut kinds.other_yaml,
            };
            list.push(path.clone());
        }

        let has_flows = kinds.flows.iter().any(|it| !is_hidden(folder, it));
        for path in paths.iter().filter(|it| has_extension(it, &["json"])) {
            let is_data = has_flows || is_hidden(folder, path);
            let is_task = rough_text(workspace, path).map(|text| looks_like_task(&text));
            let list = match (is_data, is_task) {
                (true, Some(true)) => &mut kinds.task_like_data,
                (true, _) => continue,
                (false, Some(false)) => &mut kinds.other_json,
                (false, _) => &mut kinds.tasks,
            };
            list.push(path.clone());
        }
        kinds.tasks.sort_by(|a, b| a.split('/').cmp(b.split('/')));
        kinds
    }
}

/// A wrong encoding is a problem only in a file that is one of ours.
fn rough_text(workspace: &Workspace, path: &str) -> Option<String> {
    if let Ok(text) = workspace.read(path) {
        return Some(text.to_string());
    }
    let bytes = std::fs::read(workspace.on_disk(path)).ok()?;
    Some(String::from_utf8_lossy(&bytes).replace('\0', ""))
}

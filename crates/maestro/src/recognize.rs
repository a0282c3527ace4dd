//! Tells Maestro's files from Tapfleet's by their form.

use tapfleet_protocol::{Limits, loose_name, schema};
use tapfleet_task_file::{Content, Node, parse_documents};

use crate::parse::forms;

const TASK_KEYS: [&str; 4] = ["steps", "goal", "maestro", "manual"];
const HEADER_KEYS: [&str; 5] = ["appid", "url", "onflowstart", "onflowcomplete", "jsengine"];
const DESCRIBING_KEYS: [&str; 4] = ["name", "tags", "env", "properties"];
const CONFIG_KEYS: [&str; 9] = [
    "flows",
    "includetags",
    "excludetags",
    "executionorder",
    "baselinebranch",
    "notifications",
    "disableretries",
    "platform",
    "testoutputdir",
];

/// Also for a flow that is broken, so that its problems are told in Maestro's terms.
pub fn is_flow(text: &str) -> bool {
    let outline = Outline::of(text);
    // A header may have keys of its own, also such as a task has.
    if outline.has_parts && outline.has_key(&["appid", "url"]) {
        return true;
    }
    if outline.has_key(&TASK_KEYS) || outline.is_config() {
        return false;
    }
    if !outline.keys.is_empty() {
        return outline.has_key(&HEADER_KEYS) || (outline.has_parts && !outline.items.is_empty());
    }

    // A task may spell its steps in camel case too, so `inputText` alone tells nothing.
    let is_only_maestros = |name: &String| {
        name.contains(char::is_uppercase)
            && forms::find(name).is_some()
            && schema::variants(schema::named("Action"))
                .all(|(it, _)| loose_name(it) != loose_name(name))
    };
    outline.items.iter().any(is_only_maestros)
        && tapfleet_task_file::parse(text, &Limits::default()).is_err()
}

/// Whether what has a header's key is the settings of another program, and no flow without commands.
pub fn is_settings(text: &str) -> bool {
    let has_dashes = |line: &str| line.trim_start().starts_with("---");
    if text.lines().skip(1).any(has_dashes) {
        return false;
    }
    let Ok(documents) = parse_documents(text, 2) else {
        return false;
    };

    let outline = Outline::parsed(&documents);
    let is_headers = |key: &String| {
        HEADER_KEYS.contains(&key.as_str()) || DESCRIBING_KEYS.contains(&key.as_str())
    };
    let is_header = outline.has_key(&["appid"]) && outline.keys.iter().all(is_headers);
    !outline.keys.is_empty() && !outline.has_parts && !is_header
}

/// Whether it is the `config.yaml` of a workspace, under whatever name.
pub fn is_config(text: &str) -> bool {
    Outline::of(text).is_config()
}

/// The top level of a file.
#[derive(Default)]
struct Outline {
    /// In their loose spelling.
    keys: Vec<String>,
    /// The name that each item of a list begins with.
    items: Vec<String>,
    /// Whether a `---` parts two documents.
    has_parts: bool,
}

impl Outline {
    fn of(text: &str) -> Self {
        parse_documents(text, 2).map_or_else(|_| Self::by_lines(text), |it| Self::parsed(&it))
    }

    fn parsed(documents: &[Node]) -> Self {
        let name = |item: &Node| match &item.content {
            Content::Scalar { text, .. } => Some(text.clone()),
            Content::Map(entries) => entries.first().map(|it| it.key.clone()),
            _ => None,
        };
        let mut outline = Self {
            has_parts: documents.len() > 1,
            ..Self::default()
        };
        for document in documents {
            match &document.content {
                Content::Map(entries) => {
                    outline
                        .keys
                        .extend(entries.iter().map(|it| loose_name(&it.key)));
                }
                Content::List(items) => outline.items.extend(items.iter().filter_map(name)),
                _ => {}
            }
        }
        outline
    }

    /// For what is no YAML.
    fn by_lines(text: &str) -> Self {
        let name = |line: &str| {
            let name = line.split(':').next().unwrap_or(line);
            name.trim().trim_matches(['"', '\'']).to_owned()
        };
        let mut outline = Self::default();
        for line in text.trim_start_matches('\u{feff}').lines() {
            if line.starts_with("---") {
                outline.has_parts |= !outline.keys.is_empty();
            } else if let Some(item) = line.trim_start().strip_prefix("- ") {
                outline.items.push(name(item));
            } else if line.contains(':') && !line.starts_with([' ', '\t', '#']) {
                outline.keys.push(loose_name(&name(line)));
            }
        }
        outline
    }

    fn has_key(&self, among: &[&str]) -> bool {
        self.keys.iter().any(|key| among.contains(&key.as_str()))
    }

    fn is_config(&self) -> bool {
        !self.has_parts && self.has_key(&CONFIG_KEYS) && !self.has_key(&TASK_KEYS)
    }
}

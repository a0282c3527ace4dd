//! The files that steps give to a device or compare its screen with, named from the task file's folder.

use std::collections::BTreeSet;

use serde_json::Value;
use tapfleet_protocol::{
    Action, TaskRequest,
    template::{self, Placeholder},
};

use super::origins::{Origins, walk};

/// Loops inside loops multiply the names that one step may have.
const MOST_NAMES: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GivenFile {
    /// The way from the task file's folder to that of the step's file: empty, or ending with `/`.
    pub folder: String,
    /// From there on. It may have placeholders for the task's variables.
    pub name: String,
    /// A picture to compare with, whose name no value has a part in. It never reaches a device.
    pub is_fixed_picture: bool,
    /// Where the step is written.
    pub file: String,
    pub line: usize,
}

/// Also rewrites the steps' names for them, so that the task's `files` have one name for each.
pub fn files(task: &mut TaskRequest, origins: &Origins) -> Vec<GivenFile> {
    let mut given = Vec::new();
    walk(task, &mut |step, path, blocks| {
        let is_picture = matches!(step.action, Action::AssertScreenshot { .. });
        if step.action.given_file().is_none() {
            return;
        }
        let Some((_, written)) = step.action.template_mut() else {
            return;
        };

        let (source, field) = origins.of(path);
        let (folder, line) = (
            way(&origins.own.path, &source.path),
            source.document.line(field),
        );
        let names = names(written, blocks);
        given.extend(names.iter().map(|name| GivenFile {
            folder: folder.clone(),
            name: name.clone(),
            is_fixed_picture: is_picture && !written.contains("{{"),
            file: source.path.clone(),
            line,
        }));

        // The API knows only the task's own variables.
        let only = names.first().filter(|_| names.len() == 1);
        *written = template::escape(&folder) + only.unwrap_or(written);
    });
    given
}

/// What a name may be, once the blocks around it have put their values in.
fn names(written: &str, blocks: &[Action]) -> BTreeSet<String> {
    let mut names = BTreeSet::from([written.to_owned()]);
    for block in blocks.iter().rev() {
        let each = names.iter().flat_map(|name| within(block, name));
        names = each.take(MOST_NAMES).collect();
    }
    names
}

fn within(block: &Action, name: &str) -> BTreeSet<String> {
    match block {
        Action::RunFlow { variables, .. } => {
            let argument = |placeholder: Placeholder<'_>| match placeholder {
                Placeholder::Variable(name) => variables.get(name).cloned(),
                _ => None,
            };
            [replace(name, argument)].into()
        }
        Action::ForEach {
            items: Some(items),
            name: item_name,
            ..
        } => {
            let item_name = Action::item_name(item_name);
            let named = |item| replace(name, |it| part_of(item, item_name, it));
            items.iter().map(named).collect()
        }
        _ => [name.to_owned()].into(),
    }
}

fn part_of(item: &Value, item_name: &str, placeholder: Placeholder<'_>) -> Option<String> {
    let value = match placeholder {
        Placeholder::Variable(name) if name == item_name => item,
        Placeholder::Row(column) => template::cell(item.as_object()?, column)?,
        _ => return None,
    };
    let text = value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned);
    Some(template::escape(&text))
}

/// A name that has grown past any file's, or has braces of its own, is left as it is.
fn replace(name: &str, value: impl Fn(Placeholder<'_>) -> Option<String>) -> String {
    let replaced = template::expand(name, |it| Ok(value(it).unwrap_or_else(|| it.to_string())));
    let replaced = replaced
        .ok()
        .filter(|it| it.len() <= 1_000 && !name.contains("{{{{"));
    replaced.unwrap_or_else(|| name.to_owned())
}

/// From the folder of one file to that of another.
fn way(from: &str, to: &str) -> String {
    let folders = |path| {
        let mut parts: Vec<&str> = str::split(path, '/').collect();
        parts.pop();
        parts
    };
    let (from, to) = (folders(from), folders(to));
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let down: String = to[shared..].iter().map(|part| format!("{part}/")).collect();
    "../".repeat(from.len() - shared) + &down
}

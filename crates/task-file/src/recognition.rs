//! Tells a task file from the other YAML and JSON in a folder, such as settings and CI workflows.

use serde_json::{Map, Value};
use tapfleet_protocol::{loose_name, nearest};

use crate::{
    shorthand::{actions, key_for},
    task_text::parse_value,
};

const WORK: [&str; 4] = ["steps", "goal", "setup", "teardown"];
/// The keys of CI services whose files may have `steps` too.
const FOREIGN: [&str; 5] = ["jobs", "pipelines", "pool", "stages", "trigger"];

/// A task file with mistakes is still one: it must be refused, and not passed over.
pub fn looks_like_task(text: &str) -> bool {
    match parse_value(text) {
        Ok((Value::Array(steps), _)) => steps.iter().any(looks_like_step),
        Ok((Value::Object(fields), _)) => has_task_fields(&fields),
        Ok(_) => false,
        Err(_) => has_task_lines(text),
    }
}

fn has_task_fields(fields: &Map<String, Value>) -> bool {
    if FOREIGN.iter().any(|key| fields.contains_key(*key)) {
        return false;
    }
    let steps = key_for(fields, "steps").and_then(|key| fields[&key].as_array());
    if let Some(steps) = steps.filter(|steps| !steps.is_empty()) {
        // Other programs' steps have names and commands.
        let is_foreign = |step: &Value| {
            let mut keys = ["name", "label", "command", "script", "run", "uses"].into_iter();
            keys.any(|key| step.get(key).is_some())
        };
        return steps.iter().any(looks_like_step) || !steps.iter().any(is_foreign);
    }

    let is_work = |(key, value): (&String, &Value)| {
        let has_steps = value
            .as_array()
            .is_some_and(|it| it.iter().any(looks_like_step));
        WORK.contains(&loose_name(key).as_str())
            || (nearest(key, WORK).is_some() && (has_steps || value.is_string()))
    };
    fields.iter().any(is_work)
}

fn looks_like_step(step: &Value) -> bool {
    match step {
        Value::String(name) => is_action(name),
        Value::Object(fields) => fields.iter().any(|(key, value)| match value {
            Value::String(name) if loose_name(key) == "action" => is_action(name),
            _ => is_action(key) || (fields.len() == 1 && is_like_action(key)),
        }),
        _ => false,
    }
}

/// For a file that cannot be parsed.
fn has_task_lines(text: &str) -> bool {
    fn key(line: &str) -> &str {
        let line = line.trim_start_matches([' ', '\t', '\u{a0}', '-', '{', '[', '"']);
        line.split([':', '"']).next().unwrap_or_default()
    }
    let is_ours =
        |line: &str| WORK.contains(&loose_name(key(line)).as_str()) || is_action(key(line));
    !text.lines().any(|line| FOREIGN.contains(&key(line))) && text.lines().any(is_ours)
}

fn is_action(key: &str) -> bool {
    let key = loose_name(key);
    actions().any(|(name, _)| loose_name(name) == key)
}

fn is_like_action(key: &str) -> bool {
    let key = key.split(':').next().unwrap_or(key);
    nearest(key, actions().map(|(name, _)| name)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_with_mistakes_is_one_and_other_files_are_not() {
        for task in [
            "goal: Pay",
            "gaol: Pay",
            "stpes:\n- tap: a",
            "steps:\n- click: a",
            "steps:\n- tap: a: b",
            "- tapp: a",
            "- hide_keyboard",
            r#"[{"action": "tap"}]"#,
            r#"{"steps": [{"tap": "a"},]"#,
        ] {
            assert!(looks_like_task(task), "{task}");
        }
        for other in [
            "",
            r#"{"name": "Ann"}"#,
            "flows:\n- '*'\nincludeTags: [smoke]",
            "name: CI\non: push\njobs:\n  a:\n    steps:\n    - run: make",
            "trigger: [main]\nsteps:\n- bash: make",
            "steps:\n- name: gcr.io/docker\n  args: [build]",
            r#"[{"name": "Ann", "zip": 7}]"#,
            r#"{"name": "shop", "version": "1.0.0", "scripts": {}}"#,
            "kind: Pod\n---\nkind: Service",
        ] {
            assert!(!looks_like_task(other), "{other}");
        }
    }
}

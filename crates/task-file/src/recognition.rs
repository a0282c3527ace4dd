//! Tells a task file from the other YAML and JSON in a folder, such as settings and CI workflows.

use std::{collections::HashSet, sync::LazyLock};

use serde_json::{Map, Value};
use tapfleet_protocol::{loose_name, nearest};

use crate::{
    shorthand::{actions, key_for},
    task_text::parse_value,
};

const WORK: [&str; 4] = ["steps", "goal", "setup", "teardown"];
/// The keys of CI services whose files may have `steps` too.
const FOREIGN: [&str; 5] = ["jobs", "pipelines", "pool", "stages", "trigger"];
/// The keys of other programs' steps.
const FOREIGN_IN_STEP: [&str; 6] = ["name", "label", "command", "script", "run", "uses"];
/// A task that is longer spells at least one of our words right.
const MOST_BYTES_WITHOUT_WORD: usize = 64 << 10;
/// Of a list, so many items tell what it is.
const SAMPLE: usize = 50;

/// A task file with mistakes is still one: it must be refused, and not passed over.
pub fn looks_like_task(text: &str) -> bool {
    if text.len() > MOST_BYTES_WITHOUT_WORD && !has_task_word(text) {
        return false;
    }
    // Data is mostly JSON, which is read far faster without its lines.
    let value = serde_json::from_str(text).or_else(|_| parse_value(text).map(|(it, _)| it));
    match value {
        Ok(Value::Object(fields)) => has_task_fields(&fields),
        Ok(list) => sample(&list).iter().any(looks_like_step),
        Err(_) => has_task_lines(text),
    }
}

fn has_task_word(text: &str) -> bool {
    let words = text.split(|c: char| !c.is_ascii_alphabetic() && c != '_' && c != '-');
    let words: HashSet<&str> = words.filter(|word| word.len() > 1).collect();
    let is_ours = |word: &&str| is_action(word) || WORK.contains(&loose_name(word).as_str());
    words.iter().any(is_ours)
}

fn sample(list: &Value) -> &[Value] {
    list.as_array()
        .map_or(&[], |it| &it[..it.len().min(SAMPLE)])
}

fn has_task_fields(fields: &Map<String, Value>) -> bool {
    // Under whatever key they stand, and whatever stands beside them.
    let are_steps = |list: &Value| {
        sample(list).iter().any(is_plainly_step) && sample(list).iter().all(looks_like_step)
    };
    if fields.values().any(are_steps) {
        return true;
    }

    let steps = key_for(fields, "steps").map_or(&[][..], |key| sample(&fields[&key]));
    let is_foreign = |step: &Value| FOREIGN_IN_STEP.iter().any(|key| step.get(key).is_some());
    if FOREIGN.iter().any(|key| fields.contains_key(*key)) {
        return steps.iter().any(is_plainly_step) && !steps.iter().any(is_foreign);
    }
    if !steps.is_empty() {
        let may_be_step = |step: &Value| !step.is_number() && !is_foreign(step);
        return steps.iter().any(looks_like_step) || steps.iter().all(may_be_step);
    }
    fields.iter().any(|(key, value)| is_work(key, value))
}

fn is_work(key: &str, value: &Value) -> bool {
    let name = loose_name(key);
    let is_exact = WORK.contains(&name.as_str());
    match nearest(&name, WORK) {
        None => false,
        Some(_) if value.is_null() => is_exact,
        Some("goal") => value.is_string(),
        Some(_) if value.is_array() => is_exact || sample(value).iter().any(looks_like_step),
        // A step that lacks its dash.
        Some(_) => is_exact && looks_like_step(value),
    }
}

/// As in `- tap: OK`.
fn is_plainly_step(step: &Value) -> bool {
    let sole = step.as_object().filter(|fields| fields.len() == 1);
    sole.is_some_and(|fields| fields.keys().all(|key| is_action(key)))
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
    static NAMES: LazyLock<HashSet<String>> =
        LazyLock::new(|| actions().map(|(name, _)| loose_name(name)).collect());
    NAMES.contains(&loose_name(key))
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
            "name: Pay\nactions:\n- tap: Pay",
            "pool: a\nsteps:\n- tap: A",
            "steps:\n  tap: A",
            "- hide_keyboard",
            r#"[{"action": "tap"}]"#,
            r#"{"steps": [{"tap": "a"},]"#,
        ] {
            assert!(looks_like_task(task), "{task}");
        }
        for other in [
            "",
            r#"{"name": "Ann"}"#,
            r#"{"date": "2020", "steps": 9000}"#,
            r#"{"steps": [9000, 800], "goal": 10000}"#,
            r#"{"users": [{"name": "Ann", "goal": "Run"}]}"#,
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

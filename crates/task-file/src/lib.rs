//! Task files: YAML or JSON, as people write them. Nothing here does I/O.

mod comments;
mod documents;
mod fault;
mod json;
mod lines;
mod pasting;
mod repair;
mod shorthand;
#[cfg(test)]
mod tests;
mod yaml;

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tapfleet_protocol::{Invalid, Limits, Reading, Step, TaskRequest, decode};

pub use self::{
    documents::{Content, Entry, Node, parse_documents},
    fault::Fault,
    lines::Lines,
    pasting::with_pasting_hint,
};

/// One step, as a list in a task file would have it.
pub fn parse_step(text: &str) -> Result<Step, Invalid> {
    let (step, _) = yaml::parse(text).map_err(|fault| Invalid::new("", fault.message))?;
    let mut task = json!({"steps": [step]});
    shorthand::expand(&mut task)?;
    decode(task["steps"][0].take(), Reading::Lenient)
}

pub fn parse(text: &str, limits: &Limits) -> Result<TaskRequest, Fault> {
    parse_with_secrets(text, limits, &[])
}

/// The task may also type these secrets, which it does not list itself.
pub fn parse_with_secrets(
    text: &str,
    limits: &Limits,
    secrets: &[String],
) -> Result<TaskRequest, Fault> {
    let hinted = |Fault { line, message }| Fault {
        line,
        message: with_pasting_hint(text, line, &message),
    };
    parse_as_written(text, limits, secrets).map_err(hinted)
}

/// Any YAML or JSON, and the line of everything in it.
pub fn parse_value(text: &str) -> Result<(Value, Lines), Fault> {
    let is_json = serde_json::from_str::<IgnoredAny>(text).is_ok();
    if is_json {
        yaml::parse(&json::as_yaml(text))
    } else {
        yaml::parse(text)
    }
}

fn parse_as_written(text: &str, limits: &Limits, secrets: &[String]) -> Result<TaskRequest, Fault> {
    let (mut task, lines) = parse_value(text)?;
    let is_bare_list = task.is_array();
    if is_bare_list {
        task = json!({"steps": task});
    }
    let request = understand(task, limits, secrets);
    request.map_err(|invalid| {
        let path = if is_bare_list {
            invalid.field.trim_start_matches("steps")
        } else {
            &invalid.field
        };
        Fault {
            line: lines.of(path),
            message: invalid.to_string(),
        }
    })
}

fn understand(
    mut task: Value,
    limits: &Limits,
    secrets: &[String],
) -> Result<TaskRequest, Invalid> {
    if !task.is_object() {
        return Err(Invalid::new(
            "",
            "this is not a task: write `steps:` with a list under it, or `goal:` with a sentence",
        ));
    }
    shorthand::expand(&mut task)?;
    let mut request: TaskRequest = decode(task, Reading::Lenient)?;
    request.secrets.retain(|name| !secrets.contains(name));
    request.secrets.extend_from_slice(secrets);
    request.validate(limits)?;
    Ok(request)
}

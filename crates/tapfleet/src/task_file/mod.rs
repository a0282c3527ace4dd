//! Task files: YAML or JSON, as people write them.

mod images;
pub mod rows;
mod shorthand;
#[cfg(test)]
mod tests;
mod yaml;

use std::path::Path;

use anyhow::anyhow;
use serde_json::{Value, json};
use tapfleet_protocol::{Invalid, Limits, Reading, Step, TaskRequest, decode};

use crate::text_file;

/// What is wrong with a file, and on which line.
#[derive(Debug, PartialEq, Eq)]
struct Fault {
    line: usize,
    message: String,
}

pub fn read(path: &Path) -> anyhow::Result<TaskRequest> {
    let located = |Fault { line, message }| anyhow!("{}:{line}: {message}", path.display());
    let mut request = parse(&text_file::read(path)?).map_err(located)?;
    let folder = path.parent().unwrap_or(path);
    for steps in request.scripts_mut() {
        images::read_in(steps, folder)?;
    }
    Ok(request)
}

/// One step, as a list in a task file would have it.
pub fn step(text: &str) -> anyhow::Result<Step> {
    let (step, _) = yaml::parse(text).map_err(|fault| anyhow!(fault.message))?;
    let mut task = json!({"steps": [step]});
    shorthand::expand(&mut task)?;
    let mut steps: [Step; 1] = [decode(task["steps"][0].take(), Reading::Lenient)?];
    images::read_in(&mut steps, Path::new(""))?;
    let [step] = steps;
    Ok(step)
}

fn parse(text: &str) -> Result<TaskRequest, Fault> {
    let pasted = |(line, remedy): (usize, &str)| Fault { line, message: remedy.to_owned() };
    parse_as_written(text).map_err(|fault| text_file::pasting_fault(text).map_or(fault, pasted))
}

fn parse_as_written(text: &str) -> Result<TaskRequest, Fault> {
    // YAML reads nearly all of JSON, and knows its lines. The exception is an emoji written as two \u escapes.
    let (mut task, lines) = yaml::parse(text)
        .or_else(|fault| serde_json::from_str(text).map(|json| (json, yaml::Lines::default())).map_err(|_| fault))?;
    let is_bare_list = task.is_array();
    if is_bare_list {
        task = json!({"steps": task});
    }
    let request = understand(task);
    request.map_err(|invalid| {
        let path = if is_bare_list { invalid.field.trim_start_matches("steps") } else { &invalid.field };
        Fault { line: lines.of(path), message: invalid.to_string() }
    })
}

fn understand(mut task: Value) -> Result<TaskRequest, Invalid> {
    if !task.is_object() {
        return Err(Invalid::new(
            "",
            "this is not a task: write `steps:` with a list under it, or `goal:` with a sentence",
        ));
    }
    shorthand::expand(&mut task)?;
    let request: TaskRequest = decode(task, Reading::Lenient)?;
    // The limits are the API's to set.
    let unlimited = Limits { goal_chars: usize::MAX, steps: usize::MAX, labels: usize::MAX, ..Limits::default() };
    request.validate(&unlimited)?;
    Ok(request)
}

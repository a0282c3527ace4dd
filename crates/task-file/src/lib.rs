//! Task files: YAML or JSON, as people write them. Nothing here does I/O.

mod shorthand;
#[cfg(test)]
mod tests;
mod yaml;

use serde_json::{Value, json};
use tapfleet_protocol::{Invalid, Limits, Reading, Step, TaskRequest, decode};

pub use self::yaml::Lines;

/// What is wrong with a file, and on which line.
#[derive(Debug, PartialEq, Eq)]
pub struct Fault {
    pub line: usize,
    pub message: String,
}

/// One step, as a list in a task file would have it.
pub fn parse_step(text: &str) -> Result<Step, Invalid> {
    let (step, _) = yaml::parse(text).map_err(|fault| Invalid::new("", fault.message))?;
    let mut task = json!({"steps": [step]});
    shorthand::expand(&mut task)?;
    decode(task["steps"][0].take(), Reading::Lenient)
}

pub fn parse(text: &str, limits: &Limits) -> Result<TaskRequest, Fault> {
    let pasted = |(line, remedy): (usize, &str)| Fault { line, message: remedy.to_owned() };
    parse_as_written(text, limits).map_err(|fault| pasting_fault(text).map_or(fault, pasted))
}

/// What copying from a page or a chat may have left in a file that does not parse: its line, and the remedy.
pub fn pasting_fault(text: &str) -> Option<(usize, &'static str)> {
    text.lines().zip(1..).find_map(|(line, number)| {
        let syntax = line.split(['"', '\'', '#']).next().unwrap_or_default().replace(' ', "");
        let has_hard_space = syntax.starts_with('\u{a0}')
            || [":\u{a0}", "=\u{a0}", "\u{a0}=", "-\u{a0}"].iter().any(|odd| syntax.contains(odd));
        let fence = line.starts_with("```").then_some("this is a Markdown code fence: delete it");
        Some((number, fence.or(has_hard_space.then_some("this has a no-break space: type a plain one"))?))
    })
}

/// Any YAML or JSON, and the line of everything in it.
pub fn parse_value(text: &str) -> Result<(Value, Lines), Fault> {
    // YAML reads nearly all of JSON, and knows its lines. The exception is an emoji written as two \u escapes.
    yaml::parse(text)
        .or_else(|fault| serde_json::from_str(text).map(|json| (json, Lines::default())).map_err(|_| fault))
}

fn parse_as_written(text: &str, limits: &Limits) -> Result<TaskRequest, Fault> {
    let (mut task, lines) = parse_value(text)?;
    let is_bare_list = task.is_array();
    if is_bare_list {
        task = json!({"steps": task});
    }
    let request = understand(task, limits);
    request.map_err(|invalid| {
        let path = if is_bare_list { invalid.field.trim_start_matches("steps") } else { &invalid.field };
        Fault { line: lines.of(path), message: invalid.to_string() }
    })
}

fn understand(mut task: Value, limits: &Limits) -> Result<TaskRequest, Invalid> {
    if !task.is_object() {
        return Err(Invalid::new(
            "",
            "this is not a task: write `steps:` with a list under it, or `goal:` with a sentence",
        ));
    }
    shorthand::expand(&mut task)?;
    let request: TaskRequest = decode(task, Reading::Lenient)?;
    request.validate(limits)?;
    Ok(request)
}

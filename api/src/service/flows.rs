//! Reads a task's Maestro flows, so that a bad one is refused before it takes a device.

use tapfleet_maestro::{Problem, Suite};
use tapfleet_protocol::{Invalid, Labels, TaskRequest};

use crate::{error::Result, transitions};

const KIND: &str = "tapfleet.kind";
const MOST_PROBLEMS: usize = 10;

/// Gives the labels that the flows need, beyond what the task asks for. It may take a while.
pub fn check(task: &TaskRequest) -> Result<Labels> {
    let Some(flows) = &task.maestro else {
        return Ok(Labels::new());
    };
    let files: Vec<&str> = task.files.keys().map(String::as_str).collect();
    let suite = Suite::read(flows, &files).map_err(|problems| refusal(&problems))?;

    if task.device.is_some() || task.labels.contains_key(KIND) {
        return Ok(Labels::new());
    }
    let kind = if suite.is_web() { "desktop" } else { "phone" };
    Ok([(KIND.to_owned(), kind.to_owned())].into())
}

fn refusal(problems: &[Problem]) -> Invalid {
    let first = problems.iter().take(MOST_PROBLEMS).map(ToString::to_string);
    let more = problems.len().saturating_sub(MOST_PROBLEMS);
    let rest = (more > 0).then(|| format!("and {more} more, which `tapfleet check` lists"));
    let mut message = Vec::from_iter(first.chain(rest)).join("; ");
    transitions::shorten(&mut message);
    Invalid::new("maestro", message)
}

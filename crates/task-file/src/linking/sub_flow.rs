//! What a task file must be like to run as a sub-flow.

use std::collections::BTreeSet;

use serde_json::json;
use tapfleet_protocol::{Invalid, Step, TaskRequest, Variables, nearest};

/// The fields that are honoured, and those that change nothing.
const ALLOWED: [&str; 5] = ["steps", "variables", "secrets", "name", "metadata"];

/// The fields that only a whole task can have.
pub fn refusals(flow: &TaskRequest) -> Vec<Invalid> {
    let written = json!(flow);
    let fields = written.as_object().into_iter().flat_map(|it| it.keys());
    let refusal = |field: &String| {
        let remedy = match field.as_str() {
            "goal" => "write it as a step, `- goal: ...`",
            "setup" | "teardown" => {
                "move its steps into `steps`, or to the task that runs this file"
            }
            _ => "move it to the task that runs this file",
        };
        Invalid::new(field, format!("a sub-flow cannot have this: {remedy}"))
    };

    let mut refusals: Vec<Invalid> = fields
        .filter(|field| !ALLOWED.contains(&field.as_str()))
        .map(refusal)
        .collect();
    if refusals.is_empty() && flow.steps.as_ref().is_none_or(Vec::is_empty) {
        refusals.push(Invalid::new("steps", "a sub-flow needs at least one step"));
    }
    refusals
}

/// Each argument that the steps never use, with what to do about it.
pub fn unused<'a>(file: &str, arguments: &'a Variables, steps: &[Step]) -> Vec<(&'a str, String)> {
    let used: BTreeSet<String> = steps.iter().flat_map(Step::variables).collect();
    let advice = |name: &'a String| {
        let remedy = match nearest(name, used.iter().map(String::as_str)) {
            Some(meant) => format!("did you mean {meant:?}?"),
            None => "leave it out".to_owned(),
        };
        let message = format!("{file} never uses the variable {name:?}: {remedy}");
        (name.as_str(), message)
    };
    let unused = arguments.keys().filter(|name| !used.contains(*name));
    unused.map(advice).collect()
}

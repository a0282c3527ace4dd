//! Fills a task's `{{placeholders}}` in.

use std::cell::Cell;

use serde_json::Value;
use tapfleet_protocol::{
    Action, Match, Output, Step, Target, TaskRequest, Variables,
    template::{self, Placeholder},
    worker::Assignment,
};

use crate::fault::Fault;

const MOST_EXPANDED_BYTES: usize = 1 << 20;

pub struct Placeholders {
    device: String,
    variables: Variables,
}

type Lookup<'a> = &'a dyn Fn(Placeholder<'_>) -> Result<String, String>;

impl Placeholders {
    pub fn new(assignment: &Assignment) -> Self {
        let mut variables = assignment.settings.variables.clone();
        variables.extend(assignment.request.variables.clone());
        Self { device: assignment.device.clone(), variables }
    }

    /// Finds a variable that has no value before any input is sent, and not half-way through the task.
    pub fn check(&self, request: &TaskRequest) -> Result<(), Fault> {
        let lookup = || {
            bounded(|placeholder| match placeholder {
                Placeholder::Output(_) => Ok(String::new()),
                other => self.value(other, &Output::new()),
            })
        };
        for step in request.all_steps() {
            expand_action(&mut step.action.clone(), &lookup()).map_err(Fault::step)?;
        }
        request.goal.iter().try_for_each(|goal| template::expand(goal, lookup()).map(drop).map_err(Fault::step))
    }

    pub fn text(&self, text: &str, output: &Output) -> Result<String, Fault> {
        template::expand(text, bounded(|placeholder| self.value(placeholder, output))).map_err(Fault::step)
    }

    pub fn target(&self, target: &Target, output: &Output) -> Result<Target, Fault> {
        let mut target = target.clone();
        expand_target(&mut target, &bounded(|placeholder| self.value(placeholder, output))).map_err(Fault::step)?;
        Ok(target)
    }

    pub fn step(&self, step: &Step, output: &Output) -> Result<Step, Fault> {
        let mut step = step.clone();
        expand_action(&mut step.action, &bounded(|placeholder| self.value(placeholder, output)))
            .map_err(Fault::step)?;
        Ok(step)
    }

    fn value(&self, placeholder: Placeholder<'_>, output: &Output) -> Result<String, String> {
        match placeholder {
            Placeholder::DeviceName => Ok(self.device.clone()),
            Placeholder::Variable(name) => self.variables.get(name).cloned().ok_or_else(|| {
                format!(
                    "the variable {name:?} has no value: give it in the task's variables or in the device's settings"
                )
            }),
            Placeholder::Output(key) => match output.get(key) {
                Some(Value::String(text)) => Ok(text.clone()),
                Some(other) => Ok(other.to_string()),
                None => Err(format!("output.{key} has no value yet: read into it in an earlier step")),
            },
        }
    }
}

/// A short text can name a long value thousands of times.
fn bounded(
    lookup: impl Fn(Placeholder<'_>) -> Result<String, String>,
) -> impl Fn(Placeholder<'_>) -> Result<String, String> {
    let spent = Cell::new(0);
    move |placeholder| {
        let value = lookup(placeholder)?;
        spent.set(spent.get() + value.len());
        let too_long = || format!("one step's placeholders come to over {} KiB: split it", MOST_EXPANDED_BYTES >> 10);
        Some(value).filter(|_| spent.get() <= MOST_EXPANDED_BYTES).ok_or_else(too_long)
    }
}

fn expand_action(action: &mut Action, lookup: Lookup<'_>) -> Result<(), String> {
    if let Some((_, text)) = action.template_mut() {
        *text = template::expand(text, lookup)?;
    }
    action.targets_mut().try_for_each(|(_, target)| expand_target(target, lookup))
}

fn expand_target(target: &mut Target, lookup: Lookup<'_>) -> Result<(), String> {
    let in_regex = target.matching == Some(Match::Regex);
    let literal = |value: String| if in_regex { regex::escape(&value) } else { value };
    for text in [&mut target.text, &mut target.id, &mut target.describe].into_iter().flatten() {
        *text = template::expand(text, |placeholder| lookup(placeholder).map(literal))?;
    }
    target.anchors_mut().try_for_each(|anchor| expand_target(anchor, lookup))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_cannot_grow_without_bound() {
        let placeholders = Placeholders { device: "d".repeat(1_024), variables: Variables::new() };
        let expand = |times: usize| placeholders.text(&"{{device.name}}".repeat(times), &Output::new());
        assert!(expand(1_024).is_ok() && expand(1_025).is_err());
    }

    #[test]
    fn a_value_stays_text_inside_a_regular_expression() {
        let placeholders = Placeholders { device: "desk".into(), variables: [("price".into(), "$1.50".into())].into() };
        let target = Target { matching: Some(Match::Regex), ..Target::text("^{{price}}$") };
        assert_eq!(placeholders.target(&target, &Output::new()).unwrap().text.unwrap(), r"^\$1\.50$");
    }
}

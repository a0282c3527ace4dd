//! Which file and line each step of a linked task comes from.

use std::rc::Rc;

use tapfleet_protocol::{Action, Invalid, Step, TaskRequest};

use super::files::Problem;
use crate::{fault::Fault, task_text::TaskText};

pub struct Source {
    pub path: String,
    pub document: TaskText,
}

impl Source {
    pub fn problem(&self, Fault { line, message }: Fault) -> Problem {
        Problem {
            file: self.path.clone(),
            line,
            message,
        }
    }
}

pub struct Origins {
    pub own: Rc<Source>,
    /// By the path of their `run_flow` step with a dot after it, outer ones first.
    included: Vec<(String, Rc<Source>)>,
}

impl Origins {
    pub fn new(own: Rc<Source>) -> Self {
        Self {
            own,
            included: Vec::new(),
        }
    }

    pub fn include(&mut self, step: &str, source: Rc<Source>) {
        self.included.push((format!("{step}."), source));
    }

    /// The file that has this field of the task, and the field's path in it.
    pub fn of<'a>(&self, field: &'a str) -> (&Source, &'a str) {
        let inside = self.included.iter().rev().find_map(|(step, source)| {
            let rest = field.strip_prefix(step.as_str())?;
            rest.starts_with("steps[").then_some((&**source, rest))
        });
        inside.unwrap_or((&self.own, field))
    }

    pub fn problem(&self, field: &str, message: impl Into<String>) -> Problem {
        let (source, field) = self.of(field);
        source.problem(Fault::new(source.document.line(field), message))
    }

    pub fn invalid(&self, invalid: &Invalid) -> Problem {
        let (source, field) = self.of(&invalid.field);
        source.problem(
            source
                .document
                .fault(&Invalid::new(field, &invalid.message)),
        )
    }
}

/// A task's step lists, with their field names.
pub fn scripts(task: &mut TaskRequest) -> impl Iterator<Item = (&'static str, &mut Vec<Step>)> {
    let steps = task.steps.as_mut().map(|steps| ("steps", steps));
    [
        Some(("setup", &mut task.setup)),
        steps,
        Some(("teardown", &mut task.teardown)),
    ]
    .into_iter()
    .flatten()
}

/// Visits each step with its path and the blocks around it, the outermost first.
pub fn walk(task: &mut TaskRequest, visit: &mut dyn FnMut(&mut Step, &str, &[Action])) {
    for (field, steps) in scripts(task) {
        walk_list(steps, field, &mut Vec::new(), visit);
    }
}

fn walk_list(
    steps: &mut [Step],
    list: &str,
    blocks: &mut Vec<Action>,
    visit: &mut dyn FnMut(&mut Step, &str, &[Action]),
) {
    for (index, step) in steps.iter_mut().enumerate() {
        let path = format!("{list}[{index}]");
        visit(step, &path, blocks);
        if step.action.children().is_empty() {
            continue;
        }

        blocks.push(step.action.without_children());
        for (field, steps) in step.action.children_mut() {
            walk_list(steps, &format!("{path}.{field}"), blocks, visit);
        }
        blocks.pop();
    }
}

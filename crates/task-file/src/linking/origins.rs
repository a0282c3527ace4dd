//! Which file and line each step of a linked task comes from.

use std::{collections::HashMap, rc::Rc};

use tapfleet_protocol::{Action, Invalid, Step, TaskRequest};

use super::files::Problem;
use crate::{
    fault::{Fault, MOST_FAULTS},
    task_text::TaskText,
};

pub struct Source {
    pub path: String,
    pub document: TaskText,
}

impl Source {
    pub fn read(path: &str, text: &str) -> Self {
        Self {
            path: path.to_owned(),
            document: TaskText::read(text, MOST_FAULTS),
        }
    }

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
    /// By the path of their `run_flow` step.
    included: HashMap<String, Rc<Source>>,
}

impl Origins {
    pub fn new(own: Rc<Source>) -> Self {
        Self {
            own,
            included: HashMap::new(),
        }
    }

    pub fn include(&mut self, step: &str, source: Rc<Source>) {
        self.included.insert(step.to_owned(), source);
    }

    /// The file that has this field of the task, and the field's path in it.
    pub fn of<'a>(&self, field: &'a str) -> (&Source, &'a str) {
        let inside = field
            .rmatch_indices(".steps[")
            .find_map(|(dot, _)| Some((&**self.included.get(&field[..dot])?, &field[dot + 1..])));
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

        // Set aside meanwhile, so that the steps inside are not copied with their block.
        let inside = step.action.children_mut().into_iter();
        let inside: Vec<Vec<Step>> = inside.map(|(_, steps)| std::mem::take(steps)).collect();
        blocks.push(step.action.clone());
        for ((field, steps), own) in step.action.children_mut().into_iter().zip(inside) {
            *steps = own;
            walk_list(steps, &format!("{path}.{field}"), blocks, visit);
        }
        blocks.pop();
    }
}

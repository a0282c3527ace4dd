//! Makes one task of a task file and the files that it names, and finds all that is wrong with them.

mod files;
mod given;
mod graph;
mod include;
mod loops;
mod needs;
mod origins;
mod outermost;
mod size;
mod sub_flow;
mod table;
#[cfg(test)]
mod tests;

use std::{collections::BTreeSet, rc::Rc};

use serde_json::json;
use tapfleet_protocol::{Limits, TaskRequest};

pub use self::{
    files::{Files, Problem, Unreadable},
    given::GivenFile,
    needs::Need,
    outermost::{Outermost, outermost},
};
use self::{
    include::Includer,
    origins::{Origins, Source},
};
use crate::{fault::MOST_FAULTS, faulty};

pub struct Options<'a> {
    /// The task may also type these, which it does not list itself.
    pub secrets: &'a [String],
    /// Give every step its `source`. The steps of sub-flows, and of a task that heals, always get one.
    pub marks_every_step: bool,
    /// The variables that the task will be given, for which no sub-flow's default applies.
    pub variables: &'a [String],
    /// How many steps other files may add, and how many rows.
    pub most_steps: usize,
}

#[derive(Debug, Default)]
pub struct Linked {
    /// It is whole only if there are no problems.
    pub task: TaskRequest,
    pub problems: Vec<Problem>,
    pub needs: Vec<Need>,
    pub given: Vec<GivenFile>,
    /// The paths of its sub-flows and files of rows.
    pub included: BTreeSet<String>,
    /// The variables for which a sub-flow's default was taken.
    pub defaulted: BTreeSet<String>,
}

impl Linked {
    fn refused(mut problems: Vec<Problem>) -> Self {
        problems.sort();
        problems.dedup();
        Self {
            problems,
            ..Self::default()
        }
    }
}

pub fn link(path: &str, text: &str, files: &dyn Files, options: &Options<'_>) -> Linked {
    let own = Rc::new(Source::read(path, text));
    let faults = own.document.faults.iter().cloned();
    let mut problems: Vec<Problem> = faults.map(|it| own.problem(it)).collect();
    let Some(mut task) = own.document.task.clone() else {
        return Linked::refused(problems);
    };

    let marks_own_steps = options.marks_every_step || task.heal;
    let mut includer = match Includer::new(own, files, marks_own_steps, options.most_steps) {
        Ok(includer) => includer,
        Err(problem) => return Linked::refused([problems, vec![problem]].concat()),
    };
    let given = task.variables.keys().chain(options.variables);
    includer.scope.extend(given.cloned());
    for (field, steps) in origins::scripts(&mut task) {
        includer.fill(steps, field);
    }
    problems.append(&mut includer.problems);
    if includer.is_too_large() {
        return Linked::refused(problems);
    }
    for name in includer.secrets.iter().chain(options.secrets) {
        if !task.secrets.contains(name) {
            task.secrets.push(name.clone());
        }
    }

    let origins = &includer.origins;
    // A step that was set aside may have been the one that writes a list.
    if problems.is_empty() {
        problems.extend(loops::lists(&mut task, origins));
    }
    problems.extend(loops::columns(&mut task, origins));
    problems.extend(needs::secrets(&mut task, origins));
    problems.extend(invalid(&task, origins));
    problems.sort();
    problems.dedup();
    Linked {
        needs: needs::variables(&mut task, origins),
        given: given::files(&mut task, origins),
        task,
        problems,
        included: includer.included,
        defaulted: includer.defaulted,
    }
}

fn invalid(task: &TaskRequest, origins: &Origins) -> Vec<Problem> {
    // The limits are the API's to set.
    let unlimited = Limits {
        goal_chars: usize::MAX,
        steps: usize::MAX,
        labels: usize::MAX,
        ..Limits::default()
    };

    let (mut problems, mut rest) = (Vec::new(), None::<TaskRequest>);
    while problems.len() < MOST_FAULTS {
        let task = rest.as_ref().unwrap_or(task);
        let Err(invalid) = task.validate(&unlimited) else {
            break;
        };
        problems.push(origins.invalid(&invalid));

        let mut written = json!(task);
        let can_go_on = faulty::set_aside(&mut written, &invalid.field);
        rest = serde_json::from_value(written).ok().filter(|_| can_go_on);
        if rest.is_none() {
            break;
        }
    }
    problems
}

//! Makes one task of a task file and the files that it names, and finds all that is wrong with them.

mod files;
mod given;
mod include;
mod needs;
mod origins;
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
};
use self::{
    include::Includer,
    origins::{Origins, Source},
};
use crate::{fault::MOST_FAULTS, faulty, task_text::TaskText};

pub struct Options<'a> {
    /// The task may also type these, which it does not list itself.
    pub secrets: &'a [String],
    /// Give every step its `source`. The steps of sub-flows, and of a task that heals, always get one.
    pub marks_every_step: bool,
    /// How many steps sub-flows may add.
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
}

pub fn link(path: &str, text: &str, files: &dyn Files, options: &Options<'_>) -> Linked {
    let mut document = TaskText::read(text, MOST_FAULTS);
    let (task, faults) = (document.task.take(), std::mem::take(&mut document.faults));
    let own = Rc::new(Source {
        path: path.to_owned(),
        document,
    });
    let mut problems: Vec<Problem> = faults.into_iter().map(|it| own.problem(it)).collect();
    let Some(mut task) = task else {
        return Linked {
            problems,
            ..Linked::default()
        };
    };

    let marks_own_steps = options.marks_every_step || task.heal;
    let mut includer = Includer::new(own, files, marks_own_steps, options.most_steps);
    for (field, steps) in origins::scripts(&mut task) {
        includer.fill(steps, field);
    }
    problems.append(&mut includer.problems);
    for name in includer.secrets.iter().chain(options.secrets) {
        if !task.secrets.contains(name) {
            task.secrets.push(name.clone());
        }
    }

    let origins = &includer.origins;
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

//! Task files and Maestro flows on disk, with the pictures and the rows that go with them.

mod flows;
mod kinds;
mod listing;
mod options;
mod problem;
mod reader;
pub mod rows;
mod task_files;
pub mod uploads;
mod workspace;

use std::{collections::BTreeSet, path::PathBuf, rc::Rc};

use tapfleet_protocol::{TaskRequest, Variables};

pub use self::{
    flows::Flows,
    options::{Options, Purpose, pair},
    problem::{Problem, refuse},
    task_files::step,
};
use self::{reader::Draft, rows::Rows, uploads::Uploads};

#[derive(Default)]
pub struct Suite {
    pub entries: Vec<Entry>,
    pub rows: Option<Rows>,
    pub problems: Vec<Problem>,
    /// Where a sub-flow uses a variable that nobody gives.
    pub lacking: Vec<Problem>,
    /// How many files were judged.
    pub files: usize,
    /// What a person may expect to run, and why it does not.
    pub passed_over: Vec<Problem>,
}

pub struct Entry {
    pub task: TaskRequest,
    /// What a batch calls it, unless it has a name.
    pub file_name: Option<String>,
    pub attached: Attached,
}

/// What a task has on this machine, beside its request.
#[derive(Clone, Default)]
pub struct Attached {
    pub uploads: Uploads,
    pub flows: Option<Rc<Flows>>,
}

impl Suite {
    pub fn read(paths: &[PathBuf], options: &Options, purpose: Purpose) -> Self {
        let found = reader::read(paths, options, purpose);
        let mut suite = Self {
            problems: found.problems,
            files: found.files.len(),
            passed_over: found.passed_over,
            ..Self::default()
        };

        let wanted = found.drafts.iter().flat_map(|draft| match &draft.flows {
            Some(flows) => flows.words(),
            None => draft.task.variables_used(),
        });
        suite.read_rows(options, || wanted.collect());
        for draft in found.drafts {
            suite.add(draft, options);
        }

        // Each task that includes a file finds its problems again.
        for problems in [&mut suite.problems, &mut suite.lacking] {
            problems.sort();
            problems.dedup();
        }
        suite
    }

    pub fn of_goal(goal: &str, options: &Options) -> Self {
        let task = TaskRequest {
            goal: Some(goal.to_owned()),
            secrets: options.secrets.clone(),
            variables: options.variables.iter().cloned().collect(),
            ..TaskRequest::default()
        };
        let mut suite = Self::default();
        suite.read_rows(options, || task.variables_used());
        suite.entries.push(Entry {
            task,
            file_name: None,
            attached: Attached::default(),
        });
        suite
    }

    /// After a problem, it is not known which variables the tasks use.
    fn read_rows(&mut self, options: &Options, wanted: impl FnOnce() -> BTreeSet<String>) {
        let Some(file) = options.rows.as_ref().filter(|_| self.problems.is_empty()) else {
            return;
        };
        match rows::read(file, &wanted()) {
            Ok(rows) => self.rows = Some(rows),
            Err(why) => self.problems.push(Problem::unreadable(file, why)),
        }
    }

    fn add(&mut self, draft: Draft, options: &Options) {
        let (mut task, workspace) = (draft.task, draft.workspace);
        task.variables.extend(options.variables.iter().cloned());

        let rows: &[Variables] = self.rows.as_ref().map_or(&[], |it| &it.rows);
        let is_given = |name: &String| {
            let in_rows = options.rows.is_some() && rows.iter().all(|row| row.contains_key(name));
            in_rows || task.variables.contains_key(name)
        };
        let lacking = draft.needs.into_iter().filter(|it| !is_given(&it.variable));
        let lacking = lacking.map(|it| it.problem);
        self.lacking
            .extend(lacking.map(|it| workspace.problem(&it.file, it.line, it.message)));

        let mut uploads = uploads::find(&workspace, &task, &draft.given, rows, &mut self.problems);
        if let Some(flows) = &draft.flows {
            uploads.clone_from(&flows.uploads);
            self.problems
                .extend(options.platform.iter().flat_map(|it| flows.refusals(*it)));
        }
        self.entries.push(Entry {
            task,
            file_name: draft.file_name,
            attached: Attached {
                uploads,
                flows: draft.flows,
            },
        });
    }
}

//! Task files and Maestro flows on disk, with the pictures and the rows that go with them.

mod flows;
mod kinds;
mod listing;
mod options;
mod private;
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
    private::is_private,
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
    pub notes: Vec<Problem>,
    /// The folders in which a check found flows, and a run would find nothing.
    pub idle_folders: Vec<Problem>,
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
            notes: found.notes,
            idle_folders: found.idle_folders,
            ..Self::default()
        };

        let wanted = found.drafts.iter().flat_map(|draft| match &draft.flows {
            Some(flows) => flows.words(),
            None => &draft.task.variables_used() | &draft.defaulted,
        });
        suite.read_rows(options, || wanted.collect());
        for mut draft in found.drafts {
            if let Err(problem) = suite.prefer_columns(&mut draft, options, purpose) {
                suite.problems.push(problem);
            }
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

    /// Links a task again if columns replace its sub-flows' defaults. The rows cannot be read first,
    /// since their header is found by the variables that the tasks use.
    fn prefer_columns(
        &self,
        draft: &mut Draft,
        options: &Options,
        purpose: Purpose,
    ) -> Result<(), Problem> {
        let (Some(Rows { rows, .. }), Some(path)) = (&self.rows, &draft.path) else {
            return Ok(());
        };
        let is_in_some = |name: &&String| rows.iter().any(|row| row.contains_key(*name));
        let columns: Vec<String> = draft.defaulted.iter().filter(is_in_some).cloned().collect();
        if columns.is_empty() {
            return Ok(());
        }
        let is_lacking = |name: &&String| rows.iter().any(|row| !row.contains_key(*name));
        if let Some(name) = columns.iter().find(is_lacking) {
            let message = format!(
                "only some rows give {name:?}, and a sub-flow's default cannot stand in for the others: give it in every row, or in this file's `variables`"
            );
            return Err(draft.workspace.problem(path, 0, message));
        }

        let linked = task_files::read(&draft.workspace, path, options, purpose, &columns)?;
        (draft.task, draft.needs, draft.given) = (linked.task, linked.needs, linked.given);
        Ok(())
    }

    fn add(&mut self, draft: Draft, options: &Options) {
        let (mut task, workspace) = (draft.task, draft.workspace);
        let is_taken = |name: &str| draft.flows.as_ref().is_none_or(|it| it.takes(name));
        let taken = options.variables.iter().filter(|(name, _)| is_taken(name));
        task.variables.extend(taken.cloned());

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

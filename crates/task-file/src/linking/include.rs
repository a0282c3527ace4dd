//! Puts into a task's steps what they name in other files: sub-flows, rows and images.

use std::{
    collections::{BTreeSet, HashMap},
    rc::Rc,
};

use tapfleet_protocol::{Action, Invalid, Step, Variables, template};

use super::{
    files::{Files, Problem, Unreadable},
    origins::{Origins, Source},
    sub_flow, table,
};
use crate::{fault::MOST_FAULTS, task_text::TaskText};

/// Deeper ones would pass the depth that the API allows a request.
const MOST_NESTED_FILES: usize = 20;
const MOST_SOURCE_CHARS: usize = 300;

pub struct Includer<'a> {
    pub origins: Origins,
    pub problems: Vec<Problem>,
    /// The sub-flows and the files of rows.
    pub included: BTreeSet<String>,
    /// Those that the sub-flows list.
    pub secrets: BTreeSet<String>,
    files: &'a dyn Files,
    marks_own_steps: bool,
    most_steps: usize,
    included_steps: usize,
    /// The paths of the files that are being included, after the task's own.
    chain: Vec<String>,
    sources: HashMap<String, Rc<Source>>,
}

/// A step whose problem has been noted.
struct Refused;

impl<'a> Includer<'a> {
    pub fn new(
        own: Rc<Source>,
        files: &'a dyn Files,
        marks_own_steps: bool,
        most_steps: usize,
    ) -> Self {
        Self {
            chain: vec![own.path.clone()],
            origins: Origins::new(own),
            problems: Vec::new(),
            included: BTreeSet::new(),
            secrets: BTreeSet::new(),
            files,
            marks_own_steps,
            most_steps,
            included_steps: 0,
            sources: HashMap::new(),
        }
    }

    /// `list` is the path of the steps in the task.
    pub fn fill(&mut self, steps: &mut [Step], list: &str) {
        for (index, step) in steps.iter_mut().enumerate() {
            let path = format!("{list}[{index}]");
            if self.marks_own_steps || self.chain.len() > 1 {
                step.source.get_or_insert_with(|| self.place(&path));
            }
            if self.fill_step(&mut step.action, &path).is_err() {
                // So that validation finds nothing more to say of it.
                step.action = Action::Wait { duration_ms: 1 };
            }
        }
    }

    fn fill_step(&mut self, action: &mut Action, path: &str) -> Result<(), Refused> {
        self.fill_images(action, path);
        if let Action::RunFlow {
            file: Some(file),
            variables,
            steps,
        } = action
        {
            return match steps.first() {
                None => self.fill_sub_flow(file, variables, steps, path),
                // It has been filled in before, as by `--dry-run`.
                Some(first) if first.source.is_some() => Ok(()),
                Some(_) => Err(self.refuse(path, "run_flow has a file and steps: keep one")),
            };
        }

        for (field, steps) in action.children_mut() {
            self.fill(steps, &format!("{path}.{field}"));
        }
        if let Action::ForEach {
            list,
            items: items @ None,
            name,
            steps,
        } = action
            && !steps.is_empty()
            && let Some(written) = list.take_if(|list| Action::list_key(list).is_none())
        {
            if !written.contains('.') || written.contains("{{") {
                let message = format!(
                    "for_each cannot go through {written:?}: give output.KEY, a list in brackets, or a file of rows"
                );
                return Err(self.refuse(path, message));
            }
            let file = self.find(&written, path)?;
            self.included.insert(file.clone());
            let found = table::items(self.files, &file, Action::item_name(name), steps);
            *items = Some(found.map_err(|why| self.unreadable(&file, why, path))?);
        }
        Ok(())
    }

    /// Base64 has no dot, so whatever has one is a file's name.
    fn fill_images(&mut self, action: &mut Action, path: &str) {
        let images = action.targets_mut().flat_map(|(_, it)| &mut it.image);
        for image in images.filter(|image| image.contains('.')) {
            let read = self.find(image, path).and_then(|file| {
                let read = self.files.image(&file);
                read.map_err(|why| self.unreadable(&file, why, path))
            });
            if let Ok(base64) = read {
                *image = base64;
            }
        }
    }

    fn fill_sub_flow(
        &mut self,
        written: &str,
        arguments: &mut Variables,
        steps: &mut Vec<Step>,
        path: &str,
    ) -> Result<(), Refused> {
        if written.contains("{{") {
            let message = "a sub-flow is read before the task runs, so its name cannot have a placeholder: choose between files with an `if`";
            return Err(self.refuse(path, message));
        }
        let file = self.find(written, path)?;
        self.included.insert(file.clone());
        self.check_chain(&file, path)?;
        let source = self.source(&file, path)?;
        let flow = source.document.task.as_ref().ok_or(Refused)?;
        let own_steps = flow.steps.as_ref().filter(|steps| !steps.is_empty());
        let own_steps = own_steps.ok_or(Refused)?;
        self.count(own_steps, path)?;

        let problems_before = self.problems.len();
        steps.clone_from(own_steps);
        self.origins.include(path, source.clone());
        self.chain.push(file);
        self.fill(steps, &format!("{path}.steps"));
        self.chain.pop();

        // A step that was set aside may have been the one that uses an argument.
        let is_whole = source.document.faults.is_empty()
            && self.problems.len() == problems_before
            && self.included_steps <= self.most_steps;
        let unused = sub_flow::unused(written, arguments, steps);
        for (name, message) in unused.into_iter().filter(|_| is_whole) {
            self.refuse(&format!("{path}.variables.{name}"), message);
        }
        for (name, value) in &flow.variables {
            let default = || template::escape(value);
            arguments.entry(name.clone()).or_insert_with(default);
        }
        self.secrets.extend(flow.secrets.iter().cloned());
        Ok(())
    }

    fn check_chain(&mut self, file: &str, path: &str) -> Result<(), Refused> {
        let message = match self.chain.iter().position(|outer| outer == file) {
            Some(first) => format!(
                "{file} includes itself ({} -> {file}): take this run_flow out, or use repeat",
                self.chain[first..].join(" -> ")
            ),
            None if self.chain.len() > MOST_NESTED_FILES => {
                format!(
                    "sub-flows are nested over {MOST_NESTED_FILES} deep here: join some of them"
                )
            }
            None => return Ok(()),
        };
        Err(self.refuse(path, message))
    }

    /// Counted before they are copied, since files that include each other twice double at each level.
    fn count(&mut self, steps: &[Step], path: &str) -> Result<(), Refused> {
        if self.included_steps > self.most_steps {
            return Err(Refused);
        }
        self.included_steps += Step::all_in(steps).count();
        if self.included_steps <= self.most_steps {
            return Ok(());
        }
        let message = format!(
            "with this sub-flow, {} has over {} steps when written out: include fewer, or use repeat or for_each",
            self.origins.own.path, self.most_steps
        );
        Err(self.refuse(path, message))
    }

    /// A sub-flow's own problems are noted when it is first read.
    fn source(&mut self, file: &str, path: &str) -> Result<Rc<Source>, Refused> {
        if let Some(known) = self.sources.get(file) {
            return Ok(known.clone());
        }
        let text = self.files.text(file);
        let text = text.map_err(|why| self.unreadable(file, why, path))?;
        let source = Rc::new(Source {
            path: file.to_owned(),
            document: TaskText::read(&text, MOST_FAULTS),
        });

        let document = &source.document;
        let refusals: Vec<Invalid> = document.task.iter().flat_map(sub_flow::refusals).collect();
        let refusals = refusals.iter().map(|invalid| document.fault(invalid));
        let faults = document.faults.iter().cloned().chain(refusals);
        self.problems.extend(faults.map(|it| source.problem(it)));
        self.sources.insert(file.to_owned(), source.clone());
        Ok(source)
    }

    fn find(&mut self, written: &str, path: &str) -> Result<String, Refused> {
        let found = self.files.find(&self.origins.of(path).0.path, written);
        found.map_err(|why| self.refuse(path, why))
    }

    fn unreadable(&mut self, file: &str, why: Unreadable, path: &str) -> Refused {
        let Some(line) = why.line else {
            return self.refuse(path, format!("{file}: {}", why.message));
        };
        self.problems.push(Problem {
            file: file.to_owned(),
            line,
            message: why.message,
        });
        Refused
    }

    fn refuse(&mut self, path: &str, message: impl Into<String>) -> Refused {
        self.problems.push(self.origins.problem(path, message));
        Refused
    }

    /// As in `login.yaml:12`. Of a very long path, its end.
    fn place(&self, path: &str) -> String {
        let (source, field) = self.origins.of(path);
        let place = format!("{}:{}", source.path, source.document.line(field));
        let excess = place.chars().count().saturating_sub(MOST_SOURCE_CHARS);
        place.chars().skip(excess).collect()
    }
}

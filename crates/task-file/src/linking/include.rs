//! Puts into a task's steps what they name in other files: sub-flows, rows and images.

use std::{
    collections::{BTreeSet, HashMap},
    rc::Rc,
};

use serde_json::Value;
use tapfleet_protocol::{Action, Invalid, Step, Variables, template};

use super::{
    files::{Files, Problem, Unreadable},
    graph::Graph,
    origins::{Origins, Source},
    size::Size,
    sub_flow, table,
};

const MOST_SOURCE_CHARS: usize = 300;

pub struct Includer<'a> {
    pub origins: Origins,
    pub problems: Vec<Problem>,
    /// The sub-flows and the files of rows.
    pub included: BTreeSet<String>,
    /// Those that the sub-flows list.
    pub secrets: BTreeSet<String>,
    /// The variables for which a sub-flow's default was taken.
    pub defaulted: BTreeSet<String>,
    /// The variables that are given from outside the step that is being filled in.
    pub scope: Vec<String>,
    files: &'a dyn Files,
    graph: Graph<'a>,
    marks_own_steps: bool,
    most_steps: usize,
    size: Size,
    /// How many sub-flows are around the step that is being filled in.
    depth: usize,
    judged: BTreeSet<String>,
    /// By the file and the field of their `for_each`.
    tables: HashMap<(String, String), Table>,
}

type Table = Result<Rc<[Value]>, Unreadable>;

/// A step whose problem has been noted.
struct Refused;

impl<'a> Includer<'a> {
    /// It refuses sub-flows that go in a circle, or are too deep or too large.
    pub fn new(
        own: Rc<Source>,
        files: &'a dyn Files,
        marks_own_steps: bool,
        most_steps: usize,
    ) -> Result<Self, Problem> {
        let mut graph = Graph::new(files, most_steps);
        Ok(Self {
            size: graph.added_to(&own)?,
            origins: Origins::new(own),
            problems: Vec::new(),
            included: graph.paths(),
            secrets: BTreeSet::new(),
            defaulted: BTreeSet::new(),
            scope: Vec::new(),
            files,
            graph,
            marks_own_steps,
            most_steps,
            depth: 0,
            judged: BTreeSet::new(),
            tables: HashMap::new(),
        })
    }

    /// Then the rest of the steps have not been filled in.
    pub fn is_too_large(&self) -> bool {
        self.size.excess(self.most_steps).is_some()
    }

    /// `list` is the path of the steps in the task.
    pub fn fill(&mut self, steps: &mut [Step], list: &str) {
        for (index, step) in steps.iter_mut().enumerate() {
            if self.is_too_large() {
                return;
            }
            let path = format!("{list}[{index}]");
            if self.marks_own_steps || self.depth > 0 {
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

        let outer = self.scope.len();
        match action {
            Action::ForEach { name, .. } => self.scope.push(Action::item_name(name).to_owned()),
            Action::RunFlow { variables, .. } => self.scope.extend(variables.keys().cloned()),
            _ => {}
        }
        for (field, steps) in action.children_mut() {
            self.fill(steps, &format!("{path}.{field}"));
        }
        self.scope.truncate(outer);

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
            *items = Some(self.rows(&written, Action::item_name(name), steps, path)?);
        }
        Ok(())
    }

    fn rows(
        &mut self,
        written: &str,
        item: &str,
        steps: &[Step],
        path: &str,
    ) -> Result<Vec<Value>, Refused> {
        if self.is_too_large() {
            return Err(Refused);
        }
        let file = self.find(written, path)?;
        self.included.insert(file.clone());

        let (source, field) = self.origins.of(path);
        let known = self.tables.entry((source.path.clone(), field.to_owned()));
        let read = || table::items(self.files, &file, item, steps).map(Rc::from);
        let rows = known.or_insert_with(read).clone();
        let rows = rows.map_err(|why| self.unreadable(&file, why, path))?;
        self.count(Size::of_rows(&rows), &file, path)?;
        Ok(rows.to_vec())
    }

    /// Base64 has no dot, so whatever has one is a file's name.
    fn fill_images(&mut self, action: &mut Action, path: &str) {
        let images = action.targets_mut().flat_map(|(_, it)| &mut it.image);
        for image in images.filter(|image| image.contains('.')) {
            let read = self.find(image, path).and_then(|file| {
                let read = self.files.image(&file);
                let base64 = read.map_err(|why| self.unreadable(&file, why, path))?;
                self.count(Size::of_text(&base64), &file, path)?;
                Ok(base64)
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
        let source = self.source(&file, path)?;
        let flow = source.document.task.as_ref().ok_or(Refused)?;
        let own_steps = flow.steps.as_ref().filter(|steps| !steps.is_empty());
        steps.clone_from(own_steps.ok_or(Refused)?);
        self.origins.include(path, source.clone());

        let (outer, problems_before) = (self.scope.len(), self.problems.len());
        self.scope.extend(arguments.keys().cloned());
        let mut defaults = flow.variables.clone();
        defaults.retain(|name, _| !self.scope.contains(name));
        self.scope.extend(defaults.keys().cloned());
        self.depth += 1;
        self.fill(steps, &format!("{path}.steps"));
        self.depth -= 1;
        self.scope.truncate(outer);

        // A step that was set aside may have been the one that uses an argument.
        let is_whole = source.document.faults.is_empty() && self.problems.len() == problems_before;
        if is_whole && !arguments.is_empty() {
            for (name, message) in sub_flow::unused(written, arguments, steps) {
                self.refuse(&format!("{path}.variables.{name}"), message);
            }
        }
        for (name, value) in defaults {
            self.defaulted.insert(name.clone());
            arguments.insert(name, template::escape(&value));
        }
        self.secrets.extend(flow.secrets.iter().cloned());
        Ok(())
    }

    /// Rows and images are counted before they are put in. The sub-flows have been already.
    fn count(&mut self, more: Size, file: &str, path: &str) -> Result<(), Refused> {
        if self.is_too_large() {
            return Err(Refused);
        }
        self.size.add(more);
        let Some(excess) = self.size.excess(self.most_steps) else {
            return Ok(());
        };
        let message = format!(
            "with {file}, {} has {excess} when written out: include it less often, or make it smaller",
            self.origins.own.path
        );
        Err(self.refuse(path, message))
    }

    /// A sub-flow's own problems are noted when it is first included.
    fn source(&mut self, file: &str, path: &str) -> Result<Rc<Source>, Refused> {
        let source = self.graph.source(file);
        let source = source.map_err(|why| self.unreadable(file, why, path))?;
        if !self.judged.insert(file.to_owned()) {
            return Ok(source);
        }

        let document = &source.document;
        let refusals: Vec<Invalid> = document.task.iter().flat_map(sub_flow::refusals).collect();
        let refusals = refusals.iter().map(|invalid| document.fault(invalid));
        let faults = document.faults.iter().cloned().chain(refusals);
        self.problems.extend(faults.map(|it| source.problem(it)));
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

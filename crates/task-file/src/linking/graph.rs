//! Which files a task file includes, and how large it would be, before anything is copied.

use std::{
    collections::{BTreeSet, HashMap},
    rc::Rc,
};

use tapfleet_protocol::{Action, Step};

use super::{
    files::{Files, Problem, Unreadable},
    origins::Source,
    size::Size,
};
use crate::fault::Fault;

/// Deeper ones would pass the depth that the API allows a request.
const MOST_NESTED_FILES: usize = 20;

/// Each file is read and measured once.
pub struct Graph<'a> {
    files: &'a dyn Files,
    most_steps: usize,
    sources: HashMap<String, Result<Rc<Source>, Unreadable>>,
    extents: HashMap<String, Extent>,
    /// The files that are being measured, each included by the one before.
    chain: Vec<String>,
}

/// Of a sub-flow with all that it includes.
#[derive(Clone, Copy, Default)]
struct Extent {
    size: Size,
    height: usize,
}

impl<'a> Graph<'a> {
    pub fn new(files: &'a dyn Files, most_steps: usize) -> Self {
        Self {
            files,
            most_steps,
            sources: HashMap::new(),
            extents: HashMap::new(),
            chain: Vec::new(),
        }
    }

    pub fn source(&mut self, file: &str) -> Result<Rc<Source>, Unreadable> {
        let read = || Ok(Rc::new(Source::read(file, &self.files.text(file)?)));
        let known = self.sources.entry(file.to_owned());
        known.or_insert_with(read).clone()
    }

    pub fn paths(&self) -> BTreeSet<String> {
        self.sources.keys().cloned().collect()
    }

    /// What its sub-flows add to a task, or the first reason why they cannot be written out.
    pub fn added_to(&mut self, own: &Source) -> Result<Size, Problem> {
        Ok(self.extent(own, Size::default())?.size)
    }

    fn extent(&mut self, source: &Source, size: Size) -> Result<Extent, Problem> {
        let mut extent = Extent { size, height: 0 };
        self.chain.push(source.path.clone());
        for (field, file) in sub_flows(source, self.files) {
            let refusal = |it: String| source.problem(Fault::new(source.document.line(&field), it));
            self.check_chain(&file).map_err(refusal)?;

            let inner = self.sub_flow(&file)?;
            extent.size.add(inner.size);
            extent.height = extent.height.max(inner.height + 1);
            if let Some(excess) = extent.size.excess(self.most_steps) {
                let path = &source.path;
                return Err(refusal(format!(
                    "with this sub-flow, {path} has {excess} when written out: include fewer, or use repeat or for_each"
                )));
            }
        }
        self.chain.pop();
        Ok(extent)
    }

    fn sub_flow(&mut self, file: &str) -> Result<Extent, Problem> {
        if let Some(known) = self.extents.get(file) {
            return Ok(*known);
        }
        // The step that names it is refused when it is filled in.
        let Ok(source) = self.source(file) else {
            return Ok(Extent::default());
        };
        let steps = source
            .document
            .task
            .as_ref()
            .and_then(|it| it.steps.as_ref());
        let size = steps.map(|it| Size::of_steps(it)).unwrap_or_default();

        let extent = self.extent(&source, size)?;
        self.extents.insert(file.to_owned(), extent);
        Ok(extent)
    }

    fn check_chain(&self, file: &str) -> Result<(), String> {
        if let Some(first) = self.chain.iter().position(|outer| outer == file) {
            return Err(format!(
                "{file} includes itself ({} -> {file}): take this run_flow out, or use repeat",
                self.chain[first..].join(" -> ")
            ));
        }
        let height = self.extents.get(file).map_or(0, |it| it.height);
        if self.chain.len() + height > MOST_NESTED_FILES {
            return Err(format!(
                "sub-flows are nested over {MOST_NESTED_FILES} deep here: join some of them"
            ));
        }
        Ok(())
    }
}

/// The path of each `run_flow` step that is yet to be filled in, and that of its file.
pub fn sub_flows(source: &Source, files: &dyn Files) -> Vec<(String, String)> {
    named(source, files, |action| match action {
        Action::RunFlow { file, steps, .. } if steps.is_empty() => file.as_deref(),
        _ => None,
    })
}

/// The same for the files of rows.
pub fn tables(source: &Source, files: &dyn Files) -> Vec<(String, String)> {
    named(source, files, |action| match action {
        Action::ForEach { list, .. } => list.as_deref().filter(|it| Action::list_key(it).is_none()),
        _ => None,
    })
}

fn named(
    source: &Source,
    files: &dyn Files,
    name: fn(&Action) -> Option<&str>,
) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for (field, steps) in source.document.task.iter().flat_map(|it| it.scripts()) {
        with_paths(steps, field, &mut all);
    }
    let found = |(path, step): (String, &Step)| {
        let written = name(&step.action).filter(|it| !it.contains("{{"))?;
        Some((path, files.find(&source.path, written).ok()?))
    };
    all.into_iter().filter_map(found).collect()
}

fn with_paths<'a>(steps: &'a [Step], list: &str, all: &mut Vec<(String, &'a Step)>) {
    for (index, step) in steps.iter().enumerate() {
        let path = format!("{list}[{index}]");
        all.push((path.clone(), step));
        for (field, inside) in step.action.children() {
            with_paths(inside, &format!("{path}.{field}"), all);
        }
    }
}

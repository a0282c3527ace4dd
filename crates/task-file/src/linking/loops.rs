//! A `for_each` that cannot work: it has no list, or its items lack a column.

use std::collections::BTreeSet;

use serde_json::Value;
use tapfleet_protocol::{
    Action, Step, TaskRequest, nearest,
    template::{self, Placeholder},
};

use super::{
    files::Problem,
    origins::{Origins, walk},
    table::has_column,
};

/// Each step that uses a column which no item of the loops around it has.
pub fn columns(task: &mut TaskRequest, origins: &Origins) -> Vec<Problem> {
    let mut problems = Vec::new();
    walk(task, &mut |step, path, blocks| {
        let lists = blocks.iter().filter_map(|block| match block {
            Action::ForEach { items, name, .. } => Some((items.as_deref(), name)),
            _ => None,
        });
        // What a list that is read holds is not known yet.
        let known = lists.map(|(items, name)| Some((items.filter(|it| !it.is_empty())?, name)));
        let known: Vec<_> = known.collect::<Option<_>>().unwrap_or_default();
        let Some((_, name)) = known.last() else {
            return;
        };

        let items = || known.iter().flat_map(|(items, _)| *items);
        for text in step.templates() {
            for placeholder in template::placeholders(&text) {
                if let Placeholder::Row(column) = placeholder
                    && !items().any(|item| has_column(item, column))
                {
                    let remedy = remedy(items(), Action::item_name(name));
                    let message = format!("the for_each has no column {column:?}: {remedy}");
                    problems.push(origins.problem(path, message));
                }
            }
        }
    });
    problems
}

fn remedy<'a>(items: impl Iterator<Item = &'a Value>, item: &str) -> String {
    let keys = items.filter_map(Value::as_object).flat_map(|it| it.keys());
    let columns: BTreeSet<&str> = keys.map(String::as_str).collect();
    if columns.is_empty() {
        return format!("write {} for its item", Placeholder::Variable(item));
    }
    let columns: Vec<&str> = columns.into_iter().take(20).collect();
    format!("use one of {}", columns.join(", "))
}

/// Each `for_each` over a key of the output that no step before it can write.
pub fn lists(task: &mut TaskRequest, origins: &Origins) -> Vec<Problem> {
    let (has_goal, mut written, mut problems) = (task.goal.is_some(), Keys::default(), Vec::new());
    walk(task, &mut |step, path, _| {
        written.may_be_any |= has_goal && path.starts_with("teardown");
        if let Action::ForEach {
            list: Some(list), ..
        } = &step.action
            && let Some(key) = Action::list_key(list)
            && !written.may_be_any
            && !written.names.contains(key)
        {
            let remedy = match nearest(key, written.names.iter().map(String::as_str)) {
                Some(meant) => format!("did you mean output.{meant}?"),
                None => format!("read a list with `into: {key}` first"),
            };
            let message = format!("no step before this one writes output.{key}: {remedy}");
            problems.push(origins.problem(path, message));
        }

        match &step.action {
            // A round may use what the round before it wrote.
            Action::Repeat { steps, .. } | Action::ForEach { steps, .. } => {
                Step::all_in(steps).for_each(|inner| written.note(&inner.action));
            }
            action => written.note(action),
        }
    });
    problems
}

#[derive(Default)]
struct Keys {
    names: BTreeSet<String>,
    /// A model chooses its own.
    may_be_any: bool,
}

impl Keys {
    fn note(&mut self, action: &Action) {
        match action {
            Action::Read { into, .. }
            | Action::AskHuman {
                into: Some(into),
                secret: false,
                ..
            } => drop(self.names.insert(into.clone())),
            Action::Goal { .. } => self.may_be_any = true,
            _ => {}
        }
    }
}

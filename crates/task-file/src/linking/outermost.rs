//! Which of a folder's task files run by themselves.

use std::collections::{BTreeMap, BTreeSet};

use super::{files::Files, graph, origins::Source};

#[derive(Debug, Default)]
pub struct Outermost {
    /// In the order in which they were given.
    pub tasks: Vec<String>,
    /// Each of the others, and the first task that includes it.
    pub parts: BTreeMap<String, String>,
    pub has_sub_flows: bool,
}

/// Of files that only include each other, the first is a task, to be refused.
pub fn outermost(paths: &[String], files: &dyn Files) -> Outermost {
    let (includes, has_sub_flows) = includes(paths, files);
    let by_any: BTreeSet<&String> = includes.values().flatten().collect();
    let (inner, outer): (Vec<_>, Vec<_>) = paths.iter().partition(|it| by_any.contains(it));

    let mut owners = BTreeMap::new();
    for task in outer.into_iter().chain(inner) {
        let mut waiting = vec![task];
        while let Some(file) = waiting.pop() {
            if !owners.contains_key(file) {
                owners.insert(file, task);
                waiting.extend(includes.get(file).into_iter().flatten());
            }
        }
    }

    let mut found = Outermost {
        has_sub_flows,
        ..Outermost::default()
    };
    for path in paths {
        match owners.get(path).filter(|owner| **owner != path) {
            Some(owner) => drop(found.parts.insert(path.clone(), (*owner).clone())),
            None => found.tasks.push(path.clone()),
        }
    }
    found
}

/// What each file names itself, and whether any of that is a sub-flow.
fn includes(paths: &[String], files: &dyn Files) -> (BTreeMap<String, BTreeSet<String>>, bool) {
    let (mut includes, mut has_sub_flows) = (BTreeMap::new(), false);
    let mut waiting = paths.to_vec();
    while let Some(path) = waiting.pop() {
        if includes.contains_key(&path) {
            continue;
        }
        let source = Source::read(&path, &files.text(&path).unwrap_or_default());
        let sub_flows = graph::sub_flows(&source, files);
        has_sub_flows |= !sub_flows.is_empty();
        waiting.extend(sub_flows.iter().map(|(_, file)| file.clone()));

        let named = sub_flows.into_iter().chain(graph::tables(&source, files));
        includes.insert(path, named.map(|(_, file)| file).collect());
    }
    (includes, has_sub_flows)
}

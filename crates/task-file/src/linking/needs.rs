//! The variables and secrets that a linked task uses, and has not been given.

use tapfleet_protocol::{
    Action, TaskRequest,
    template::{self, Placeholder},
};

use super::{
    files::Problem,
    origins::{Origins, walk},
};

/// A variable that a sub-flow or a loop uses, and that no file gives. It is a problem unless the command line does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need {
    pub variable: String,
    pub problem: Problem,
}

/// The task's own steps may take a variable from the device, so there only a loop's item is a need.
pub fn variables(task: &mut TaskRequest, origins: &Origins) -> Vec<Need> {
    let (given, mut needs) = (task.variables.clone(), Vec::new());
    walk(task, &mut |step, path, blocks| {
        let is_own = origins.of(path).0.path == origins.own.path;
        for variable in step
            .templates()
            .iter()
            .flat_map(|it| template::variables(it))
        {
            if given.contains_key(&variable) || blocks.iter().any(|it| gives(it, &variable)) {
                continue;
            }
            let message = match other_item_name(blocks, &variable) {
                Some(name) => format!(
                    "nothing gives the variable {variable:?}, since the for_each has `as: {name}`: write {}",
                    Placeholder::Variable(name)
                ),
                None if is_own => continue,
                None => format!(
                    "{} gives no value for the variable {variable:?}: add it to the `variables` of the run_flow step, or give -e {variable}=VALUE",
                    origins.own.path
                ),
            };
            let problem = origins.problem(path, message);
            needs.push(Need { variable, problem });
        }
    });
    needs
}

/// What the innermost loop calls its item, if the variable is the usual name for that.
fn other_item_name<'a>(blocks: &'a [Action], variable: &str) -> Option<&'a str> {
    let name = blocks.iter().rev().find_map(|block| match block {
        Action::ForEach { name, .. } => name.as_deref(),
        _ => None,
    });
    name.filter(|_| variable == Action::item_name(&None))
}

fn gives(block: &Action, variable: &str) -> bool {
    match block {
        Action::RunFlow { variables, .. } => variables.contains_key(variable),
        Action::ForEach { name, .. } => Action::item_name(name) == variable,
        _ => false,
    }
}

/// Names the first step that uses each unlisted secret. That secret is then listed, to be reported once.
pub fn secrets(task: &mut TaskRequest, origins: &Origins) -> Vec<Problem> {
    let (mut unlisted, mut found) = (task.unlisted_secrets(), Vec::new());
    walk(task, &mut |step, path, _| {
        for text in step.templates() {
            for placeholder in template::placeholders(&text) {
                if let Placeholder::Secret(name) = placeholder
                    && unlisted.remove(name)
                {
                    let message = format!("secrets: must list {name:?}, since this step uses it");
                    found.push((name.to_owned(), origins.problem(path, message)));
                }
            }
        }
    });

    let (names, problems): (Vec<_>, _) = found.into_iter().unzip();
    task.secrets.extend(names);
    problems
}

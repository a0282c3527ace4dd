//! Task files in our own format.

use anyhow::Context;
use base64::{Engine, engine::general_purpose::STANDARD};
use tapfleet_protocol::Step;
use tapfleet_task_file::{Linked, link, parse_step};

use super::{
    options::{Options, Purpose},
    problem::Problem,
    workspace::Workspace,
};

/// The most that an API can be set to take. Its own limit is for it to apply.
const MOST_STEPS: usize = 100_000;

/// `columns` are the variables that each row gives.
pub fn read(
    workspace: &Workspace,
    path: &str,
    options: &Options,
    purpose: Purpose,
    columns: &[String],
) -> Result<Linked, Problem> {
    let text = workspace.read(path);
    let text = text.map_err(|why| Problem::unreadable(&workspace.shown(path), why))?;
    let given = options.variables.iter().map(|(name, _)| name);
    let variables: Vec<String> = given.chain(columns).cloned().collect();
    let linking = tapfleet_task_file::Options {
        secrets: &options.secrets,
        variables: &variables,
        marks_every_step: purpose == Purpose::Run { names_lines: true },
        most_steps: MOST_STEPS,
    };
    Ok(link(path, &text, workspace, &linking))
}

/// One step from the command line. Its images are named from the current folder.
pub fn step(text: &str) -> anyhow::Result<Step> {
    let mut step = parse_step(text)?;
    let images = step.action.targets_mut().flat_map(|(_, it)| &mut it.image);
    // Base64 has no dot, so whatever has one is a file's name.
    for image in images.filter(|image| image.contains('.')) {
        let bytes = std::fs::read(&image);
        *image =
            STANDARD.encode(bytes.with_context(|| format!("the image {image} cannot be read"))?);
    }
    Ok(step)
}

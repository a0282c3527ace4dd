//! Task files in our own format.

use std::collections::BTreeSet;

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

pub fn read(
    workspace: &Workspace,
    path: &str,
    options: &Options,
    purpose: Purpose,
) -> Result<Linked, Problem> {
    let text = workspace.read(path);
    let text = text.map_err(|why| Problem::unreadable(&workspace.shown(path), why))?;
    let linking = tapfleet_task_file::Options {
        secrets: &options.secrets,
        marks_every_step: purpose == Purpose::Run { names_lines: true },
        most_steps: MOST_STEPS,
    };
    Ok(link(path, &text, workspace, &linking))
}

/// Leaves out the files that run as a part of others. Those that only include each other stay, to be refused.
pub fn keep_outermost(files: &mut Vec<(String, Linked)>) {
    let included = |files: &mut dyn Iterator<Item = &(String, Linked)>| -> BTreeSet<String> {
        files.flat_map(|(_, it)| &it.included).cloned().collect()
    };
    let by_any = included(&mut files.iter());
    let by_outermost = included(&mut files.iter().filter(|(path, _)| !by_any.contains(path)));
    files.retain(|(path, _)| !by_outermost.contains(path));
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

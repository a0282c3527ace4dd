//! Task files on disk, with the pictures and the rows that go with them.

mod images;
pub mod rows;
pub mod uploads;

use std::path::Path;

use anyhow::anyhow;
use tapfleet_protocol::{Limits, Step, TaskRequest};
use tapfleet_task_file::{Fault, parse_step, parse_with_secrets};

use crate::text_file;

/// `secrets` are those that the command line adds.
pub fn read(path: &Path, secrets: &[String]) -> anyhow::Result<TaskRequest> {
    let located = |Fault { line, message }| anyhow!("{}:{line}: {message}", path.display());
    // The limits are the API's to set.
    let unlimited = Limits {
        goal_chars: usize::MAX,
        steps: usize::MAX,
        labels: usize::MAX,
        ..Limits::default()
    };
    let mut request =
        parse_with_secrets(&text_file::read(path)?, &unlimited, secrets).map_err(located)?;
    let folder = path.parent().unwrap_or(path);
    for steps in request.scripts_mut() {
        images::read_in(steps, folder)?;
    }
    Ok(request)
}

pub fn step(text: &str) -> anyhow::Result<Step> {
    let mut step = parse_step(text)?;
    images::read_in(std::slice::from_mut(&mut step), Path::new(""))?;
    Ok(step)
}

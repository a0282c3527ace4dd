//! Task files on disk, with the pictures and the rows that go with them.

mod images;
pub mod rows;

use std::path::Path;

use anyhow::anyhow;
use tapfleet_protocol::{Limits, Step, TaskRequest};
use tapfleet_task_file::{Fault, parse, parse_step};

use crate::text_file;

pub fn read(path: &Path) -> anyhow::Result<TaskRequest> {
    let located = |Fault { line, message }| anyhow!("{}:{line}: {message}", path.display());
    // The limits are the API's to set.
    let unlimited = Limits {
        goal_chars: usize::MAX,
        steps: usize::MAX,
        labels: usize::MAX,
        ..Limits::default()
    };
    let mut request = parse(&text_file::read(path)?, &unlimited).map_err(located)?;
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

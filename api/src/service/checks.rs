//! Checks tasks, actions and batches. What may take a while is checked off the async threads.

use std::sync::Arc;

use tapfleet_protocol::{
    Action, BatchRequest, Invalid, Labels, Limits, Match, Step, Target, TaskRequest,
};
use tapfleet_screen::Template;

use super::flows;
use crate::{
    Api,
    caller::Caller,
    error::{Error, Result},
    json_stats::JsonStats,
};

/// Gives it back with the labels that its flows need.
pub async fn task(api: &Api, caller: &Caller, mut task: TaskRequest) -> Result<TaskRequest> {
    let (limits, is_slow) = (
        api.limits,
        task.output_schema.is_some() || task.maestro.is_some() || task.all_steps().any(is_slow),
    );
    let check = move || {
        task.validate(&limits)?;
        check_images(task.all_steps()).map_err(|fault| fault.under("steps"))?;
        task.labels.extend(flows::check(&task)?);
        Ok(task)
    };
    if is_slow {
        api.capacity.compute(caller.token_id, check).await
    } else {
        check()
    }
}

pub async fn action(api: &Api, caller: &Caller, step: Step) -> Result<Step> {
    let is_slow = is_slow(&step);
    let check = move || {
        step.validate_alone()?;
        check_images([&step])?;
        Ok(step)
    };
    if is_slow {
        api.capacity.compute(caller.token_id, check).await
    } else {
        check()
    }
}

/// Gives, for each of its tasks, the labels that its flows need.
pub async fn batch(api: &Api, caller: &Caller, batch: Arc<BatchRequest>) -> Result<Vec<Labels>> {
    let limits = api.limits;
    api.capacity
        .compute(caller.token_id, move || check_batch(&batch, &limits))
        .await
}

/// What a batch comes to once each of its tasks has been copied for each row.
#[derive(Default)]
pub struct BatchSize {
    pub tasks: usize,
    bytes: usize,
    rows: usize,
    row_bytes: usize,
    longest_row: usize,
}

impl BatchSize {
    /// Before any task has been added.
    pub fn of_rows(batch: &BatchRequest) -> Self {
        let Some(rows) = &batch.rows else {
            return Self {
                rows: 1,
                ..Self::default()
            };
        };
        let lengths = rows.iter().map(|row| {
            row.iter()
                .map(|(name, value)| name.len() + value.len())
                .sum::<usize>()
        });
        let (row_bytes, longest_row) = lengths.fold((0, 0), |(sum, most), length| {
            (sum + length, length.max(most))
        });
        Self {
            rows: rows.len(),
            row_bytes,
            longest_row,
            ..Self::default()
        }
    }

    /// Adds a task of this length on this many devices.
    pub fn add(&mut self, task_bytes: usize, devices: usize, limits: &Limits) -> Result<()> {
        self.tasks += devices * self.rows;
        if self.tasks > limits.batch_tasks {
            return Err(Limits::exceeded(
                "",
                "batch_tasks",
                limits.batch_tasks,
                "tasks in a batch",
            )
            .into());
        }
        self.bytes += devices * (self.rows * task_bytes + self.row_bytes);
        if self.bytes > limits.batch_bytes {
            let unit = "bytes in a batch, where each task counts once for each row and device";
            return Err(Limits::exceeded("", "batch_bytes", limits.batch_bytes, unit).into());
        }
        Ok(())
    }
}

/// Of a task whose JSON has `json_bytes`. Each row gets only the files that it names, if that can be told.
pub fn stored_bytes(task: &TaskRequest, json_bytes: usize, batch: &BatchRequest) -> Result<usize> {
    if batch.rows.is_none() || task.files.is_empty() || task.chooses_files() {
        return Ok(json_bytes);
    }
    Ok(json_bytes - serde_json::to_vec(&task.files)?.len())
}

fn check_batch(batch: &BatchRequest, limits: &Limits) -> Result<Vec<Labels>> {
    let mut size = BatchSize::of_rows(batch);
    let mut check = |task: &TaskRequest| {
        let json = serde_json::to_vec(task)?;
        size.add(stored_bytes(task, json.len(), batch)?, 1, limits)?;
        // A batch is no way round the limits of a task that is sent alone.
        JsonStats::of(&json).check("body_bytes", limits.body_bytes)?;
        if json.len() + size.longest_row
            > limits.body_bytes + images(task.all_steps()).map(str::len).sum::<usize>()
        {
            return Err(Limits::exceeded(
                "",
                "body_bytes",
                limits.body_bytes,
                "bytes in a task with its row",
            )
            .into());
        }
        check_images(task.all_steps()).map_err(|fault| Error::from(fault.under("steps")))
    };
    for (index, task) in batch.tasks.iter().enumerate() {
        check(task).map_err(|error: Error| error.under(&format!("tasks[{index}]")))?;
    }
    batch.validate(limits)?;

    let check_flows =
        |(index, task)| flows::check(task).map_err(|error| error.under(&format!("tasks[{index}]")));
    batch.tasks.iter().enumerate().map(check_flows).collect()
}

/// Without patterns and pictures, a check is one quick pass over the request.
fn is_slow(step: &Step) -> bool {
    fn is_slow_target((_, target): (&str, &Target)) -> bool {
        target.matching == Some(Match::Regex)
            || target.maestro.is_some()
            || target.image.is_some()
            || target.anchors().any(is_slow_target)
    }
    let has_pattern = matches!(
        &step.action,
        Action::Compare { comparison } | Action::If { comparison: Some(comparison), .. } if comparison.matches.is_some()
    );
    has_pattern || step.action.targets().any(is_slow_target)
}

fn images<'a>(steps: impl IntoIterator<Item = &'a Step>) -> impl Iterator<Item = &'a str> {
    steps
        .into_iter()
        .flat_map(|step| step.action.targets())
        .filter_map(|(_, target)| target.image.as_deref())
}

fn check_images<'a>(steps: impl IntoIterator<Item = &'a Step>) -> std::result::Result<(), Invalid> {
    images(steps)
        .try_for_each(Template::check_header)
        .map_err(|rule| Invalid::new("", format!("an image {rule}")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn files_count_for_each_row_if_each_row_keeps_them_all() {
        let upload = |file: &str| json!([{"action": "upload", "file": file}]);
        let for_each =
            |file| json!([{"action": "for_each", "items": ["a"], "steps": upload(file)}]);
        let run_flow = |file| json!([{"action": "run_flow", "variables": {"doc": "a"}, "steps": upload(file)}]);
        for (steps, are_counted) in [
            (upload("{{column}}"), false),
            (for_each("{{column}}"), false),
            (run_flow("{{column}}"), false),
            (for_each("{{item}}.pdf"), true),
            (for_each("{{row.name}}"), true),
            (run_flow("{{doc}}"), true),
        ] {
            let batch = json!({"tasks": [{"steps": steps, "files": {"a": "0"}}], "rows": [{}]});
            let batch: BatchRequest = serde_json::from_value(batch).unwrap();
            let bytes = stored_bytes(&batch.tasks[0], 1_000, &batch).unwrap();
            assert_eq!(bytes == 1_000, are_counted, "{steps}");
        }
    }
}

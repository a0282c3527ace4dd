//! Tells a person how a batch is going, and how it ended.

use tapfleet_protocol::{Batch, Counts, Healing, TaskStatus, TaskSummary, wire_name};

use crate::output::{self, one_line};

/// What fits on a terminal. Those with failures come first.
const MOST_DEVICES: usize = 20;

pub fn summary(batch: &Batch) -> String {
    let mut devices: Vec<_> = batch.devices.iter().collect();
    devices.sort_by_key(|device| device.counts.failed == 0);
    let row = |device: &&tapfleet_protocol::DeviceCounts| {
        let Counts {
            queued,
            running,
            waiting,
            succeeded,
            failed,
            cancelled,
            ..
        } = device.counts;
        let [a, b, c, d, e] = [queued, running + waiting, succeeded, failed, cancelled]
            .map(|count| count.to_string());
        [device.device.clone(), a, b, c, d, e]
    };
    let table = output::table(
        [
            "DEVICE",
            "QUEUED",
            "RUNNING",
            "SUCCEEDED",
            "FAILED",
            "CANCELLED",
        ],
        devices.iter().take(MOST_DEVICES).map(row),
    );
    let more = devices
        .len()
        .checked_sub(MOST_DEVICES)
        .filter(|more| *more > 0)
        .map(|more| format!("\nand {more} more devices"));
    format!(
        "{table}{}\n{}: {}",
        more.unwrap_or_default(),
        wire_name(&batch.status),
        progress(batch.counts)
    )
}

pub fn progress(
    Counts {
        total,
        succeeded,
        failed,
        cancelled,
        flaky,
        ..
    }: Counts,
) -> String {
    let flaky = (flaky > 0).then(|| format!(", {flaky} flaky"));
    let flaky = flaky.unwrap_or_default();
    format!("{succeeded} of {total} succeeded, {failed} failed, {cancelled} cancelled{flaky}")
}

/// A line of the log, for a task that has ended.
pub fn ended(task: &TaskSummary) -> String {
    let status = match task.flaky {
        true => "flaky".to_owned(),
        false => wire_name(&task.status),
    };
    let times = task.finished_at.zip(task.started_at);
    let took = times.map(|(end, start)| format!(" in {:.1} s", (end - start).as_seconds_f64()));
    one_line(format!(
        "{status}: {}{}",
        who(task),
        took.unwrap_or_default()
    ))
}

/// What a person has to act on, and then the counts. `rerun` is a command that lacks the batch's id.
pub fn ending(batch: &Batch, tasks: &[TaskSummary], rerun: &str) -> String {
    let failed = tasks.iter().filter(|it| it.status == TaskStatus::Failed);
    let failure = |task: &TaskSummary| {
        let error = task.error.as_ref().map(ToString::to_string);
        format!("{} ({}): {}", who(task), task.id, error.unwrap_or_default())
    };
    let flaky = tasks.iter().filter(|task| task.flaky);
    let pass = |task: &TaskSummary| {
        let attempt = task.attempt;
        format!(
            "{} ({}): succeeded on attempt {attempt}",
            who(task),
            task.id
        )
    };
    let has_rest = batch.counts.succeeded < batch.counts.total;
    let command = has_rest.then(|| format!("{rerun} {}", batch.id));

    [
        section("Failed:", failed.map(failure)),
        section("Flaky:", flaky.map(pass)),
        healed(&batch.healed),
        section("To run again what did not succeed:", command),
        summary(batch),
    ]
    .concat()
}

pub fn healed(edits: &[Healing]) -> String {
    let edits = edits.iter().map(ToString::to_string);
    section("Healed, until you make these edits:", edits)
}

/// Nothing, if it has no lines.
fn section(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let lines = lines
        .into_iter()
        .map(|line| format!("  {}\n", one_line(line)));
    match lines.collect::<String>() {
        lines if lines.is_empty() => lines,
        lines => format!("{title}\n{lines}\n"),
    }
}

fn who(task: &TaskSummary) -> String {
    let name = task.name.as_deref().unwrap_or("task");
    match &task.device {
        Some(device) => format!("{name} on {device}"),
        None => name.to_owned(),
    }
}

//! Follows a batch to its end, and writes its reports.

use std::{process::ExitCode, time::Duration};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use tapfleet_client::{Client, all_pages};
use tapfleet_protocol::{
    Batch, BatchStatus, Counts, TaskQuery, TaskStatus, TaskSummary, WaitQuery, wire_name,
};
use tokio::{sync::mpsc, time::Instant};
use uuid::Uuid;

use super::{questions, reports::Reports};
use crate::output::{self, Format};

const OUTAGE_PATIENCE: Duration = Duration::from_secs(120);
const LOG_INTERVAL: Duration = Duration::from_secs(10);
/// What fits on a terminal. Those with failures come first.
const MOST_DEVICES: usize = 20;

/// The first interrupt cancels the batch, and the second stops waiting for that.
pub async fn follow(
    client: &Client,
    id: Uuid,
    mut interrupts: mpsc::UnboundedReceiver<()>,
    reports: &Reports,
    format: Format,
) -> anyhow::Result<ExitCode> {
    output::note(format!("batch {id}"));
    let cancelling = async {
        interrupts.recv().await;
        output::note("cancelling; press Ctrl-C again to stop waiting");
        client
            .cancel_batch(id)
            .await
            .with_context(|| format!("batch {id} could not be cancelled"))?;
        interrupts.recv().await;
        Ok(ExitCode::FAILURE)
    };
    let batch = tokio::select! {
        batch = until_ended(client, id) => batch.with_context(|| format!("batch {id} may still be running, but cannot be followed"))?,
        given_up = cancelling => return given_up,
    };
    reports.write(client, id).await?;
    let failed = tasks(client, id, TaskStatus::Failed).await?;
    format.show(&batch, |batch| {
        failed
            .iter()
            .map(failure)
            .chain([summary(batch)])
            .collect::<Vec<_>>()
            .join("\n")
    });
    Ok(if batch.status == BatchStatus::Succeeded {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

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
        ..
    }: Counts,
) -> String {
    format!("{succeeded} of {total} succeeded, {failed} failed, {cancelled} cancelled")
}

/// On a terminal the table is redrawn. A log gets a line now and then.
async fn until_ended(client: &Client, id: Uuid) -> anyhow::Result<Batch> {
    let live = ProgressBar::no_length().with_style(ProgressStyle::with_template("{msg}")?);
    let (mut heard_at, mut logged_at) = (Instant::now(), Instant::now());
    loop {
        let batch = match client.batch(id, 1).await {
            Err(error) if error.is_transient() && heard_at.elapsed() < OUTAGE_PATIENCE => {
                tokio::time::sleep(Duration::from_secs(1)).await;
                continue;
            }
            batch => batch?,
        };
        heard_at = Instant::now();
        if batch.status != BatchStatus::Running {
            live.finish_and_clear();
            return Ok(batch);
        }
        let waiting = (batch.counts.waiting > 0)
            .then_some("\nsome wait for an answer: `tapfleet tasks list --status waiting`");
        live.set_message(summary(&batch) + waiting.unwrap_or_default());
        if live.is_hidden() && logged_at.elapsed() >= LOG_INTERVAL {
            logged_at = Instant::now();
            output::note(progress(batch.counts));
        }
        if waiting.is_some() && !questions::has_person() {
            drop(cancel_waiting(client, id).await);
        }
    }
}

async fn cancel_waiting(client: &Client, batch: Uuid) -> tapfleet_client::Result<()> {
    for TaskSummary { id, .. } in tasks(client, batch, TaskStatus::Waiting).await? {
        let task = client.task(id, WaitQuery::default()).await?;
        if let Some(question) = task.question.filter(|_| !task.cancel_requested) {
            client.cancel(id).await?;
            output::note(format!(
                "task {id} was cancelled, since nobody is here to answer: {}",
                output::one_line(question.text)
            ));
        }
    }
    Ok(())
}

async fn tasks(
    client: &Client,
    batch: Uuid,
    status: TaskStatus,
) -> tapfleet_client::Result<Vec<TaskSummary>> {
    let query = TaskQuery {
        batch: Some(batch),
        status: Some(status),
        limit: Some(1_000),
        ..TaskQuery::default()
    };
    all_pages(async |cursor| {
        client
            .tasks(&TaskQuery {
                cursor: cursor.and_then(|id| id.parse().ok()),
                ..query.clone()
            })
            .await
    })
    .await
}

fn failure(task: &TaskSummary) -> String {
    let device = task
        .device
        .as_ref()
        .map(|device| format!(" on {device}"))
        .unwrap_or_default();
    let error = task
        .error
        .as_ref()
        .map(ToString::to_string)
        .unwrap_or_default();
    output::one_line(format!(
        "{}{device} ({}): {error}",
        task.name.as_deref().unwrap_or("task"),
        task.id
    ))
}

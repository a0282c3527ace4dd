//! Follows a batch to its end, and writes its reports.

use std::{collections::HashSet, process::ExitCode, time::Duration};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use tapfleet_client::Client;
use tapfleet_protocol::{Batch, BatchStatus, Counts, TaskStatus, TaskSummary, WaitQuery};
use tokio::{sync::mpsc, time::Instant};
use uuid::Uuid;

use super::{
    batch_summary::{self, progress, summary},
    questions,
    reports::Reports,
};
use crate::output::{self, Format};

const OUTAGE_PATIENCE: Duration = Duration::from_secs(120);
const LOG_INTERVAL: Duration = Duration::from_secs(10);
/// A larger batch would fill a log, and its list takes more than one request.
const MOST_LOGGED_TASKS: u32 = 1_000;

/// The API's own rerun, which takes the tasks as they were.
pub const STORED_RERUN: &str = "tapfleet batches rerun";

/// The first interrupt cancels the batch, and the second stops waiting for that. `rerun` is the
/// command to suggest after a failure, without the batch's id.
pub async fn follow(
    client: &Client,
    id: Uuid,
    mut interrupts: mpsc::UnboundedReceiver<()>,
    reports: &Reports,
    rerun: &str,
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
    let wanted = (batch.counts.flaky == 0).then_some(TaskStatus::Failed);
    let mut tasks = client.batch_tasks(id, wanted).await?;
    tasks.sort_by_key(|task| task.id);
    format.show(&batch, |batch| batch_summary::ending(batch, &tasks, rerun));
    reports.write(client, id).await?;
    Ok(if batch.status == BatchStatus::Succeeded {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// Each task gets a line when it ends. On a terminal the table is redrawn, and a log gets the counts now and then.
async fn until_ended(client: &Client, id: Uuid) -> anyhow::Result<Batch> {
    let live = ProgressBar::no_length().with_style(ProgressStyle::with_template("{msg}")?);
    let (mut heard_at, mut logged_at) = (Instant::now(), Instant::now());
    let mut logged = HashSet::new();
    loop {
        let batch = match client.batch(id, 1).await {
            Err(error) if error.is_transient() && heard_at.elapsed() < OUTAGE_PATIENCE => {
                tokio::time::sleep(Duration::from_secs(1)).await;
                continue;
            }
            batch => batch?,
        };
        heard_at = Instant::now();
        for line in newly_ended(client, &batch, &mut logged).await {
            live.suspend(|| output::note(line));
            logged_at = Instant::now();
        }
        if batch.status != BatchStatus::Running {
            live.finish_and_clear();
            return Ok(batch);
        }
        let waiting = (batch.counts.waiting > 0)
            .then_some("\nsome wait for an answer: `tapfleet tasks list --status waiting`");
        live.set_message(summary(&batch) + waiting.unwrap_or_default());
        if live.is_hidden() && logged_at.elapsed() >= LOG_INTERVAL {
            logged_at = Instant::now();
            let Counts {
                running, queued, ..
            } = batch.counts;
            let ended = progress(batch.counts);
            output::note(format!("{running} running, {queued} queued; {ended}"));
        }
        if waiting.is_some() && !questions::has_person() {
            drop(cancel_waiting(client, id).await);
        }
    }
}

/// If the list cannot be had, the next round makes up for it.
async fn newly_ended(client: &Client, batch: &Batch, logged: &mut HashSet<Uuid>) -> Vec<String> {
    let Counts {
        total,
        succeeded,
        failed,
        cancelled,
        ..
    } = batch.counts;
    if total > MOST_LOGGED_TASKS || (succeeded + failed + cancelled) as usize <= logged.len() {
        return Vec::new();
    }

    let mut tasks = client.batch_tasks(batch.id, None).await.unwrap_or_default();
    tasks.retain(|task| task.status.has_ended() && !logged.contains(&task.id));
    tasks.sort_by_key(|task| task.finished_at);
    let line = |task: &TaskSummary| {
        logged.insert(task.id);
        format!("[{}/{total}] {}", logged.len(), batch_summary::ended(task))
    };
    tasks.iter().map(line).collect()
}

async fn cancel_waiting(client: &Client, batch: Uuid) -> tapfleet_client::Result<()> {
    for TaskSummary { id, .. } in client.batch_tasks(batch, Some(TaskStatus::Waiting)).await? {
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

//! `tapfleet run`.

use std::{cell::RefCell, process::ExitCode, time::Duration};

use anyhow::{Context, bail, ensure};
use futures::TryStreamExt;
use tapfleet_client::Client;
use tapfleet_protocol::{
    ConfirmPlan, Device, DeviceStatus, EventBody, TaskRequest, TaskStatus, WaitQuery,
};
use tokio::{
    sync::{mpsc, watch},
    time::{Instant, sleep},
};
use uuid::Uuid;

use super::{batch_summary, batch_watch, narration, questions, reports::Reports, rerun, work};
use crate::{
    output::{self, Format},
    settings::Settings,
    terminal,
};

const SUBMIT_TRIES: u32 = 3;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 succeeded, 1 failed or cancelled, 2 could not run.")]
pub struct Args {
    #[command(flatten)]
    work: work::Args,
    #[command(flatten)]
    reports: Reports,
    /// Run only the tasks that did not succeed in this batch, as their files are now
    #[arg(long, value_name = "BATCH_ID", help_heading = "Batches")]
    rerun: Option<Uuid>,
    /// Print the request as JSON, and submit nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    format: Format,
}

pub async fn execute(args: Args, settings: &Settings) -> anyhow::Result<ExitCode> {
    if args.work.is_batch() || args.reports.are_wanted() || args.rerun.is_some() {
        return run_batch(args, settings).await;
    }
    let mut work = args.work.read(false)?;
    if args.dry_run {
        work.choose_platforms(&[])?;
        work.batch.tasks.iter().for_each(output::json);
        return Ok(ExitCode::SUCCESS);
    }
    let client = settings.client()?;
    args.work.prepare(&client, &mut work).await?;
    let mut request = work.batch.tasks.pop().context("there is no task to run")?;
    if request.goal.is_some() && questions::has_person() {
        request
            .policy
            .get_or_insert_default()
            .confirm_plan
            .get_or_insert(ConfirmPlan::WhenComplex);
    }
    // Heard from before the submit, so that no Ctrl-C can leave a task running unwatched.
    let interrupts = terminal::stop_requests(false)?;
    let id = once(async |key| client.submit(&request, Some(key)).await)
        .await?
        .id;
    let tell = |line: String| {
        if args.format.json {
            output::note(line)
        } else {
            output::print(line)
        }
    };
    tell(format!("task {id}"));

    let (asked, open) = watch::channel(None);
    let healed = RefCell::new(Vec::new());
    let following = client.follow(id).try_for_each(async |event| {
        narration::event(&event).into_iter().for_each(tell);
        match event.body {
            EventBody::Waiting { question } => drop(asked.send_replace(Some(*question))),
            EventBody::Healed(edit) => healed.borrow_mut().push(edit),
            // A person may act on the device before answering.
            EventBody::Intent(_) | EventBody::Result(_) | EventBody::ModelReplied { .. } => {}
            _ => drop(asked.send_replace(None)),
        }
        Ok(())
    });
    tokio::select! {
        followed = following => followed.with_context(|| format!("task {id} may still be running, but cannot be followed"))?,
        reason = watch_queue(&client, id, Duration::from_secs(args.work.device_wait_s.into()), tell) => {
            let fate = if client.cancel(id).await.is_ok() { "was cancelled" } else { "is still queued" };
            bail!("after {} s, {reason}; task {id} {fate}", args.work.device_wait_s);
        }
        question = questions::attend(&client, id, open) => {
            let fate = if client.cancel(id).await.is_ok() { "was cancelled" } else { "is still waiting" };
            output::note(format!("task {id} {fate}, since nobody is here to answer: {}", output::one_line(&question.text)));
            output::note("run it on a terminal, or answer up front with --policy");
            return Ok(ExitCode::FAILURE);
        }
        cancelled = cancel_on_interrupt(&client, id, interrupts) => return cancelled.map(|()| ExitCode::FAILURE),
    }
    let task = client.task(id, WaitQuery::default()).await?;
    let edits = batch_summary::healed(&healed.borrow());
    args.format
        .show(&task, |task| edits + &narration::summary(task));
    Ok(if task.status == TaskStatus::Succeeded {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

async fn run_batch(args: Args, settings: &Settings) -> anyhow::Result<ExitCode> {
    ensure!(
        !args.reports.paths().any(|path| args.work.is_rows(path)),
        "a report would replace the rows: give it another name"
    );
    let mut work = args.work.read(true)?;
    if let Some(earlier) = args.rerun {
        rerun::narrow(&settings.client()?, earlier, &mut work).await?;
        if work.batch.tasks.is_empty() {
            output::note(format!(
                "every task of batch {earlier} succeeded: there is nothing to run again"
            ));
            return Ok(ExitCode::SUCCESS);
        }
    }
    if args.dry_run {
        work.choose_platforms(&[])?;
        output::json(&work.batch);
        return Ok(ExitCode::SUCCESS);
    }

    let client = settings.client()?;
    args.work.prepare(&client, &mut work).await?;
    let interrupts = terminal::stop_requests(false)?;
    let id = once(async |key| client.submit_batch(&work.batch, Some(key)).await)
        .await?
        .id;

    let again = match args.work.can_be_read_again() {
        true => rerun::command(std::env::args_os().map(|it| it.to_string_lossy().into_owned())),
        false => batch_watch::STORED_RERUN.to_owned(),
    };
    let reports = args.reports.with_rows(work.written);
    batch_watch::follow(&client, id, interrupts, &reports, &again, args.format).await
}

/// Tries again after a passing failure, under one idempotency key.
async fn once<T>(
    submit: impl AsyncFn(&str) -> tapfleet_client::Result<T>,
) -> tapfleet_client::Result<T> {
    let key = Uuid::now_v7().to_string();
    for _ in 1..SUBMIT_TRIES {
        match submit(&key).await {
            Err(error) if error.is_transient() => sleep(Duration::from_millis(500)).await,
            settled => return settled,
        }
    }
    submit(&key).await
}

/// Says why the task is queued, and returns with that reason only when it is time to give up.
async fn watch_queue(
    client: &Client,
    id: Uuid,
    patience: Duration,
    tell: impl Fn(String),
) -> String {
    let (mut told, mut hopeful_at) = (None, Instant::now());
    loop {
        sleep(Duration::from_secs(1)).await;
        // An outage is for the event stream to report.
        let Ok(task) = client.task(id, WaitQuery::default()).await else {
            continue;
        };
        if task.queued_reason != told {
            task.queued_reason
                .iter()
                .for_each(|reason| tell(format!("queued: {reason}")));
            told.clone_from(&task.queued_reason);
        }
        let can_take = |device: &Device| can_take(device, &task.request);
        if task.status != TaskStatus::Queued
            || client
                .all_devices()
                .await
                .is_ok_and(|devices| devices.iter().any(can_take))
        {
            hopeful_at = Instant::now();
        } else if hopeful_at.elapsed() >= patience {
            return told.unwrap_or_default();
        }
    }
}

fn can_take(device: &Device, request: &TaskRequest) -> bool {
    matches!(device.status, DeviceStatus::Idle | DeviceStatus::Busy)
        && request
            .device
            .as_ref()
            .is_none_or(|name| *name == device.name)
        && request
            .labels
            .iter()
            .all(|(key, value)| device.labels.get(key) == Some(value))
}

/// The first signal cancels the task, and the second stops waiting for that.
async fn cancel_on_interrupt(
    client: &Client,
    id: Uuid,
    mut interrupts: mpsc::UnboundedReceiver<()>,
) -> anyhow::Result<()> {
    interrupts.recv().await;
    output::note("cancelling; press Ctrl-C again to stop waiting");
    tokio::select! {
        Err(error) = client.cancel(id) => bail!("task {id} could not be cancelled: {error}"),
        _ = interrupts.recv() => Ok(()),
    }
}

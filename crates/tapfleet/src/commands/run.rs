//! `tapfleet run`.

use std::{path::PathBuf, process::ExitCode, time::Duration};

use anyhow::{Context, bail};
use futures::TryStreamExt;
use tapfleet_client::Client;
use tapfleet_protocol::{
    Action, AppFile, ConfirmPlan, Device, DeviceStatus, EventBody, Policy, Step, Task, TaskRequest, TaskStatus,
    WaitQuery,
};
use tokio::{
    sync::{mpsc, watch},
    time::{Instant, sleep},
};
use uuid::Uuid;

use super::{narration, pair, questions};
use crate::{
    output::{self, Format},
    settings::Settings,
    task_file, terminal,
};

const SUBMIT_TRIES: u32 = 3;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 succeeded, 1 failed or cancelled, 2 could not run.")]
pub struct Args {
    /// What to achieve, in plain language
    #[arg(required_unless_present = "file", conflicts_with = "file")]
    goal: Option<String>,
    /// A task file, in YAML or JSON; - is standard input
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// Run on this device
    #[arg(long, value_name = "NAME", conflicts_with = "labels")]
    device: Option<String>,
    /// Run on any device with this label
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = pair)]
    labels: Vec<(String, String)>,
    /// Set a variable
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = pair)]
    variables: Vec<(String, String)>,
    /// Answer a kind of question up front, as in irreversible=allow
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    policy: Vec<(String, String)>,
    /// A stored model
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Let the task type this secret, as {{secret.NAME}}
    #[arg(long = "secret", value_name = "NAME")]
    secrets: Vec<String>,
    /// Upload an APK or an IPA, for `install_app: NAME`
    #[arg(long = "app", value_name = "NAME=FILE", value_parser = pair)]
    apps: Vec<(String, String)>,
    /// Give up after this long with no matching device online
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    device_wait_s: u32,
    /// Print the request as JSON, and submit nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    format: Format,
}

pub async fn execute(args: Args, settings: &Settings) -> anyhow::Result<ExitCode> {
    let mut request = args.request()?;
    if args.dry_run {
        output::json(&request);
        return Ok(ExitCode::SUCCESS);
    }
    let client = settings.client()?;
    for (name, path) in &args.apps {
        let file = tokio::fs::File::open(path).await.with_context(|| format!("{path} cannot be read"))?;
        let upload = client.upload_app(name, file).await.with_context(|| format!("{path} cannot be uploaded"))?;
        let scripts = request.steps.iter_mut().chain([&mut request.setup, &mut request.teardown]);
        scripts.for_each(|steps| pin(steps, &upload));
    }
    // Heard from before the submit, so that no Ctrl-C can leave a task running unwatched.
    let interrupts = terminal::stop_requests(false)?;
    let id = submit(&client, &request).await?.id;
    let tell = |line: String| if args.format.json { output::note(line) } else { output::print(line) };
    tell(format!("task {id}"));

    let (asked, open) = watch::channel(None);
    let following = client.follow(id).try_for_each(async |event| {
        narration::event(&event).into_iter().for_each(tell);
        asked.send_replace(if let EventBody::Waiting { question } = event.body { Some(*question) } else { None });
        Ok(())
    });
    tokio::select! {
        followed = following => followed.with_context(|| format!("task {id} may still be running, but cannot be followed"))?,
        reason = watch_queue(&client, id, Duration::from_secs(args.device_wait_s.into()), tell) => {
            let fate = if client.cancel(id).await.is_ok() { "was cancelled" } else { "is still queued" };
            bail!("after {} s, {reason}; task {id} {fate}", args.device_wait_s);
        }
        question = questions::attend(&client, id, open) => {
            let fate = if client.cancel(id).await.is_ok() { "was cancelled" } else { "is still waiting" };
            output::note(format!("task {id} {fate}, since nobody is here to answer: {}", question.text));
            output::note("run it on a terminal, or answer up front with --policy");
            return Ok(ExitCode::FAILURE);
        }
        cancelled = cancel_on_interrupt(&client, id, interrupts) => return cancelled.map(|()| ExitCode::FAILURE),
    }
    let task = client.task(id, WaitQuery::default()).await?;
    args.format.show(&task, narration::summary);
    Ok(if task.status == TaskStatus::Succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Args {
    /// Flags win over the file: `--device` replaces its labels, and `--label` its device.
    fn request(&self) -> anyhow::Result<TaskRequest> {
        let mut request = match &self.file {
            Some(file) => task_file::read(file)?,
            None => TaskRequest { goal: self.goal.clone(), ..TaskRequest::default() },
        };
        if self.device.is_some() {
            request.labels.clear();
        }
        if self.device.is_some() || !self.labels.is_empty() {
            request.device.clone_from(&self.device);
        }
        request.labels.extend(self.labels.clone());
        request.variables.extend(self.variables.clone());
        request.secrets.extend(self.secrets.clone());
        request.model = self.model.clone().or(request.model);
        let is_attended = request.goal.is_some() && !self.dry_run && questions::has_person();
        let usual = is_attended.then(|| Policy { confirm_plan: Some(ConfirmPlan::WhenComplex), ..Policy::default() });
        request.policy =
            [questions::policy(&self.policy)?, request.policy, usual].into_iter().flatten().reduce(Policy::or);
        Ok(request)
    }
}

/// Another job may upload under the same name at any moment.
fn pin(steps: &mut [Step], upload: &AppFile) {
    for step in steps {
        match &mut step.action {
            Action::InstallApp { app } if *app == upload.name => *app = format!("{app}@{}", upload.digest),
            Action::Repeat { steps, .. } => pin(steps, upload),
            _ => {}
        }
    }
}

async fn submit(client: &Client, request: &TaskRequest) -> tapfleet_client::Result<Task> {
    let key = Uuid::now_v7().to_string();
    for _ in 1..SUBMIT_TRIES {
        match client.submit(request, Some(&key)).await {
            Err(error) if error.is_transient() => sleep(Duration::from_millis(500)).await,
            settled => return settled,
        }
    }
    client.submit(request, Some(&key)).await
}

/// Says why the task is queued, and returns with that reason only when it is time to give up.
async fn watch_queue(client: &Client, id: Uuid, patience: Duration, tell: impl Fn(String)) -> String {
    let (mut told, mut hopeful_at) = (None, Instant::now());
    loop {
        sleep(Duration::from_secs(1)).await;
        // An outage is for the event stream to report.
        let Ok(task) = client.task(id, WaitQuery::default()).await else { continue };
        if task.queued_reason != told {
            task.queued_reason.iter().for_each(|reason| tell(format!("queued: {reason}")));
            told.clone_from(&task.queued_reason);
        }
        let can_take = |device: &Device| can_take(device, &task.request);
        if task.status != TaskStatus::Queued
            || client.all_devices().await.is_ok_and(|devices| devices.iter().any(can_take))
        {
            hopeful_at = Instant::now();
        } else if hopeful_at.elapsed() >= patience {
            return told.unwrap_or_default();
        }
    }
}

fn can_take(device: &Device, request: &TaskRequest) -> bool {
    matches!(device.status, DeviceStatus::Idle | DeviceStatus::Busy)
        && request.device.as_ref().is_none_or(|name| *name == device.name)
        && request.labels.iter().all(|(key, value)| device.labels.get(key) == Some(value))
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

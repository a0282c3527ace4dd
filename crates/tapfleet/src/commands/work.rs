//! The flags that say what to run, which `run` and `schedules set` share.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::ensure;
use tapfleet_client::Client;
use tapfleet_protocol::{BatchRequest, Device, Policy, Replay, TaskRequest, wire_name};

use super::{apps::App, by_wire_name, pair, platforms, questions};
use crate::{
    output,
    suite::{self, Attached, Entry, Purpose, Suite, rows::Written, uploads},
};

/// Tasks, and what they need from this machine.
pub struct Work {
    /// Unless [`Args::is_batch`], its one task is submitted by itself.
    pub batch: BatchRequest,
    /// For each of its tasks.
    pub attached: Vec<Attached>,
    pub written: Written,
}

impl Work {
    /// Refuses flows that their platform cannot honour.
    pub fn choose_platforms(&mut self, devices: &[Device]) -> anyhow::Result<()> {
        let mut problems = BTreeSet::new();
        for (task, attached) in self.batch.tasks.iter_mut().zip(&self.attached) {
            if let Some(flows) = &attached.flows {
                problems.extend(platforms::choose(task, flows, devices));
            }
        }
        suite::refuse(&Vec::from_iter(problems))
    }
}

#[derive(clap::Args)]
#[group(id = "work")]
pub struct Args {
    /// What to achieve, in plain language
    #[arg(required_unless_present = "files", conflicts_with = "files")]
    goal: Option<String>,
    /// A task file, a Maestro flow, or a folder of them; - is standard input
    #[arg(short, long = "file", value_name = "PATH")]
    files: Vec<PathBuf>,
    /// Run on this device
    #[arg(long, value_name = "NAME", conflicts_with_all = ["labels", "platform"])]
    device: Option<String>,
    /// Run on any device with this label
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = pair)]
    labels: Vec<(String, String)>,
    /// Answer a kind of question up front, as in irreversible=allow
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    policy: Vec<(String, String)>,
    /// A stored model
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// For goals: auto, strict or off
    #[arg(long, value_name = "MODE", value_parser = by_wire_name::<Replay>)]
    replay: Option<Replay>,
    /// Upload an APK or an IPA, and install it first. With a name, a task file does that by `install_app: NAME`
    #[arg(long = "app", value_name = "[NAME=]FILE")]
    apps: Vec<App>,
    /// Begin a task that fails again, up to N times. One that then succeeds is flaky
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(0..=9))]
    retries: Option<u32>,
    /// Let a model find the successor of a target that is gone
    #[arg(long)]
    heal: bool,
    /// The longest that one attempt may run
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..=604_800))]
    timeout_s: Option<u32>,
    /// Give up after this long with no matching device online
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    pub device_wait_s: u32,
    #[command(flatten)]
    reading: suite::Options,
    /// Run each task on every matching device
    #[arg(long, help_heading = "Batches")]
    each_device: bool,
    /// Run nothing unless each task has this many matching devices online
    #[arg(long, value_name = "N", help_heading = "Batches")]
    min_devices: Option<u32>,
    /// Run at most this many tasks at once
    #[arg(long, value_name = "N", help_heading = "Batches")]
    concurrency: Option<u32>,
    /// After a failure, start no further task
    #[arg(long, help_heading = "Batches")]
    fail_fast: bool,
}

impl Args {
    pub fn is_batch(&self) -> bool {
        let has_several = self.files.len() > 1 || self.files.iter().any(|path| path.is_dir());
        has_several
            || self.reading.rows.is_some()
            || self.each_device
            || self.fail_fast
            || self.min_devices.or(self.concurrency).is_some()
    }

    /// Whether the same command line would read the same again.
    pub fn can_be_read_again(&self) -> bool {
        let mut paths = self.files.iter().chain(&self.reading.rows);
        paths.all(|path| path.is_file() || path.is_dir())
    }

    pub fn is_rows(&self, file: &Path) -> bool {
        self.reading.is_rows(file)
    }

    /// In a batch, a file's name is its task's, unless that has one.
    pub fn read(&self, is_batch: bool) -> anyhow::Result<Work> {
        // Each row has its own copy of the steps, so there they stay small.
        let names_lines = self.heal || (is_batch && self.reading.rows.is_none());
        let suite = match &self.goal {
            Some(goal) => Suite::of_goal(goal, &self.reading),
            None => Suite::read(&self.files, &self.reading, Purpose::Run { names_lines }),
        };
        suite.notes.iter().for_each(output::note);
        suite::refuse(&[suite.problems, suite.lacking].concat())?;
        ensure!(
            !suite.entries.is_empty(),
            "there is nothing to run: give -f a task file or a flow, or other tags"
        );

        let (mut tasks, mut attached) = (Vec::new(), Vec::new());
        for Entry {
            mut task,
            file_name,
            attached: own,
        } in suite.entries
        {
            task.name = task.name.or(file_name.filter(|_| is_batch));
            tasks.push(self.with_flags(task)?);
            attached.push(own);
        }
        let (rows, written) = suite.rows.map(|found| (found.rows, found.written)).unzip();
        let name = self.files.first().and_then(|path| path.file_name());
        let batch = BatchRequest {
            name: name.map(|name| name.to_string_lossy().into_owned()),
            tasks,
            rows,
            each_device: self.each_device,
            min_devices: self.min_devices,
            concurrency: self.concurrency,
            fail_fast: self.fail_fast,
            device_wait_s: Some(self.device_wait_s),
        };
        note_missing_columns(&batch);
        Ok(Work {
            batch,
            attached,
            written: written.unwrap_or_default(),
        })
    }

    /// Fits the tasks to the fleet, and sends the apps and the files that they name.
    pub async fn prepare(&self, client: &Client, work: &mut Work) -> anyhow::Result<()> {
        if work.attached.iter().any(|it| it.flows.is_some()) {
            work.choose_platforms(&client.all_devices().await?)?;
        }
        let uploads: Vec<_> = work.attached.iter().map(|it| &it.uploads).collect();
        uploads::send(client, &mut work.batch.tasks, &uploads).await?;
        for app in &self.apps {
            app.send(client, &mut work.batch.tasks).await?;
        }
        Ok(())
    }

    /// Flags win over the file: `--device` replaces its labels, and `--label` its device.
    fn with_flags(&self, mut request: TaskRequest) -> anyhow::Result<TaskRequest> {
        if self.device.is_some() {
            request.labels.clear();
        }
        let mut labels = self.labels.clone();
        labels.extend(
            self.reading
                .platform
                .map(|it| ("platform".to_owned(), wire_name(&it))),
        );
        if self.device.is_some() || !labels.is_empty() {
            request.device.clone_from(&self.device);
        }
        request.labels.extend(labels);
        self.install_apps(&mut request);

        if let Some(retries) = self.retries {
            request.max_attempts = Some(retries + 1);
            request.retry_failures = retries > 0;
        }
        request.heal |= self.heal;
        request.timeout_s = self.timeout_s.or(request.timeout_s);
        request.model = self.model.clone().or(request.model);
        request.replay = self
            .replay
            .filter(|_| request.goal.is_some())
            .or(request.replay);
        request.policy = [questions::policy(&self.policy)?, request.policy]
            .into_iter()
            .flatten()
            .reduce(Policy::or);
        Ok(request)
    }

    /// A task that may run anywhere then needs a device that takes the app.
    fn install_apps(&self, request: &mut TaskRequest) {
        let mut steps = Vec::new();
        for app in &self.apps {
            if !app.is_installed_first(request) {
                continue;
            }
            if let (Some(platform), None) = (app.platform(), &request.device) {
                let platform = wire_name(&platform);
                let wanted = request.labels.entry("platform".to_owned());
                if *wanted.or_insert(platform.clone()) != platform {
                    continue;
                }
            }
            steps.push(app.install_step());
        }
        request.setup.splice(..0, steps);
    }
}

fn note_missing_columns(batch: &BatchRequest) {
    let unset = |task: &TaskRequest| {
        let mut names = task.variables_used();
        names.retain(|name| !task.variables.contains_key(name));
        names
    };
    let Some(rows) = &batch.rows else {
        return;
    };
    let unset: BTreeSet<String> = batch.tasks.iter().flat_map(unset).collect();
    for name in unset {
        if rows.iter().any(|row| !row.contains_key(&name)) {
            output::note(format!(
                "the rows have no {name}, so each device's settings must give it"
            ));
        }
    }
}

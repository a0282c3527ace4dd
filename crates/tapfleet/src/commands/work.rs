//! The flags that say what to run, which `run` and `schedules set` share.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use tapfleet_client::Client;
use tapfleet_protocol::{Action, AppFile, BatchRequest, Policy, Replay, Step, TaskRequest};

use super::{by_wire_name, pair, questions};
use crate::{
    output,
    task_file::{self, rows::Written, uploads::Uploads},
};

/// A request, and what it needs from this machine.
pub struct Work<R> {
    pub request: R,
    /// For each of its tasks.
    pub uploads: Vec<Uploads>,
    pub written: Written,
}

#[derive(clap::Args)]
#[group(id = "work")]
pub struct Args {
    /// What to achieve, in plain language
    #[arg(required_unless_present = "files", conflicts_with = "files")]
    goal: Option<String>,
    /// A task file in YAML or JSON, or a folder of them; - is standard input
    #[arg(short, long = "file", value_name = "PATH")]
    files: Vec<PathBuf>,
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
    /// For goals: auto, strict or off
    #[arg(long, value_name = "MODE", value_parser = by_wire_name::<Replay>)]
    replay: Option<Replay>,
    /// Let the task type this secret, as {{secret.NAME}}
    #[arg(long = "secret", value_name = "NAME")]
    secrets: Vec<String>,
    /// Upload an APK or an IPA, for `install_app: NAME`
    #[arg(long = "app", value_name = "NAME=FILE", value_parser = pair)]
    apps: Vec<(String, String)>,
    /// Give up after this long with no matching device online
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    pub device_wait_s: u32,
    /// Run each task for each row of variables in this CSV, .xlsx or JSON file
    #[arg(long, value_name = "FILE", help_heading = "Batches")]
    rows: Option<PathBuf>,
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
            || self.rows.is_some()
            || self.each_device
            || self.fail_fast
            || self.min_devices.or(self.concurrency).is_some()
    }

    pub fn task(&self) -> anyhow::Result<Work<TaskRequest>> {
        let file = self.files.first().cloned().unwrap_or_default();
        let request = self.read(&file)?;
        Ok(Work {
            uploads: vec![Uploads::of(&request, &file, &[])?],
            request,
            written: Written::default(),
        })
    }

    /// A file's name is its task's, unless that has one.
    pub fn batch(&self) -> anyhow::Result<Work<BatchRequest>> {
        let mut paths = Vec::from_iter(self.goal.as_ref().map(|_| PathBuf::new()));
        let mut tasks = Vec::from_iter(paths.first().map(|none| self.read(none)).transpose()?);
        for given in &self.files {
            let files = if given.is_dir() {
                task_files(given)?
            } else {
                vec![given.clone()]
            };
            ensure!(
                !files.is_empty(),
                "{} has no .yaml, .yml or .json file",
                given.display()
            );
            for file in files.iter().filter(|file| !self.is_rows(file)) {
                let task = self.read(file)?;
                paths.push(file.clone());
                let inside = file
                    .strip_prefix(given)
                    .ok()
                    .filter(|inside| inside.file_name().is_some())
                    .unwrap_or(file);
                tasks.push(TaskRequest {
                    name: task.name.clone().or(Some(inside.display().to_string())),
                    ..task
                });
            }
        }
        let wanted: BTreeSet<String> = tasks.iter().flat_map(TaskRequest::variables_used).collect();
        let rows = self
            .rows
            .as_ref()
            .map(|file| task_file::rows::read(file, &wanted))
            .transpose()?;
        let (rows, written) = rows.map(|found| (found.rows, found.written)).unzip();
        for name in wanted
            .iter()
            .filter(|name| rows.iter().flatten().any(|row| !row.contains_key(*name)))
        {
            if tasks.iter().any(|task| {
                task.variables_used().contains(name) && !task.variables.contains_key(name)
            }) {
                output::note(format!(
                    "the rows have no {name}, so each device's settings must give it"
                ));
            }
        }
        let of_task = |(task, path): (&TaskRequest, &PathBuf)| {
            Uploads::of(task, path, rows.as_deref().unwrap_or_default())
        };
        let uploads = tasks
            .iter()
            .zip(&paths)
            .map(of_task)
            .collect::<Result<_, _>>()?;
        let request = BatchRequest {
            name: self
                .files
                .first()
                .and_then(|path| path.file_name())
                .map(|name| name.to_string_lossy().into_owned()),
            tasks,
            rows,
            each_device: self.each_device,
            min_devices: self.min_devices,
            concurrency: self.concurrency,
            fail_fast: self.fail_fast,
            device_wait_s: Some(self.device_wait_s),
        };
        Ok(Work {
            request,
            uploads,
            written: written.unwrap_or_default(),
        })
    }

    /// Sends the apps and the files that the tasks name.
    pub async fn upload(
        &self,
        client: &Client,
        tasks: &mut [TaskRequest],
        uploads: &[Uploads],
    ) -> anyhow::Result<()> {
        for (task, uploads) in tasks.iter_mut().zip(uploads) {
            uploads.send(client, task).await?;
        }
        for (name, path) in &self.apps {
            let file = tokio::fs::File::open(path)
                .await
                .with_context(|| format!("{path} cannot be read"))?;
            let upload = client
                .upload_app(name, file)
                .await
                .with_context(|| format!("{path} cannot be uploaded"))?;
            tasks
                .iter_mut()
                .flat_map(TaskRequest::scripts_mut)
                .for_each(|steps| pin(steps, &upload));
        }
        Ok(())
    }

    fn read(&self, file: &Path) -> anyhow::Result<TaskRequest> {
        self.with_flags(match &self.goal {
            Some(goal) => TaskRequest {
                goal: Some(goal.clone()),
                secrets: self.secrets.clone(),
                ..TaskRequest::default()
            },
            None => task_file::read(file, &self.secrets)?,
        })
    }

    /// Flags win over the file: `--device` replaces its labels, and `--label` its device.
    fn with_flags(&self, mut request: TaskRequest) -> anyhow::Result<TaskRequest> {
        if self.device.is_some() {
            request.labels.clear();
        }
        if self.device.is_some() || !self.labels.is_empty() {
            request.device.clone_from(&self.device);
        }
        request.labels.extend(self.labels.clone());
        request.variables.extend(self.variables.clone());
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

    pub fn is_rows(&self, file: &Path) -> bool {
        self.rows
            .as_ref()
            .and_then(|rows| rows.canonicalize().ok())
            .is_some_and(|rows| file.canonicalize().is_ok_and(|file| file == rows))
    }
}

/// In the order of their names, without hidden ones. A link to a folder is not followed.
fn task_files(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in
        std::fs::read_dir(folder).with_context(|| format!("{} cannot be read", folder.display()))?
    {
        let (entry, is_task) = (entry?, |kind: &std::ffi::OsStr| {
            ["yaml", "yml", "json"]
                .iter()
                .any(|known| kind.eq_ignore_ascii_case(known))
        });
        match entry.path() {
            _ if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
            inner if entry.file_type()?.is_dir() => files.extend(task_files(&inner)?),
            file => files.extend(file.extension().is_some_and(is_task).then(|| file.clone())),
        }
    }
    files.sort();
    Ok(files)
}

/// Another job may upload under the same name at any moment.
fn pin(steps: &mut [Step], upload: &AppFile) {
    for step in steps {
        if let Action::InstallApp { app, .. } = &mut step.action
            && *app == upload.name
        {
            *app = format!("{app}@{}", upload.digest);
        }
        for (_, steps) in step.action.children_mut() {
            pin(steps, upload);
        }
    }
}

//! `tapfleet doctor`: a worker's self-check of its devices, without a fleet.

use std::{process::ExitCode, time::Duration};

use futures::future::join_all;
use serde::Serialize;
use tapfleet_driver::{Checkup, Finding, Level, Subject, timed};
use tapfleet_model::Model;
use tapfleet_protocol::{wire_name, worker::Models};
use tapfleet_worker::DeviceConfig;

use super::worker;
use crate::{
    output::{self, Format},
    settings::Settings,
};

const NO_MODEL: &str = "there is none, so only scripts can run: set ANTHROPIC_API_KEY or OPENAI_API_KEY, or TAPFLEET_MODEL";
const NO_CHECKER: &str =
    "it only chooses steps, so every goal will fail as unverified: set TAPFLEET_CHECKER";
const NO_DEVICE: &str = "adb sees no phone: plug one in and turn USB debugging on, or name a device with --device NAME=URL";

#[derive(clap::Args)]
#[command(after_help = "It sends no input. Exit status: 0 if nothing failed, 1 if something did.")]
pub struct Args {
    #[command(flatten)]
    worker: worker::Args,
    /// Have each model answer once, which costs a few tokens. A vision model must find a square in a picture
    #[arg(long)]
    infer: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Row {
    /// Absent for what concerns the whole worker.
    device: Option<String>,
    #[serde(flatten)]
    finding: Finding,
}

pub async fn execute(args: Args, settings: &Settings) -> anyhow::Result<ExitCode> {
    let bindings = args.worker.bindings(settings)?;
    let timeout = settings.device_options()?.device_timeout;
    let discovery = settings.discovery(&bindings)?;
    let mut devices = bindings.resolve()?;
    let models = settings.models()?.try_map(Model::new)?;
    let is_unchecked = models.planner.is_some() && tapfleet_model::checker(&models).is_none();
    let Models {
        planner,
        locator,
        summarizer,
        checker,
    } = models;
    let mut general = Vec::from_iter(
        planner
            .is_none()
            .then(|| Finding::new(Subject::Model, Level::Warning, NO_MODEL)),
    );
    general.extend(is_unchecked.then(|| Finding::new(Subject::Model, Level::Warning, NO_CHECKER)));
    for model in [planner, locator, summarizer, checker].iter().flatten() {
        general.push(Finding::of(
            Subject::Model,
            model.self_check(args.infer).await,
        ));
    }
    if devices.is_empty() {
        match timed("a request for its phones", timeout, discovery.server.list()).await {
            Ok(found) if found.is_empty() => {
                general.extend(Checkup::unreachable(NO_DEVICE).findings)
            }
            Ok(found) => devices.extend(
                found
                    .iter()
                    .filter_map(|(name, urls)| Some(discovery.config(name, urls.first()?.clone()))),
            ),
            Err(error) => general.extend(Checkup::unreachable(error).findings),
        }
    }
    let rows = join_all(devices.iter().map(|device| check(device, timeout)))
        .await
        .into_iter()
        .flatten();
    let items: Vec<Row> = rows
        .chain(general.into_iter().map(|finding| Row {
            device: None,
            finding,
        }))
        .collect();
    let has_failed = items.iter().any(|row| row.finding.level == Level::Failure);
    let cells = |Row { device, finding }: &Row| {
        [
            device.clone().unwrap_or_default(),
            wire_name(&finding.subject),
            wire_name(&finding.level),
            finding.detail.clone(),
        ]
    };
    args.format.list(items, |rows| {
        output::table(
            ["DEVICE", "CHECK", "RESULT", "DETAIL"],
            rows.iter().map(cells),
        )
    });
    Ok(if has_failed {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

async fn check(config: &DeviceConfig, timeout: Duration) -> Vec<Row> {
    let checkup = match config.open(timeout).await {
        Ok(device) => {
            let checkup = device.self_check().await;
            device.close().await;
            checkup
        }
        Err(error) => Checkup::unreachable(error),
    };
    checkup
        .findings
        .into_iter()
        .map(|finding| Row {
            device: Some(config.name.clone()),
            finding,
        })
        .collect()
}

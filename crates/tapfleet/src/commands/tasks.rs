//! `tapfleet tasks`.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Context;
use futures::TryStreamExt;
use tapfleet_client::Client;
use tapfleet_protocol::{
    Answer, Artifact, Event, EventQuery, ReportFormat, TaskQuery, TaskStatus, TaskSummary,
    WaitQuery, check_name, wire_name,
};
use uuid::Uuid;

use super::{by_wire_name, narration, pair, questions};
use crate::{
    output::{self, Format},
    settings::Settings,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the newest tasks (the default)
    List {
        #[arg(long, value_parser = by_wire_name::<TaskStatus>)]
        status: Option<TaskStatus>,
        #[arg(long, value_name = "NAME")]
        device: Option<String>,
        #[arg(long)]
        limit: Option<u32>,
        #[arg(long, value_name = "ID")]
        batch: Option<Uuid>,
    },
    /// Show a task
    Get {
        id: Uuid,
        /// Wait up to this long for it to end
        #[arg(long, value_name = "SECONDS")]
        wait_s: Option<u32>,
    },
    /// Print a task's journal; as JSON, one event a line
    Events {
        id: Uuid,
        /// Go on until the task ends
        #[arg(long)]
        follow: bool,
    },
    /// List a task's screenshots and crash archive
    Artifacts {
        id: Uuid,
        /// Also download them into this folder
        #[arg(long, value_name = "DIR")]
        save: Option<PathBuf>,
    },
    /// Answer a waiting task's question, which `tasks get` shows
    Answer {
        id: Uuid,
        /// The question's id, so that an answer never meets a later question
        question: Uuid,
        #[arg(long, conflicts_with = "deny")]
        approve: bool,
        #[arg(long)]
        deny: bool,
        #[arg(long)]
        text: Option<String>,
        /// Amend the task's policy from here on
        #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
        policy: Vec<(String, String)>,
    },
    /// Print an ended task's report, as Markdown unless --html or --json is given
    Report {
        id: Uuid,
        /// One file, with its pictures in it
        #[arg(long)]
        html: bool,
    },
    /// Pause a running task, so that it takes actions
    Pause { id: Uuid },
    /// Send one action to a manual, paused or waiting task
    Act {
        id: Uuid,
        /// A step as a task file has it, such as 'tap: Save'
        step: String,
    },
    /// Resume a paused task
    Resume { id: Uuid },
    /// Cancel a task
    Cancel { id: Uuid },
}

pub async fn execute(
    Args { command, format }: Args,
    settings: &Settings,
) -> anyhow::Result<ExitCode> {
    let client = settings.client()?;
    match command.unwrap_or(Command::List {
        status: None,
        device: None,
        limit: None,
        batch: None,
    }) {
        Command::List {
            status,
            device,
            limit,
            batch,
        } => {
            let page = client
                .tasks(&TaskQuery {
                    status,
                    device,
                    batch,
                    limit: limit.or(Some(20)),
                    cursor: None,
                })
                .await?;
            format.show(&page, |page| {
                output::table(
                    ["ID", "STATUS", "DEVICE", "STEPS", "CREATED (UTC)", "NAME"],
                    page.items.iter().map(row),
                )
            });
        }
        Command::Get { id, wait_s } => format.show(
            &client
                .task(
                    id,
                    WaitQuery {
                        wait_s,
                        until: None,
                    },
                )
                .await?,
            narration::summary,
        ),
        Command::Events { id, follow } => events(&client, id, follow, format).await?,
        Command::Artifacts { id, save } => {
            format.list(artifacts(&client, id, save).await?, |all| {
                output::table(
                    ["NAME", "BYTES"],
                    all.iter()
                        .map(|one| [one.name.clone(), one.bytes.to_string()]),
                )
            });
        }
        Command::Answer {
            id,
            question,
            approve,
            deny,
            text,
            policy,
        } => {
            let (approve, policy) = (
                (approve || deny).then_some(approve),
                questions::policy(&policy)?,
            );
            format.show(
                &client
                    .answer(
                        id,
                        &Answer {
                            question_id: question,
                            approve,
                            text,
                            policy,
                        },
                    )
                    .await?,
                narration::summary,
            );
        }
        Command::Report { id, html } => {
            let as_text = if html {
                ReportFormat::Html
            } else {
                ReportFormat::Markdown
            };
            output::document(
                &client
                    .report(
                        id,
                        if format.json {
                            ReportFormat::Json
                        } else {
                            as_text
                        },
                    )
                    .await?,
            );
        }
        Command::Pause { id } => format.show(&client.pause(id).await?, narration::summary),
        Command::Resume { id } => format.show(&client.resume(id).await?, narration::summary),
        Command::Act { id, step } => {
            let acted = client.act(id, &crate::suite::step(&step)?, None).await?;
            format.show(&acted, |acted| {
                acted.result.as_ref().map_or_else(
                    || wire_name(&acted.outcome),
                    |it| narration::result(it).trim().to_owned(),
                )
            });
            if acted.outcome != tapfleet_protocol::ActionOutcome::Succeeded {
                return Ok(ExitCode::FAILURE);
            }
        }
        Command::Cancel { id } => {
            format.show(&client.cancel(id).await?, |task| match task.status {
                TaskStatus::Running | TaskStatus::Waiting | TaskStatus::Paused => {
                    "its worker has been told to stop".to_owned()
                }
                _ => narration::summary(task),
            })
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn row(task: &TaskSummary) -> [String; 6] {
    [
        task.id.to_string(),
        wire_name(&task.status),
        task.device.clone().unwrap_or_default(),
        task.steps_taken.to_string(),
        task.created_at.format("%F %T").to_string(),
        task.name
            .iter()
            .flat_map(|name| name.chars())
            .take(50)
            .collect(),
    ]
}

async fn events(client: &Client, id: Uuid, follow: bool, format: Format) -> anyhow::Result<()> {
    let print = |event: &Event| match format.json {
        true => output::json_line(event),
        false => narration::event(event).into_iter().for_each(output::print),
    };
    if follow {
        client
            .follow(id)
            .map_ok(|event| print(&event))
            .try_collect::<()>()
            .await?;
    } else {
        let mut after = Some(0);
        while after.is_some() {
            let page = client
                .events(
                    id,
                    EventQuery {
                        after,
                        limit: Some(1_000),
                    },
                )
                .await?;
            page.items.iter().for_each(print);
            after = page
                .next_cursor
                .and(page.items.last().map(|event| event.seq));
        }
    }
    if !format.json {
        output::print(narration::summary(
            &client.task(id, WaitQuery::default()).await?,
        ));
    }
    Ok(())
}

async fn artifacts(
    client: &Client,
    id: Uuid,
    save: Option<PathBuf>,
) -> anyhow::Result<Vec<Artifact>> {
    let artifacts = super::all(async |page| client.artifacts(id, &page).await).await?;
    let Some(folder) = save else {
        return Ok(artifacts);
    };
    for Artifact { name, .. } in &artifacts {
        check_name(name).with_context(|| format!("{name:?} is not a safe file name"))?;
        let bytes = client.artifact(id, name).await?;
        let saved = std::fs::create_dir_all(&folder)
            .and_then(|()| std::fs::write(folder.join(name), bytes));
        saved.with_context(|| format!("{} cannot be written to", folder.display()))?;
    }
    Ok(artifacts)
}

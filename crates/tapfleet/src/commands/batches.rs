//! `tapfleet batches`.

use std::process::ExitCode;

use tapfleet_protocol::{Batch, BatchQuery, wire_name};
use uuid::Uuid;

use super::{batch_summary, batch_watch, reports::Reports};
use crate::{
    output::{self, Format},
    settings::Settings,
    terminal,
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
    /// List the newest batches (the default)
    List {
        /// Only those that this schedule made
        #[arg(long, value_name = "NAME")]
        schedule: Option<String>,
    },
    /// Show a batch, and write an ended one's reports
    Get {
        id: Uuid,
        #[command(flatten)]
        reports: Reports,
    },
    /// Cancel a batch's tasks
    Cancel { id: Uuid },
    /// Run the failed and cancelled tasks again, and follow them
    Rerun {
        id: Uuid,
        #[command(flatten)]
        reports: Reports,
    },
}

pub async fn execute(
    Args { command, format }: Args,
    settings: &Settings,
) -> anyhow::Result<ExitCode> {
    let client = settings.client()?;
    match command.unwrap_or(Command::List { schedule: None }) {
        Command::List { schedule } => {
            let page = client
                .batches(&BatchQuery {
                    schedule,
                    limit: Some(20),
                    cursor: None,
                })
                .await?;
            format.show(&page, |page| {
                output::table(
                    ["ID", "STATUS", "TASKS", "NAME"],
                    page.items.iter().map(row),
                )
            });
        }
        Command::Get { id, reports } => {
            format.show(&client.batch(id, 0).await?, batch_summary::summary);
            reports.write(&client, id).await?;
        }
        Command::Cancel { id } => {
            format.show(&client.cancel_batch(id).await?, batch_summary::summary)
        }
        Command::Rerun { id, reports } => {
            let interrupts = terminal::stop_requests(false)?;
            return batch_watch::follow(
                &client,
                client.rerun_batch(id).await?.id,
                interrupts,
                &reports,
                batch_watch::STORED_RERUN,
                format,
            )
            .await;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn row(batch: &Batch) -> [String; 4] {
    [
        batch.id.to_string(),
        wire_name(&batch.status),
        batch_summary::progress(batch.counts),
        batch.name.clone().unwrap_or_default(),
    ]
}

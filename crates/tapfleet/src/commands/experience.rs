//! `tapfleet experience`.

use tapfleet_client::all_pages;
use tapfleet_protocol::{Experience, ExperienceQuery, wire_name};
use uuid::Uuid;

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
    /// List it, the newest first; --json adds the steps (the default)
    List(Filter),
    /// Delete some, so that no later goal is shown it
    Delete {
        #[arg(required = true)]
        ids: Vec<Uuid>,
    },
}

#[derive(clap::Args, Default)]
struct Filter {
    /// An app's id, or a web page's host
    #[arg(long)]
    app: Option<String>,
    /// The task that it comes from
    #[arg(long, value_name = "ID")]
    task: Option<Uuid>,
}

pub async fn execute(Args { command, format }: Args, settings: &Settings) -> anyhow::Result<()> {
    let client = settings.client()?;
    match command.unwrap_or(Command::List(Filter::default())) {
        Command::List(Filter { app, task }) => {
            let query = |cursor: Option<String>| ExperienceQuery {
                app: app.clone(),
                task,
                cursor: cursor.and_then(|id| id.parse().ok()),
                limit: Some(1_000),
            };
            let items = all_pages(async |cursor| client.experience(&query(cursor)).await).await?;
            format.list(items, table);
        }
        Command::Delete { ids } => {
            for id in ids {
                client.delete_experience(id).await?;
            }
        }
    }
    Ok(())
}

fn table(items: &[Experience]) -> String {
    let row = |it: &Experience| {
        [
            it.id.to_string(),
            wire_name(&it.platform),
            it.app.clone(),
            it.steps.len().to_string(),
            it.goal.chars().take(60).collect(),
        ]
    };
    output::table(
        ["ID", "PLATFORM", "APP", "STEPS", "GOAL"],
        items.iter().map(row),
    )
}

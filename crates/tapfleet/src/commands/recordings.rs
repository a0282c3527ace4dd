//! `tapfleet recordings`.

use tapfleet_client::all_pages;
use tapfleet_protocol::{NewRecording, Recording, RecordingQuery, wire_name};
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
    /// List the recordings in all their versions (the default)
    List,
    /// Print a recording as a task file
    Export { id: Uuid },
    /// Save a manual task that succeeded as the recording of a goal
    Save {
        task_id: Uuid,
        goal: String,
        /// [default: your token's own]
        #[arg(long)]
        namespace: Option<String>,
    },
    /// Delete one version
    Delete { id: Uuid },
}

pub async fn execute(Args { command, format }: Args, settings: &Settings) -> anyhow::Result<()> {
    let client = settings.client()?;
    match command.unwrap_or(Command::List) {
        Command::List => {
            let query = |cursor: Option<String>| RecordingQuery {
                cursor: cursor.and_then(|id| id.parse().ok()),
                ..RecordingQuery::default()
            };
            let items = all_pages(async |cursor| client.recordings(&query(cursor)).await).await?;
            format.list(items, table);
        }
        Command::Export { id } => output::document(client.export_recording(id).await?.trim_end()),
        Command::Save {
            task_id,
            goal,
            namespace,
        } => {
            let saved = client
                .save_recording(&NewRecording {
                    task_id,
                    goal,
                    namespace,
                })
                .await?;
            format.show(&saved, |saved| table(std::slice::from_ref(saved)));
        }
        Command::Delete { id } => client.delete_recording(id).await?,
    }
    Ok(())
}

fn table(recordings: &[Recording]) -> String {
    let row = |it: &Recording| {
        let note = it
            .needs_model
            .as_ref()
            .map(|why| format!("needs a model: {why}"))
            .unwrap_or_default();
        [
            it.id.to_string(),
            it.namespace.clone(),
            wire_name(&it.platform),
            it.version.to_string(),
            it.goal.chars().take(60).collect(),
            note,
        ]
    };
    output::table(
        ["ID", "NAMESPACE", "PLATFORM", "VERSION", "GOAL", "NOTE"],
        recordings.iter().map(row),
    )
}

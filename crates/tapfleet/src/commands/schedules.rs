//! `tapfleet schedules`.

use anyhow::Context;
use tapfleet_client::Client;
use tapfleet_protocol::{Schedule, ScheduleRequest};

use super::work;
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
    /// List the schedules (the default)
    List,
    /// Store a schedule, with the files as they are now. One that is paused stays so
    Set {
        name: String,
        /// Such as '30 2 * * MON-FRI'
        #[arg(long)]
        cron: String,
        /// Such as Europe/Berlin [default: UTC]
        #[arg(long, value_name = "ZONE")]
        time_zone: Option<String>,
        /// Fire although its last batch is still running
        #[arg(long)]
        allow_overlap: bool,
        #[command(flatten)]
        work: Box<work::Args>,
    },
    /// Keep a schedule from firing
    Pause { name: String },
    /// Let a schedule fire again, from its next time on
    Resume { name: String },
    /// Delete a schedule
    Delete { name: String },
}

pub async fn execute(Args { command, format }: Args, settings: &Settings) -> anyhow::Result<()> {
    let client = settings.client()?;
    match command.unwrap_or(Command::List) {
        Command::List => format.list(
            super::all(async |page| client.schedules(&page).await).await?,
            table,
        ),
        Command::Set {
            name,
            cron,
            time_zone,
            allow_overlap,
            work,
        } => {
            let mut read = work.read(true)?;
            work.prepare(&client, &mut read).await?;
            let (grace_s, paused) = stored(&client, &name)
                .await?
                .map_or((None, false), |was| (was.grace_s, was.paused));
            let request = ScheduleRequest {
                cron,
                time_zone,
                batch: read.batch,
                allow_overlap,
                grace_s,
                paused,
            };
            format.show(&client.store_schedule(&name, &request).await?, |stored| {
                table(std::slice::from_ref(stored))
            });
        }
        Command::Pause { name } => set_paused(&client, &name, true, format).await?,
        Command::Resume { name } => set_paused(&client, &name, false, format).await?,
        Command::Delete { name } => client.delete_schedule(&name).await?,
    }
    Ok(())
}

async fn set_paused(
    client: &Client,
    name: &str,
    paused: bool,
    format: Format,
) -> anyhow::Result<()> {
    let request = client
        .schedule(name)
        .await?
        .request
        .context("the API gave the schedule without its request")?;
    let stored = client
        .store_schedule(name, &ScheduleRequest { paused, ..request })
        .await?;
    format.show(&stored, |stored| table(std::slice::from_ref(stored)));
    Ok(())
}

async fn stored(client: &Client, name: &str) -> anyhow::Result<Option<ScheduleRequest>> {
    match client.schedule(name).await {
        Err(error) if error.code() == Some("not_found") => Ok(None),
        found => Ok(found?.request),
    }
}

fn table(schedules: &[Schedule]) -> String {
    let row = |schedule: &Schedule| {
        let next = match (&schedule.stopped, schedule.next_at) {
            (Some(why), _) => format!("stopped, since {why}"),
            (None, Some(time)) => time.format("%F %T").to_string(),
            (None, None) => if schedule.paused { "paused" } else { "never" }.to_owned(),
        };
        let last = schedule.last_firing.as_ref().and_then(|firing| {
            firing
                .batch_id
                .map(|batch| format!("batch {batch}"))
                .or(firing.skipped.as_ref().map(|why| format!("skipped: {why}")))
        });
        [
            schedule.name.clone(),
            schedule.cron.clone(),
            schedule.time_zone.clone(),
            next,
            last.unwrap_or_default(),
        ]
    };
    output::table(
        ["NAME", "CRON", "ZONE", "NEXT (UTC)", "LAST"],
        schedules.iter().map(row),
    )
}

//! `tapfleet restore`.

use anyhow::{Context, ensure};
use serde_json::json;
use tapfleet_api::{Findings, Keep, Restore};
use tapfleet_local::Postgres;

use crate::{
    dev_folder::DevFolder,
    output::{self, Format},
    settings::Settings,
};

#[derive(clap::Args)]
#[command(
    after_help = "It takes no token, but DATABASE_URL, or else the folder of a `tapfleet dev`."
)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Say whether the fleet stands still, and what its database would bring back (the default)
    Status,
    /// Let the fleet go on. Tokens are revoked, tasks fail, schedules are paused and deliveries dropped, unless kept
    Confirm {
        /// Keep this token, which has not been revoked since the backup
        #[arg(long, value_name = "NAME")]
        keep_token: Vec<String>,
        /// Keep every token
        #[arg(long, conflicts_with = "keep_token")]
        keep_tokens: bool,
        /// Let tasks, schedules and deliveries go on, since nothing has run since the backup
        #[arg(long)]
        keep_work: bool,
        /// Do it although no restore has been noticed
        #[arg(long)]
        force: bool,
    },
}

pub async fn execute(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let common = &settings.common;
    let of_dev = common.running_dev().map(|dev| dev.database_url);
    if let Some(url) = common.database_url.clone().or(of_dev) {
        return execute_on(args, &url).await;
    }
    let path = common.data_dir()?;
    ensure!(
        path.join("postgres").is_dir(),
        "set DATABASE_URL, or TAPFLEET_DATA_DIR to the folder of a `tapfleet dev`"
    );
    let folder = DevFolder::take(&path)?;
    let mut postgres =
        Postgres::start(&folder.path, &folder.credentials()?.postgres_password, None).await?;
    let executed = execute_on(args, &postgres.url).await;
    postgres.service.stop().await;
    executed
}

async fn execute_on(Args { command, format }: Args, database_url: &str) -> anyhow::Result<()> {
    let mut restore = Restore::open(database_url).await?;
    let findings = restore
        .findings()
        .await
        .context("the database cannot be read")?;
    let Some(Command::Confirm {
        keep_token,
        keep_tokens,
        keep_work,
        force,
    }) = command
    else {
        format.show(&findings, status);
        return Ok(());
    };
    ensure!(
        findings.doubt.is_some() || force,
        "no restore has been noticed, so nothing was changed: if there was one, add --force"
    );
    let keep = Keep {
        tokens: if keep_tokens {
            findings.tokens.clone()
        } else {
            keep_token
        },
        work: keep_work,
    };
    let admin_token = restore.confirm(&keep).await?;
    format.show(
        &json!({"found": findings, "kept": keep, "admin_token": admin_token}),
        |_| confirmation(&findings, &keep, admin_token.as_deref()),
    );
    Ok(())
}

fn status(found: &Findings) -> String {
    let verdict = match found.doubt {
        Some(doubt) => {
            format!(
                "The fleet stands still until `tapfleet restore confirm`. The database is in doubt, since {doubt}."
            )
        }
        None => "No restore has been noticed.".to_owned(),
    };
    let rows = [
        ("live tokens", names(&found.tokens)),
        ("tasks that have not ended", found.tasks.to_string()),
        ("schedules that would fire", names(&found.schedules)),
        ("deliveries that are pending", found.deliveries.to_string()),
        ("webhooks", names(&found.webhooks)),
    ];
    format!(
        "{verdict}\n{}",
        output::table(
            ["IT HOLDS", ""],
            rows.map(|(what, which)| [what.to_owned(), which])
        )
    )
}

fn confirmation(found: &Findings, keep: &Keep, admin_token: Option<&str>) -> String {
    let revoked: Vec<String> = found
        .tokens
        .iter()
        .filter(|name| !keep.tokens.contains(name))
        .cloned()
        .collect();
    let mut lines = vec![
        "The database is confirmed.".to_owned(),
        format!("Tokens revoked: {}", names(&revoked)),
    ];
    if !keep.work {
        lines.push(format!("Tasks failed as restored: {}", found.tasks));
        lines.push(format!("Schedules paused: {}", names(&found.schedules)));
        lines.push(format!("Deliveries dropped: {}", found.deliveries));
    }
    lines.extend(
        admin_token
            .map(|token| format!("The new token named admin, which is not shown again: {token}")),
    );
    lines.join("\n")
}

fn names(names: &[String]) -> String {
    if names.is_empty() {
        "none".to_owned()
    } else {
        names.join(", ")
    }
}

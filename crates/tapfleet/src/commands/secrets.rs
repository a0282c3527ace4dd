//! `tapfleet secrets`.

use std::io::{IsTerminal, read_to_string, stdin};

use anyhow::Context;
use tapfleet_protocol::{NewSecret, Secret, SecretInfo};

use super::pair;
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
    /// List the secrets, without their values (the default)
    List,
    /// Store a secret. Its value is asked for, or read from standard input, and so stays out of the shell's history
    Set {
        name: String,
        /// Only tasks of this token may use it
        #[arg(long = "token", value_name = "NAME")]
        tokens: Vec<String>,
        /// Only on devices that an admin has given this label
        #[arg(long = "label", value_name = "KEY=VALUE", value_parser = pair)]
        labels: Vec<(String, String)>,
        /// A model may type it in this app, beside the one that its task was started on
        #[arg(long = "app", value_name = "NAME")]
        apps: Vec<String>,
        /// The same for a web site, such as shop.example or *.shop.example
        #[arg(long = "site", value_name = "HOST")]
        sites: Vec<String>,
        /// It fits a field with this label or id, beside those that its name says
        #[arg(long = "field", value_name = "LABEL")]
        fields: Vec<String>,
    },
    /// Delete a secret
    Delete { name: String },
}

pub async fn execute(Args { command, format }: Args, settings: &Settings) -> anyhow::Result<()> {
    let client = settings.client()?;
    match command.unwrap_or(Command::List) {
        Command::List => {
            format.list(
                super::all(async |page| client.secrets(&page).await).await?,
                |secrets| {
                    output::table(
                        ["NAME", "TOKENS", "LABELS", "APPS AND SITES", "FIELDS"],
                        secrets.iter().map(row),
                    )
                },
            );
        }
        Command::Set {
            name,
            tokens,
            labels,
            apps,
            sites,
            fields,
        } => {
            let value = if stdin().is_terminal() {
                rpassword::prompt_password("value: ")
            } else {
                read_to_string(stdin())
            };
            let value = Secret(
                value
                    .context("the value cannot be read")?
                    .trim_end_matches(['\r', '\n'])
                    .to_owned(),
            );
            let (tokens, labels) = (
                Some(tokens).filter(|tokens| !tokens.is_empty()),
                labels.into_iter().collect(),
            );
            client
                .store_secret(
                    &name,
                    &NewSecret {
                        value,
                        tokens,
                        labels,
                        apps,
                        sites,
                        fields,
                    },
                )
                .await?;
        }
        Command::Delete { name } => client.delete_secret(&name).await?,
    }
    Ok(())
}

fn row(secret: &SecretInfo) -> [String; 5] {
    [
        secret.name.clone(),
        secret
            .tokens
            .as_ref()
            .map_or("any".to_owned(), |tokens| tokens.join(", ")),
        output::labels(&secret.labels),
        [&secret.apps[..], &secret.sites].concat().join(", "),
        secret.fields.join(", "),
    ]
}

//! `tapfleet tokens`.

use anyhow::Context;
use chrono::{TimeDelta, Utc};
use tapfleet_protocol::{NewToken, PageQuery, Role, TeamPageQuery, Token, wire_name};

use super::{by_wire_name, pair};
use crate::{
    output::{self, Format},
    settings::Settings,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Another team than your own, for an admin of the team default
    #[arg(long, global = true)]
    team: Option<String>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the live tokens (the default)
    List,
    /// Create a token and print its secret, which is never shown again
    Create {
        name: String,
        /// viewer, operator, admin or worker
        #[arg(long, value_parser = by_wire_name::<Role>)]
        role: Role,
        /// For an agent: it may not answer questions or loosen a policy, and the guard checks its steps as a model's
        #[arg(long)]
        no_answer: bool,
        /// Limit a viewer or an operator to the devices that have this label
        #[arg(long = "label", value_name = "KEY=VALUE", value_parser = pair)]
        labels: Vec<(String, String)>,
        /// Let it expire after this many days
        #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
        days: Option<u16>,
    },
    /// Revoke a token, by its name or its id
    Revoke { token: String },
}

pub async fn execute(
    Args {
        command,
        team,
        format,
    }: Args,
    settings: &Settings,
) -> anyhow::Result<()> {
    let client = settings.client()?;
    let live = || {
        super::all(async |PageQuery { cursor, limit }| {
            let team = team.clone();
            client
                .tokens(&TeamPageQuery {
                    team,
                    cursor,
                    limit,
                })
                .await
        })
    };
    match command.unwrap_or(Command::List) {
        Command::List => {
            let row = |token: &Token| {
                [
                    token.name.clone(),
                    wire_name(&token.role),
                    output::labels(&token.labels),
                    token.created_at.format("%F").to_string(),
                    token
                        .expires_at
                        .map(|time| time.format("%F").to_string())
                        .unwrap_or_default(),
                    token.id.to_string(),
                ]
            };
            format.list(live().await?, |tokens| {
                output::table(
                    ["NAME", "ROLE", "LABELS", "CREATED", "EXPIRES", "ID"],
                    tokens.iter().map(row),
                )
            });
        }
        Command::Create {
            name,
            role,
            no_answer,
            labels,
            days,
        } => {
            let expires_at = days.map(|days| Utc::now() + TimeDelta::days(days.into()));
            let new = NewToken {
                name,
                team: team.clone(),
                role,
                may_answer: Some(!no_answer),
                labels: labels.into_iter().collect(),
                expires_at,
            };
            format.show(&client.create_token(&new).await?, |created| {
                created.token.clone()
            });
        }
        Command::Revoke { token: wanted } => {
            let token = live()
                .await?
                .into_iter()
                .find(|token| token.name == wanted || token.id.to_string() == wanted);
            let token = token.with_context(|| {
                format!("there is no live token {wanted:?}: `tapfleet tokens` lists them")
            })?;
            client.revoke_token(token.id).await?;
            format.show(&token, |token| format!("revoked {}", token.name));
        }
    }
    Ok(())
}

//! `tapfleet teams`.

use std::{collections::BTreeMap, fmt::Display, str::FromStr};

use serde_json::json;
use tapfleet_protocol::{NewTeam, Role, Team, TeamLimits, TeamPatch, wire_name};

use super::by_wire_name;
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
    /// List the teams, with what they use of their limits (the default)
    List,
    /// Create a team
    Create(Terms),
    /// Change a team's limits or groups, and keep the others
    Set(Terms),
    /// Delete a team, with its tokens, secrets, schedules, webhooks, apps, flows and recordings
    Delete { name: String },
}

#[derive(clap::Args)]
struct Terms {
    name: String,
    /// How many devices it may use at once, or none
    #[arg(long, value_name = "COUNT")]
    max_devices: Option<Limit<u32>>,
    /// How many tasks it may have queued, or none
    #[arg(long, value_name = "COUNT")]
    max_queued: Option<Limit<u32>>,
    /// What its model calls may cost in a month, or none
    #[arg(long, value_name = "USD")]
    max_spend: Option<Limit<serde_json::Number>>,
    /// Let a group of the identity provider sign in as viewer, operator or admin; none takes that back
    #[arg(long = "group", value_name = "GROUP=ROLE", value_parser = group)]
    groups: Vec<(String, Option<Role>)>,
}

#[derive(Clone)]
struct Limit<T>(Option<T>);

impl<T: FromStr> FromStr for Limit<T> {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "none" => Ok(Self(None)),
            number => number
                .parse()
                .map(|it| Self(Some(it)))
                .map_err(|_| "must be a number such as 20, or none"),
        }
    }
}

/// A group's own name may have `=` in it, as a directory's does.
fn group(text: &str) -> Result<(String, Option<Role>), &'static str> {
    let rule = "must be like qa-engineers=operator";
    let (name, role) = text.rsplit_once('=').ok_or(rule)?;
    let role = (role != "none").then(|| by_wire_name(role).map_err(|_| rule));
    Ok((name.to_owned(), role.transpose()?))
}

impl Terms {
    fn limits_over(&self, old: TeamLimits) -> TeamLimits {
        let spend = self
            .max_spend
            .as_ref()
            .map(|it| it.0.as_ref().and_then(serde_json::Number::as_f64));
        TeamLimits {
            devices: self.max_devices.as_ref().map_or(old.devices, |it| it.0),
            queued_tasks: self.max_queued.as_ref().map_or(old.queued_tasks, |it| it.0),
            monthly_spend_usd: spend.unwrap_or(old.monthly_spend_usd),
        }
    }

    fn groups_over(&self, mut groups: BTreeMap<String, Role>) -> BTreeMap<String, Role> {
        for (name, role) in &self.groups {
            groups.remove(name);
            groups.extend(role.map(|role| (name.clone(), role)));
        }
        groups
    }
}

pub async fn execute(Args { command, format }: Args, settings: &Settings) -> anyhow::Result<()> {
    let client = settings.client()?;
    let show = |team: Team| format.show(&team, |team| table(std::slice::from_ref(team)));
    match command.unwrap_or(Command::List) {
        Command::List => format.list(
            super::all(async |page| client.teams(&page).await).await?,
            table,
        ),
        Command::Create(terms) => {
            let new = NewTeam {
                limits: terms.limits_over(TeamLimits::default()),
                groups: terms.groups_over(BTreeMap::new()),
                name: terms.name,
            };
            show(client.create_team(&new).await?);
        }
        Command::Set(terms) => {
            let old = client.team(&terms.name).await?;
            let patch = TeamPatch {
                limits: Some(terms.limits_over(old.limits)),
                groups: (!terms.groups.is_empty()).then(|| terms.groups_over(old.groups)),
            };
            show(client.update_team(&terms.name, &patch).await?);
        }
        Command::Delete { name } => {
            client.delete_team(&name).await?;
            format.show(&json!({"name": name}), |_| format!("deleted {name}"));
        }
    }
    Ok(())
}

fn table(teams: &[Team]) -> String {
    let row = |Team {
                   name,
                   limits,
                   usage,
                   groups,
                   ..
               }: &Team| {
        let dollars = |usd: f64| format!("${usd:.2}");
        let groups = groups
            .iter()
            .map(|(name, role)| format!("{name}={}", wire_name(role)));
        [
            name.clone(),
            of_limit(usage.devices, limits.devices),
            of_limit(usage.queued_tasks, limits.queued_tasks),
            of_limit(
                dollars(usage.monthly_spend_usd),
                limits.monthly_spend_usd.map(dollars),
            ),
            Vec::from_iter(groups).join(" "),
        ]
    };
    output::table(
        ["NAME", "DEVICES", "QUEUED", "SPEND", "GROUPS"],
        teams.iter().map(row),
    )
}

fn of_limit(used: impl Display, limit: Option<impl Display>) -> String {
    limit.map_or_else(|| used.to_string(), |most| format!("{used} of {most}"))
}

//! What a token's team and labels limit it to. Whatever lies outside does not exist for it.
//!
//! Every service takes a [`Scope`], alone or in its `Caller`, and applies it: with a `check_` method
//! for one thing, and with [`Scope::team`] and [`Scope::filter`] in the query for a list. Reads that
//! take none are private to `service`.

use serde_json::{Value, json};
use sqlx::PgPool;
use tapfleet_protocol::{Labels, TaskRequest};
use uuid::Uuid;

use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Scope {
    team: String,
    token: String,
    labels: Labels,
}

impl Scope {
    pub fn new(team: &str, token: &str, labels: Labels) -> Self {
        Self {
            team: team.to_owned(),
            token: token.to_owned(),
            labels,
        }
    }

    pub fn team(&self) -> &str {
        &self.team
    }

    /// The token's name. Its own schedules are within its scope, whatever their labels.
    pub fn token(&self) -> &str {
        &self.token
    }

    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    pub fn is_limited(&self) -> bool {
        !self.labels.is_empty()
    }

    /// The labels as queries take them: null if it has none.
    pub fn filter(&self) -> Option<Value> {
        self.is_limited().then(|| json!(self.labels))
    }

    /// The namespace of the token's own recordings.
    pub fn own_namespace(&self) -> String {
        own_namespace(&self.token)
    }

    /// The one namespace whose recordings it may see, unless it may see all.
    pub fn only_namespace(&self) -> Option<String> {
        self.is_limited().then(|| self.own_namespace())
    }

    pub async fn check_task(&self, db: &PgPool, id: Uuid) -> Result<()> {
        let within = sqlx::query_scalar!(
            "select exists (select from tasks where id = $1 and team = $2) and ($3::jsonb is null or task_within($1, $3))",
            id,
            self.team,
            self.filter()
        );
        found_if(within.fetch_one(db).await?, format!("task {id}"))
    }

    /// The team's own, or a shared one.
    pub async fn check_device(&self, db: &PgPool, name: &str) -> Result<()> {
        self.last_team_on(db, name).await.map(drop)
    }

    /// A shared device shows what its last team has left, until it is wiped for the next.
    pub async fn check_screen(&self, db: &PgPool, name: &str) -> Result<()> {
        if self.last_team_on(db, name).await? == self.team {
            return Ok(());
        }
        Err(Error::conflict(
            "other_teams_screen",
            format!(
                "{name} is shared, and another team has used it last: run a task on it first, such as a manual one"
            ),
        ))
    }

    async fn last_team_on(&self, db: &PgPool, device: &str) -> Result<String> {
        let used_by = sqlx::query_scalar!(
            "select used_by from devices where name = $1 and coalesce(team, $2) = $2 and ($3::jsonb is null or labels @> $3)",
            device,
            self.team,
            self.filter()
        );
        let missing = || Error::not_found(format!("device named {device:?}"));
        used_by.fetch_optional(db).await?.ok_or_else(missing)
    }

    pub async fn check_batch(&self, db: &PgPool, id: Uuid) -> Result<()> {
        let within = sqlx::query_scalar!(
            "select exists (select from batches where id = $1 and team = $2 and ($3::jsonb is null or made_within(token_id, $3)))",
            id,
            self.team,
            self.filter()
        );
        found_if(within.fetch_one(db).await?, format!("batch {id}"))
    }

    /// A name that is free in the team passes, since it may be taken.
    pub async fn check_schedule(&self, db: &PgPool, name: &str) -> Result<()> {
        let within = sqlx::query_scalar!(
            "select not exists (
                 select from schedules s join tokens k on k.id = s.token_id
                 where s.team = $4 and s.name = $1 and not k.labels @> $2 and coalesce(s.successor, k.name) <> $3
             )",
            name,
            json!(self.labels),
            self.token,
            self.team
        );
        let what = format!("schedule of yours named {name:?}");
        found_if(within.fetch_one(db).await?, what)
    }

    pub async fn check_recording(&self, db: &PgPool, id: Uuid) -> Result<()> {
        let within = sqlx::query_scalar!(
            "select exists (select from recordings where id = $1 and team = $2 and namespace = coalesce($3, namespace))",
            id,
            self.team,
            self.only_namespace()
        );
        found_if(within.fetch_one(db).await?, format!("recording {id}"))
    }

    /// A shared recording steers others' tasks, on any device.
    pub fn check_namespace(&self, namespace: Option<&str>) -> Result<()> {
        if namespace.is_some() && self.is_limited() {
            return Err(Error::forbidden(
                "a token with labels keeps to its own recordings: leave the namespace out",
            ));
        }
        Ok(())
    }

    /// The labels that a device needs for a request that is made within this scope.
    pub fn labels_for(&self, request: &TaskRequest) -> Result<Labels> {
        self.check_namespace(request.replay_namespace.as_deref())?;

        let mut needed = request.labels.clone();
        for (key, value) in &self.labels {
            let asked = needed.insert(key.clone(), value.clone());
            if asked.is_some_and(|asked| asked != *value) {
                return Err(Error::forbidden(format!(
                    "the token {} is limited to devices with {key}={value}",
                    self.token
                )));
            }
        }
        Ok(needed)
    }
}

pub fn own_namespace(token: &str) -> String {
    format!("@{token}")
}

fn found_if(is_within: Option<bool>, what: String) -> Result<()> {
    match is_within {
        Some(true) => Ok(()),
        _ => Err(Error::not_found(what)),
    }
}

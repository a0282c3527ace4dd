//! What a token's labels limit it to. Whatever lies outside does not exist for it.
//!
//! Every service that reads or changes tasks, devices, batches, schedules, recordings or experience
//! takes a [`Scope`], alone or in its `Caller`, and applies it: with a `check_` method for one thing, and
//! with [`Scope::filter`] in the query for a list. Reads that take none are private to `service`.

use serde_json::{Value, json};
use sqlx::PgPool;
use tapfleet_protocol::{Labels, TaskRequest};
use uuid::Uuid;

use crate::error::{Error, Result};

/// For a token without labels it is the whole fleet, and no check asks Postgres.
#[derive(Clone)]
pub struct Scope {
    token: String,
    labels: Labels,
}

impl Scope {
    pub fn new(token: &str, labels: Labels) -> Self {
        Self {
            token: token.to_owned(),
            labels,
        }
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

    /// The labels as queries take them: null for the whole fleet.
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
        let Some(labels) = self.filter() else {
            return Ok(());
        };
        let within = sqlx::query_scalar!("select task_within($1, $2)", id, labels);
        found_if(within.fetch_one(db).await?, format!("task {id}"))
    }

    pub async fn check_device(&self, db: &PgPool, name: &str) -> Result<()> {
        let Some(labels) = self.filter() else {
            return Ok(());
        };
        let within = sqlx::query_scalar!("select device_within($1, $2)", name, labels);
        let what = format!("device named {name:?}");
        found_if(within.fetch_one(db).await?, what)
    }

    pub async fn check_batch(&self, db: &PgPool, id: Uuid) -> Result<()> {
        let Some(labels) = self.filter() else {
            return Ok(());
        };
        let within = sqlx::query_scalar!(
            "select made_within((select token_id from batches where id = $1), $2)",
            id,
            labels
        );
        found_if(within.fetch_one(db).await?, format!("batch {id}"))
    }

    /// A name that is free passes, since it may be taken.
    pub async fn check_schedule(&self, db: &PgPool, name: &str) -> Result<()> {
        let Some(labels) = self.filter() else {
            return Ok(());
        };
        let within = sqlx::query_scalar!(
            "select not exists (
                     select from schedules s join tokens k on k.id = s.token_id
                     where s.name = $1 and not k.labels @> $2 and coalesce(s.successor, k.name) <> $3
                 )", name, labels, self.token);
        let what = format!("schedule of yours named {name:?}");
        found_if(within.fetch_one(db).await?, what)
    }

    pub async fn check_recording(&self, db: &PgPool, id: Uuid) -> Result<()> {
        let Some(namespace) = self.only_namespace() else {
            return Ok(());
        };
        let within = sqlx::query_scalar!(
            "select exists (select from recordings where id = $1 and namespace = $2)",
            id,
            namespace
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

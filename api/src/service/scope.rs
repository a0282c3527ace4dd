//! Keeps a token that has labels to the devices that have them. What lies outside its scope does not exist for it.

use tapfleet_protocol::{Labels, TaskRequest};
use uuid::Uuid;

use crate::{
    Api,
    caller::Caller,
    error::{Error, Result},
};

/// What a request names.
#[derive(Clone, Copy)]
pub enum Named<'a> {
    Task(Uuid),
    Device(&'a str),
    Batch(Uuid),
    Schedule(&'a str),
    Recording(Uuid),
}

pub async fn check(api: &Api, caller: &Caller, named: Named<'_>) -> Result<()> {
    let Some(scope) = caller.scope() else {
        return Ok(());
    };
    let (what, is_within) = match named {
        Named::Task(id) => (
            format!("task {id}"),
            sqlx::query_scalar!("select task_within($1, $2)", id, scope)
                .fetch_one(&api.db)
                .await?,
        ),
        Named::Device(name) => {
            let is_within = sqlx::query_scalar!("select device_within($1, $2)", name, scope);
            (
                format!("device named {name:?}"),
                is_within.fetch_one(&api.db).await?,
            )
        }
        Named::Batch(id) => {
            let is_within = sqlx::query_scalar!(
                "select made_within((select token_id from batches where id = $1), $2)",
                id,
                scope
            );
            (format!("batch {id}"), is_within.fetch_one(&api.db).await?)
        }
        // A name that is free may be taken.
        Named::Schedule(name) => {
            let is_within = sqlx::query_scalar!(
                "select not exists (
                     select from schedules s join tokens k on k.id = s.token_id
                     where s.name = $1 and not k.labels @> $2 and coalesce(s.successor, k.name) <> $3
                 )",
                name,
                scope,
                caller.name
            );
            (
                format!("schedule of yours named {name:?}"),
                is_within.fetch_one(&api.db).await?,
            )
        }
        Named::Recording(id) => {
            let own = own_namespace(&caller.name);
            let is_own = sqlx::query_scalar!(
                "select exists (select from recordings where id = $1 and namespace = $2)",
                id,
                own
            );
            (format!("recording {id}"), is_own.fetch_one(&api.db).await?)
        }
    };
    if is_within == Some(true) {
        Ok(())
    } else {
        Err(Error::not_found(what))
    }
}

/// The labels that a device needs for this request of the caller's.
pub fn labels_for(caller: &Caller, request: &TaskRequest) -> Result<Labels> {
    check_namespace(caller, request.replay_namespace.as_deref())?;
    let mut needed = request.labels.clone();
    for (key, value) in &caller.labels {
        if needed
            .insert(key.clone(), value.clone())
            .is_some_and(|asked| asked != *value)
        {
            return Err(Error::forbidden(format!(
                "the token {} is limited to devices with {key}={value}",
                caller.name
            )));
        }
    }
    Ok(needed)
}

/// A shared recording steers others' tasks, on any device.
pub fn check_namespace(caller: &Caller, namespace: Option<&str>) -> Result<()> {
    match namespace.zip(caller.scope()) {
        Some(_) => Err(Error::forbidden(
            "a token with labels keeps to its own recordings: leave the namespace out",
        )),
        None => Ok(()),
    }
}

pub fn own_namespace(token: &str) -> String {
    format!("@{token}")
}

//! What the reports of an ended batch are made from.

use std::collections::BTreeMap;

use serde::Deserialize;
use sqlx::types::Json;
use tapfleet_protocol::{Batch, BatchStatus, TaskError};
use uuid::Uuid;

use crate::{
    Api,
    error::{Error, Result},
    scope::Scope,
};

pub struct Case {
    pub(super) id: Uuid,
    pub(super) name: String,
    /// The device that it was for. One that any device could run keeps its identity from run to
    /// run.
    pub(super) pinned_to: Option<String>,
    pub(super) ran_on: Option<String>,
    pub(super) status: String,
    pub(super) attempt: i32,
    pub(super) error: Option<Json<TaskError>>,
    /// Absent if it never started.
    pub(super) seconds: Option<f64>,
    pub(super) retried: Json<Vec<RetriedFailure>>,
    pub(super) properties: Option<Json<BTreeMap<String, String>>>,
}

#[derive(Deserialize)]
pub struct RetriedFailure {
    pub(super) attempt: i32,
    #[serde(flatten)]
    pub(super) error: TaskError,
}

impl Case {
    pub(super) fn is_flaky(&self) -> bool {
        self.status == "succeeded" && !self.retried.is_empty()
    }
}

pub async fn ended(api: &Api, scope: &Scope, id: Uuid) -> Result<Batch> {
    let batch = super::get(api, scope, id).await?;
    if batch.status == BatchStatus::Running {
        return Err(Error::conflict(
            "batch_not_ended",
            "a report is made when the batch has ended: wait for that with wait_s",
        ));
    }
    Ok(batch)
}

pub async fn of(api: &Api, scope: &Scope, id: Uuid) -> Result<(Batch, Vec<Case>)> {
    let batch = ended(api, scope, id).await?;
    let cases = sqlx::query_as!(
        Case,
        r#"select id, coalesce(title, 'task') as "name!", request->>'device' as pinned_to, device as ran_on, status, attempt,
               coalesce(error, (
                   select jsonb_build_object('code', 'unanswered', 'message', 'it was cancelled while it asked: ' || (body#>>'{data,question,text}'))
                   from (
                       select body from events where task_id = id and status = 'cancelled'
                         and body->>'type' in ('task.waiting', 'task.resumed', 'task.requeued') order by seq desc limit 1
                   ) last where body->>'type' = 'task.waiting'
               )) as "error: Json<TaskError>", extract(epoch from finished_at - started_at)::float8 as seconds,
               retried_failures as "retried: Json<Vec<RetriedFailure>>",
               request#>'{maestro,properties}' as "properties: Json<BTreeMap<String, String>>"
           from tasks where batch_id = $1 order by id"#,
        id
    );
    Ok((batch, cases.fetch_all(&api.db).await?))
}

pub(super) fn title(batch: &Batch) -> String {
    batch.name.clone().unwrap_or_else(|| "batch".to_owned())
}

//! What a task may ask for, given whose it is.
//!
//! A token that may not answer questions is an agent's. Nothing that it submits or sends counts as
//! an approval.

use serde_json::json;
use sqlx::{PgConnection, types::Json};
use tapfleet_protocol::{Policy, Replay, TaskRequest};
use uuid::Uuid;

use super::{recordings, secrets};
use crate::{
    caller::Caller,
    dispatch::selectors,
    error::{Error, Result},
};

/// For every task, however it is submitted.
pub async fn check(tx: &mut PgConnection, caller: &Caller, request: &TaskRequest) -> Result<()> {
    if let Some(field) = loosened(request.policy.unwrap_or_default()) {
        caller.require_person(
            &format!("loosen policy.{field}"),
            "leave that out, and a person is asked",
        )?;
    }
    if request.replay == Some(Replay::Auto) {
        recordings::check_sharing(caller, request.replay_namespace.as_deref())?;
    }
    recordings::check_named(tx, caller, request).await
}

/// Whether a task is an agent's, and its policy as people's answers have amended it.
pub async fn effective_policy(tx: &mut PgConnection, task: Uuid) -> Result<(bool, Policy)> {
    let row = sqlx::query!(
        r#"select not k.may_answer or coalesce(b.is_agents, false) as "is_agents!",
               t.request->'policy' as "asked: Json<Policy>", t.amendments as "amendments: Json<Policy>"
           from tasks t join tokens k on k.id = t.token_id left join batches b on b.id = t.batch_id where t.id = $1"#,
        task
    );
    let row = row
        .fetch_optional(tx)
        .await?
        .ok_or_else(|| Error::not_found(format!("task {task}")))?;
    let asked = row.asked.unwrap_or_default().0;
    Ok((
        row.is_agents,
        row.amendments.0.or(if row.is_agents {
            asked.without_loosening()
        } else {
            asked
        }),
    ))
}

/// The first field that lets more through than its default.
fn loosened(policy: Policy) -> Option<String> {
    let kept = json!(policy.without_loosening());
    json!(policy)
        .as_object()?
        .keys()
        .find(|field| kept.get(field).is_none())
        .cloned()
}

/// The selector for a request's device or labels, narrowed by its caller's scope and its secrets.
pub async fn selector(
    tx: &mut PgConnection,
    caller: &Caller,
    request: &TaskRequest,
) -> Result<i64> {
    let labels = caller.scope.labels_for(request)?;
    let admin_labels = secrets::required_labels(tx, caller, request).await?;
    selectors::find_or_create(tx, request.device.as_deref(), &labels, &admin_labels).await
}

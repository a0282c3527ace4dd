//! What a task may ask for, given whose it is.
//!
//! A token that may not answer questions is an agent's. Nothing that it submits or sends counts as
//! an approval.

use std::collections::HashMap;

use serde_json::json;
use sqlx::PgConnection;
use tapfleet_protocol::{Policy, Replay, TaskRequest};

use super::{recordings, secrets};
use crate::{caller::Caller, dispatch::selectors, error::Result};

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

/// A task's policy, as people's answers have amended it.
pub fn effective_policy(request: &TaskRequest, amendments: Policy, is_agents: bool) -> Policy {
    let asked = request.policy.unwrap_or_default();
    amendments.or(if is_agents {
        asked.without_loosening()
    } else {
        asked
    })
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

/// The selectors that one transaction has found, so that like tasks ask Postgres once.
#[derive(Default)]
pub struct Selectors(HashMap<String, i64>);

impl Selectors {
    /// For a request's device or labels, narrowed by its caller's scope and its secrets.
    pub async fn of(
        &mut self,
        tx: &mut PgConnection,
        caller: &Caller,
        request: &TaskRequest,
    ) -> Result<i64> {
        let labels = caller.scope.labels_for(request)?;
        let needs = json!([caller.token_id, request.device, labels, request.secrets]).to_string();
        if let Some(known) = self.0.get(&needs) {
            return Ok(*known);
        }

        let admin_labels = secrets::required_labels(tx, caller, request).await?;
        let device = request.device.as_deref();
        let found =
            selectors::find_or_create(tx, &caller.scope, device, &labels, &admin_labels).await?;
        Ok(*self.0.entry(needs).or_insert(found))
    }
}

//! The fleet's own log: who did what, and what became of tasks and devices.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// One entry of the audit log. The fleet's stream and webhooks carry the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    /// It rises through the whole fleet, and may skip numbers.
    pub seq: i64,
    pub at: DateTime<Utc>,
    /// The name of the token that caused it, or `system`.
    pub actor: String,
    /// Such as `task.failed`, `device.offline` or `token.created`. New types may be added.
    #[serde(rename = "type")]
    pub kind: String,
    /// The id or the name of what it is about.
    pub subject: String,
    /// For a task, the `data` of its event, with its `name`, `device` and `batch_id` where it has them.
    #[schema(value_type = Object)]
    pub data: serde_json::Value,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AuditQuery {
    pub actor: Option<String>,
    /// A whole type, or its first word, such as `token`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub subject: Option<String>,
    pub since: Option<DateTime<Utc>>,
    pub before: Option<DateTime<Utc>>,
    /// The `next_cursor` of the page before.
    #[param(value_type = Option<String>)]
    pub cursor: Option<i64>,
    /// If left out, a page has 100 entries and an export has all.
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<u32>,
}

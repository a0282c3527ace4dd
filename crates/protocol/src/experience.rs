//! What worked in an app, as it is offered to later goals in that app.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::Platform;

/// The steps in one app that led to a goal whose success was checked. Values are left out of its texts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Experience {
    pub id: Uuid,
    /// The task that it comes from, and that it is deleted with.
    pub task_id: Uuid,
    pub platform: Platform,
    /// The app's id, or a web page's host.
    pub app: String,
    pub goal: String,
    /// Each in words, with its purpose if it had one.
    pub steps: Vec<String>,
    pub created_at: DateTime<Utc>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ExperienceQuery {
    /// An app's id, or a web page's host.
    pub app: Option<String>,
    pub task: Option<Uuid>,
    /// The `next_cursor` of the page before.
    #[param(value_type = Option<String>)]
    pub cursor: Option<Uuid>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    pub limit: Option<u32>,
}

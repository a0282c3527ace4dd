//! What a goal that succeeded leaves behind, so that it can run again without a model.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::{Platform, QuestionKind, Size, Step, Target, Variables};

/// `auto` replays a goal's recording, calls the model where the screen differs, and records what succeeds. `strict`
/// replays it and fails at the first difference. `off` if left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Replay {
    #[default]
    Off,
    Auto,
    Strict,
}

/// One version of how a goal is met on one platform.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Recording {
    pub id: Uuid,
    /// The task's `replay_namespace`, or `@` and the name of its token.
    pub namespace: String,
    pub platform: Platform,
    /// With its placeholders.
    pub goal: String,
    /// Counted from 1. The newest that holds for a task's variables is the one that is replayed.
    pub version: i32,
    /// The task that it was learned from.
    pub task_id: Uuid,
    pub steps: u32,
    /// Why it is not replayed. Absent if it is model-free.
    pub needs_model: Option<String>,
    pub created_at: DateTime<Utc>,
}

/// Makes a recording of a manual task that succeeded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRecording {
    pub task_id: Uuid,
    /// The goal that replays it. Its placeholders are the task's variables.
    #[schema(min_length = 1)]
    pub goal: String,
    /// Your token's own if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RecordingQuery {
    pub namespace: Option<String>,
    /// The `next_cursor` of the page before.
    #[param(value_type = Option<String>)]
    pub cursor: Option<Uuid>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    pub limit: Option<u32>,
}

/// A recording's content, as it is stored. Its texts are templates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Course {
    pub steps: Vec<RecordedStep>,
    pub end: Check,
    /// The logical size of the screen that it was learned on.
    pub screen: Size,
    /// The goal's variables that no step holds. They steered the model, so the steps are for these values alone.
    pub pinned: Variables,
    pub needs_model: Option<String>,
    /// It is a manual task's, with all that was sent, so it makes a task file even if it needs a model.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_every_step: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedStep {
    pub step: Step,
    pub before: Check,
    /// What a person is asked about it, as the policy says.
    pub concern: Option<QuestionKind>,
}

/// How a screen is recognised.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub shows: Vec<Target>,
    pub lacks: Vec<Target>,
    /// How long the model chose to wait for this screen.
    pub waited_ms: u32,
    /// The API's path of a screenshot of it.
    pub screenshot: Option<String>,
}

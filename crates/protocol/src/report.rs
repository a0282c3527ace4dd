//! What an ended task did, for people.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Healing, Phase, Subgoal, Task, TaskError, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Report {
    pub task: Task,
    /// The sub-goals of the last plan that were met.
    pub done: Vec<Subgoal>,
    pub remaining: Vec<Subgoal>,
    /// The last 1,000 at most.
    pub steps: Vec<ReportStep>,
    /// Where and why it stopped, unless it succeeded.
    pub stopped: Option<String>,
    /// The artifact that shows the last screen.
    pub final_screenshot: Option<String>,
    pub facts: Vec<String>,
    /// Why it left the direct way, each time that it did.
    pub detours: Vec<String>,
    /// The edits that would mend its healed steps.
    #[serde(default)]
    pub healed: Vec<Healing>,
    /// Each question, with its answer.
    pub questions: Vec<String>,
    pub suggestions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReportStep {
    pub step: u32,
    pub phase: Phase,
    pub action: String,
    pub purpose: String,
    pub verdict: Option<Verdict>,
    pub error: Option<TaskError>,
    pub notes: Vec<String>,
    /// The artifact that shows the screen after it.
    pub screenshot: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ReportQuery {
    pub format: Option<ReportFormat>,
}

/// `json` if left out. The HTML is one file, with its pictures in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReportFormat {
    #[default]
    Json,
    Markdown,
    Html,
}

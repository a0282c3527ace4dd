//! How a model means to reach a goal.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::QuestionKind;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Plan {
    pub subgoals: Vec<Subgoal>,
    /// What it may meet on the way.
    #[serde(default)]
    pub exceptions: Vec<QuestionKind>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Subgoal {
    pub goal: String,
    /// What the screen shows once it is met.
    #[serde(default)]
    pub expected_screen: String,
}

/// One thing that a goal asks for, and what the check of a claim of success found for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CheckedPart {
    pub asked: String,
    pub outcome: PartOutcome,
    /// What shows that it is met, or why it is not taken to be.
    pub evidence: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PartOutcome {
    Met,
    NotMet,
    NoEvidence,
}

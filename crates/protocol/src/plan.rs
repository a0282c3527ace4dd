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

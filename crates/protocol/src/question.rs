//! What a task asks of a person, and the answer.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Policy, QuestionKind, Step};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Question {
    pub id: Uuid,
    pub kind: QuestionKind,
    pub text: String,
    /// The action that an approval lets through, once and on this screen.
    pub action: Option<Step>,
    /// Present if the question is about an action that a caller sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action_id: Option<Uuid>,
    /// Whether the answer must say `approve`. Otherwise its `text` is wanted, or `approve` alone from a person who has
    /// done it on the device.
    pub needs_approval: bool,
    /// Whether the answer's text goes into the task's output, so that `approve: true` alone is refused.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_text: bool,
    /// Whether the answer's text is kept as a secret.
    pub secret: bool,
    /// Whether the answer's text is left out of the journal for now, since it may be typed into a password field.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub withheld: bool,
    /// The artifact that shows the screen, unless that is withheld.
    pub screenshot: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// The `id` of the question, so that an answer never meets a later one.
    pub question_id: Uuid,
    /// False ends the task as `denied`; but it only refuses a permission, and with `text` it has a plan made again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approve: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(max_length = 4_000)]
    pub text: Option<String>,
    /// Amends the task's policy from here on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<Policy>,
}

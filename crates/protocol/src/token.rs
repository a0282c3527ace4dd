//! Bearer tokens and their roles.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::Labels;

/// `viewer` reads; `operator` also submits and cancels; `admin` also manages tokens and devices; `worker` can only
/// attach devices and run their tasks. New values may be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Viewer,
    Operator,
    Admin,
    Worker,
}

impl Role {
    pub fn includes(self, needed: Role) -> bool {
        self == needed
            || matches!(
                (self, needed),
                (Self::Admin, Self::Operator | Self::Viewer) | (Self::Operator, Self::Viewer)
            )
    }
}

/// A token, without its secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub id: Uuid,
    pub name: String,
    pub team: String,
    pub role: Role,
    pub may_answer: bool,
    #[schema(value_type = HashMap<String, String>)]
    pub labels: Labels,
    pub expires_at: Option<DateTime<Utc>>,
    pub created_at: DateTime<Utc>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    /// Unique among its team's live tokens. Events name it as their `actor`.
    pub name: String,
    /// Your own, if left out. Only an admin of the team `default` may name another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    pub role: Role,
    /// Whether an operator or an admin may answer tasks' questions; true if left out. Turn it off for an agent, whose
    /// steps and actions then pass the guard as a model's do, and which cannot loosen a policy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub may_answer: Option<bool>,
    /// Limits a viewer or an operator to the devices that have all of these.
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    #[schema(value_type = HashMap<String, String>)]
    pub labels: Labels,
    /// Never, if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<DateTime<Utc>>,
}

/// A new token. Only its hash is stored, so this is the one time that `token` is shown.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CreatedToken {
    pub id: Uuid,
    pub name: String,
    pub team: String,
    pub role: Role,
    /// Send it as `Authorization: Bearer <token>`.
    pub token: String,
}

/// Signs one browser in to the console, as the token that made it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SignInLink {
    /// Put the API's URL in front of it.
    pub path: String,
    pub expires_at: DateTime<Utc>,
}

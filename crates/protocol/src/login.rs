//! Signing in through an OpenID Connect provider.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LoginMethods {
    /// Whether the fleet has an identity provider.
    pub oidc: bool,
}

/// A sign-in that has begun.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct PendingLogin {
    /// The provider's page. It leads back to the console, with a `code` and the `state`.
    pub url: String,
    pub state: String,
    /// Keep it to yourself: the code is good only together with it.
    pub verifier: String,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LoginProof {
    pub code: String,
    pub verifier: String,
    /// Which of the person's teams to sign in to. The first by name, if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Login {
    /// The person's e-mail address. Events name it as their `actor`.
    pub name: String,
    pub team: String,
    pub role: Role,
    /// Every team that the person's groups lead to.
    pub teams: Vec<String>,
    pub expires_at: DateTime<Utc>,
    /// Send it as `Authorization: Bearer <token>`. The console gets a cookie in its place.
    pub token: Option<String>,
}

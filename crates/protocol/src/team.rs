//! Teams, and the limits on what each may use.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::Role;

/// The team that a fleet begins with. Its admins run the fleet.
pub const DEFAULT_TEAM: &str = "default";

/// It sees and uses only what is its own, and the devices that are shared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Team {
    pub name: String,
    pub limits: TeamLimits,
    pub usage: TeamUsage,
    /// The role in this team of each group of the identity provider.
    #[schema(value_type = HashMap<String, Role>)]
    pub groups: BTreeMap<String, Role>,
    pub created_at: DateTime<Utc>,
}

/// A limit that is left out does not apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TeamLimits {
    /// How many devices run its tasks at once. Further tasks wait.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(maximum = 1_000_000)]
    pub devices: Option<u32>,
    /// How many tasks it may have queued. Further ones are refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(maximum = 1_000_000_000)]
    pub queued_tasks: Option<u32>,
    /// What its model calls may cost in a calendar month, by UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 0, maximum = 1_000_000_000)]
    pub monthly_spend_usd: Option<f64>,
}

/// What counts against each limit now.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TeamUsage {
    pub devices: u64,
    pub queued_tasks: u64,
    /// Without the calls whose price is unknown.
    pub monthly_spend_usd: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTeam {
    pub name: String,
    #[serde(default)]
    pub limits: TeamLimits,
    /// `viewer`, `operator` or `admin` for each group of the identity provider whose members may sign in to it.
    #[serde(default)]
    #[schema(value_type = HashMap<String, Role>)]
    pub groups: BTreeMap<String, Role>,
}

/// Each field that is given replaces the stored one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TeamPatch {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limits: Option<TeamLimits>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<HashMap<String, Role>>)]
    pub groups: Option<BTreeMap<String, Role>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TeamPageQuery {
    /// Your own, if left out. Only an admin of the team `default` may name another.
    pub team: Option<String>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    pub limit: Option<u32>,
}

//! Whoever sent a request, and what their role allows.

use tapfleet_protocol::{DEFAULT_TEAM, Role, wire_name};
use uuid::Uuid;

use crate::{
    error::{Error, Result},
    scope::Scope,
};

/// Whoever sent a request.
#[derive(Clone)]
pub struct Caller {
    pub token_id: Uuid,
    pub name: String,
    pub role: Role,
    pub may_answer: bool,
    pub scope: Scope,
    /// How many tasks its team may have queued.
    pub team_queue_limit: Option<usize>,
}

impl Caller {
    pub fn team(&self) -> &str {
        self.scope.team()
    }

    /// A fleet admin manages teams, workers, models and devices. Other teams' work stays hidden from it.
    pub fn is_fleet_admin(&self) -> bool {
        self.role == Role::Admin && self.team() == DEFAULT_TEAM
    }

    pub fn require_fleet_admin(&self, deed: &str) -> Result<()> {
        if self.is_fleet_admin() {
            return Ok(());
        }
        Err(Error::forbidden(format!(
            "only an admin of the team {DEFAULT_TEAM} may {deed}: ask one"
        )))
    }

    /// The team that a request names, or else the caller's own. A refusal does not tell whether it exists.
    pub fn team_to_manage<'a>(&'a self, named: Option<&'a str>) -> Result<&'a str> {
        let team = named.unwrap_or(self.team());
        if team != self.team() {
            self.require_fleet_admin("name another team")?;
        }
        Ok(team)
    }

    /// Refuses an agent's token what would stand in for a person's approval.
    pub fn require_person(&self, deed: &str, remedy: &str) -> Result<()> {
        if self.may_answer {
            return Ok(());
        }
        Err(Error::forbidden(format!(
            "the token {} may not answer questions, so it cannot {deed}: {remedy}",
            self.name
        )))
    }

    pub fn require(&self, needed: Role) -> Result<()> {
        if self.role.includes(needed) {
            return Ok(());
        }
        let detail = format!(
            "this needs the role {}, and the token {} has {}",
            wire_name(&needed),
            self.name,
            wire_name(&self.role)
        );
        Err(Error::forbidden(detail))
    }
}

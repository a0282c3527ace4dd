//! Whoever sent a request, and what their role allows.

use tapfleet_protocol::{Role, wire_name};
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
}

impl Caller {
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

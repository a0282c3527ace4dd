//! The answers that a person would be asked for, given up front.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What to do in each exception. `ask` makes the task wait for a person, and `fail` ends it as `denied`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permissions: Option<PermissionPolicy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terms: Option<TermsPolicy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub irreversible: Option<IrreversiblePolicy>,
    /// Captchas and verification codes, which are never solved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub captcha: Option<AskPolicy>,
    /// A password that was not given as a secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials: Option<AskPolicy>,
    /// Entering personal data, or creating an account.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub personal_data: Option<AskPolicy>,
    /// A forced update, an identity check or the like.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked: Option<AskPolicy>,
    /// An account that is not as the goal assumes, such as signed out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account_state: Option<AskPolicy>,
    /// Something that the goal needs and does not give.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing_data: Option<AskPolicy>,
    /// How often in a row to retry after an app's network error; 1 if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(maximum = 100)]
    pub network_retries: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirm_plan: Option<ConfirmPlan>,
}

/// For the system's permission dialogs; `allow` if left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PermissionPolicy {
    Allow,
    Deny,
    Ask,
    Fail,
}

/// For terms of use; `ask` if left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TermsPolicy {
    Accept,
    Ask,
    Fail,
}

/// For paying, deleting, sending, posting, uninstalling, closing an account and their like; `ask` if left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum IrreversiblePolicy {
    Ask,
    Allow,
    Fail,
}

/// `ask` if left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AskPolicy {
    Ask,
    Fail,
}

/// When a person approves a goal's plan first; `never` if left out. Complex is over 5 sub-goals, or anything sensitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConfirmPlan {
    Never,
    Always,
    WhenComplex,
}

/// What a question is about: a field of the policy, or one of the last four. New values may be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum QuestionKind {
    Permissions,
    Terms,
    Irreversible,
    Captcha,
    Credentials,
    PersonalData,
    Blocked,
    AccountState,
    MissingData,
    Plan,
    UnclearGoal,
    Popups,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Allow,
    Deny,
    Ask,
    Fail,
}

#[doc(hidden)]
impl QuestionKind {
    /// Those that a policy can answer.
    pub const EXCEPTIONS: [Self; 9] = [
        Self::Permissions,
        Self::Terms,
        Self::Irreversible,
        Self::Captcha,
        Self::Credentials,
        Self::PersonalData,
        Self::Blocked,
        Self::AccountState,
        Self::MissingData,
    ];
}

#[doc(hidden)]
impl Policy {
    /// What `network_retries` is if it is left out.
    pub const NETWORK_RETRIES: u32 = 1;

    pub fn stance(&self, kind: QuestionKind) -> Stance {
        let asking = |policy: Option<AskPolicy>| {
            if policy == Some(AskPolicy::Fail) {
                Stance::Fail
            } else {
                Stance::Ask
            }
        };
        match kind {
            QuestionKind::Permissions => match self.permissions {
                None | Some(PermissionPolicy::Allow) => Stance::Allow,
                Some(PermissionPolicy::Deny) => Stance::Deny,
                Some(PermissionPolicy::Ask) => Stance::Ask,
                Some(PermissionPolicy::Fail) => Stance::Fail,
            },
            QuestionKind::Terms => match self.terms {
                Some(TermsPolicy::Accept) => Stance::Allow,
                None | Some(TermsPolicy::Ask) => Stance::Ask,
                Some(TermsPolicy::Fail) => Stance::Fail,
            },
            QuestionKind::Irreversible => match self.irreversible {
                None | Some(IrreversiblePolicy::Ask) => Stance::Ask,
                Some(IrreversiblePolicy::Allow) => Stance::Allow,
                Some(IrreversiblePolicy::Fail) => Stance::Fail,
            },
            QuestionKind::Captcha => asking(self.captcha),
            QuestionKind::Credentials => asking(self.credentials),
            QuestionKind::PersonalData => asking(self.personal_data),
            QuestionKind::Blocked => asking(self.blocked),
            QuestionKind::AccountState => asking(self.account_state),
            QuestionKind::MissingData | QuestionKind::UnclearGoal => asking(self.missing_data),
            QuestionKind::Plan | QuestionKind::Popups | QuestionKind::Other => Stance::Ask,
        }
    }

    /// This policy without the fields that let more through than their defaults do.
    #[must_use]
    pub fn without_loosening(self) -> Self {
        // Where a default allows at all, it allows less than a field that says so.
        let is_kept = |kind| self.stance(kind) != Stance::Allow;
        Self {
            permissions: self
                .permissions
                .filter(|_| is_kept(QuestionKind::Permissions)),
            terms: self.terms.filter(|_| is_kept(QuestionKind::Terms)),
            irreversible: self
                .irreversible
                .filter(|_| is_kept(QuestionKind::Irreversible)),
            network_retries: self
                .network_retries
                .filter(|retries| *retries <= Self::NETWORK_RETRIES),
            ..self
        }
    }

    /// This policy, with the gaps filled from `fallback`.
    #[must_use]
    pub fn or(self, fallback: Policy) -> Self {
        Self {
            permissions: self.permissions.or(fallback.permissions),
            terms: self.terms.or(fallback.terms),
            irreversible: self.irreversible.or(fallback.irreversible),
            captcha: self.captcha.or(fallback.captcha),
            credentials: self.credentials.or(fallback.credentials),
            personal_data: self.personal_data.or(fallback.personal_data),
            blocked: self.blocked.or(fallback.blocked),
            account_state: self.account_state.or(fallback.account_state),
            missing_data: self.missing_data.or(fallback.missing_data),
            network_retries: self.network_retries.or(fallback.network_retries),
            confirm_plan: self.confirm_plan.or(fallback.confirm_plan),
        }
    }
}

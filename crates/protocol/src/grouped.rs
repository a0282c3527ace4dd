//! The calls that every task makes, in the form in which a worker sends those of many devices in one request.
//!
//! The API serves only those that it cannot refuse and that wait for no lock. It answers any other with null, and the
//! worker then sends that one alone.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    EventBody,
    worker::{Assignment, Claim, Entry, Fence, Job, Outcome, Release},
};

/// Ordinary events are far smaller, and a task may have any number of them.
pub const LARGE_EVENT_BYTES: usize = 16 << 10;
/// Of one call.
const MOST_ENTRIES: usize = 64;

pub trait Call: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Under `/worker/v1/groups`.
    const ROUTE: &str;
    type Reply: Serialize + DeserializeOwned + Send + 'static;

    fn fence(&self) -> Fence;

    /// Whether a group may take it, as far as the call itself shows.
    fn is_plain(&self) -> bool;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClaimCall {
    pub device: String,
    pub fence: Fence,
    pub claim: Claim,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordCall {
    pub fence: Fence,
    pub entries: Vec<Entry>,
}

/// The release of a task that has succeeded, has left its device clean, and has nothing to teach.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SuccessCall {
    pub fence: Fence,
    pub entries: Vec<Entry>,
    pub summary: Option<String>,
    /// For the device's next task, if its worker would run one now.
    pub claim: Option<Claim>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recorded {}

/// What a device is to do after a release.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Next {
    /// Its next job will come by its list.
    Wait,
    Claim(Job),
    Run(Job, Box<Assignment>),
}

impl Call for ClaimCall {
    const ROUTE: &str = "claims";
    type Reply = Assignment;

    fn fence(&self) -> Fence {
        self.fence
    }

    fn is_plain(&self) -> bool {
        true
    }
}

impl Call for RecordCall {
    const ROUTE: &str = "entries";
    type Reply = Recorded;

    fn fence(&self) -> Fence {
        self.fence
    }

    fn is_plain(&self) -> bool {
        are_small_and(&self.entries, |event| match event {
            EventBody::Intent(intent) => intent.action_id.is_none(),
            EventBody::Result(result) => result.action_id.is_none(),
            other => is_remark(other),
        })
    }
}

impl Call for SuccessCall {
    const ROUTE: &str = "successes";
    type Reply = Next;

    fn fence(&self) -> Fence {
        self.fence
    }

    fn is_plain(&self) -> bool {
        are_small_and(&self.entries, |event| match event {
            EventBody::Result(result) => result.action_id.is_none() && result.output.is_empty(),
            other => is_remark(other),
        })
    }
}

impl SuccessCall {
    pub fn of(fence: Fence, release: &Release, claim: Option<Claim>) -> Option<Self> {
        match &release.outcome {
            Outcome::Succeeded {
                summary,
                course: None,
                lessons,
            } if lessons.is_empty() && release.fault.is_none() => Some(Self {
                fence,
                entries: release.entries.clone(),
                summary: summary.clone(),
                claim,
            }),
            _ => None,
        }
    }
}

/// Whether a worker's event changes nothing but the journal.
pub fn is_remark(event: &EventBody) -> bool {
    matches!(
        event,
        EventBody::Planned { .. }
            | EventBody::Progressed { .. }
            | EventBody::Judged { .. }
            | EventBody::Healed(_)
            | EventBody::Replaying { .. }
            | EventBody::Diverged { .. }
            | EventBody::Detour { .. }
            | EventBody::ModelDelayed { .. }
            | EventBody::Checked { .. }
            | EventBody::Crashed { .. }
    )
}

fn are_small_and(entries: &[Entry], is_plain: fn(&EventBody) -> bool) -> bool {
    let is_small =
        |event| serde_json::to_vec(event).is_ok_and(|json| json.len() <= LARGE_EVENT_BYTES);
    entries.len() <= MOST_ENTRIES
        && entries
            .iter()
            .all(|it| is_plain(&it.body) && is_small(&it.body))
}

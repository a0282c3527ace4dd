//! Which of a step's concerns a person has yet to approve. An approval holds for one element on one screen.

use tapfleet_protocol::{Policy, QuestionKind, Stance};

use crate::fault::Fault;

pub const MOST_APPROVALS: usize = 3;

/// What may need approval, and why.
pub type Concern = (QuestionKind, String);

/// A screen's fingerprint, and the element that the step acts on.
pub type Place = (u64, Option<String>);

pub struct Case {
    /// In the order in which to ask.
    pub concerns: Vec<Concern>,
    pub place: Place,
    pub policy: Policy,
    /// The step types what a person gave, or a secret.
    pub types_given_text: bool,
}

#[derive(Default)]
pub struct Approvals(Vec<(QuestionKind, Place)>);

impl Approvals {
    /// The next concern to ask about. It counts as approved from now on, since a refusal ends the step.
    pub fn next_to_ask(&mut self, case: &Case) -> Result<Option<Concern>, Fault> {
        // What was approved for another screen is open again, whatever this one says.
        let earlier = self.0.iter().map(|(kind, _)| {
            (
                *kind,
                "the screen has changed since its approval".to_owned(),
            )
        });
        let mut concerns = case.concerns.iter().cloned().chain(earlier);
        let Some((kind, why)) = concerns.find(|(kind, _)| self.is_open(*kind, case)) else {
            return Ok(None);
        };

        if self.0.iter().filter(|(asked, _)| *asked == kind).count() == MOST_APPROVALS {
            let why = format!("the screen changed after each of {MOST_APPROVALS} approvals");
            return Err(Fault::denied(
                &why,
                "allow it in the policy, or write it as a step",
            ));
        }
        self.0.push((kind, case.place.clone()));
        Ok(Some((kind, why)))
    }

    /// What a replay of the step must ask about. It may run under another policy.
    pub fn for_replay(&self, case: &Case) -> Option<QuestionKind> {
        let mut kinds = case.concerns.iter().map(|(kind, _)| *kind);
        kinds.find(|kind| *kind == QuestionKind::Irreversible || self.is_open(*kind, case))
    }

    fn is_open(&self, kind: QuestionKind, case: &Case) -> bool {
        let is_persons_own = case.types_given_text
            && matches!(kind, QuestionKind::Credentials | QuestionKind::Captcha);
        let is_approved = self
            .0
            .iter()
            .any(|(asked, place)| *asked == kind && *place == case.place);
        case.policy.stance(kind) != Stance::Allow && !is_persons_own && !is_approved
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tapfleet_protocol::QuestionKind::{Credentials, Irreversible, Terms};

    use super::*;

    fn case(kinds: &[QuestionKind], screen: u64) -> Case {
        let concerns = kinds.iter().map(|kind| (*kind, String::new())).collect();
        Case {
            concerns,
            place: (screen, None),
            policy: Policy::default(),
            types_given_text: false,
        }
    }

    /// What is asked, as the guard meets each case in turn.
    fn asked(cases: impl IntoIterator<Item = Case>) -> Result<Vec<Option<QuestionKind>>, Fault> {
        let mut approvals = Approvals::default();
        cases
            .into_iter()
            .map(|case| Ok(approvals.next_to_ask(&case)?.map(|(kind, _)| kind)))
            .collect()
    }

    #[test]
    fn each_concern_is_asked_about_once_on_one_screen() {
        let cases = [1, 1, 1].map(|screen| case(&[Irreversible, Terms], screen));
        assert_eq!(
            asked(cases),
            Ok(vec![Some(Irreversible), Some(Terms), None])
        );
    }

    #[test]
    fn another_screen_voids_an_approval_but_not_for_ever() {
        assert_eq!(
            asked([case(&[Irreversible], 1), case(&[], 2)]),
            Ok(vec![Some(Irreversible); 2])
        );
        assert!(asked([1, 2, 3, 4].map(|screen| case(&[Irreversible], screen))).is_err());
    }

    #[test]
    fn the_policy_and_a_persons_own_text_need_no_approval_though_a_replay_may() {
        let policy = serde_json::from_value(json!({"irreversible": "allow"})).unwrap();
        let allowed = Case {
            policy,
            types_given_text: true,
            ..case(&[Credentials, Irreversible], 1)
        };
        assert_eq!(
            Approvals::default().for_replay(&allowed),
            Some(Irreversible)
        );
        assert_eq!(asked([allowed]), Ok(vec![None]));
    }
}

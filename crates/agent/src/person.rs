//! Questions for a person, the policy that answers some of them in advance, and what people have said and done.

use tapfleet_protocol::{Answer, Policy, Question, QuestionKind, Stance, Step, wire_name};
use uuid::Uuid;

use crate::{fault::Fault, planned::without_images};

/// A question that has yet to be asked. Only the executor asks, since callers may use the device while it waits.
#[derive(Clone, Debug, PartialEq)]
pub struct Ask {
    pub kind: QuestionKind,
    pub text: String,
    pub wanted: Wanted,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    Text,
    /// Text for the output, so that doing it on the device is no answer.
    Value,
    /// Text that stays out of the journal until it is known not to be a password.
    Withheld {
        is_value: bool,
    },
    Secret,
    Approval(Option<Box<Step>>),
}

impl Ask {
    pub fn for_text(kind: QuestionKind, text: impl Into<String>) -> Self {
        Self {
            kind,
            text: text.into(),
            wanted: Wanted::Text,
        }
    }

    pub fn for_approval(kind: QuestionKind, text: impl Into<String>, step: Option<&Step>) -> Self {
        Self {
            kind,
            text: text.into(),
            wanted: Wanted::Approval(step.map(without_images).map(Box::new)),
        }
    }

    pub fn to_question(
        &self,
        id: Uuid,
        action_id: Option<Uuid>,
        screenshot: Option<String>,
    ) -> Question {
        Question {
            id,
            kind: self.kind,
            text: self.text.clone(),
            action: match &self.wanted {
                Wanted::Approval(step) => step.as_deref().cloned(),
                _ => None,
            },
            action_id,
            needs_approval: matches!(self.wanted, Wanted::Approval(_)),
            needs_text: matches!(
                self.wanted,
                Wanted::Value | Wanted::Withheld { is_value: true }
            ),
            secret: self.wanted == Wanted::Secret,
            withheld: matches!(self.wanted, Wanted::Withheld { .. }),
            screenshot,
        }
    }

    /// The answer's text. A refusal ends the task.
    pub fn granted(&self, answer: Answer) -> Result<Option<String>, Fault> {
        match answer.approve {
            Some(false) => Err(Fault::denied(
                answer.text.as_deref().unwrap_or("it was refused"),
                &self.text,
            )),
            _ => Ok(answer.text),
        }
    }
}

pub struct Person {
    policy: Policy,
    /// What people have answered, which a model may therefore type anywhere.
    answers: Vec<String>,
    /// What callers have done on the device that the planner has not yet heard of.
    interventions: Vec<String>,
}

impl Person {
    pub fn new(policy: Policy) -> Self {
        Self {
            policy,
            answers: Vec::new(),
            interventions: Vec::new(),
        }
    }

    pub fn policy(&self) -> Policy {
        self.policy
    }

    pub fn set_policy(&mut self, policy: Policy) {
        self.policy = policy;
    }

    /// The policy's answer, or nothing if a person must be asked. Nobody can be while callers have the device.
    pub fn answer_by_policy(
        &self,
        ask: &Ask,
        is_taken_over: bool,
    ) -> Result<Option<Answer>, Fault> {
        let answer = |approve: bool| {
            Ok(Some(Answer {
                approve: Some(approve),
                ..Answer::default()
            }))
        };
        match self.policy.stance(ask.kind) {
            Stance::Allow => answer(true),
            Stance::Deny => answer(false),
            Stance::Ask | Stance::Fail if is_taken_over => {
                let why = "this needs a person's approval, and a task that is paused or waiting cannot ask for it";
                Err(Fault::refused(format!("{why}: {}", ask.text)))
            }
            Stance::Fail => Err(Fault::denied(
                &format!("the policy for {} is fail", wire_name(&ask.kind)),
                &ask.text,
            )),
            Stance::Ask => Ok(None),
        }
    }

    pub fn hear(&mut self, ask: &Ask, answer: &Answer) {
        self.policy = answer.policy.unwrap_or_default().or(self.policy);
        if ask.wanted != Wanted::Secret {
            self.answers.extend(answer.text.clone());
        }
    }

    pub fn answers(&self) -> &[String] {
        &self.answers
    }

    pub fn has_said(&self, text: &str) -> bool {
        self.answers.iter().any(|said| said.trim() == text.trim())
    }

    pub fn note_intervention(&mut self, deed: String) {
        self.interventions.push(deed);
    }

    pub fn take_interventions(&mut self) -> Vec<String> {
        std::mem::take(&mut self.interventions)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn policy(irreversible: &str) -> Policy {
        serde_json::from_value(json!({"irreversible": irreversible})).unwrap()
    }

    #[test]
    fn the_policy_answers_refuses_or_leaves_the_question_open() {
        let ask = Ask::for_approval(QuestionKind::Irreversible, "Pay?", None);
        for (stance, is_taken_over, expected) in [
            ("allow", true, "approved"),
            ("ask", false, "open"),
            ("ask", true, "the step fails"),
            ("fail", false, "the task fails"),
        ] {
            let outcome = match Person::new(policy(stance)).answer_by_policy(&ask, is_taken_over) {
                Ok(Some(Answer {
                    approve: Some(true),
                    ..
                })) => "approved",
                Ok(None) => "open",
                Err(Fault::Step(_)) => "the step fails",
                Err(Fault::Task(_)) => "the task fails",
                other => panic!("{other:?}"),
            };
            assert_eq!(outcome, expected, "{stance}");
        }
    }

    #[test]
    fn an_answer_amends_the_policy_and_only_a_plain_one_may_be_typed_anywhere() {
        let mut person = Person::new(Policy::default());
        let said = |text: &str| Answer {
            text: Some(text.to_owned()),
            policy: Some(policy("allow")),
            ..Answer::default()
        };
        let ask = Ask::for_text(QuestionKind::MissingData, "Which?");
        person.hear(&ask, &said("blue"));
        person.hear(
            &Ask {
                wanted: Wanted::Secret,
                ..ask
            },
            &said("1234"),
        );

        assert!(person.has_said(" blue") && !person.has_said("1234"));
        assert_eq!(
            person.policy().stance(QuestionKind::Irreversible),
            Stance::Allow
        );
    }
}

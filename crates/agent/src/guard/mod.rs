//! Stands between a resolved action and its intent. A scripted step is its author's approval; a model's is not.

mod chords;
mod concerns;
mod permissions;
pub mod words;

use tapfleet_driver::Input;
use tapfleet_protocol::{Action, ErrorCode, Point, QuestionKind, Stance, TaskError};

use crate::{
    ask::{Wanted, denied},
    fault::Fault,
    planner::{Author, Planned},
    stage::Stage,
    step::Resolved,
};

const MOST_POPUPS: u32 = 5;
const MOST_APPROVALS: usize = 3;

impl Stage<'_> {
    /// Resolves a step that may be taken. An approval holds for one element on one screen, so both are read again after it.
    pub async fn clear(&mut self, planned: &Planned) -> Result<Resolved, Fault> {
        if let Some(flaw) = &planned.flaw {
            return Err(flaw.clone());
        }
        self.count_popups(planned).await?;
        let (step, mut approved) = (&planned.step, Vec::<(QuestionKind, (u64, Option<String>))>::new());
        loop {
            let resolved = self.resolve(planned).await?;
            for input in &resolved.inputs {
                if let Input::Keys(chord) = input
                    && chords::is_dangerous(chord, self.world.facts.platform, self.allowed_chords)
                {
                    return Err(refusal(
                        "that chord closes a program or a session: add it to the device's allowed_chords if it is meant",
                    ));
                }
            }
            if !planned.is_models() || resolved.inputs.is_empty() {
                return Ok(resolved);
            }
            let seen = self.eyes.observe().await?;
            let words = &self.world.settings.irreversible_words;
            let found = concerns::of(&step.action, touched(&resolved), seen.tree.as_deref().ok(), words);
            let own = planned.concern.filter(|kind| QuestionKind::EXCEPTIONS.contains(kind)).map(|kind| {
                (
                    kind,
                    if planned.author == Author::Replay { "it did when it was recorded" } else { "the model says so" }
                        .to_owned(),
                )
            });
            let is_given = planned.typed.is_some()
                || matches!(&step.action, Action::InputText { text, .. } if self.answers.iter().any(|given| given.trim() == text.trim()));
            let place = (seen.fingerprint(), resolved.element.clone());
            let is_open = |(kind, _): &(QuestionKind, String)| {
                let is_theirs = is_given && matches!(kind, QuestionKind::Credentials | QuestionKind::Captcha);
                self.policy.stance(*kind) != Stance::Allow && !is_theirs && !approved.contains(&(*kind, place.clone()))
            };
            let lasting = found.iter().chain(&own).find(|it| it.0 == QuestionKind::Irreversible || is_open(it));
            self.remarks.concern = self.remarks.concern.or(lasting.map(|(kind, _)| *kind));
            // What was approved for another screen is open again, whatever this one says.
            let earlier =
                approved.iter().map(|(kind, _)| (*kind, "the screen has changed since its approval".to_owned()));
            let Some((kind, why)) = found.into_iter().chain(own).chain(earlier).find(is_open) else {
                return Ok(resolved);
            };
            if approved.iter().filter(|(asked, _)| *asked == kind).count() == MOST_APPROVALS {
                let remedy = "allow it in the policy, or write it as a step";
                return Err(denied(format!("the screen changed after each of {MOST_APPROVALS} approvals"), remedy));
            }
            if kind == QuestionKind::Captcha {
                return Err(self.hand_over_captcha().await?);
            }
            let element = resolved.element.map(|element| format!(", which is {element}")).unwrap_or_default();
            let question = format!("May the agent {}{element}? It {}, as {why}.", step.action, concerns::meaning(kind));
            self.require(kind, &question, Wanted::Approval(Some(step))).await?;
            approved.push((kind, place));
        }
    }

    /// No approval lets a model solve one. The step is refused, with what the person said.
    async fn hand_over_captcha(&mut self) -> Result<Fault, Fault> {
        self.needs_model("it meets a captcha or a code");
        let question = "The screen has a captcha or wants a verification code. Give the code, or solve it on the device and say so.";
        let said = self.require(QuestionKind::Captcha, question, Wanted::Text).await?.unwrap_or_default();
        Ok(refusal(&format!("captchas and codes are for a person, who answered {said:?}")))
    }

    async fn count_popups(&mut self, planned: &Planned) -> Result<(), Fault> {
        self.popups_in_a_row = match planned.concern {
            Some(QuestionKind::Popups) => self.popups_in_a_row + 1,
            _ if planned.step.action.is_input() => 0,
            _ => return Ok(()),
        };
        if self.popups_in_a_row > MOST_POPUPS {
            let question = format!("Over {MOST_POPUPS} pop-ups have come in a row. May the agent go on?");
            self.require(QuestionKind::Popups, &question, Wanted::Approval(Some(&planned.step))).await?;
            self.popups_in_a_row = 1;
        }
        Ok(())
    }
}

fn refusal(why: &str) -> Fault {
    Fault::Step(TaskError::new(ErrorCode::Denied, why))
}

fn touched(resolved: &Resolved) -> Option<Point> {
    let Some(Input::Pointer(gesture)) = resolved.inputs.first() else { return None };
    gesture.first_point()
}

//! Stands between a resolved action and its intent. A scripted step is its author's approval; a model's is not.

mod chords;
mod concerns;
mod permissions;
mod pressed;
mod review;
mod risk;
pub mod secrets;
#[cfg(test)]
mod tests;
pub mod words;

use tapfleet_driver::Input;
use tapfleet_protocol::{Action, ErrorCode, QuestionKind, Stance, TaskError, quoted};
use tapfleet_screen::Observation;

pub use self::permissions::asks_permission;
use self::{
    review::Proposal,
    risk::{Risk, Screen, Stroke},
    words::Words,
};
use crate::{
    ask::{Wanted, denied},
    fault::Fault,
    planner::{Author, Planned},
    stage::Stage,
    step::Resolved,
};

const NO_REVIEW: &str = "and no checker is set to review it";
const MOST_POPUPS: u32 = 5;
const MOST_APPROVALS: usize = 3;
/// Of a screen without a usable tree, this share must change for it to count as another.
const OTHER_SCREEN: f64 = 0.05;

/// The element that a model has reviewed, and why it is to be held.
type Reviewed = (Option<String>, Option<String>);

impl Stage<'_> {
    /// Resolves a step that may be taken. An approval holds for one element on one screen, so both are read again after it.
    pub async fn clear(&mut self, planned: &Planned) -> Result<Resolved, Fault> {
        if let Some(flaw) = &planned.flaw {
            return Err(flaw.clone());
        }
        self.count_popups(planned).await?;
        self.clear_secret(planned).await?;
        let (step, mut approved) = (
            &planned.step,
            Vec::<(QuestionKind, (u64, Option<String>))>::new(),
        );
        let mut reviewed: Option<Reviewed> = None;
        loop {
            let resolved = self.resolve(planned).await?;
            self.refuse_after_delay(&resolved).await?;
            for input in &resolved.inputs {
                if let Input::Keys(chord) = input
                    && chords::is_dangerous(chord, self.env.facts.platform, self.allowed_chords)
                {
                    return Err(refusal(
                        "that chord closes a program or a session: add it to the device's allowed_chords if it is meant",
                    ));
                }
            }
            if !planned.is_models() || resolved.inputs.is_empty() {
                return Ok(resolved);
            }
            let seen = self.observer.observe().await?;
            let risk = self.risk(planned, &resolved, &seen);
            let review = reviewed
                .clone()
                .filter(|(element, _)| *element == resolved.element);
            if review.is_none()
                && let Some(done) = self.review(planned, &resolved, &seen, &risk).await?
            {
                // The screen may have moved on meanwhile.
                reviewed = Some(done);
                continue;
            }
            let held = match (risk, review) {
                (Risk::Irreversible(why), _) => Some(why),
                (_, Some((_, held))) => held,
                (Risk::Unclear(why), None) if !self.was_reviewed(planned) => {
                    Some(format!("{why}, {NO_REVIEW}"))
                }
                _ => None,
            };
            let touched = stroke(&resolved).map(|(from, _)| from);
            let mut found = seen
                .tree
                .as_ref()
                .map(|tree| concerns::of(&step.action, touched, tree))
                .unwrap_or_default();
            found.extend(held.map(|why| (QuestionKind::Irreversible, why)));
            // A captcha is never approved, so nothing else is asked first.
            found.sort_by_key(|(kind, _)| {
                (
                    *kind != QuestionKind::Captcha,
                    *kind != QuestionKind::Irreversible,
                )
            });
            let own = planned
                .concern
                .filter(|kind| QuestionKind::EXCEPTIONS.contains(kind))
                .map(|kind| {
                    (
                        kind,
                        if planned.author == Author::Replay {
                            "it did when it was recorded"
                        } else {
                            "the model says so"
                        }
                        .to_owned(),
                    )
                });
            let is_given = planned.typed.is_some()
                || matches!(&step.action, Action::InputText { text, .. } if self.answers.iter().any(|given| given.trim() == text.trim()));
            let place = (seen.fingerprint(), resolved.element.clone());
            let is_open = |(kind, _): &(QuestionKind, String)| {
                let is_theirs =
                    is_given && matches!(kind, QuestionKind::Credentials | QuestionKind::Captcha);
                self.policy.stance(*kind) != Stance::Allow
                    && !is_theirs
                    && !approved.contains(&(*kind, place.clone()))
            };
            let lasting = found
                .iter()
                .chain(&own)
                .find(|it| it.0 == QuestionKind::Irreversible || is_open(it));
            self.remarks.concern = self.remarks.concern.or(lasting.map(|(kind, _)| *kind));
            // What was approved for another screen is open again, whatever this one says.
            let earlier = approved.iter().map(|(kind, _)| {
                (
                    *kind,
                    "the screen has changed since its approval".to_owned(),
                )
            });
            let Some((kind, why)) = found.into_iter().chain(own).chain(earlier).find(is_open)
            else {
                return Ok(resolved);
            };
            if approved.iter().filter(|(asked, _)| *asked == kind).count() == MOST_APPROVALS {
                let remedy = "allow it in the policy, or write it as a step";
                return Err(denied(
                    format!("the screen changed after each of {MOST_APPROVALS} approvals"),
                    remedy,
                ));
            }
            if kind == QuestionKind::Captcha {
                return Err(self.hand_over_captcha().await?);
            }
            let element = resolved
                .element
                .map(|element| format!(", which is {element}"))
                .unwrap_or_default();
            let question = format!(
                "May the agent {}{element}? It {}, as {why}.",
                step.action,
                concerns::meaning(kind)
            );
            self.require(kind, &question, Wanted::Approval(Some(step)))
                .await?;
            approved.push((kind, place));
        }
    }

    fn risk(&self, planned: &Planned, resolved: &Resolved, seen: &Observation) -> Risk {
        let more_words = &Words::new(
            self.env
                .settings
                .irreversible_words
                .iter()
                .map(String::as_str),
        );
        Screen {
            tree: seen.tree.as_deref().ok(),
            more_words,
        }
        .risk(&planned.step.action, stroke(resolved))
    }

    /// What a review found is in the recording. But an agent may replay one that a person made, which had none.
    fn was_reviewed(&self, planned: &Planned) -> bool {
        planned.author == Author::Replay && !self.is_agents
    }

    /// Has the checker review a step that words cannot decide, if its answer would matter.
    async fn review(
        &mut self,
        planned: &Planned,
        resolved: &Resolved,
        seen: &Observation,
        risk: &Risk,
    ) -> Result<Option<Reviewed>, Fault> {
        let is_decided = matches!(risk, Risk::None | Risk::Irreversible(_))
            || planned.concern == Some(QuestionKind::Irreversible)
            || self.was_reviewed(planned);
        // A recording may be replayed under another policy.
        let matters = self.policy.stance(QuestionKind::Irreversible) != Stance::Allow
            || self.recorder.is_some();
        let Some(checker) = self.checker().filter(|_| matters && !is_decided) else {
            return Ok(None);
        };
        let element = resolved
            .element
            .as_ref()
            .map(|element| format!(", which is {element}"))
            .unwrap_or_default();
        let is_link = matches!(planned.step.action, Action::OpenUrl { .. });
        let proposal = Proposal {
            action: planned.in_words() + &element,
            seen,
            point: stroke(resolved).map(|(from, _)| from),
            needs_picture: matches!(risk, Risk::Unclear(_))
                || (resolved.element.is_none() && !is_link),
        };
        Ok(Some((
            resolved.element.clone(),
            review::review(self, checker, proposal).await?,
        )))
    }

    /// An answer that came minutes late is for the screen that the model was shown then.
    async fn refuse_after_delay(&mut self, resolved: &Resolved) -> Result<(), Fault> {
        let Some(before) = self
            .before_delay
            .take()
            .filter(|_| !resolved.inputs.is_empty())
        else {
            return Ok(());
        };
        let now = self.observer.observe().await?;
        let is_other = match now.usable_tree() {
            Some(_) => now.fingerprint() != before.fingerprint(),
            None => now.change_since(&before, None).share >= OTHER_SCREEN,
        };
        if is_other {
            return Err(Fault::step(
                "nothing was sent, since the screen changed while the model's server was away",
            ));
        }
        Ok(())
    }

    /// No approval lets a model solve one. The step is refused, with what the person said.
    async fn hand_over_captcha(&mut self) -> Result<Fault, Fault> {
        self.needs_model("it meets a captcha or a code");
        let question = "The screen has a captcha or wants a verification code. Give the code, or solve it on the device and say so.";
        let said = self
            .require(QuestionKind::Captcha, question, Wanted::Text)
            .await?
            .unwrap_or_default();
        Ok(refusal(&format!(
            "captchas and codes are for a person, who answered {}",
            quoted(&said)
        )))
    }

    async fn count_popups(&mut self, planned: &Planned) -> Result<(), Fault> {
        self.popups_in_a_row = match planned.concern {
            Some(QuestionKind::Popups) => self.popups_in_a_row + 1,
            _ if planned.step.action.is_input() => 0,
            _ => return Ok(()),
        };
        if self.popups_in_a_row > MOST_POPUPS {
            let question =
                format!("Over {MOST_POPUPS} pop-ups have come in a row. May the agent go on?");
            self.require(
                QuestionKind::Popups,
                &question,
                Wanted::Approval(Some(&planned.step)),
            )
            .await?;
            self.popups_in_a_row = 1;
        }
        Ok(())
    }
}

fn refusal(why: &str) -> Fault {
    Fault::Step(TaskError::new(ErrorCode::Denied, why))
}

fn stroke(resolved: &Resolved) -> Option<Stroke> {
    let Some(Input::Pointer(gesture)) = resolved.inputs.first() else {
        return None;
    };
    gesture.first_point().zip(
        gesture
            .strokes
            .last()?
            .points
            .last()
            .map(|last| last.point()),
    )
}

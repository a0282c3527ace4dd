//! Decides whether a step may be taken, or needs a person's approval first.
//!
//! A scripted step is its author's approval, and a model's is not. The guard asks nobody itself: it hands the executor
//! a question, and is consulted again after the answer.

mod approvals;
mod chords;
mod concerns;
mod joint_review;
pub mod permissions;
mod pressed;
mod review;
mod risk;
mod secret_fields;
pub mod secrets;
#[cfg(test)]
mod tests;

use tapfleet_driver::Input;
use tapfleet_protocol::{Action, ActionClass, Chord, Key, QuestionKind, Stance};
use tapfleet_screen::Observation;

use self::{
    approvals::{Approvals, Case, Concern},
    review::Proposal,
    risk::{Risk, Screen, Stroke},
};
use crate::{
    clearance::Clearance,
    context::Context,
    fault::Fault,
    person::Ask,
    planned::{Author, Planned},
    resolve::Resolved,
    words::Words,
};

const CLOSING_CHORD: &str = "that chord closes a program or a session: add it to the device's allowed_chords if it is meant";
const CAPTCHA: &str = "The screen has a captcha or wants a verification code. Give the code, or solve it on the device and say so.";
const ONE_AT_A_TIME: &str =
    "an agent presses once for each step, so that each press can be checked";
const MOST_POPUPS: u32 = 5;
/// Of a screen without a usable tree, this share must change for it to count as another.
const OTHER_SCREEN: f64 = 0.05;

pub enum Ruling {
    Pass,
    /// Time has passed, so the step must be resolved and checked again.
    CheckAgain,
    /// The same, once this has been approved.
    Ask(Ask),
    /// No approval lets a model solve a captcha. The step is refused, with what the person says.
    HandOver(Ask),
}

/// What the guard has found and been told about one step.
#[derive(Default)]
pub struct StepGuard {
    approvals: Approvals,
    review: Option<Review>,
    concern: Option<QuestionKind>,
}

struct Review {
    element: Option<String>,
    /// Why the step is to be held.
    objection: Option<String>,
}

impl StepGuard {
    /// What a replay of the step has to ask about.
    pub fn concern(&self) -> Option<QuestionKind> {
        self.concern
    }

    pub async fn check(
        &mut self,
        cx: &mut Context<'_>,
        planned: &Planned,
        resolved: &Resolved,
    ) -> Result<Ruling, Fault> {
        refuse_after_delay(cx, resolved).await?;
        refuse_closing_chords(cx, resolved)?;
        if !planned.is_models() || resolved.inputs.is_empty() {
            return Ok(Ruling::Pass);
        }
        let seen = cx.screen.read().await?;
        if !selects_a_fields_text(&planned.step.action, resolved, &seen) {
            refuse_unreviewable(&planned.step.action)?;
        }

        let risk = risk(cx, planned, resolved, &seen);
        let outdated = self
            .review
            .take_if(|review| review.element != resolved.element);
        if outdated.is_some() {
            cx.clearance = Clearance::Refused;
        }
        if self.review.is_none() {
            self.review = review(cx, planned, resolved, &seen, &risk).await?;
            if self.review.is_some() {
                return Ok(Ruling::CheckAgain);
            }
        }

        let irreversible = match (risk, &self.review) {
            (Risk::Irreversible(why), _) => Some(why),
            (_, Some(review)) => review.objection.clone(),
            (Risk::Unclear(why), None) if !was_reviewed(cx, planned) => {
                Some(format!("{why}, and no checker is set to review it"))
            }
            _ => None,
        };
        let is_answer = planned
            .step
            .action
            .entry()
            .is_some_and(|(text, _)| cx.person.has_said(text));
        let case = Case {
            concerns: concerns(planned, resolved, &seen, irreversible),
            place: (seen.fingerprint(), resolved.element.clone()),
            policy: cx.person.policy(),
            types_given_text: planned.typed.is_some() || is_answer,
        };
        self.concern = self.concern.or(self.approvals.for_replay(&case));
        let open = self.approvals.next_to_ask(&case)?;
        Ok(open.map_or(Ruling::Pass, |concern| question(planned, resolved, concern)))
    }
}

/// Counts the pop-ups that are closed in a row.
#[derive(Clone, Copy, Default)]
pub struct Popups {
    in_a_row: u32,
}

impl Popups {
    /// Gives a question if there have been too many.
    pub fn count(&mut self, planned: &Planned) -> Option<Ask> {
        if planned.concern == Some(QuestionKind::Popups) {
            self.in_a_row += 1;
        } else if planned.step.action.is_input() {
            self.in_a_row = 0;
        }
        if self.in_a_row <= MOST_POPUPS {
            return None;
        }

        self.in_a_row = 1;
        let question =
            format!("Over {MOST_POPUPS} pop-ups have come in a row. May the agent go on?");
        Some(Ask::for_approval(
            QuestionKind::Popups,
            question,
            Some(&planned.step),
        ))
    }
}

fn question(planned: &Planned, resolved: &Resolved, (kind, why): Concern) -> Ruling {
    if kind == QuestionKind::Captcha {
        return Ruling::HandOver(Ask::for_text(kind, CAPTCHA));
    }
    let (step, element) = (&planned.step, which_is(resolved));
    let text = format!(
        "May the agent {}{element}? It {}, as {why}.",
        step.action,
        concerns::meaning(kind)
    );
    Ruling::Ask(Ask::for_approval(kind, text, Some(step)))
}

/// What the screen says of the step, and then what its planner does.
fn concerns(
    planned: &Planned,
    resolved: &Resolved,
    seen: &Observation,
    irreversible: Option<String>,
) -> Vec<Concern> {
    let touched = stroke(resolved).map(|(from, _)| from);
    let mut found = seen
        .tree
        .as_ref()
        .map(|tree| concerns::of(&planned.step.action, touched, tree))
        .unwrap_or_default();
    found.extend(irreversible.map(|why| (QuestionKind::Irreversible, why)));
    // A captcha is never approved, so nothing else is asked first.
    found.sort_by_key(|(kind, _)| {
        (
            *kind != QuestionKind::Captcha,
            *kind != QuestionKind::Irreversible,
        )
    });

    if let Some(kind) = planned
        .concern
        .filter(|kind| QuestionKind::EXCEPTIONS.contains(kind))
    {
        let why = match planned.author {
            Author::Replay => "it did when it was recorded",
            _ => "the model says so",
        };
        found.push((kind, why.to_owned()));
    }
    found
}

/// The user's own irreversible words.
fn more_words(cx: &Context<'_>) -> Words {
    Words::new(
        cx.env
            .settings
            .irreversible_words
            .iter()
            .map(String::as_str),
    )
}

fn risk(cx: &Context<'_>, planned: &Planned, resolved: &Resolved, seen: &Observation) -> Risk {
    let more_words = &more_words(cx);
    Screen {
        tree: seen.tree.as_deref().ok(),
        more_words,
    }
    .risk(&planned.step.action, stroke(resolved))
}

/// What a review found is in the recording. But an agent may replay one that a person made, which had none.
fn was_reviewed(cx: &Context<'_>, planned: &Planned) -> bool {
    planned.author == Author::Replay && !cx.assignment.is_agents
}

/// Has the checker review a step that words cannot decide, if its answer would matter.
async fn review(
    cx: &mut Context<'_>,
    planned: &Planned,
    resolved: &Resolved,
    seen: &Observation,
    risk: &Risk,
) -> Result<Option<Review>, Fault> {
    let is_decided = matches!(risk, Risk::None | Risk::Irreversible(_))
        || planned.concern == Some(QuestionKind::Irreversible)
        || was_reviewed(cx, planned);
    // A recording may be replayed under another policy.
    let matters = cx.person.policy().stance(QuestionKind::Irreversible) != Stance::Allow
        || cx.recorder.is_some();
    let Some(checker) = cx.models.checker().filter(|_| matters && !is_decided) else {
        return Ok(None);
    };

    let is_on_screen = planned.step.action.facts().class != ActionClass::App;
    let proposal = Proposal {
        action: planned.in_words() + &which_is(resolved),
        seen,
        point: stroke(resolved).map(|(from, _)| from),
        needs_picture: matches!(risk, Risk::Unclear(_))
            || (is_on_screen && resolved.element.is_none()),
    };
    let is_cleared = !proposal.needs_picture
        && is_on_screen
        && joint_review::clears(
            cx,
            checker,
            planned,
            &proposal.action,
            seen,
            &more_words(cx),
        )
        .await?;
    let objection = match is_cleared {
        true => None,
        false => review::review(cx, checker, proposal).await?,
    };
    Ok(Some(Review {
        element: resolved.element.clone(),
        objection,
    }))
}

/// An answer that came minutes late is for the screen that the model was shown then.
async fn refuse_after_delay(cx: &mut Context<'_>, resolved: &Resolved) -> Result<(), Fault> {
    let before = cx.models.take_screen_before_delay();
    let Some(before) = before.filter(|_| !resolved.inputs.is_empty()) else {
        return Ok(());
    };

    let now = cx.screen.observe().await?;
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

fn refuse_closing_chords(cx: &Context<'_>, resolved: &Resolved) -> Result<(), Fault> {
    let allowed = &cx.assignment.settings.allowed_chords;
    let is_closing = |input: &Input| matches!(input, Input::Keys(chord) if chords::is_dangerous(chord, &cx.conventions, allowed));
    if resolved.inputs.iter().any(is_closing) {
        return Err(Fault::refused(CLOSING_CHORD));
    }
    Ok(())
}

fn selects_a_fields_text(action: &Action, resolved: &Resolved, seen: &Observation) -> bool {
    let place = seen.usable_tree().zip(stroke(resolved));
    let touched = place.and_then(|(tree, (at, _))| pressed::under(tree, at));
    matches!(action, Action::DoubleTap { times: Some(3), .. })
        && touched.is_some_and(|it| it.editable)
}

/// The guard sees only the screen before the first of several presses. A phone that is locked is lost to its farm.
fn refuse_unreviewable(action: &Action) -> Result<(), Fault> {
    let why = match action {
        Action::DoubleTap {
            times: Some(3..), ..
        } => ONE_AT_A_TIME,
        Action::PressKey { keys, times } => match Chord::parse(keys).as_ref().map(Chord::keys) {
            Ok(keys) if keys.iter().any(|key| matches!(key, Key::Android(_))) => {
                "that key is for a person's script"
            }
            Ok([Key::Backspace | Key::Tab | Key::PageUp | Key::PageDown])
            | Ok([Key::Up | Key::Down | Key::Left | Key::Right]) => return Ok(()),
            _ if times.is_some_and(|times| times > 1) => ONE_AT_A_TIME,
            _ => return Ok(()),
        },
        _ => return Ok(()),
    };
    Err(Fault::refused(why))
}

fn which_is(resolved: &Resolved) -> String {
    resolved
        .element
        .as_ref()
        .map(|element| format!(", which is {element}"))
        .unwrap_or_default()
}

fn stroke(resolved: &Resolved) -> Option<Stroke> {
    let Some(Input::Pointer(gesture)) = resolved
        .inputs
        .iter()
        .find(|input| matches!(input, Input::Pointer(_)))
    else {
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

//! The actions of one reply. They are taken in turn, for as long as the screen is the one that they were chosen for.

use std::collections::VecDeque;

use tapfleet_protocol::{Action, ActionClass, Gesture, Step, StepResult, Verdict};
use tapfleet_screen::Observation;

use super::{
    choice::Request,
    expectation::{AT_WORK, carry_over, surprise},
};
use crate::planned::in_words;

#[derive(Default)]
pub struct Batch {
    left: VecDeque<Request>,
    chosen_on: Option<Observation>,
    /// The step that was handed out last, with its result once it has one.
    last: Option<(Action, Option<StepResult>)>,
    has_sent_input: bool,
    /// What has come on the screen that the model has not seen.
    surprise: Option<&'static str>,
}

impl Batch {
    pub fn new(requests: Vec<Request>, chosen_on: &Observation) -> Self {
        Self {
            left: requests.into(),
            chosen_on: Some(chosen_on.clone()),
            ..Self::default()
        }
    }

    pub fn learn(&mut self, step: &Step, result: &StepResult) {
        self.has_sent_input |= result.verdict.is_some();
        // By naming what it waits for, the model has said which screen it expects.
        if matches!(step.action, Action::WaitFor { .. }) {
            self.surprise = None;
        }
        if let Some((_, outcome)) = &mut self.last {
            *outcome = Some(result.clone());
        }
    }

    /// Takes in what the last step did to the screen.
    pub fn see(&mut self, before: &Observation, now: &Observation) {
        let is_awaited = matches!(self.last, Some((Action::WaitFor { .. }, _)));
        if !self.left.is_empty() && !is_awaited {
            self.surprise = self.surprise.or_else(|| surprise(before, now));
        }
    }

    /// The next request, with its element numbers those of the screen now. Or why it and the rest are not to be taken.
    pub fn next(&mut self, now: &Observation) -> Result<Option<Request>, String> {
        let (Some(Request::Step(chosen)), Some(then), Some((last, result))) =
            (self.left.front_mut(), &self.chosen_on, &self.last)
        else {
            return Ok(self.take());
        };
        let action = &mut chosen.step.action;

        let result = result.as_ref().ok_or("the task was paused")?;
        if result.error.is_some() {
            return Err("the step before failed".to_owned());
        }
        if result.verdict == Some(Verdict::NoEffect) && !may_be_silent(last, result, action, now) {
            return Err("the step before did not change the screen".to_owned());
        }
        // A claim of success is checked against the screen, but nothing checks giving up.
        if self.has_sent_input && matches!(action, Action::Done { success: false, .. }) {
            return Err("you have yet to see what your steps did".to_owned());
        }
        let is_on_screen = matches!(
            action.facts().class,
            ActionClass::Press | ActionClass::Movement
        );
        let is_early =
            |surprise: &str| surprise == AT_WORK && matches!(action, Action::Done { .. });
        if let Some(surprise) = self.surprise.filter(|it| is_on_screen || is_early(it)) {
            return Err(surprise.to_owned());
        }

        *action = carry_over(action, then, now)?;
        Ok(self.take())
    }

    /// The actions that are left, as they would be taken on this screen.
    pub fn followers(&self, now: &Observation) -> Vec<Option<Action>> {
        let steps = self.left.iter().filter_map(|request| match request {
            Request::Step(chosen) => Some(&chosen.step.action),
            Request::Zoom(_) => None,
        });
        steps
            .map(|action| carry_over(action, self.chosen_on.as_ref()?, now).ok())
            .collect()
    }

    /// Ends the batch. Gives the steps that were left, in words.
    pub fn stop(&mut self) -> Vec<String> {
        let Self {
            left, chosen_on, ..
        } = std::mem::take(self);
        let tree = chosen_on.and_then(|seen| seen.tree.ok());
        let words = |request: Request| match request {
            Request::Step(chosen) => in_words(&chosen.step.action, tree.as_deref()),
            Request::Zoom(_) => "zoom".to_owned(),
        };
        left.into_iter().map(words).collect()
    }

    fn take(&mut self) -> Option<Request> {
        let request = self.left.pop_front()?;
        if let Request::Step(chosen) = &request {
            self.last = Some((chosen.step.action.clone(), None));
        }
        Some(request)
    }
}

/// Whether a step that changed nothing is no reason to stop before `next`.
fn may_be_silent(last: &Action, result: &StepResult, next: &Action, now: &Observation) -> bool {
    let pressed = result.gesture.as_ref().and_then(Gesture::first_point);
    let focus = now.tree.as_deref().ok().and_then(|tree| tree.focus());
    let is_in_field = focus
        .zip(pressed)
        .is_some_and(|(focus, at)| focus.editable && focus.bounds.contains(at));
    match last {
        Action::PressKey { .. } | Action::Move { .. } => last != next,
        Action::Set { .. } => true,
        Action::Tap { .. } if is_in_field => true,
        _ => !next.is_input() && !matches!(next, Action::Done { .. }),
    }
}

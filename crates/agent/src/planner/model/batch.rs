//! The actions of one reply. They are taken in turn, for as long as the screen is the one that they were chosen for.

use std::collections::VecDeque;

use tapfleet_protocol::{Action, ActionClass, Gesture, Step, StepResult, Verdict};
use tapfleet_screen::{Observation, Purpose};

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
    before_last_input: Option<Observation>,
    /// The last input, while it has shown no effect.
    silent: Option<(Action, StepResult)>,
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
        if let Some(verdict) = result.verdict {
            self.has_sent_input = true;
            self.silent =
                (verdict == Verdict::NoEffect).then(|| (step.action.clone(), result.clone()));
        }
        if let Some((_, outcome)) = &mut self.last {
            *outcome = Some(result.clone());
        }
    }

    /// Takes in what the last step did to the screen.
    pub fn see(&mut self, before: &Observation, now: &Observation) {
        let Some((last, _)) = self.last.as_ref().filter(|_| !self.left.is_empty()) else {
            return;
        };
        if last.is_input() {
            self.before_last_input = Some(before.clone());
        }
        if now.change_since(before, None).tree {
            self.silent = None;
        }
        self.surprise = match self.has_awaited_news(last) {
            true => None,
            false => self.surprise.or_else(|| surprise(before, now)),
        };
    }

    /// By waiting for what did not show before, the model has said which screen it expects.
    fn has_awaited_news(&self, last: &Action) -> bool {
        let Action::WaitFor {
            target, visible, ..
        } = last
        else {
            return false;
        };
        let before = self
            .before_last_input
            .as_ref()
            .and_then(Observation::usable_tree);
        before.is_none_or(|tree| tree.find(target, Purpose::Check).is_ok() != *visible)
    }

    /// The next request, with its element numbers those of the screen now. Or why it and the rest are not to be taken.
    pub fn next(&mut self, now: &Observation) -> Result<Option<Request>, String> {
        let (Some(Request::Step(chosen)), Some(then), Some((last, result))) =
            (self.left.front_mut(), &self.chosen_on, &self.last)
        else {
            return Ok(self.take());
        };
        let action = &mut chosen.step.action;

        if result.as_ref().is_none_or(|result| result.error.is_some()) {
            return Err("the step before failed".to_owned());
        }
        if matches!(last, Action::AskHuman { .. }) {
            return Err("you have yet to read the answer".to_owned());
        }
        let silent = self.silent.as_ref();
        if silent.is_some_and(|(input, result)| !may_be_silent(input, result, action, now)) {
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

    /// The step that was handed out, if a pause kept it from being taken.
    pub fn untaken(&self) -> Option<&Action> {
        let (action, result) = self.last.as_ref()?;
        result.is_none().then_some(action)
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

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use tapfleet_protocol::{Reading, decode};

    use super::{
        super::{choice::Chosen, expectation::tests::screen},
        *,
    };

    const FORM: &str = "Name _ Town _ [Save]";

    /// Takes the actions on the form, of which the first gets `verdict` and leads to `then`. Says why it stopped.
    fn stop(actions: Value, verdict: Option<Verdict>, then: &str) -> Option<String> {
        let request = |action: &Value| {
            Request::Step(Box::new(Chosen {
                step: decode(action.clone(), Reading::Lenient).unwrap(),
                was_clamped: false,
                concern: None,
                is_network_retry: None,
            }))
        };
        let requests = actions.as_array().unwrap().iter().map(request).collect();
        let (mut seen, mut verdict) = (screen(FORM), verdict);
        let mut batch = Batch::new(requests, &seen);
        loop {
            let chosen = match batch.next(&seen) {
                Ok(Some(Request::Step(chosen))) => chosen,
                ended => return ended.err(),
            };
            let result = StepResult {
                verdict: verdict.take(),
                ..StepResult::default()
            };
            batch.learn(&chosen.step, &result);
            batch.see(&seen, &screen(then));
            seen = screen(then);
        }
    }

    #[test]
    fn typing_follows_only_on_what_the_model_can_have_expected() {
        use Verdict::{NoEffect, Progressed};
        let tap = json!({"action": "tap", "target": "Save"});
        let wait = json!({"action": "wait", "duration_ms": 0});
        let wait_for = |text: &str| json!({"action": "wait_for", "target": text});
        let ask = json!({"action": "ask_human", "question": "This one?"});
        let typing = json!({"action": "input_text", "text": "a"});
        let (dialog, message) = ("Name _ Town _ [Save] ! Sure?", "Name _ Town _ [Save] Saved");
        for (actions, verdict, then, why) in [
            (
                json!([tap, wait, typing]),
                Some(NoEffect),
                FORM,
                Some("did not change"),
            ),
            (json!([tap, wait, typing]), Some(NoEffect), message, None),
            (
                json!([tap, wait_for("Sure?"), typing]),
                Some(Progressed),
                dialog,
                None,
            ),
            (
                json!([tap, wait_for("Town"), typing]),
                Some(Progressed),
                dialog,
                Some("a dialog"),
            ),
            (json!([ask, typing]), None, FORM, Some("the answer")),
        ] {
            let found = stop(actions.clone(), verdict, then);
            let is_right = match (&found, why) {
                (Some(found), Some(why)) => found.contains(why),
                (found, why) => found.is_none() && why.is_none(),
            };
            assert!(is_right, "{actions}: {found:?}");
        }
    }
}

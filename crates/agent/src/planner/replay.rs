//! Plans by following a recording, for as long as each screen is the one that it knows.

use std::time::Duration;

use async_trait::async_trait;
use tapfleet_protocol::{
    Action, ActionType, Answer, Check, ConfirmPlan, Course, Direction, ErrorCode, EventBody,
    QuestionKind, RecordedStep, Step, StepResult, Verdict,
};
use tokio::time::{Instant, sleep};

use super::{
    freshness::Freshness,
    interface::{Next, Planner},
    model::ModelPlanner,
    recorded_screen::{self, Fit},
};
use crate::{
    context::Context,
    fault::Fault,
    guard::permissions::Dialog,
    person::Ask,
    planned::{Author, Planned},
    recorder::Event,
};

const PATIENCE: Duration = Duration::from_secs(5);
const OPTIONAL_PATIENCE: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(100);
const LEFT_OVER: &str = "all that its check looks for was there before the last step, so an earlier run may have left it";

pub struct ReplayPlanner<'a> {
    course: &'a Course,
    /// The index of the next step. Past the last one comes the final check.
    next: usize,
    /// Absent in a strict replay.
    model: Option<ModelPlanner<'a>>,
    state: State,
    /// How the screen stood to the next step when the model last looked at it.
    last_fit: Fit,
    has_scrolled: bool,
    freshness: Freshness,
    pub has_healed: bool,
    pub has_passed_final_check: bool,
}

enum State {
    Replaying,
    /// The step that was replayed last, and why it failed if it did.
    Took(Option<String>),
    /// A step that the recording does not have, and that is not its progress.
    Aside,
    /// The model has the device. It holds its last step, if that may have mended the difference.
    Healing(Option<ActionType>),
}

#[async_trait]
impl Planner for ReplayPlanner<'_> {
    async fn next(&mut self, cx: &mut Context<'_>) -> Result<Next, Fault> {
        let next = self.choose(cx).await?;
        if let (Some(model), Some(seen)) = (&mut self.model, cx.screen.last_seen()) {
            model.see(&seen);
        }

        // An app that is in front already is as good as one that was launched.
        let is_deed =
            |action: &Action| action.is_input() && !matches!(action, Action::LaunchApp { .. });
        let may_change_result = match &next {
            Next::Step(planned) => is_deed(&planned.step.action),
            Next::AnswerDialog => true,
            Next::Ask(_) | Next::End => false,
        };
        if may_change_result {
            self.freshness.before_input(cx, &self.course.end).await?;
        }
        Ok(next)
    }

    fn learn(&mut self, step: &Step, result: &StepResult) -> Result<(), Fault> {
        match (&mut self.state, &mut self.model) {
            (State::Healing(last), Some(model)) => {
                let has_worked =
                    result.error.is_none() && result.verdict != Some(Verdict::NoEffect);
                *last = has_worked.then(|| ActionType::from(&step.action));
                return model.learn(step, result);
            }
            (State::Replaying, _) => {
                self.state = State::Took(result.error.as_ref().map(|error| error.message.clone()))
            }
            _ => {}
        }
        if let Some(model) = &mut self.model {
            model.hear_of(step, result);
        }
        Ok(())
    }

    fn hear(&mut self, cx: &mut Context<'_>, answer: Answer) -> Result<(), Fault> {
        self.model
            .as_mut()
            .map_or(Ok(()), |model| model.hear(cx, answer))
    }
}

impl<'a> ReplayPlanner<'a> {
    pub fn new(course: &'a Course, model: Option<ModelPlanner<'a>>) -> Self {
        Self {
            course,
            next: 0,
            model,
            state: State::Replaying,
            last_fit: Fit::Ready,
            has_scrolled: false,
            freshness: Freshness::default(),
            has_healed: false,
            has_passed_final_check: false,
        }
    }

    /// The recording is the plan, for a policy that has every plan confirmed.
    pub fn confirmation(&self, cx: &Context<'_>) -> Option<Ask> {
        if cx.person.policy().confirm_plan != Some(ConfirmPlan::Always) {
            return None;
        }
        let in_words = |RecordedStep { step, .. }: &RecordedStep| {
            cx.values
                .step(step)
                .as_ref()
                .unwrap_or(step)
                .action
                .to_string()
        };
        let steps: Vec<String> = self.course.steps.iter().map(in_words).collect();
        let question = format!("May the agent replay these steps? {}.", steps.join("; "));
        Some(Ask::for_approval(QuestionKind::Plan, question, None))
    }

    async fn choose(&mut self, cx: &mut Context<'_>) -> Result<Next, Fault> {
        match std::mem::replace(&mut self.state, State::Replaying) {
            State::Took(None) => self.advance(cx),
            State::Took(Some(failure)) => self.diverge(cx, failure).await?,
            State::Healing(Some(action)) if self.rejoin(cx, action).await? => {}
            State::Healing(_) => self.state = State::Healing(None),
            State::Replaying | State::Aside => {}
        }
        if matches!(self.state, State::Replaying) {
            match self.replay(cx).await? {
                Ok(next) => return Ok(next),
                Err(why) => self.diverge(cx, why).await?,
            }
        }
        match &mut self.model {
            Some(model) => model.next(cx).await,
            None => Ok(Next::End),
        }
    }

    /// The next recorded step, or how the screen differs.
    async fn replay(&mut self, cx: &mut Context<'_>) -> Result<Result<Next, String>, Fault> {
        loop {
            // A target may be below the edge of a screen that is smaller than the one it was learned on.
            let may_scroll = cx.is_touch()
                && !self.has_scrolled
                && cx.screen.frame().await?.logical_size() != self.course.screen;
            let Some(fit) = self.await_screen(cx).await? else {
                self.state = State::Aside;
                return Ok(Ok(Next::AnswerDialog));
            };
            self.last_fit = fit.clone();

            match (fit, self.course.steps.get(self.next)) {
                (Fit::Ready, Some(recorded)) => {
                    return Ok(filled_in(cx, recorded).map_err(|why| why.to_error().message));
                }
                (Fit::Ready, None) => return Ok(self.done(cx)),
                (Fit::Needless, _) => {
                    self.freshness.note_switch_was_set();
                    self.advance(cx);
                }
                (_, Some(recorded)) if recorded.step.optional => self.advance(cx),
                (Fit::Lacking(target, _), _) if may_scroll => {
                    self.has_scrolled = true;
                    self.state = State::Aside;
                    let scroll = Action::ScrollTo {
                        target: *target,
                        direction: Direction::Down,
                        amount: None,
                        within: None,
                    };
                    return Ok(Ok(
                        Planned::on_screen(scroll.into(), Author::Replay, None).into()
                    ));
                }
                (Fit::Lacking(_, why) | Fit::Other(why), _) => return Ok(Err(why)),
            }
        }
    }

    /// Waits for the screen of the next step. Gives nothing if a permission dialog comes first.
    async fn await_screen(&self, cx: &mut Context<'_>) -> Result<Option<Fit>, Fault> {
        let is_optional = self
            .course
            .steps
            .get(self.next)
            .is_some_and(|recorded| recorded.step.optional);
        let patience = if is_optional {
            OPTIONAL_PATIENCE
        } else {
            PATIENCE
        };
        let model_waited = Duration::from_millis(self.check(self.next).waited_ms.into());
        let deadline = Instant::now() + patience + 2 * model_waited;
        loop {
            if Dialog::showing(cx, None).await?.is_some() {
                return Ok(None);
            }
            let fit = self.fit(cx, self.next).await?;
            if fit.is_known() || Instant::now() >= deadline {
                return Ok(Some(fit));
            }
            sleep(INTERVAL).await;
            cx.screen.distrust();
        }
    }

    fn check(&self, index: usize) -> &'a Check {
        self.course
            .steps
            .get(index)
            .map_or(&self.course.end, |recorded| &recorded.before)
    }

    async fn fit(&self, cx: &mut Context<'_>, index: usize) -> Result<Fit, Fault> {
        if let Some(why) = recorded_screen::difference(cx, self.check(index)).await? {
            return Ok(Fit::Other(why));
        }
        match self.course.steps.get(index) {
            Some(recorded) => recorded_screen::fit_of(cx, &recorded.step.action).await,
            None if self.freshness.is_result_new(cx, &self.course.end).await? => Ok(Fit::Ready),
            None => Ok(Fit::Other(LEFT_OVER.to_owned())),
        }
    }

    fn done(&mut self, cx: &Context<'_>) -> Result<Next, String> {
        cx.request().check_output(cx.values.output())?;
        self.has_passed_final_check = true;
        let summary = Some("the recording's final check passed".to_owned());
        let done = Action::Done {
            success: true,
            summary,
            output: None,
        };
        Ok(Planned::on_screen(done.into(), Author::Replay, None).into())
    }

    fn advance(&mut self, cx: &mut Context<'_>) {
        if let Some(recorded) = self.course.steps.get(self.next) {
            cx.tell_recorder(Event::Replayed(recorded));
        }
        self.next += 1;
        self.has_scrolled = false;
    }

    /// After a step of the model's, the recording goes on where it stopped, or after the step that the model stood in for.
    async fn rejoin(&mut self, cx: &mut Context<'_>, taken: ActionType) -> Result<bool, Fault> {
        let fit = self.fit(cx, self.next).await?;
        let only_led_there = matches!(
            (std::mem::replace(&mut self.last_fit, fit.clone()), &fit),
            (Fit::Other(_), Fit::Ready | Fit::Lacking(..)) | (Fit::Lacking(..), Fit::Ready)
        );
        let recorded = self
            .course
            .steps
            .get(self.next)
            .map(|recorded| ActionType::from(&recorded.step.action));
        let stood_in = recorded == Some(taken)
            && !only_led_there
            && self.fit(cx, self.next + 1).await?.is_known();

        self.next += usize::from(stood_in);
        Ok(stood_in || fit.is_known())
    }

    /// Journals how the screen differs, and hands over to the model. A strict replay fails here.
    async fn diverge(&mut self, cx: &mut Context<'_>, why: String) -> Result<(), Fault> {
        let recorded = self.course.steps.get(self.next);
        let step = recorded
            .and_then(|recorded| cx.values.step(&recorded.step).ok())
            .map(|step| step.action.to_string());
        let place = step.as_ref().map_or("its final check".to_owned(), |step| {
            format!("its step {} ({step})", self.next + 1)
        });
        let reason = format!("the screen differs from the recording at {place}: {why}");

        let name = format!("diverged-{}.jpg", uuid::Uuid::now_v7());
        let screenshot = cx.reporter.store_screen(&mut cx.screen, name).await;
        let recorded_screenshot = self.check(self.next).screenshot.clone();
        let mut message = reason.clone();
        message.extend(
            screenshot
                .as_ref()
                .map(|name| format!("; it is in the artifact {name}")),
        );
        message.extend(
            recorded_screenshot
                .as_ref()
                .map(|path| format!("; the recorded one is at {path}")),
        );
        cx.reporter
            .record(EventBody::Diverged {
                reason,
                screenshot,
                recorded_screenshot,
            })
            .await?;

        let model = self
            .model
            .as_mut()
            .ok_or_else(|| Fault::task(ErrorCode::Diverged, message))?;
        model.take_over(step);
        self.has_healed = true;
        self.state = State::Healing(None);
        Ok(())
    }
}

fn filled_in(cx: &Context<'_>, recorded: &RecordedStep) -> Result<Next, Fault> {
    let step = cx.values.step(&recorded.step)?;
    let typed = cx.values.typed(&recorded.step)?;
    let concern = recorded
        .concern
        .or(recorded.step.optional.then_some(QuestionKind::Popups));
    Ok(Planned {
        typed,
        concern,
        patience: PATIENCE,
        ..Planned::on_screen(step, Author::Replay, None)
    }
    .into())
}

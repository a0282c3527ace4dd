//! Plans by following a recording, for as long as each screen is the one that it knows.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use tapfleet_protocol::{
    Action, Check, ConfirmPlan, Course, Direction, ErrorCode, EventBody, QuestionKind,
    RecordedStep, Step, StepResult, Target, Verdict,
};
use tapfleet_screen::{Purpose, Tree};
use tokio::time::{Instant, sleep};

use super::{Author, ModelPlanner, Planned, Planner, freshness};
use crate::{ask::Wanted, fault::Fault, stage::Stage};

const PATIENCE: Duration = Duration::from_secs(5);
const OPTIONAL_PATIENCE: Duration = Duration::from_secs(1);
const LEFT_OVER: &str = "all that its check looks for was there before the last step, so an earlier run may have left it";
const INTERVAL: Duration = Duration::from_millis(100);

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
    /// The trees that input has been sent on.
    earlier: Vec<Arc<Tree>>,
    /// Whether the pictures of the final check showed before the last input.
    had_final_pictures: bool,
    /// Whether the newest input step was skipped, since its switch was set already.
    was_set: bool,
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
    Healing(Option<Box<Step>>),
}

/// How the screen stands to the next step.
#[derive(Clone)]
enum Fit {
    Ready,
    /// A switch is as the step would leave it, or a pop-up has not come.
    Needless,
    /// It is the screen, and the target is not in sight.
    Lacking(Box<Target>, String),
    Other(String),
}

impl<'a> ReplayPlanner<'a> {
    pub fn new(course: &'a Course, model: Option<ModelPlanner<'a>>) -> Self {
        let (
            has_scrolled,
            earlier,
            had_final_pictures,
            was_set,
            has_healed,
            has_passed_final_check,
        ) = Default::default();
        let (state, last_fit) = (State::Replaying, Fit::Ready);
        Self {
            course,
            next: 0,
            model,
            state,
            last_fit,
            has_scrolled,
            earlier,
            had_final_pictures,
            was_set,
            has_healed,
            has_passed_final_check,
        }
    }

    /// The recording is the plan, for a policy that has every plan confirmed.
    pub async fn confirm(&self, stage: &mut Stage<'_>) -> Result<(), Fault> {
        if stage.policy.confirm_plan != Some(ConfirmPlan::Always) {
            return Ok(());
        }
        let filled_in = |step: &Step| {
            stage
                .placeholders
                .step(step, &stage.output)
                .unwrap_or_else(|_| step.clone())
        };
        let steps: Vec<String> = self
            .course
            .steps
            .iter()
            .map(|it| filled_in(&it.step).action.to_string())
            .collect();
        let question = format!("May the agent replay these steps? {}.", steps.join("; "));
        stage
            .require(QuestionKind::Plan, &question, Wanted::Approval(None))
            .await
            .map(drop)
    }

    /// The next recorded step, or how the screen differs.
    async fn replay(&mut self, stage: &mut Stage<'_>) -> Result<Result<Planned, String>, Fault> {
        loop {
            let recorded = self.course.steps.get(self.next);
            let waited = Duration::from_millis(self.check(self.next).waited_ms.into());
            let patience = if recorded.is_some_and(|it| it.step.optional) {
                OPTIONAL_PATIENCE
            } else {
                PATIENCE
            };
            let deadline = Instant::now() + patience + 2 * waited;
            let may_scroll = stage.is_touched()
                && !self.has_scrolled
                && stage.observer.frame().await?.logical_size() != self.course.screen;
            let fit = loop {
                if let Some(answer) = stage.permission_step(None).await? {
                    self.state = State::Aside;
                    return Ok(Ok(answer));
                }
                match self.fit(stage, self.next).await? {
                    Fit::Lacking(..) | Fit::Other(_) if Instant::now() < deadline => {
                        sleep(INTERVAL).await
                    }
                    fit => break fit,
                }
                stage.observer.distrust();
            };
            self.last_fit = fit.clone();
            match (fit, recorded) {
                (Fit::Ready, Some(recorded)) => return Ok(self.planned(stage, recorded)),
                (Fit::Ready, None) => return Ok(self.done(stage)),
                (Fit::Needless, _) => {
                    self.was_set = true;
                    self.advance(stage);
                }
                (_, Some(recorded)) if recorded.step.optional => self.advance(stage),
                // It may be below the edge of a screen that is smaller than the one it was learned on.
                (Fit::Lacking(target, _), _) if may_scroll => {
                    (self.has_scrolled, self.state) = (true, State::Aside);
                    let scroll = Action::ScrollTo {
                        target: *target,
                        direction: Direction::Down,
                        amount: None,
                        within: None,
                    };
                    return Ok(Ok(Planned::on_screen(scroll.into(), Author::Replay, None)));
                }
                (Fit::Lacking(_, why) | Fit::Other(why), _) => return Ok(Err(why)),
            }
        }
    }

    fn check(&self, index: usize) -> &'a Check {
        self.course
            .steps
            .get(index)
            .map_or(&self.course.end, |recorded| &recorded.before)
    }

    async fn fit(&self, stage: &mut Stage<'_>, index: usize) -> Result<Fit, Fault> {
        let check = self.check(index);
        for (targets, wanted) in [(&check.shows, true), (&check.lacks, false)] {
            for target in targets {
                let (target, found) = look_for(stage, target).await?;
                match (found, wanted) {
                    (Err(why), true) => return Ok(Fit::Other(why)),
                    (Ok(()), false) => return Ok(Fit::Other(format!("{target} shows"))),
                    _ => {}
                }
            }
        }
        if index >= self.course.steps.len() && !self.is_result_new(stage).await? {
            return Ok(Fit::Other(LEFT_OVER.to_owned()));
        }
        let action = self
            .course
            .steps
            .get(index)
            .map(|recorded| &recorded.step.action);
        for (_, target) in action
            .filter(|action| !matches!(action, Action::ScrollTo { .. }))
            .into_iter()
            .flat_map(Action::targets)
            .collect::<Vec<_>>()
        {
            let (filled_in, Err(why)) = look_for(stage, target).await? else {
                continue;
            };
            let flipped = Target {
                checked: target.checked.map(|checked| !checked),
                ..target.clone()
            };
            if target.checked.is_some()
                && matches!(action, Some(Action::Tap { .. }))
                && look_for(stage, &flipped).await?.1.is_ok()
            {
                return Ok(Fit::Needless);
            }
            return Ok(if target.is_visual() {
                Fit::Other(why)
            } else {
                Fit::Lacking(
                    Box::new(Target {
                        checked: None,
                        ..filled_in
                    }),
                    why,
                )
            });
        }
        Ok(Fit::Ready)
    }

    /// A switch that is set is as good whoever set it. Any other result must have come during this run.
    async fn is_result_new(&self, stage: &mut Stage<'_>) -> Result<bool, Fault> {
        let shows = &self.course.end.shows;
        if self.was_set || shows.iter().any(Target::is_visual) {
            return Ok(self.was_set || !self.had_final_pictures);
        }
        let filled_in = shows
            .iter()
            .filter_map(|sign| stage.placeholders.target(sign, &stage.output).ok());
        let read = stage
            .output
            .values()
            .filter_map(|value| value.as_str())
            .map(Target::text);
        let signs: Vec<Target> = filled_in.chain(read).collect();
        let earlier: Vec<&Tree> = self.earlier.iter().map(Arc::as_ref).collect();
        Ok(stage
            .observer
            .observe()
            .await?
            .tree
            .is_ok_and(|now| freshness::has_new_sign(&signs, &now, &earlier)))
    }

    /// Keeps what shows before input, for the final check to compare with.
    async fn note_screen(&mut self, stage: &mut Stage<'_>) -> Result<(), Fault> {
        self.earlier
            .extend(stage.observer.last_seen().and_then(|seen| seen.tree.ok()));
        (self.was_set, self.had_final_pictures) = (false, true);
        for picture in self.course.end.shows.iter().filter(|sign| sign.is_visual()) {
            self.had_final_pictures &= look_for(stage, picture).await?.1.is_ok();
        }
        Ok(())
    }

    async fn choose(&mut self, stage: &mut Stage<'_>) -> Result<Option<Planned>, Fault> {
        match std::mem::replace(&mut self.state, State::Replaying) {
            State::Took(None) => self.advance(stage),
            State::Took(Some(failure)) => self.diverge(stage, failure).await?,
            State::Healing(Some(step)) if self.rejoin(stage, &step).await? => {}
            State::Healing(_) => self.state = State::Healing(None),
            State::Replaying | State::Aside => {}
        }
        if matches!(self.state, State::Replaying) {
            match self.replay(stage).await? {
                Ok(planned) => return Ok(Some(planned)),
                Err(why) => self.diverge(stage, why).await?,
            }
        }
        let Some(model) = &mut self.model else {
            return Ok(None);
        };
        model.next(stage).await
    }

    fn planned(&mut self, stage: &Stage<'_>, recorded: &RecordedStep) -> Result<Planned, String> {
        let unfilled = |fault: Fault| fault.to_error().message;
        let step = stage
            .placeholders
            .step(&recorded.step, &stage.output)
            .map_err(unfilled)?;
        let typed = stage
            .placeholders
            .typed(&recorded.step, &stage.output)
            .map_err(unfilled)?;
        let concern = recorded
            .concern
            .or(recorded.step.optional.then_some(QuestionKind::Popups));
        Ok(Planned {
            typed,
            concern,
            patience: PATIENCE,
            ..Planned::on_screen(step, Author::Replay, None)
        })
    }

    fn done(&mut self, stage: &Stage<'_>) -> Result<Planned, String> {
        stage.request.check_output(&stage.output)?;
        self.has_passed_final_check = true;
        let done = Action::Done {
            success: true,
            summary: Some("the recording's final check passed".to_owned()),
            output: None,
        };
        Ok(Planned::on_screen(done.into(), Author::Replay, None))
    }

    fn advance(&mut self, stage: &mut Stage<'_>) {
        stage
            .recorder
            .iter_mut()
            .zip(self.course.steps.get(self.next))
            .for_each(|(recorder, step)| recorder.keep(step));
        (self.next, self.has_scrolled) = (self.next + 1, false);
    }

    /// After a step of the model's, the recording goes on where it stopped, or after the step that the model stood in for.
    async fn rejoin(&mut self, stage: &mut Stage<'_>, models: &Step) -> Result<bool, Fault> {
        let is_ready = |fit: &Fit| matches!(fit, Fit::Ready | Fit::Needless);
        let fit = self.fit(stage, self.next).await?;
        let only_led_there = matches!(
            (std::mem::replace(&mut self.last_fit, fit.clone()), &fit),
            (Fit::Other(_), Fit::Ready | Fit::Lacking(..)) | (Fit::Lacking(..), Fit::Ready)
        );
        let is_alike = self.course.steps.get(self.next).is_some_and(|recorded| {
            std::mem::discriminant(&recorded.step.action) == std::mem::discriminant(&models.action)
        });
        let stood_in =
            is_alike && !only_led_there && is_ready(&self.fit(stage, self.next + 1).await?);
        self.next += usize::from(stood_in);
        Ok(stood_in || is_ready(&fit))
    }

    async fn diverge(&mut self, stage: &mut Stage<'_>, why: String) -> Result<(), Fault> {
        let (recorded, expected) = (
            self.course.steps.get(self.next),
            self.check(self.next).screenshot.clone(),
        );
        let step = recorded
            .and_then(|recorded| stage.placeholders.step(&recorded.step, &stage.output).ok());
        let place = step.as_ref().map_or("its final check".to_owned(), |step| {
            format!("its step {} ({})", self.next + 1, step.action)
        });
        let screenshot = stage
            .store_screen(format!("diverged-{}.jpg", uuid::Uuid::now_v7()))
            .await;
        let reason = format!("the screen differs from the recording at {place}: {why}");
        let screens = [
            ("it is in the artifact", &screenshot),
            ("the recorded one is at", &expected),
        ];
        let screens: String = screens
            .iter()
            .filter_map(|(words, name)| Some(format!("; {words} {}", name.as_ref()?)))
            .collect();
        stage
            .record(EventBody::Diverged {
                reason: reason.clone(),
                screenshot,
                recorded_screenshot: expected,
            })
            .await?;
        let model = self
            .model
            .as_mut()
            .ok_or_else(|| Fault::task(ErrorCode::Diverged, reason + &screens))?;
        model.take_over(step.map(|step| step.action.to_string()));
        (self.has_healed, self.state) = (true, State::Healing(None));
        Ok(())
    }
}

async fn look_for(
    stage: &mut Stage<'_>,
    template: &Target,
) -> Result<(Target, Result<(), String>), Fault> {
    let target = match stage.placeholders.target(template, &stage.output) {
        Ok(target) => target,
        Err(unfilled) => return Ok((template.clone(), Err(unfilled.to_error().message))),
    };
    let found = stage.look_for(&target, Purpose::Check).await;
    stage.remarks.notes.clear();
    match found {
        Ok(found) => Ok((target, found)),
        Err(Fault::Step(miss)) => Ok((target, Err(miss.message))),
        Err(fault) => Err(fault),
    }
}

#[async_trait]
impl Planner for ReplayPlanner<'_> {
    async fn next(&mut self, stage: &mut Stage<'_>) -> Result<Option<Planned>, Fault> {
        let planned = self.choose(stage).await?;
        self.model
            .iter_mut()
            .zip(stage.observer.last_seen())
            .for_each(|(model, seen)| model.see(&seen));
        // An app that is in front already is as good as one that was launched.
        let is_deed =
            |action: &Action| action.is_input() && !matches!(action, Action::LaunchApp { .. });
        if planned
            .as_ref()
            .is_some_and(|planned| is_deed(&planned.step.action))
        {
            self.note_screen(stage).await?;
        }
        Ok(planned)
    }

    fn learn(&mut self, step: &Step, result: &StepResult) -> Result<(), Fault> {
        match (&mut self.state, &mut self.model) {
            (State::Healing(last), Some(model)) => {
                *last = (result.error.is_none() && result.verdict != Some(Verdict::NoEffect))
                    .then(|| Box::new(step.clone()));
                return model.learn(step, result);
            }
            (State::Replaying, _) => {
                self.state = State::Took(result.error.as_ref().map(|error| error.message.clone()))
            }
            _ => {}
        }
        self.model
            .iter_mut()
            .for_each(|model| model.hear_of(step, result));
        Ok(())
    }
}

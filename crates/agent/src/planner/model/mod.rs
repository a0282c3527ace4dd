//! Plans by asking a model, and holds it to what the screen shows.

mod batch;
mod brief;
mod choice;
mod expectation;
mod judge;
mod memory;
mod objections;
mod output_schema;
mod planning;
mod points;
mod progress;
mod prompt;
mod screenshots;
mod small;
mod summarize;
mod tools;
mod trace;
mod verify;

use async_trait::async_trait;
use tapfleet_model::{Model, Reply};
use tapfleet_protocol::{
    Action, Answer, ErrorCode, EventBody, ModelJob, Step, StepResult, Syntax, TaskError, Verdict,
    worker::{Assignment, DeviceFacts},
};
use tapfleet_screen::{Observation, Tree};

use self::{
    batch::Batch,
    brief::Brief,
    choice::{Choice, Chosen, Request},
    judge::Judge,
    memory::Memory,
    objections::Objections,
    planning::Planning,
    progress::Progress,
};
use super::interface::{Next, Planner};
use crate::{
    clearance::Clearance,
    context::Context,
    device_time, experience,
    fault::Fault,
    guard::permissions::Dialog,
    locate::CLAMPED,
    models::{ASKS, Call},
    person::Ask,
    planned::{Author, Planned, in_words},
    recorder::Event,
    screen_text::{self, clipped, paragraphs},
};

/// How many replies in a row may only zoom or look again.
const MOST_LOOKS: u32 = 5;
const SAID_CHARS: usize = 1_000;

pub struct ModelPlanner<'a> {
    model: &'a Model,
    brief: Brief<'a>,
    planning: Planning,
    memory: Memory,
    batch: Batch,
    judge: Judge,
    progress: Progress,
    objections: Objections,
    /// The screen that was looked at last.
    shown: Option<Observation>,
    /// The last step, while it counts as progress and the model may yet say that it was none.
    open_step: Option<u32>,
    is_answering_dialog: bool,
    steps_left: u32,
}

#[async_trait]
impl Planner for ModelPlanner<'_> {
    async fn next(&mut self, cx: &mut Context<'_>) -> Result<Next, Fault> {
        let before = self.shown.clone();
        self.stop_batch_after_pause();
        let mut seen = self.look(cx).await?;
        if let Some(before) = before {
            self.judge_last_step(cx, &before, &seen).await?;
            self.batch.see(&before, &seen);
        }
        self.check_progress(cx)?;

        self.is_answering_dialog = false;
        if self.steps_left == 0 {
            // The last step may have met the goal, and saying so is all that is left.
            self.stop_batch("no steps are left");
            self.brief.toolset.keep_only_done();
            return self.choose(cx, seen, None).await;
        }
        if Dialog::showing(cx, None).await?.is_some() {
            self.stop_batch("a permission dialog came");
            self.is_answering_dialog = true;
            return Ok(Next::AnswerDialog);
        }
        if self.progress.warning(cx.env.settings.stuck_steps).is_some() {
            self.stop_batch("your steps are getting nowhere");
        }
        match self.go_on(cx, &seen).await? {
            Ok(Some(planned)) => return Ok(planned.into()),
            Ok(None) => {}
            Err(objection) => self.memory.notices.push(format!(
                "Your next action was NOT taken, nor any after it: {}.",
                objection.message
            )),
        }

        let mut first_choice = match self.keep_plan(cx, &seen).await? {
            Ok(choice) => choice,
            Err(ask) => return Ok(Next::Ask(ask)),
        };
        if cx.models.was_delayed() {
            (seen, first_choice) = (self.look(cx).await?, None);
        }
        self.choose(cx, seen, first_choice).await
    }

    fn learn(&mut self, step: &Step, result: &StepResult) -> Result<(), Fault> {
        self.steps_left = self.steps_left.saturating_sub(1);
        let shown = self.shown.clone().and_then(|seen| seen.tree.ok());
        self.remember(step, result, shown.as_deref());
        self.batch.learn(step, result);
        match (&result.error, result.verdict) {
            _ if self.is_answering_dialog || !step.action.is_input() => {}
            (Some(_), _) => self.progress.missed(),
            (None, Some(_)) => self.judge.expect(step.action.clone(), result.clone()),
            (None, None) => {}
        }
        Ok(())
    }

    fn hear(&mut self, cx: &mut Context<'_>, answer: Answer) -> Result<(), Fault> {
        if self.planning.hear(answer)? {
            cx.tell_recorder(Event::NeedsModel("a person's answer steered the model"));
        }
        Ok(())
    }
}

impl<'a> ModelPlanner<'a> {
    pub fn new(
        model: &'a Model,
        facts: &DeviceFacts,
        goal: String,
        assignment: &Assignment,
        max_steps: u32,
    ) -> Self {
        Self {
            model,
            brief: Brief::new(model, facts, &assignment.request),
            planning: Planning::new(goal),
            memory: Memory::new(&assignment.earlier_steps, model.profile().prompt),
            batch: Batch::default(),
            judge: Judge::default(),
            progress: Progress::default(),
            objections: Objections::default(),
            shown: None,
            open_step: None,
            is_answering_dialog: false,
            steps_left: max_steps,
        }
    }

    /// For a screen that a recording takes a step on.
    pub fn see(&mut self, seen: &Observation) {
        self.objections.trace.see(seen);
    }

    /// For a step that a recording took.
    pub fn hear_of(&mut self, step: &Step, result: &StepResult) {
        self.remember(step, result, None);
        self.judge.forget_step();
        self.batch.stop();
    }

    /// The recording stands in for a plan, so none is asked for.
    pub fn take_over(&mut self, recorded_step: Option<String>) {
        self.planning.skip();
        self.batch.stop();
        self.memory.note(&prompt::divergence(recorded_step));
    }

    fn remember(&mut self, step: &Step, result: &StepResult, shown: Option<&Tree>) {
        self.open_step = None;
        let line = self.memory.add(step, result, shown);
        // A note is the model's own word.
        if !matches!(step.action, Action::Remember { .. }) {
            self.objections
                .trace
                .add_step(&line, result.verdict.is_some());
        }
    }

    /// Takes in the screen, and what callers have done to it.
    async fn look(&mut self, cx: &mut Context<'_>) -> Result<Observation, Fault> {
        let interventions = cx.person.take_interventions();
        for deed in &interventions {
            self.judge.forget_step();
            self.objections.trace.add_step(deed, true);
            self.stop_batch("someone took the device over");
        }
        self.memory.hear(&interventions);
        cx.models.take_screen_before_delay();

        let seen = cx.screen.read().await?;
        self.objections.trace.see(&seen);
        Ok(self.shown.insert(seen).clone())
    }

    async fn judge_last_step(
        &mut self,
        cx: &mut Context<'_>,
        before: &Observation,
        now: &Observation,
    ) -> Result<(), Fault> {
        let Some(judgement) = self.judge.judge(before, now) else {
            return Ok(());
        };
        let (step, verdict) = (judgement.step, judgement.verdict);
        if judgement.was_late {
            cx.reporter
                .record(EventBody::Judged { step, verdict })
                .await?;
            cx.tell_recorder(Event::LateEffect);
            self.memory.judge_last(verdict);
        }
        self.memory
            .note_what_came(&screen_text::new_words(before, now));
        // A wrong turn stays in a recording unless the next step undid it, since it may have changed something.
        if let Some(wrong_turn) = judgement.undid {
            cx.tell_recorder(Event::Undone([wrong_turn, step]));
        }

        self.progress.moved(
            judgement.made,
            verdict,
            judgement.change,
            cx.env.settings.stuck_share,
        );
        self.open_step = (verdict == Verdict::Progressed).then_some(step);
        Ok(())
    }

    fn check_progress(&self, cx: &Context<'_>) -> Result<(), Fault> {
        let Some(why) = self.progress.dead_end(cx.env.settings.stuck_steps) else {
            return Ok(());
        };
        let last = self
            .memory
            .last_deed()
            .map(|step| format!("; the last was {step}"))
            .unwrap_or_default();
        Err(Fault::task(ErrorCode::Stuck, format!("{why}{last}")))
    }

    /// Makes a plan if one is due. Gives the actions that came with it, or the question that a person must answer first.
    async fn keep_plan(
        &mut self,
        cx: &mut Context<'_>,
        seen: &Observation,
    ) -> Result<Result<Option<Choice>, Ask>, Fault> {
        let reason = self.progress.take_reason_to_replan();
        if self.planning.plan().is_some() && reason.is_none() {
            return Ok(Ok(None));
        }

        // A goal can do without a plan, so a reply that holds none is not asked for again.
        let can_plan = self.brief.can_plan();
        let mut draft = Default::default();
        if can_plan {
            let question = prompt::planning(reason.as_deref());
            let read = |brief: &Brief<'_>, reply: Reply| {
                let mut calls = reply.calls.map_err(|why| why.to_string())?;
                let (plan, unclear) = planning::take(&mut calls).unwrap_or_default();
                Ok((plan, unclear, brief.read(calls, seen).ok()))
            };
            let answer = self.ask(cx, seen, ModelJob::Plan, question, read).await?;
            draft = answer.unwrap_or_default();
        }

        let (plan, unclear, choice) = draft;
        if let Some(question) = unclear {
            return Ok(Err(self.planning.ask_about_goal(question)));
        }
        if !plan.subgoals.is_empty() {
            let plan = plan.clone();
            cx.reporter
                .record(EventBody::Planned { plan, reason })
                .await?;
        }
        let question = self.planning.propose(plan, cx.person.policy(), can_plan);
        Ok(question.map_or(Ok(choice), Err))
    }

    /// Asks for steps until the model gives one that can be taken.
    async fn choose(
        &mut self,
        cx: &mut Context<'_>,
        mut seen: Observation,
        mut given: Option<Choice>,
    ) -> Result<Next, Fault> {
        let unusable = |why: String| TaskError::new(ErrorCode::ModelError, why);
        let (mut rejections, mut looks) = (Vec::<TaskError>::new(), 0);
        while rejections.len() < ASKS as usize {
            let answer = match given.take() {
                Some(choice) => Ok(choice),
                None => self.ask_for_steps(cx, &seen, rejections.last()).await?,
            };
            if self.steps_left == 0 && !answer.as_ref().is_ok_and(Choice::claims_success) {
                let why = "the goal was not met within its max_steps";
                return Err(Fault::task(ErrorCode::MaxSteps, why));
            }
            let choice = match answer {
                Ok(choice) => choice,
                Err(why) => {
                    rejections.push(unusable(why));
                    continue;
                }
            };

            match self.begin_batch(cx, choice, &seen).await? {
                Ok(Some(planned)) => return Ok(planned.into()),
                Ok(None) if looks < MOST_LOOKS => looks += 1,
                Ok(None) => rejections.push(unusable("it only looked again: take a step".into())),
                Err(objection) => rejections.push(objection),
            }
            // A late effect may have come meanwhile.
            seen = self.look(cx).await?;
        }

        let TaskError { code, message } = rejections.swap_remove(ASKS as usize - 1);
        Err(Fault::task(
            code,
            format!("the model gave no usable action in {ASKS} tries: {message}"),
        ))
    }

    async fn ask_for_steps(
        &mut self,
        cx: &mut Context<'_>,
        seen: &Observation,
        rejected: Option<&TaskError>,
    ) -> Result<Result<Choice, String>, Fault> {
        let question = prompt::question(
            rejected.map(|why| why.message.as_str()),
            self.progress.warning(cx.env.settings.stuck_steps),
            self.steps_left,
        );
        // The text of a reply without tools is its action.
        let has_own_text = self.brief.can_plan() && self.model.profile().syntax == Syntax::Tools;
        let read = |brief: &Brief<'_>, reply: Reply| {
            let said = reply.prose().ok().filter(|_| has_own_text);
            let said = clipped(said.unwrap_or_default(), SAID_CHARS);
            let mut calls = reply.calls.map_err(|why| why.to_string())?;
            planning::take(&mut calls);
            Ok(Choice {
                said,
                ..brief.read(calls, seen)?
            })
        };
        self.ask(cx, seen, ModelJob::Act, question, read).await
    }

    /// Asks about the screen, after the goal, the plan and the steps so far.
    async fn ask<T>(
        &mut self,
        cx: &mut Context<'_>,
        seen: &Observation,
        job: ModelJob,
        question: String,
        read: impl FnOnce(&Brief<'_>, Reply) -> Result<T, String>,
    ) -> Result<Result<T, String>, Fault> {
        summarize::make_room(cx, &mut self.memory).await?;
        self.brief.take_screenshot(cx, seen).await?;
        let goal = self.planning.goal();
        let text = paragraphs([
            (device_time::in_words(cx).await).map(|now| format!("On the device it is {now}.")),
            experience::offered(cx, goal, seen).await,
            Some(prompt::goal(goal, cx.request())),
            (self.planning.plan())
                .and_then(|plan| prompt::plan(plan, self.planning.subgoals_done())),
            Some(prompt::history(&self.memory, cx.values.output())),
            Some(question),
        ]);

        let call = Call {
            model: self.model,
            job,
            prompt: self.brief.prompt(seen, text, cx.request()),
        };
        let read = |reply| read(&self.brief, reply);
        cx.models.ask(&cx.screen, &call, read).await
    }

    /// Takes in what the model said with its actions, and gives the first step among them.
    async fn begin_batch(
        &mut self,
        cx: &mut Context<'_>,
        mut choice: Choice,
        seen: &Observation,
    ) -> Result<Result<Option<Planned>, TaskError>, Fault> {
        self.revise_last_step(cx, &choice).await?;
        self.memory.notices.clear();
        self.brief.screenshots.forget_zooms();

        let has_input = choice.has_input();
        cx.clearance = Clearance::default();
        self.batch = Batch::new(std::mem::take(&mut choice.requests), seen);
        let first = self.go_on(cx, seen).await?;
        if first.is_ok() {
            self.record_asides(cx, choice).await?;
            if has_input {
                self.brief.note_input_on(seen);
            }
        }
        Ok(first)
    }

    /// The batch's next step, if it has one that still holds. After an objection to that, the batch has ended.
    async fn go_on(
        &mut self,
        cx: &mut Context<'_>,
        seen: &Observation,
    ) -> Result<Result<Option<Planned>, TaskError>, Fault> {
        loop {
            match self.batch.next(seen) {
                Ok(Some(Request::Step(chosen))) => {
                    let objection = self.objections.to(
                        cx,
                        &chosen,
                        seen,
                        &mut self.progress,
                        (self.planning.goal(), &self.memory.earlier_steps),
                    );
                    return Ok(match objection.await? {
                        None => Ok(Some(self.planned(cx, *chosen, seen))),
                        Some(objection) => {
                            self.batch.stop();
                            Err(objection)
                        }
                    });
                }
                Ok(Some(Request::Zoom(region))) => {
                    if !self.brief.screenshots.zoom(cx, seen, region).await? {
                        let notice = "Nothing of that region may be shown.".to_owned();
                        self.memory.notices.push(notice);
                    }
                }
                Ok(None) => return Ok(Ok(None)),
                Err(why) => self.stop_batch(&why),
            }
        }
    }

    fn stop_batch(&mut self, why: &str) {
        let left = self.batch.stop();
        if !left.is_empty() {
            self.memory.notices.push(prompt::not_taken(&left, why));
        }
    }

    fn stop_batch_after_pause(&mut self) {
        let shown = self
            .shown
            .as_ref()
            .and_then(|seen| seen.tree.as_deref().ok());
        if let Some(first) = self.batch.untaken().map(|action| in_words(action, shown)) {
            let left = [vec![first], self.batch.stop()].concat();
            let notice = prompt::not_taken(&left, "the task was paused");
            self.memory.notices.push(notice);
        }
    }

    fn planned(&self, cx: &Context<'_>, chosen: Chosen, seen: &Observation) -> Planned {
        if chosen.was_clamped {
            cx.reporter.note(CLAMPED);
        }
        Planned {
            typed: cx.values.typed_for_model(&chosen.step),
            concern: chosen.concern,
            followers: self.batch.followers(seen),
            follows_misses: self.progress.keeps_missing(),
            ..Planned::on_screen(chosen.step, Author::Model, seen.tree.clone().ok())
        }
    }

    /// Takes the model's word that its last step went worse than it seemed. What to do about that is the model's choice.
    async fn revise_last_step(&mut self, cx: &Context<'_>, choice: &Choice) -> Result<(), Fault> {
        let worse = choice
            .last_step
            .filter(|verdict| *verdict != Verdict::Progressed && !choice.claims_success());
        if let Some((step, verdict)) = self.open_step.take().zip(worse) {
            cx.reporter
                .record(EventBody::Judged { step, verdict })
                .await?;
            self.progress.judge_last(verdict);
            if verdict == Verdict::WrongTurn {
                self.memory.judge_last(verdict);
                self.judge.mark_wrong_turn();
            }
            self.check_progress(cx)?;
        }
        self.progress.close_last();
        Ok(())
    }

    async fn record_asides(&mut self, cx: &Context<'_>, choice: Choice) -> Result<(), Fault> {
        self.memory.said = choice.said;
        if let Some(reason) = choice.detour {
            cx.reporter.record(EventBody::Detour { reason }).await?;
        }
        let has_advanced = choice
            .subgoals_done
            .is_some_and(|count| self.planning.set_subgoals_done(count));
        let fact = choice.fact.filter(|fact| self.memory.note(fact));
        if has_advanced || fact.is_some() {
            let subgoals_done = self.planning.subgoals_done() as u32;
            cx.reporter
                .record(EventBody::Progressed {
                    subgoals_done,
                    fact,
                })
                .await?;
        }
        Ok(())
    }
}

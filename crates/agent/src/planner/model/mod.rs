//! Plans by asking a model, one action at a time, and holds it to what the screen shows.

mod judge;
mod memory;
mod output_schema;
mod planning;
mod points;
mod progress;
mod prompt;
mod summarize;
mod tools;
mod trace;
mod verify;

use std::{collections::VecDeque, sync::Arc};

use async_trait::async_trait;
use tapfleet_model::{Model, Prompt, Reply, Tool};
use tapfleet_protocol::{
    Action, Answer, ErrorCode, EventBody, ModelJob, Output, Plan, Step, StepResult, TaskError,
    Verdict,
    worker::{Assignment, DeviceFacts},
};
use tapfleet_screen::{Observation, Picture, Space, Tree};

use self::{
    judge::Judge,
    memory::{Memory, UNSEEN_EFFECT},
    planning::Planning,
    progress::Progress,
    tools::Choice,
    trace::Trace,
};
use super::interface::{Next, Planner};
use crate::{
    context::Context,
    fault::Fault,
    guard::permissions::Dialog,
    locate::CLAMPED,
    models::{ASKS, Call},
    person::Ask,
    planned::{Author, Planned},
    recorder::Event,
    screen_text,
};

pub struct ModelPlanner<'a> {
    model: &'a Model,
    system: String,
    tools: Vec<Tool>,
    planning: Planning,
    memory: Memory,
    judge: Judge,
    progress: Progress,
    trace: Trace,
    /// The newest screenshots, oldest first.
    pictures: VecDeque<Arc<Picture>>,
    /// The screen that the model was shown last.
    shown: Option<Observation>,
    /// The last step, while it counts as progress and the model may yet say that it was none.
    open_step: Option<u32>,
    is_answering_dialog: bool,
    network_retries: u32,
    steps_left: u32,
}

#[async_trait]
impl Planner for ModelPlanner<'_> {
    async fn next(&mut self, cx: &mut Context<'_>) -> Result<Next, Fault> {
        let before = self.shown.clone();
        let mut seen = self.look(cx).await?;
        if let Some(before) = before {
            self.judge_last_step(cx, &before, &seen).await?;
        }
        self.check_progress(cx)?;
        if self.memory.is_overfull() {
            summarize::compress(cx, &mut self.memory).await?;
        }

        self.is_answering_dialog = false;
        if self.steps_left == 0 {
            // The last step may have met the goal, and saying so is all that is left.
            self.tools.retain(|tool| tool.name == "done");
            return self.choose(cx, seen).await;
        }
        if Dialog::showing(cx, None).await?.is_some() {
            self.is_answering_dialog = true;
            return Ok(Next::AnswerDialog);
        }
        if let Some(ask) = self.keep_plan(cx, &seen).await? {
            return Ok(Next::Ask(ask));
        }

        if cx.models.was_delayed() {
            seen = self.look(cx).await?;
        }
        self.choose(cx, seen).await
    }

    fn learn(&mut self, step: &Step, result: &StepResult) -> Result<(), Fault> {
        self.steps_left = self.steps_left.saturating_sub(1);
        self.remember(step, result, self.tree().as_deref());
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
            system: prompt::system(facts),
            tools: tools::for_task(
                facts,
                model.profile(),
                output_schema::of_goal(&assignment.request),
            ),
            planning: Planning::new(goal),
            memory: Memory::after(&assignment.earlier_steps),
            judge: Judge::default(),
            progress: Progress::default(),
            trace: Trace::default(),
            pictures: VecDeque::new(),
            shown: None,
            open_step: None,
            is_answering_dialog: false,
            network_retries: 0,
            steps_left: max_steps,
        }
    }

    /// For a screen that a recording takes a step on.
    pub fn see(&mut self, seen: &Observation) {
        self.trace.see(seen);
    }

    /// For a step that a recording took.
    pub fn hear_of(&mut self, step: &Step, result: &StepResult) {
        self.remember(step, result, None);
        self.judge.forget_step();
    }

    /// The recording stands in for a plan, so none is asked for.
    pub fn take_over(&mut self, recorded_step: Option<String>) {
        self.planning.skip();
        self.memory.note(&prompt::divergence(recorded_step));
    }

    fn remember(&mut self, step: &Step, result: &StepResult, shown: Option<&Tree>) {
        self.open_step = None;
        let line = self.memory.add(step, result, shown);
        // A note is the model's own word.
        if !matches!(step.action, Action::Remember { .. }) {
            self.trace.add_step(&line, result.verdict.is_some());
        }
    }

    /// Takes in the screen as the model is to see it, and what callers have done to it.
    async fn look(&mut self, cx: &mut Context<'_>) -> Result<Observation, Fault> {
        let interventions = cx.person.take_interventions();
        for deed in &interventions {
            self.judge.forget_step();
            self.trace.add_step(deed, true);
        }
        self.memory.hear(interventions);
        cx.models.take_screen_before_delay();

        let seen = cx.screen.observe().await?;
        self.trace.see(&seen);
        match (
            cx.models.picture_for(self.model, seen.picture()).await?,
            &seen.tree,
        ) {
            (Some(picture), _) => self.pictures.push_back(picture),
            (None, Ok(_)) => self.pictures.clear(),
            (None, Err(why)) => {
                let blind = format!(
                    "without a picture a model needs the screen's elements, which cannot be read: {why}"
                );
                return Err(Fault::task(ErrorCode::Unsupported, blind));
            }
        }
        let too_old = self
            .pictures
            .len()
            .saturating_sub(self.model.profile().images as usize);
        self.pictures.drain(..too_old);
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
        }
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
            .last_step
            .as_ref()
            .map(|step| format!("; the last was {step}"))
            .unwrap_or_default();
        Err(Fault::task(ErrorCode::Stuck, format!("{why}{last}")))
    }

    /// Makes a plan if one is due, and gives the question that a person must answer about it.
    async fn keep_plan(
        &mut self,
        cx: &mut Context<'_>,
        seen: &Observation,
    ) -> Result<Option<Ask>, Fault> {
        let reason = self.progress.take_reason_to_replan();
        if self.planning.plan().is_some() && reason.is_none() {
            return Ok(None);
        }

        let (plan, unclear) = self.draft_plan(cx, seen, reason.as_deref()).await?;
        if let Some(question) = unclear {
            return Ok(Some(self.planning.ask_about_goal(question)));
        }
        if !plan.subgoals.is_empty() {
            cx.reporter
                .record(EventBody::Planned {
                    plan: plan.clone(),
                    reason,
                })
                .await?;
        }
        Ok(self
            .planning
            .propose(plan, cx.person.policy(), self.model.profile().reflect))
    }

    /// A reply that holds no plan gives an empty one, since a goal can do without.
    async fn draft_plan(
        &self,
        cx: &mut Context<'_>,
        seen: &Observation,
        reason: Option<&str>,
    ) -> Result<(Plan, Option<String>), Fault> {
        if !self.model.profile().reflect {
            return Ok(Default::default());
        }
        let question = |known: &str| format!("{known}\n\n{}", prompt::planning(reason));
        let prompt = Prompt {
            tools: &[planning::tool()],
            ..self.prompt(cx, seen, question)
        };
        let call = Call {
            model: self.model,
            job: ModelJob::Plan,
            prompt,
        };
        Ok(cx
            .models
            .ask(&cx.screen, &call, planning::read)
            .await?
            .unwrap_or_default())
    }

    /// Asks for a step until the model gives one that can be taken.
    async fn choose(&mut self, cx: &mut Context<'_>, mut seen: Observation) -> Result<Next, Fault> {
        let mut rejected: Option<TaskError> = None;
        for _ in 0..ASKS {
            let answer = self.ask_for_step(cx, &seen, rejected.as_ref()).await?;
            if self.steps_left == 0 && !answer.as_ref().is_ok_and(Choice::claims_success) {
                return Err(Fault::task(
                    ErrorCode::MaxSteps,
                    "the goal was not met within its max_steps",
                ));
            }
            let choice = match answer {
                Ok(choice) => choice,
                Err(why) => {
                    rejected = Some(TaskError::new(ErrorCode::ModelError, why));
                    continue;
                }
            };

            self.revise_last_step(cx, &choice).await?;
            rejected = self.objection(cx, &seen, &choice).await?;
            if rejected.is_none() {
                return self.accept(cx, choice).await.map(Next::from);
            }
            // A late effect may have come meanwhile.
            seen = self.look(cx).await?;
        }

        let TaskError { code, message } =
            rejected.unwrap_or_else(|| TaskError::new(ErrorCode::ModelError, ""));
        Err(Fault::task(
            code,
            format!("the model gave no usable action in {ASKS} tries: {message}"),
        ))
    }

    async fn ask_for_step(
        &self,
        cx: &mut Context<'_>,
        seen: &Observation,
        rejected: Option<&TaskError>,
    ) -> Result<Result<Choice, String>, Fault> {
        let complaint = rejected.map(|why| why.message.as_str());
        let prompt = self.prompt(cx, seen, |known| {
            prompt::question(known, complaint, self.steps_left)
        });
        let read = |reply: Reply| {
            let call = reply.call().map_err(|why| why.to_string())?;
            tools::read(
                call,
                &self.tools,
                self.model.profile(),
                self.tree().as_deref(),
                self.space().as_ref(),
            )
        };
        cx.models
            .ask(
                &cx.screen,
                &Call {
                    model: self.model,
                    job: ModelJob::Act,
                    prompt,
                },
                read,
            )
            .await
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
                self.memory.mark_wrong_turn();
                self.judge.mark_wrong_turn();
            }
            self.check_progress(cx)?;
        }
        self.progress.close_last();
        Ok(())
    }

    /// Why a step that the model chose is not taken. The task fails with that if it persists.
    async fn objection(
        &mut self,
        cx: &mut Context<'_>,
        seen: &Observation,
        choice: &Choice,
    ) -> Result<Option<TaskError>, Fault> {
        if self.count_network_retry(cx, choice)? {
            return Ok(None);
        }
        Ok(match &choice.step.action {
            Action::Done { success: true, output, summary } => {
                let doubt = self.doubt(cx, summary.as_deref(), output.as_ref()).await?;
                doubt.inspect(|_| self.progress.failed())
            }
            // No key can be taken out of the output again.
            Action::Read { into, .. } | Action::AskHuman { into: Some(into), secret: false, .. } => {
                let keys = output_schema::only_keys(output_schema::of_goal(cx.request()));
                keys.filter(|keys| !keys.contains(into)).map(|keys| {
                    let why = format!("the output may have only the keys {keys:?}: keep anything else with remember");
                    TaskError::new(ErrorCode::ModelError, why)
                })
            }
            action => self.progress.take_warning(&(seen.exact_fingerprint(), action.clone())).then(|| {
                let why = format!("{action} did not change this screen before. {UNSEEN_EFFECT}, or ask for it again");
                TaskError::new(ErrorCode::Stuck, why)
            }),
        })
    }

    /// Says whether the step tries again after a network error, which may repeat what had no effect.
    fn count_network_retry(&mut self, cx: &Context<'_>, choice: &Choice) -> Result<bool, Fault> {
        if !choice.step.action.is_input() {
            return Ok(false);
        }
        self.network_retries = if choice.is_network_retry {
            self.network_retries + 1
        } else {
            0
        };

        let most = cx.person.policy().network_retries.unwrap_or(1);
        if self.network_retries > most {
            let why = format!("a network error outlasted the policy's network_retries of {most}");
            return Err(Fault::task(ErrorCode::GoalNotMet, why));
        }
        Ok(choice.is_network_retry)
    }

    /// Why a claim of success is not believed, if it is not.
    async fn doubt(
        &mut self,
        cx: &mut Context<'_>,
        summary: Option<&str>,
        given: Option<&Output>,
    ) -> Result<Option<TaskError>, Fault> {
        let read = cx.values.output();
        let whole: Output = read
            .clone()
            .into_iter()
            .chain(given.cloned().unwrap_or_default())
            .collect();
        if output_schema::of_goal(cx.request()).is_some()
            && let Err(misfit) = cx.request().check_output(&whole)
        {
            return Ok(Some(TaskError::new(ErrorCode::GoalNotMet, misfit)));
        }
        let claim = prompt::claim(
            self.planning.goal(),
            read,
            summary,
            given,
            &self.memory.earlier_steps,
        );
        verify::doubt(cx, &mut self.trace, claim).await
    }

    /// Journals what the model said with its step.
    async fn accept(&mut self, cx: &Context<'_>, choice: Choice) -> Result<Planned, Fault> {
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
        if choice.was_clamped {
            cx.reporter.note(CLAMPED);
        }

        Ok(Planned {
            typed: cx.values.typed_for_model(&choice.step),
            concern: choice.concern,
            follows_misses: self.progress.keeps_missing(),
            ..Planned::on_screen(choice.step, Author::Model, self.tree())
        })
    }

    /// The screen, the goal, the plan and the steps so far, before a question that `question` words.
    fn prompt(
        &self,
        cx: &Context<'_>,
        seen: &Observation,
        question: impl FnOnce(&str) -> String,
    ) -> Prompt<'_> {
        let known = screen_text::paragraphs([
            Some(prompt::goal(self.planning.goal(), cx.request())),
            self.planning
                .plan()
                .and_then(|plan| prompt::plan(plan, self.planning.subgoals_done())),
            Some(prompt::history(&self.memory, cx.values.output())),
        ]);
        Prompt {
            system: &self.system,
            tools: &self.tools,
            screen: screen_text::describe(seen, self.space().as_ref()),
            text: question(&known),
            images: self.pictures.clone().into(),
            ..Prompt::default()
        }
    }

    fn space(&self) -> Option<Space> {
        self.pictures
            .back()
            .map(|picture| self.model.space(picture))
    }

    fn tree(&self) -> Option<Arc<Tree>> {
        self.shown.as_ref()?.tree.clone().ok()
    }
}

//! Plans by asking a model, one action at a time, and holds it to what the screen shows.

pub mod forms;
mod memory;
mod output_schema;
mod planning;
mod points;
mod progress;
pub mod prompt;
mod summarize;
mod tools;
mod trace;
mod verify;

use std::{collections::VecDeque, sync::Arc};

use async_trait::async_trait;
use tapfleet_model::{Model, Prompt, Reply, Tool};
use tapfleet_protocol::{
    Action, ErrorCode, EventBody, Gesture, ModelJob, Output, Plan, Step, StepResult, TaskError,
    Verdict,
    worker::{Assignment, DeviceFacts},
};
use tapfleet_screen::{Observation, Picture, Space, Tree};

use self::{
    memory::{Memory, UNSEEN_EFFECT},
    progress::Progress,
    tools::Choice,
    trace::Trace,
};
use super::{Author, Planned, Planner};
use crate::{consult::ASKS, fault::Fault, locate::CLAMPED, recorder::Recorder, stage::Stage};

pub struct ModelPlanner<'a> {
    model: &'a Model,
    system: String,
    tools: Vec<Tool>,
    goal: String,
    /// Absent until the first look.
    plan: Option<Plan>,
    subgoals_done: usize,
    /// A person has refused a plan, so the next needs their word too.
    was_refused: bool,
    memory: Memory,
    progress: Progress,
    trace: Trace,
    /// The newest screenshots, oldest first.
    pictures: VecDeque<Arc<Picture>>,
    /// The screen that the last step was chosen on.
    shown: Option<Observation>,
    /// The last step, if it sent input and the model chose it. It is judged on the next screen.
    pending: Option<(Action, StepResult)>,
    /// The last step that was judged, and the screen that it was taken on.
    judged: (u32, u64),
    /// The same, if the model has called that step a wrong turn.
    wrong_turn: Option<(u32, u64)>,
    is_answering_dialog: bool,
    network_retries: u32,
    steps_left: u32,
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
                assignment.request.output_schema.as_ref(),
            ),
            goal,
            plan: None,
            subgoals_done: 0,
            was_refused: false,
            memory: Memory::after(&assignment.earlier_steps),
            progress: Progress::default(),
            trace: Trace::default(),
            pictures: VecDeque::new(),
            shown: None,
            pending: None,
            judged: (0, 0),
            wrong_turn: None,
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
        self.pending = None;
    }

    fn remember(&mut self, step: &Step, result: &StepResult, shown: Option<&Tree>) {
        let line = self.memory.add(step, result, shown);
        // A note is the model's own word.
        if !matches!(step.action, Action::Remember { .. }) {
            self.trace.add_step(&line, result.verdict.is_some());
        }
    }

    /// The recording stands in for a plan, so none is asked for.
    pub fn take_over(&mut self, recorded_step: Option<String>) {
        self.plan.get_or_insert_default();
        self.memory.note(&match recorded_step {
            Some(step) => format!(
                "On an earlier run the next step was: {step}. The screen has changed since: do what stands for it now."
            ),
            None => {
                "On an earlier run the goal was met by now, but the screen is not as it was then: check it.".to_owned()
            }
        });
    }

    async fn look(&mut self, stage: &mut Stage<'_>) -> Result<Observation, Fault> {
        stage
            .interventions
            .iter()
            .for_each(|deed| self.trace.add_step(deed, true));
        self.memory.hear(std::mem::take(&mut stage.interventions));
        stage.before_delay = None;
        let seen = stage.observer.observe().await?;
        self.trace.see(&seen);
        match (
            stage.picture_for(self.model, seen.picture()).await?,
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
        self.pictures.drain(
            ..self
                .pictures
                .len()
                .saturating_sub(self.model.profile().images as usize),
        );
        Ok(seen)
    }

    /// Judges the last step by what changed, and gives its number if the model may yet think worse of it.
    async fn judge(
        &mut self,
        stage: &mut Stage<'_>,
        seen: &Observation,
    ) -> Result<Option<u32>, Fault> {
        let (Some(before), Some((action, result))) =
            (self.shown.replace(seen.clone()), self.pending.take())
        else {
            return Ok(None);
        };
        let change = seen.change_since(
            &before,
            result.gesture.as_ref().and_then(Gesture::first_point),
        );
        let is_late = result.verdict == Some(Verdict::NoEffect) && change.tree;
        let verdict = result
            .verdict
            .filter(|_| !is_late)
            .unwrap_or(Verdict::Progressed);
        if is_late {
            stage
                .record(EventBody::Judged {
                    step: result.step,
                    verdict,
                })
                .await?;
            stage.recorder.iter_mut().for_each(Recorder::keep_idle_tap);
        }
        // A wrong turn stays in a recording unless the next step undid it, since it may have changed something.
        if let Some((step, _)) = self
            .wrong_turn
            .take()
            .filter(|(_, screen)| *screen == seen.exact_fingerprint())
        {
            stage.recorder.iter_mut().for_each(|recorder| {
                [step, result.step]
                    .into_iter()
                    .for_each(|step| recorder.drop_step(step))
            });
        }
        self.judged = (result.step, before.exact_fingerprint());
        self.progress.moved(
            (before.exact_fingerprint(), action),
            verdict,
            change,
            stage.env.settings.stuck_share,
        );
        Ok((verdict == Verdict::Progressed).then_some(result.step))
    }

    fn check_progress(&self, stage: &Stage<'_>) -> Result<(), Fault> {
        let Some(why) = self.progress.dead_end(stage.env.settings.stuck_steps) else {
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

    async fn note_progress(&mut self, stage: &Stage<'_>, choice: &Choice) -> Result<(), Fault> {
        if let Some(reason) = choice.detour.clone() {
            stage.record(EventBody::Detour { reason }).await?;
        }
        let most = self.plan.as_ref().map_or(0, |plan| plan.subgoals.len());
        let done = choice
            .subgoals_done
            .map_or(self.subgoals_done, |done| done.min(most));
        let fact = choice.fact.clone().filter(|fact| self.memory.note(fact));
        if std::mem::replace(&mut self.subgoals_done, done) != done || fact.is_some() {
            stage
                .record(EventBody::Progressed {
                    subgoals_done: done as u32,
                    fact,
                })
                .await?;
        }
        Ok(())
    }

    /// Says whether the step tries again after a network error, which may repeat what had no effect.
    fn count_retry(&mut self, stage: &Stage<'_>, choice: &Choice) -> Result<bool, Fault> {
        if !choice.step.action.is_input() {
            return Ok(false);
        }
        self.network_retries = if choice.is_network_retry {
            self.network_retries + 1
        } else {
            0
        };
        match stage.policy.network_retries.unwrap_or(1) {
            most if self.network_retries > most => Err(Fault::task(
                ErrorCode::GoalNotMet,
                format!("a network error outlasted the policy's network_retries of {most}"),
            )),
            _ => Ok(choice.is_network_retry),
        }
    }

    /// Why a step that the model chose is not taken. The task fails with that if it persists.
    async fn objection(
        &mut self,
        stage: &mut Stage<'_>,
        seen: &Observation,
        action: &Action,
    ) -> Result<Option<TaskError>, Fault> {
        Ok(match action {
            Action::Done { success: true, output, summary } => {
                let doubt = self.doubt(stage, summary.as_deref(), output.as_ref()).await?;
                doubt.inspect(|_| self.progress.failed())
            }
            // No key can be taken out of the output again.
            Action::Read { into, .. } | Action::AskHuman { into: Some(into), secret: false, .. } => {
                let keys = output_schema::only_keys(stage.request.output_schema.as_ref());
                keys.filter(|keys| !keys.contains(into)).map(|keys| {
                    let why = format!("the output may have only the keys {keys:?}: keep anything else with remember");
                    TaskError::new(ErrorCode::ModelError, why)
                })
            }
            _ => self.progress.take_warning(&(seen.exact_fingerprint(), action.clone())).then(|| {
                let why = format!("{action} did not change this screen before. {UNSEEN_EFFECT}, or ask for it again");
                TaskError::new(ErrorCode::Stuck, why)
            }),
        })
    }

    async fn doubt(
        &mut self,
        stage: &mut Stage<'_>,
        summary: Option<&str>,
        given: Option<&Output>,
    ) -> Result<Option<TaskError>, Fault> {
        let output: Output = stage
            .output
            .clone()
            .into_iter()
            .chain(given.cloned().unwrap_or_default())
            .collect();
        if let Err(misfit) = stage.request.check_output(&output) {
            return Ok(Some(TaskError::new(ErrorCode::GoalNotMet, misfit)));
        }
        let claim = prompt::claim(
            &self.goal,
            &stage.output,
            summary,
            given,
            &self.memory.earlier_steps,
        );
        verify::doubt(stage, &mut self.trace, claim).await
    }

    /// The screen, the goal, the plan and the steps so far, before a question that `ask` words.
    fn prompt(
        &self,
        stage: &Stage<'_>,
        seen: &Observation,
        ask: impl FnOnce(&str) -> String,
    ) -> Prompt<'_> {
        let plan = self
            .plan
            .as_ref()
            .and_then(|plan| prompt::plan(plan, self.subgoals_done));
        let parts = [
            Some(prompt::goal(&self.goal, stage.request)),
            plan,
            Some(prompt::history(&self.memory, &stage.output)),
        ];
        let (screen, text) = (
            prompt::screen(seen, self.space().as_ref()),
            ask(&prompt::paragraphs(parts)),
        );
        Prompt {
            system: &self.system,
            tools: &self.tools,
            screen,
            text,
            images: self.pictures.clone().into(),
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

    /// Takes the model's word that its last step went worse than it seemed. What to do about that is the model's choice.
    async fn revise(
        &mut self,
        stage: &Stage<'_>,
        step: u32,
        verdict: Verdict,
    ) -> Result<(), Fault> {
        stage.record(EventBody::Judged { step, verdict }).await?;
        self.progress.judge_last(verdict);
        if verdict == Verdict::WrongTurn {
            self.memory.mark_wrong_turn();
            self.wrong_turn = Some(self.judged);
        }
        self.check_progress(stage)
    }

    async fn look_again(&mut self, stage: &mut Stage<'_>) -> Result<Observation, Fault> {
        let seen = self.look(stage).await?;
        Ok(self.shown.insert(seen).clone())
    }

    async fn choose(
        &mut self,
        stage: &mut Stage<'_>,
        mut seen: Observation,
        mut open: Option<u32>,
    ) -> Result<Option<Planned>, Fault> {
        let mut rejected: Option<TaskError> = None;
        for _ in 0..ASKS {
            let complaint = rejected.as_ref().map(|why| why.message.as_str());
            let asked = self.prompt(stage, &seen, |known| {
                prompt::question(known, complaint, self.steps_left)
            });
            let (tree, space, profile) = (self.tree(), self.space(), self.model.profile());
            let read = |reply: Reply| {
                let call = reply.call.map_err(|why| why.to_string())?;
                tools::read(call, &self.tools, profile, tree.as_deref(), space.as_ref())
            };
            let answer = stage
                .consult(self.model, ModelJob::Act, &asked, read)
                .await?;
            let is_claim = answer
                .as_ref()
                .is_ok_and(|it| matches!(it.step.action, Action::Done { success: true, .. }));
            if self.steps_left == 0 && !is_claim {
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

            let worse = choice
                .last_step
                .filter(|verdict| *verdict != Verdict::Progressed && !is_claim);
            if let Some((step, verdict)) = open.take().zip(worse) {
                self.revise(stage, step, verdict).await?;
            }
            self.progress.close_last();
            rejected = match self.count_retry(stage, &choice)? {
                true => None,
                false => self.objection(stage, &seen, &choice.step.action).await?,
            };
            if rejected.is_some() {
                // A late effect may have come meanwhile.
                seen = self.look_again(stage).await?;
                continue;
            }

            self.note_progress(stage, &choice).await?;
            stage
                .remarks
                .notes
                .extend(choice.was_clamped.then(|| CLAMPED.to_owned()));
            return Ok(Some(Planned {
                typed: stage.placeholders.typed_for_model(&choice.step),
                concern: choice.concern,
                follows_misses: self.progress.keeps_missing(),
                ..Planned::on_screen(choice.step, Author::Model, self.tree())
            }));
        }
        let TaskError { code, message } =
            rejected.unwrap_or_else(|| TaskError::new(ErrorCode::ModelError, ""));
        Err(Fault::task(
            code,
            format!("the model gave no usable action in {ASKS} tries: {message}"),
        ))
    }
}

#[async_trait]
impl Planner for ModelPlanner<'_> {
    async fn next(&mut self, stage: &mut Stage<'_>) -> Result<Option<Planned>, Fault> {
        self.is_answering_dialog = false;
        if !stage.interventions.is_empty() {
            // What changed on the screen is no longer the last step's doing.
            self.pending = None;
        }
        let mut seen = self.look(stage).await?;
        let open = self.judge(stage, &seen).await?;
        self.check_progress(stage)?;
        if self.memory.is_overfull() {
            summarize::compress(stage, &mut self.memory).await?;
        }
        if self.steps_left == 0 {
            // The last step may have met the goal, and saying so is all that is left.
            self.tools.retain(|tool| tool.name == "done");
            return self.choose(stage, seen, open).await;
        }
        if let Some(answer) = stage.permission_step(None).await? {
            self.is_answering_dialog = true;
            return Ok(Some(answer));
        }
        while self.keep_plan(stage, &seen).await? {
            seen = self.look_again(stage).await?;
        }
        if stage.before_delay.is_some() {
            seen = self.look_again(stage).await?;
        }
        self.choose(stage, seen, open).await
    }

    fn learn(&mut self, step: &Step, result: &StepResult) -> Result<(), Fault> {
        self.steps_left = self.steps_left.saturating_sub(1);
        self.remember(step, result, self.tree().as_deref());
        match (&result.error, result.verdict) {
            _ if self.is_answering_dialog || !step.action.is_input() => {}
            (Some(_), _) => self.progress.missed(),
            (None, Some(_)) => self.pending = Some((step.action.clone(), result.clone())),
            (None, None) => {}
        }
        Ok(())
    }
}

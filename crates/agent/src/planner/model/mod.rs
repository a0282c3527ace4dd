//! Plans by asking a model, one action at a time, and holds it to what the screen shows.

mod forms;
mod headway;
mod memory;
mod planning;
mod points;
mod prompt;
mod reflection;
mod tools;

use std::{collections::VecDeque, sync::Arc};

use async_trait::async_trait;
use tapfleet_model::{Model, Prompt, Reply, Tool};
use tapfleet_protocol::{
    Action, Direction, ErrorCode, EventBody, Gesture, ModelJob, Output, Plan, Step, StepResult, Verdict,
    worker::DeviceFacts,
};
use tapfleet_screen::{Observation, Picture, Space, Tree};

use self::{headway::Headway, memory::Memory, tools::Choice};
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
    headway: Headway,
    /// The newest screenshots, oldest first.
    pictures: VecDeque<Arc<Picture>>,
    /// The screen that the last step was chosen on.
    shown: Option<Observation>,
    /// The last step, if it sent input and the model chose it. It is judged on the next screen.
    pending: Option<(Action, StepResult)>,
    is_recovering: bool,
    network_retries: u32,
    steps_left: u32,
}

impl<'a> ModelPlanner<'a> {
    pub fn new(model: &'a Model, facts: &DeviceFacts, goal: String, earlier_steps: &[String], max_steps: u32) -> Self {
        Self {
            model,
            system: prompt::system(facts),
            tools: tools::for_device(facts, model.profile()),
            goal,
            plan: None,
            subgoals_done: 0,
            was_refused: false,
            memory: Memory::after(earlier_steps),
            headway: Headway::default(),
            pictures: VecDeque::new(),
            shown: None,
            pending: None,
            is_recovering: false,
            network_retries: 0,
            steps_left: max_steps,
        }
    }

    /// For a step that a recording took.
    pub fn hear_of(&mut self, step: &Step, result: &StepResult) {
        self.memory.add(step, result, None);
        self.pending = None;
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
        self.memory.hear(std::mem::take(&mut stage.interventions));
        let seen = stage.eyes.observe().await?;
        match (stage.picture_for(self.model, seen.picture()).await?, &seen.tree) {
            (Some(picture), _) => self.pictures.push_back(picture),
            (None, Ok(_)) => self.pictures.clear(),
            (None, Err(why)) => {
                let blind =
                    format!("without a picture a model needs the screen's elements, which cannot be read: {why}");
                return Err(Fault::task(ErrorCode::Unsupported, blind));
            }
        }
        self.pictures.drain(..self.pictures.len().saturating_sub(self.model.profile().images as usize));
        Ok(seen)
    }

    /// Judges the last step by what changed, and gives its number if the model may yet think worse of it.
    async fn judge(&mut self, stage: &mut Stage<'_>, seen: &Observation) -> Result<Option<u32>, Fault> {
        let (Some(before), Some((action, result))) = (self.shown.replace(seen.clone()), self.pending.take()) else {
            return Ok(None);
        };
        let change = seen.change_since(&before, result.gesture.as_ref().and_then(Gesture::first_point));
        let is_late = result.verdict == Some(Verdict::NoEffect) && change.tree;
        let verdict = result.verdict.filter(|_| !is_late).unwrap_or(Verdict::Progressed);
        if is_late {
            stage.record(EventBody::Judged { step: result.step, verdict }).await?;
            stage.recorder.iter_mut().for_each(Recorder::keep_idle_tap);
        }
        self.headway.moved((before.exact_fingerprint(), action), verdict, change, stage.world.settings.stuck_share);
        Ok((verdict == Verdict::Progressed).then_some(result.step))
    }

    fn check_headway(&self, stage: &Stage<'_>) -> Result<(), Fault> {
        let Some(why) = self.headway.dead_end(stage.world.settings.stuck_steps) else { return Ok(()) };
        let last = self.memory.last_step.as_ref().map(|step| format!("; the last was {step}")).unwrap_or_default();
        Err(Fault::task(ErrorCode::Stuck, format!("{why}{last}")))
    }

    async fn note_progress(&mut self, stage: &Stage<'_>, choice: &Choice) -> Result<(), Fault> {
        if let Some(reason) = choice.detour.clone() {
            stage.record(EventBody::Detour { reason }).await?;
        }
        let most = self.plan.as_ref().map_or(0, |plan| plan.subgoals.len());
        let done = choice.subgoals_done.map_or(self.subgoals_done, |done| done.min(most));
        let fact = choice.fact.clone().filter(|fact| self.memory.note(fact));
        if std::mem::replace(&mut self.subgoals_done, done) != done || fact.is_some() {
            stage.record(EventBody::Progressed { subgoals_done: done as u32, fact }).await?;
        }
        Ok(())
    }

    /// Says whether the step tries again after a network error, which may repeat what had no effect.
    fn count_retry(&mut self, stage: &Stage<'_>, choice: &Choice) -> Result<bool, Fault> {
        if !choice.step.action.is_input() {
            return Ok(false);
        }
        self.network_retries = if choice.is_network_retry { self.network_retries + 1 } else { 0 };
        match stage.policy.network_retries.unwrap_or(1) {
            most if self.network_retries > most => Err(Fault::task(
                ErrorCode::GoalNotMet,
                format!("a network error outlasted the policy's network_retries of {most}"),
            )),
            _ => Ok(choice.is_network_retry),
        }
    }

    /// Why a step that the model chose is not taken, with the code that the task fails with if it persists.
    async fn objection(
        &mut self,
        stage: &mut Stage<'_>,
        seen: &Observation,
        action: &Action,
    ) -> Result<Option<(ErrorCode, String)>, Fault> {
        let Action::Done { success: true, output, summary } = action else {
            let is_useless = self.headway.is_useless(&(seen.exact_fingerprint(), action.clone()));
            let remedy = "name its target another way, or try something else";
            return Ok(
                is_useless.then(|| (ErrorCode::Stuck, format!("{action} had no effect on this screen: {remedy}")))
            );
        };
        let output: Output = stage.output.clone().into_iter().chain(output.clone().unwrap_or_default()).collect();
        let doubt = match (stage.request.check_output(&output), stage.checker()) {
            (Err(misfit), _) => Some(misfit),
            (Ok(()), Some(checker)) => {
                let claim = prompt::claim(&self.goal, summary.as_deref(), &output);
                reflection::doubt(stage, checker, claim)
                    .await?
                    .map(|why| format!("a check found the goal not met: {why}"))
            }
            (Ok(()), None) => {
                stage.remarks.notes.push("no model that reflects is set, so the claim was not checked".to_owned());
                None
            }
        };
        Ok(doubt.map(|why| (ErrorCode::GoalNotMet, why)))
    }

    /// The screen, the goal, the plan and the steps so far, before a question that `ask` words.
    fn prompt(&self, stage: &Stage<'_>, seen: &Observation, ask: impl FnOnce(&str) -> String) -> Prompt<'_> {
        let plan = self.plan.as_ref().and_then(|plan| prompt::plan(plan, self.subgoals_done));
        let parts =
            [Some(prompt::goal(&self.goal, stage.request)), plan, Some(prompt::history(&self.memory, &stage.output))];
        let (screen, text) = (prompt::screen(seen, self.space().as_ref()), ask(&prompt::paragraphs(parts)));
        Prompt { system: &self.system, tools: &self.tools, screen, text, images: self.pictures.clone().into() }
    }

    fn space(&self) -> Option<Space> {
        self.pictures.back().map(|picture| self.model.space(picture))
    }

    fn tree(&self) -> Option<Arc<Tree>> {
        self.shown.as_ref()?.tree.clone().ok()
    }

    fn planned(&self, step: Step) -> Planned {
        Planned { follows_misses: self.headway.keeps_missing(), ..Planned::on_screen(step, Author::Rule, self.tree()) }
    }

    /// A step of the planner's own. It is not judged, since a failure of it says nothing of the model's course.
    fn recovery(&mut self, action: Action, purpose: &str) -> Option<Planned> {
        self.is_recovering = true;
        Some(self.planned(Step { purpose: Some(purpose.to_owned()), ..action.into() }))
    }

    async fn choose(
        &mut self,
        stage: &mut Stage<'_>,
        seen: &Observation,
        mut open: Option<u32>,
    ) -> Result<Option<Planned>, Fault> {
        let mut rejected = (ErrorCode::ModelError, None);
        for _ in 0..ASKS {
            let asked =
                self.prompt(stage, seen, |known| prompt::question(known, rejected.1.as_deref(), self.steps_left));
            let (tree, space, profile) = (self.tree(), self.space(), self.model.profile());
            let read = |reply: Reply| {
                let call = reply.call.map_err(|why| why.to_string())?;
                tools::read(call, &self.tools, profile, tree.as_deref(), space.as_ref())
            };
            let answer = stage.consult(self.model, ModelJob::Act, &asked, read).await?;
            let is_claim = answer.as_ref().is_ok_and(|it| matches!(it.step.action, Action::Done { success: true, .. }));
            if self.steps_left == 0 && !is_claim {
                return Err(Fault::task(ErrorCode::MaxSteps, "the goal was not met within its max_steps"));
            }
            let choice = match answer {
                Ok(choice) => choice,
                Err(why) => {
                    rejected = (ErrorCode::ModelError, Some(why));
                    continue;
                }
            };
            let worse = choice.last_step.filter(|verdict| *verdict != Verdict::Progressed && !is_claim);
            if let Some((step, verdict)) = open.take().zip(worse) {
                stage.record(EventBody::Judged { step, verdict }).await?;
                self.headway.judge_last(verdict);
                self.check_headway(stage)?;
                if verdict == Verdict::WrongTurn {
                    stage.recorder.iter_mut().for_each(|recorder| recorder.drop_step(step));
                    let key = if stage.is_touched() { "back" } else { "escape" };
                    return Ok(
                        self.recovery(Action::PressKey { keys: vec![key.to_owned()] }, "go back from a wrong turn")
                    );
                }
            }
            self.headway.close_last();
            let objection = match self.count_retry(stage, &choice)? {
                true => None,
                false => self.objection(stage, seen, &choice.step.action).await?,
            };
            if let Some((code, why)) = objection {
                if code == ErrorCode::GoalNotMet {
                    self.headway.failed();
                }
                rejected = (code, Some(why));
                continue;
            }
            self.note_progress(stage, &choice).await?;
            stage.remarks.notes.extend(choice.was_clamped.then(|| CLAMPED.to_owned()));
            return Ok(Some(Planned {
                typed: stage.placeholders.typed_for_model(&choice.step),
                author: Author::Model,
                concern: choice.concern,
                ..self.planned(choice.step)
            }));
        }
        let (code, why) = (rejected.0, rejected.1.unwrap_or_default());
        Err(Fault::task(code, format!("the model gave no usable action in {ASKS} tries: {why}")))
    }
}

#[async_trait]
impl Planner for ModelPlanner<'_> {
    async fn next(&mut self, stage: &mut Stage<'_>) -> Result<Option<Planned>, Fault> {
        self.is_recovering = false;
        if !stage.interventions.is_empty() {
            // What changed on the screen is no longer the last step's doing.
            self.pending = None;
        }
        let mut seen = self.look(stage).await?;
        let open = self.judge(stage, &seen).await?;
        self.check_headway(stage)?;
        if self.memory.is_overfull() {
            reflection::compress(stage, &mut self.memory).await?;
        }
        if self.steps_left == 0 {
            // The last step may have met the goal, and saying so is all that is left.
            self.tools.retain(|tool| tool.name == "done");
            return self.choose(stage, &seen, open).await;
        }
        if let Some(answer) = stage.permission_step(None).await? {
            self.is_recovering = true;
            return Ok(Some(answer));
        }
        // In a game a swipe is a move, and no way to see more.
        if self.headway.take_need_to_scroll() && seen.usable_tree().is_some() {
            let scroll = Action::Scroll { direction: Direction::Down, amount: None, within: None };
            return Ok(self.recovery(scroll, "see more, after two steps without effect"));
        }
        while self.keep_plan(stage, &seen).await? {
            seen = self.look(stage).await?;
            self.shown = Some(seen.clone());
        }
        self.choose(stage, &seen, open).await
    }

    fn learn(&mut self, step: &Step, result: &StepResult) -> Result<(), Fault> {
        self.steps_left = self.steps_left.saturating_sub(1);
        self.memory.add(step, result, self.tree().as_deref());
        match (&result.error, result.verdict) {
            _ if self.is_recovering || !step.action.is_input() => {}
            (Some(_), _) => self.headway.missed(),
            (None, Some(_)) => self.pending = Some((step.action.clone(), result.clone())),
            (None, None) => {}
        }
        Ok(())
    }
}

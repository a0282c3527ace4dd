//! Plans by asking a model, one action at a time.

mod memory;
mod prompt;
mod tools;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use async_trait::async_trait;
use tapfleet_model::{Model, Prompt, Tool};
use tapfleet_protocol::{Action, ErrorCode, EventBody, Step, StepResult, worker::DeviceFacts};
use tapfleet_screen::{Observation, Picture, Tree};
use tokio::time::Instant;

use self::memory::Memory;
use super::{Planned, Planner};
use crate::{fault::Fault, millis, stage::Stage};

/// How often one step is asked for, when the replies hold no usable action.
const ASKS: u32 = 3;

pub struct ModelPlanner<'a> {
    model: &'a Model,
    system: String,
    tools: Vec<Tool>,
    goal: String,
    memory: Memory,
    /// The newest screenshots, oldest first.
    pictures: VecDeque<Arc<Picture>>,
    /// The tree that the model last chose from.
    shown: Option<Arc<Tree>>,
    steps_left: u32,
}

impl<'a> ModelPlanner<'a> {
    pub fn new(model: &'a Model, facts: &DeviceFacts, goal: String, earlier_steps: &[String], max_steps: u32) -> Self {
        Self {
            model,
            system: prompt::system(facts),
            tools: tools::for_device(facts, model.max_images() > 0),
            goal,
            memory: Memory::after(earlier_steps),
            pictures: VecDeque::new(),
            shown: None,
            steps_left: max_steps,
        }
    }

    async fn look(&mut self, stage: &mut Stage<'_>) -> Result<Observation, Fault> {
        let seen = stage.eyes.observe().await?;
        self.shown = seen.tree.clone().ok();
        if self.model.max_images() == 0 {
            let blind =
                |why: &String| format!("a text-only model needs the screen's elements, which cannot be read: {why}");
            seen.tree.as_ref().map_err(|why| Fault::task(ErrorCode::Unsupported, blind(why)))?;
            return Ok(seen);
        }
        if seen.frame.is_refused() {
            self.pictures.clear();
            return Ok(seen);
        }
        let (frame, encoding) = (seen.frame.clone(), self.model.encoding(stage.world.settings.encoding));
        let picture =
            tokio::task::spawn_blocking(move || Picture::encode(&frame, encoding)).await.map_err(model_error)?;
        if self.pictures.len() == self.model.max_images() {
            self.pictures.pop_front();
        }
        self.pictures.push_back(Arc::new(picture.map_err(model_error)?));
        Ok(seen)
    }

    /// Asks once, and journals the call. The inner error says why the reply cannot be used.
    async fn ask(&self, stage: &Stage<'_>, text: String) -> Result<Result<Step, String>, Fault> {
        let began = Instant::now();
        let prompt = Prompt { system: &self.system, tools: &self.tools, text, images: self.pictures.clone().into() };
        let reply = self.model.ask(&prompt).await.map_err(model_error)?;
        let picture = self.pictures.back().map(Arc::as_ref);
        let step = reply
            .call
            .map_err(|why| why.to_string())
            .and_then(|call| tools::read(call, &self.tools, self.shown.as_deref(), picture));
        let replied = EventBody::ModelReplied {
            model: self.model.name().to_owned(),
            usage: reply.usage,
            duration_ms: millis(began.elapsed()),
            rejected: step.as_ref().err().cloned(),
        };
        stage.record(replied).await?;
        Ok(step)
    }
}

#[async_trait]
impl Planner for ModelPlanner<'_> {
    async fn next(&mut self, stage: &mut Stage<'_>) -> Result<Option<Planned>, Fault> {
        let seen = self.look(stage).await?;
        let picture = self.pictures.back().map(Arc::as_ref);
        let situation = prompt::situation(&self.goal, &self.memory, &stage.output, &seen, picture);
        if self.steps_left == 0 {
            // The last step may have met the goal, and saying so is all that is left.
            self.tools.retain(|tool| tool.name == "done");
        }
        let mut rejected = None;
        for _ in 0..ASKS {
            match self.ask(stage, prompt::question(&situation, rejected.as_deref(), self.steps_left)).await? {
                Ok(step) if self.steps_left > 0 || matches!(step.action, Action::Done { success: true, .. }) => {
                    return Ok(Some(Planned { step, patience: Duration::ZERO, numbered: self.shown.clone() }));
                }
                _ if self.steps_left == 0 => {
                    return Err(Fault::task(ErrorCode::MaxSteps, "the goal was not met within its max_steps"));
                }
                unusable => rejected = unusable.err(),
            }
        }
        Err(model_error(format!("the model gave no usable action in {ASKS} tries: {}", rejected.unwrap_or_default())))
    }

    fn learn(&mut self, step: &Step, result: &StepResult) -> Result<(), Fault> {
        self.steps_left = self.steps_left.saturating_sub(1);
        self.memory.add(step, result, self.shown.as_deref());
        Ok(())
    }
}

fn model_error(why: impl ToString) -> Fault {
    Fault::task(ErrorCode::ModelError, why.to_string())
}

//! Plans by following a list of steps.

use std::time::Duration;

use async_trait::async_trait;
use tapfleet_protocol::{Action, Step, StepResult, Target, TaskError};
use tapfleet_screen::Purpose;

use super::{Planned, Planner};
use crate::{fault::Fault, stage::Stage};

const PATIENCE: Duration = Duration::from_secs(5);
/// An optional step's target is often absent, and the script should not crawl for it.
const OPTIONAL_PATIENCE: Duration = Duration::from_secs(2);
const DEFAULT_ROUNDS: u32 = 20;

pub struct ScriptPlanner<'a> {
    /// The script itself, then each `repeat` that is under way.
    blocks: Vec<Block<'a>>,
}

struct Block<'a> {
    steps: &'a [Step],
    /// What is left of this round.
    remaining: std::slice::Iter<'a, Step>,
    rounds_left: u32,
    until: Option<&'a Target>,
    optional: bool,
}

impl<'a> ScriptPlanner<'a> {
    pub fn new(steps: &'a [Step]) -> Self {
        Self {
            blocks: vec![Block {
                steps,
                remaining: [].iter(),
                rounds_left: 1,
                until: None,
                optional: false,
            }],
        }
    }

    async fn advance(&mut self, stage: &mut Stage<'_>) -> Result<Option<Planned>, Fault> {
        while let Some(block) = self.blocks.last_mut() {
            match block.remaining.next() {
                None if block.begin_round(stage).await? => {}
                None => drop(self.blocks.pop()),
                Some(Step {
                    action: Action::Repeat { steps, until, max },
                    optional,
                    ..
                }) => self.blocks.push(Block {
                    steps,
                    remaining: [].iter(),
                    rounds_left: max.unwrap_or(DEFAULT_ROUNDS),
                    until: until.as_ref(),
                    optional: *optional,
                }),
                Some(step) => match stage.placeholders.step(step, &stage.output) {
                    Err(_) if step.optional => {}
                    expanded => {
                        let patience = if step.optional {
                            OPTIONAL_PATIENCE
                        } else {
                            PATIENCE
                        };
                        let planned = Planned {
                            is_agents: stage.is_agents,
                            ..Planned::scripted(expanded?, patience)
                        };
                        return Ok(Some(Planned {
                            typed: stage.placeholders.typed(step, &stage.output)?,
                            ..planned
                        }));
                    }
                },
            }
        }
        Ok(None)
    }

    /// A failure ends the innermost optional `repeat` around it, or else the task.
    fn absorb(&mut self, error: TaskError) -> Result<(), Fault> {
        let optional = self
            .blocks
            .iter()
            .rposition(|block| block.optional)
            .ok_or(Fault::Task(error))?;
        self.blocks.truncate(optional);
        Ok(())
    }
}

impl Block<'_> {
    /// Starts another round if one is due.
    async fn begin_round(&mut self, stage: &mut Stage<'_>) -> Result<bool, Fault> {
        if let Some(until) = self.until {
            let until = stage.placeholders.target(until, &stage.output)?;
            if stage.shows(&until, Purpose::Check).await? {
                return Ok(false);
            }
            // Another round would repeat input whose effect is only late.
            if stage.observer.await_reaction(until.is_visual()).await?
                && stage.shows(&until, Purpose::Check).await?
            {
                return Ok(false);
            }
            if self.rounds_left == 0 {
                return Err(Fault::step(format!(
                    "repeat ran all its rounds, and {until} did not show"
                )));
            }
        }
        let Some(left) = self.rounds_left.checked_sub(1) else {
            return Ok(false);
        };
        (self.rounds_left, self.remaining) = (left, self.steps.iter());
        // Rounds that take no step would otherwise never let a cancel or a timeout in.
        tokio::task::yield_now().await;
        Ok(true)
    }
}

#[async_trait]
impl Planner for ScriptPlanner<'_> {
    async fn next(&mut self, stage: &mut Stage<'_>) -> Result<Option<Planned>, Fault> {
        loop {
            match self.advance(stage).await {
                Err(Fault::Step(error)) => self.absorb(error)?,
                next => return next,
            }
        }
    }

    fn learn(&mut self, step: &Step, result: &StepResult) -> Result<(), Fault> {
        let Some(error) = result.error.as_ref().filter(|_| !step.optional) else {
            return Ok(());
        };
        self.absorb(TaskError::new(
            error.code,
            format!("step {} ({}): {}", result.step, step.action, error.message),
        ))
    }
}

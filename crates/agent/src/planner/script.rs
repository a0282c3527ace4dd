//! Plans by following a script.

use std::time::Duration;

use async_trait::async_trait;
use tapfleet_protocol::{Step, StepResult, Target, TaskError};
use tapfleet_screen::Purpose;

use super::{
    interface::{Next, Planner},
    walker::{Visit, Walker},
};
use crate::{context::Context, fault::Fault, locate, planned::Planned};

const PATIENCE: Duration = Duration::from_secs(5);
/// An optional step's target is often absent, and the script should not crawl for it.
const OPTIONAL_PATIENCE: Duration = Duration::from_secs(2);

pub struct ScriptPlanner<'a> {
    walker: Walker<'a>,
}

impl<'a> ScriptPlanner<'a> {
    pub fn new(steps: &'a [Step]) -> Self {
        Self {
            walker: Walker::new(steps),
        }
    }

    async fn advance(&mut self, cx: &mut Context<'_>) -> Result<Next, Fault> {
        loop {
            match self.walker.next_visit() {
                Visit::Step(step) => match filled_in(cx, step) {
                    Err(_) if step.optional => {}
                    planned => return planned.map(Next::from),
                },
                Visit::Until(until) => self.leave_or_repeat(cx, until).await?,
                // Rounds that take no step would otherwise never let a cancel or a timeout in.
                Visit::Round => tokio::task::yield_now().await,
                Visit::End => return Ok(Next::End),
            }
        }
    }

    async fn leave_or_repeat(&mut self, cx: &mut Context<'_>, until: &Target) -> Result<(), Fault> {
        let until = cx.values.target(until)?;
        // Another round would repeat input whose effect is only late.
        let has_come = shows(cx, &until).await?
            || (cx.screen.await_reaction(until.is_visual()).await? && shows(cx, &until).await?);

        if has_come {
            self.walker.finish_block();
        } else if !self.walker.begin_round() {
            return Err(Fault::step(format!(
                "repeat ran all its rounds, and {until} did not show"
            )));
        }
        tokio::task::yield_now().await;
        Ok(())
    }

    /// A failure ends the innermost optional block around it, or else the task.
    fn absorb(&mut self, error: TaskError) -> Result<(), Fault> {
        if self.walker.leave_optional_block() {
            Ok(())
        } else {
            Err(Fault::Task(error))
        }
    }
}

#[async_trait]
impl Planner for ScriptPlanner<'_> {
    async fn next(&mut self, cx: &mut Context<'_>) -> Result<Next, Fault> {
        loop {
            match self.advance(cx).await {
                Err(Fault::Step(error)) => self.absorb(error)?,
                next => return next,
            }
        }
    }

    fn learn(&mut self, step: &Step, result: &StepResult) -> Result<(), Fault> {
        let Some(error) = result.error.as_ref().filter(|_| !step.optional) else {
            return Ok(());
        };
        let message = format!("step {} ({}): {}", result.step, step.action, error.message);
        self.absorb(TaskError::new(error.code, message))
    }
}

fn filled_in(cx: &Context<'_>, step: &Step) -> Result<Planned, Fault> {
    let patience = if step.optional {
        OPTIONAL_PATIENCE
    } else {
        PATIENCE
    };
    let planned = Planned::scripted(cx.values.step(step)?, patience);
    Ok(Planned {
        typed: cx.values.typed(step)?,
        is_agents: cx.assignment.is_agents,
        ..planned
    })
}

async fn shows(cx: &mut Context<'_>, target: &Target) -> Result<bool, Fault> {
    Ok(locate::once(cx, target, Purpose::Check).await?.is_ok())
}

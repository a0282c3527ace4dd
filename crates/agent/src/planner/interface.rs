//! What the loop asks of a planner.

use async_trait::async_trait;
use tapfleet_protocol::{Answer, Step, StepResult};

use crate::{context::Context, fault::Fault, person::Ask, planned::Planned};

#[async_trait]
pub trait Planner: Send {
    async fn next(&mut self, cx: &mut Context<'_>) -> Result<Next, Fault>;

    /// Hears what came of its step. An error ends the task.
    fn learn(&mut self, step: &Step, result: &StepResult) -> Result<(), Fault>;

    /// Hears the answer to its question. An error ends the task.
    fn hear(&mut self, _cx: &mut Context<'_>, _answer: Answer) -> Result<(), Fault> {
        Ok(())
    }
}

pub enum Next {
    Step(Box<Planned>),
    /// A permission dialog shows, which the policy is to answer.
    AnswerDialog,
    /// A person must answer this first.
    Ask(Ask),
    End,
}

impl From<Planned> for Next {
    fn from(planned: Planned) -> Self {
        Self::Step(Box::new(planned))
    }
}

//! Plans by waiting for a caller's next action.

use async_trait::async_trait;
use tapfleet_protocol::{
    Step, StepResult,
    worker::{Awaited, Instruction, SentAction},
};

use super::{Author, Planned, Planner};
use crate::{fault::Fault, stage::Stage};

const FORGOTTEN: &str = "that observation_id is unknown or too old: list the elements again";

pub struct ManualPlanner;

#[async_trait]
impl Planner for ManualPlanner {
    async fn next(&mut self, stage: &mut Stage<'_>) -> Result<Option<Planned>, Fault> {
        match stage.env.api.instruction(Awaited::Action).await? {
            Instruction::Act(sent) => {
                stage.remarks.action_id = Some(sent.id);
                Ok(Some(from_caller(stage, &sent)))
            }
            Instruction::GoOn(_) | Instruction::GiveUp => Err(Fault::Abandoned),
        }
    }

    /// Its caller has the result, and decides what follows.
    fn learn(&mut self, _: &Step, _: &StepResult) -> Result<(), Fault> {
        Ok(())
    }
}

pub fn from_caller(stage: &Stage<'_>, sent: &SentAction) -> Planned {
    Planned {
        is_agents: sent.is_agents,
        ..filled_in(stage, sent)
    }
}

/// An action that cannot be filled in is still a step, which fails and says why.
fn filled_in(stage: &Stage<'_>, SentAction { id, step, .. }: &SentAction) -> Planned {
    let author = Author::Caller(*id);
    let expanded = || {
        let observation = step
            .action
            .targets()
            .find_map(|(_, target)| target.observation_id);
        let numbered = observation.map(|id| {
            stage
                .env
                .device
                .listed(id)
                .ok_or_else(|| Fault::step(FORGOTTEN))
        });
        let planned = Planned::on_screen(
            stage.placeholders.step(step, &stage.output)?,
            author,
            numbered.transpose()?,
        );
        Ok(Planned {
            typed: stage.placeholders.typed(step, &stage.output)?,
            ..planned
        })
    };
    expanded().unwrap_or_else(|flaw| Planned {
        flaw: Some(flaw),
        ..Planned::on_screen(step.clone(), author, None)
    })
}

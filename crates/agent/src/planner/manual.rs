//! Plans by waiting for a caller's next action.

use async_trait::async_trait;
use tapfleet_protocol::{
    Action, Secret, Step, StepResult,
    template::TYPED_PASSWORD,
    worker::{Awaited, Instruction, SentAction},
};
use tapfleet_screen::{Purpose, Tree};

use super::{Author, Planned, Planner};
use crate::{fault::Fault, stage::Stage};

const FORGOTTEN: &str = "that observation_id is unknown or too old: list the elements again";

pub struct ManualPlanner;

#[async_trait]
impl Planner for ManualPlanner {
    async fn next(&mut self, stage: &mut Stage<'_>) -> Result<Option<Planned>, Fault> {
        match stage.world.supplies.instruction(Awaited::Action).await? {
            Instruction::Act(sent) => {
                stage.remarks.action_id = Some(sent.id);
                Ok(Some(from_caller(stage, &sent).await))
            }
            Instruction::GoOn(_) | Instruction::GiveUp => Err(Fault::Abandoned),
        }
    }

    /// Its caller has the result, and decides what follows.
    fn learn(&mut self, _: &Step, _: &StepResult) -> Result<(), Fault> {
        Ok(())
    }
}

/// A person who takes over often does so to sign in, and what goes into a password field must stay out of the journal.
pub async fn from_caller(stage: &mut Stage<'_>, sent: &SentAction) -> Planned {
    let mut planned = Planned { is_agents: sent.is_agents, ..filled_in(stage, sent) };
    if planned.typed.is_some() || !matches!(planned.step.action, Action::InputText { .. }) {
        return planned;
    }
    let earlier = stage.eyes.last_seen().and_then(|seen| seen.tree.ok());
    let tree = stage.eyes.observe().await.ok().and_then(|seen| seen.tree.ok()).or(earlier);
    if tree.is_some_and(|tree| may_type_a_password(&planned, &tree))
        && let Action::InputText { text, .. } = &mut planned.step.action
    {
        planned.typed = Some(Secret(std::mem::replace(text, TYPED_PASSWORD.to_owned())));
        stage.needs_model("a password was typed, which must be given as a secret");
    }
    planned
}

/// An iPhone's tree does not say where the focus is, and a tab moves it. In doubt, any password field may be the one.
fn may_type_a_password(planned: &Planned, tree: &Tree) -> bool {
    let Action::InputText { text, target, .. } = &planned.step.action else { return false };
    let field = match target {
        _ if text.contains('\t') || text.trim_end().contains('\n') => None,
        None => tree.focus(),
        Some(target) if target.is_visual() => None,
        Some(target) => planned.renumbered(target, tree).ok().and_then(|it| tree.find(&it, Purpose::Typing).ok()),
    };
    let any_field = || tree.visible().any(|element| element.password);
    !text.is_empty() && field.filter(|field| field.editable).map_or_else(any_field, |field| field.password)
}

/// An action that cannot be filled in is still a step, which fails and says why.
fn filled_in(stage: &Stage<'_>, SentAction { id, step, .. }: &SentAction) -> Planned {
    let author = Author::Caller(*id);
    let expanded = || {
        let observation = step.action.targets().find_map(|(_, target)| target.observation_id);
        let numbered = observation.map(|id| stage.world.device.listed(id).ok_or_else(|| Fault::step(FORGOTTEN)));
        let planned = Planned::on_screen(stage.placeholders.step(step, &stage.output)?, author, numbered.transpose()?);
        Ok(Planned { typed: stage.placeholders.typed(step, &stage.output)?, ..planned })
    };
    expanded().unwrap_or_else(|flaw| Planned { flaw: Some(flaw), ..Planned::on_screen(step.clone(), author, None) })
}

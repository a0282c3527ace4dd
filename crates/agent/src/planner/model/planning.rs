//! Turns the goal into sub-goals, with a person's help where the goal is unclear or the policy wants a plan confirmed.

use serde_json::{Value, json};
use tapfleet_model::{Prompt, Reply};
use tapfleet_protocol::{
    Answer, ConfirmPlan, EventBody, ModelJob, Plan, Policy, QuestionKind, Stance, quoted, wire_name,
};
use tapfleet_screen::Observation;

use super::{
    ModelPlanner,
    forms::{LINE_CHARS, arguments, object, tool},
    prompt::{self, clipped},
};
use crate::{
    ask::{Wanted, denied},
    fault::Fault,
    stage::Stage,
};

const MOST_SUBGOALS: usize = 20;
const MOST_SIMPLE_SUBGOALS: usize = 5;
const SENSITIVE: [QuestionKind; 3] = [
    QuestionKind::Irreversible,
    QuestionKind::Credentials,
    QuestionKind::PersonalData,
];

impl ModelPlanner<'_> {
    /// Says whether a person was asked, after which the screen may be another.
    pub(super) async fn keep_plan(
        &mut self,
        stage: &mut Stage<'_>,
        seen: &Observation,
    ) -> Result<bool, Fault> {
        let reason = self.progress.take_reason_to_replan();
        if self.plan.is_some() && reason.is_none() {
            return Ok(false);
        }
        let (plan, unclear) = self.draft(stage, seen, reason.as_deref()).await?;
        if let Some(question) = unclear {
            let said = stage
                .require(QuestionKind::UnclearGoal, &question, Wanted::Text)
                .await?
                .unwrap_or_default();
            stage.needs_model("a person's answer steered the model");
            self.goal += &format!("\nAsked {}, a person said: {said}", quoted(&question));
            return Ok(true);
        }
        if !plan.subgoals.is_empty() {
            stage
                .record(EventBody::Planned {
                    plan: plan.clone(),
                    reason,
                })
                .await?;
        }
        let is_doubtful =
            self.was_refused || (plan.subgoals.is_empty() && self.model.profile().reflect);
        let question =
            confirmation(&plan, stage.policy, is_doubtful).filter(|_| self.plan.is_none());
        if let Some(question) = &question {
            let Answer { approve, text, .. } = stage
                .put(QuestionKind::Plan, question, Wanted::Approval(None))
                .await?;
            if text.is_some() {
                stage.needs_model("a person's answer steered the model");
            }
            self.goal.extend(
                text.as_ref()
                    .map(|said| format!("\nOf the plan, a person said: {said}")),
            );
            match (approve, text) {
                (Some(false), None) => return Err(denied("it was refused".to_owned(), question)),
                (Some(false), Some(_)) => {
                    self.was_refused = true;
                    return Ok(true);
                }
                _ => {}
            }
        }
        (self.plan, self.subgoals_done) = (Some(plan), 0);
        Ok(question.is_some())
    }

    /// A plan, and what is unclear about the goal. A reply that holds no plan gives an empty one: a goal can do without.
    async fn draft(
        &self,
        stage: &mut Stage<'_>,
        seen: &Observation,
        reason: Option<&str>,
    ) -> Result<(Plan, Option<String>), Fault> {
        if !self.model.profile().reflect {
            return Ok(Default::default());
        }
        let subgoal =
            object(json!({"goal": {"type": "string"}, "expected_screen": {"type": "string"}}));
        let mut plan = tool(
            "plan",
            "Give the sub-goals that are left, in order.",
            json!({"subgoals": {"type": "array", "items": subgoal}}),
        );
        let optional = &mut plan.parameters["properties"];
        optional["exceptions"] =
            json!({"type": "array", "items": {"type": "string", "enum": QuestionKind::EXCEPTIONS}});
        optional["question"] = json!({"type": "string"});
        let ask = |known: &str| format!("{known}\n\n{}", prompt::planning(reason));
        let asked = Prompt {
            tools: &[plan],
            ..self.prompt(stage, seen, ask)
        };
        Ok(stage
            .consult(self.model, ModelJob::Plan, &asked, read)
            .await?
            .unwrap_or_default())
    }
}

fn read(reply: Reply) -> Result<(Plan, Option<String>), String> {
    let given = arguments(reply, "plan")?;
    let line = |text: &Value| {
        Some(clipped(text.as_str()?.trim(), LINE_CHARS)).filter(|line| !line.is_empty())
    };
    let subgoals = given["subgoals"]
        .as_array()
        .into_iter()
        .flatten()
        .take(MOST_SUBGOALS)
        .filter_map(|subgoal| {
            let expected_screen = line(&subgoal["expected_screen"]).unwrap_or_default();
            Some(tapfleet_protocol::Subgoal {
                goal: line(subgoal.get("goal").unwrap_or(subgoal))?,
                expected_screen,
            })
        });
    let is_named = |kind: &QuestionKind| {
        given["exceptions"]
            .as_array()
            .is_some_and(|named| named.contains(&json!(kind)))
    };
    let plan = Plan {
        subgoals: subgoals.collect(),
        exceptions: QuestionKind::EXCEPTIONS
            .into_iter()
            .filter(is_named)
            .collect(),
    };
    Ok((plan, line(&given["question"])))
}

fn confirmation(plan: &Plan, policy: Policy, is_doubtful: bool) -> Option<String> {
    let is_complex = is_doubtful
        || plan.subgoals.len() > MOST_SIMPLE_SUBGOALS
        || plan.exceptions.iter().any(|kind| SENSITIVE.contains(kind));
    if !matches!(
        (policy.confirm_plan?, is_complex),
        (ConfirmPlan::Always, _) | (ConfirmPlan::WhenComplex, true)
    ) {
        return None;
    }
    let steps: Vec<&str> = plan
        .subgoals
        .iter()
        .map(|subgoal| subgoal.goal.as_str())
        .collect();
    let open: Vec<String> = plan
        .exceptions
        .iter()
        .filter(|kind| policy.stance(**kind) == Stance::Ask)
        .map(wire_name)
        .collect();
    let open = (!open.is_empty()).then(|| format!(" The policy leaves open: {}.", open.join(", ")));
    Some(match steps.as_slice() {
        [] => "The model gave no plan. May it begin without one?".to_owned(),
        steps => format!(
            "May the agent follow this plan? {}.{}",
            steps.join("; "),
            open.unwrap_or_default()
        ),
    })
}

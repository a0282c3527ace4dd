//! The goal and its sub-goals, with a person's help where the goal is unclear or the policy wants a plan confirmed.

use serde_json::{Value, json};
use tapfleet_model::{Tool, ToolCall};
use tapfleet_protocol::{
    Answer, ConfirmPlan, Plan, Policy, QuestionKind, Stance, Subgoal, quoted, wire_name,
};

use crate::{
    answer_tools::{self, LINE_CHARS, object},
    fault::Fault,
    person::Ask,
    screen_text::clipped,
};

const MOST_SUBGOALS: usize = 20;
const MOST_SIMPLE_SUBGOALS: usize = 5;
const SENSITIVE: [QuestionKind; 3] = [
    QuestionKind::Irreversible,
    QuestionKind::Credentials,
    QuestionKind::PersonalData,
];

pub struct Planning {
    /// With what people have said about it.
    goal: String,
    /// Absent until the first one is adopted.
    plan: Option<Plan>,
    subgoals_done: usize,
    /// A person has refused a plan, so the next needs their approval too.
    was_refused: bool,
    /// The question that waits, with the plan that it is about if it is about one.
    asked: Option<(Ask, Option<Plan>)>,
}

impl Planning {
    pub fn new(goal: String) -> Self {
        Self {
            goal,
            plan: None,
            subgoals_done: 0,
            was_refused: false,
            asked: None,
        }
    }

    pub fn goal(&self) -> &str {
        &self.goal
    }

    pub fn plan(&self) -> Option<&Plan> {
        self.plan.as_ref()
    }

    pub fn subgoals_done(&self) -> usize {
        self.subgoals_done
    }

    /// Goes on without asking for a first plan.
    pub fn skip(&mut self) {
        self.plan.get_or_insert_default();
    }

    /// Says whether the count has changed.
    pub fn set_subgoals_done(&mut self, count: usize) -> bool {
        let count = count.min(self.plan.as_ref().map_or(0, |plan| plan.subgoals.len()));
        std::mem::replace(&mut self.subgoals_done, count) != count
    }

    pub fn ask_about_goal(&mut self, question: String) -> Ask {
        let ask = Ask::for_text(QuestionKind::UnclearGoal, question);
        self.asked = Some((ask.clone(), None));
        ask
    }

    /// Adopts a plan, or gives the question that must be answered first. `can_plan` is false for a model that only chooses steps.
    pub fn propose(&mut self, plan: Plan, policy: Policy, can_plan: bool) -> Option<Ask> {
        let is_doubtful = self.was_refused || (plan.subgoals.is_empty() && can_plan);
        let Some(question) =
            confirmation(&plan, policy, is_doubtful).filter(|_| self.plan.is_none())
        else {
            self.adopt(plan);
            return None;
        };
        let ask = Ask::for_approval(QuestionKind::Plan, question, None);
        self.asked = Some((ask.clone(), Some(plan)));
        Some(ask)
    }

    /// Says whether the answer has added to the goal.
    pub fn hear(&mut self, answer: Answer) -> Result<bool, Fault> {
        let Some((ask, plan)) = self.asked.take() else {
            return Ok(false);
        };
        let Some(plan) = plan else {
            let said = ask.granted(answer)?.unwrap_or_default();
            self.goal += &format!("\nAsked {}, a person said: {said}", quoted(&ask.text));
            return Ok(true);
        };

        if let Some(said) = &answer.text {
            self.goal += &format!("\nOf the plan, a person said: {said}");
        }
        match (answer.approve, &answer.text) {
            (Some(false), None) => return Err(Fault::denied("it was refused", &ask.text)),
            (Some(false), Some(_)) => self.was_refused = true,
            _ => self.adopt(plan),
        }
        Ok(answer.text.is_some())
    }

    fn adopt(&mut self, plan: Plan) {
        self.plan = Some(plan);
        self.subgoals_done = 0;
    }
}

pub fn tool() -> Tool {
    let subgoal =
        object(json!({"goal": {"type": "string"}, "expected_screen": {"type": "string"}}));
    let required = json!({"subgoals": {"type": "array", "items": subgoal}});
    let mut plan = answer_tools::tool(
        "plan",
        "When asked to plan, give the sub-goals that are left, in order.",
        required,
    );

    let optional = &mut plan.parameters["properties"];
    optional["exceptions"] =
        json!({"type": "array", "items": {"type": "string", "enum": QuestionKind::EXCEPTIONS}});
    optional["question"] = json!({"type": "string"});
    plan
}

/// Takes the plan out of a reply's calls. Gives it, and what is unclear about the goal.
pub fn take(calls: &mut Vec<ToolCall>) -> Option<(Plan, Option<String>)> {
    let call = calls.extract_if(.., |call| call.name == "plan").last()?;
    let given = Value::from(call.arguments);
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
            Some(Subgoal {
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
    Some((plan, line(&given["question"])))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(subgoals: usize) -> Plan {
        let subgoal = Subgoal {
            goal: "go on".to_owned(),
            expected_screen: String::new(),
        };
        Plan {
            subgoals: vec![subgoal; subgoals],
            exceptions: Vec::new(),
        }
    }

    fn policy(confirm_plan: ConfirmPlan) -> Policy {
        Policy {
            confirm_plan: Some(confirm_plan),
            ..Policy::default()
        }
    }

    fn answer(approve: bool, text: Option<&str>) -> Answer {
        Answer {
            approve: Some(approve),
            text: text.map(str::to_owned),
            ..Answer::default()
        }
    }

    #[test]
    fn a_plan_is_confirmed_if_the_policy_says_so() {
        for (policy, subgoals, is_asked) in [
            (Policy::default(), 9, false),
            (policy(ConfirmPlan::Always), 1, true),
            (policy(ConfirmPlan::WhenComplex), 5, false),
            (policy(ConfirmPlan::WhenComplex), 6, true),
            (policy(ConfirmPlan::WhenComplex), 0, true),
        ] {
            let mut planning = Planning::new(String::new());
            assert_eq!(
                planning.propose(plan(subgoals), policy, true).is_some(),
                is_asked,
                "{subgoals}"
            );
            assert_eq!(planning.plan().is_none(), is_asked);
        }
    }

    #[test]
    fn a_refusal_with_words_has_even_a_simple_plan_confirmed_and_one_without_ends_the_task() {
        let policy = policy(ConfirmPlan::WhenComplex);
        let mut planning = Planning::new("Buy tea".to_owned());
        planning.propose(plan(6), policy, true);
        assert_eq!(planning.hear(answer(false, Some("shorter"))), Ok(true));
        assert_eq!(
            planning.goal(),
            "Buy tea\nOf the plan, a person said: shorter"
        );

        assert!(planning.propose(plan(1), policy, true).is_some());
        assert!(planning.hear(answer(false, None)).is_err());
    }
}

//! Plans a goal that is one step of a script. If it is not met, that step has failed.

use async_trait::async_trait;
use tapfleet_model::Model;
use tapfleet_protocol::{Action, Answer, ErrorCode, Step, StepResult, TaskError, quoted};

use super::{
    interface::{Next, Planner},
    model::ModelPlanner,
};
use crate::{context::Context, fault::Fault, screen_text::clipped};

pub struct GoalStep<'a> {
    goal: String,
    planner: Box<ModelPlanner<'a>>,
    ending: Option<Result<(), TaskError>>,
}

impl<'a> GoalStep<'a> {
    pub async fn begin(
        cx: &mut Context<'_>,
        model: Option<&'a Model>,
        goal: String,
        max_steps: Option<u32>,
    ) -> Result<Self, Fault> {
        let model = model.ok_or_else(|| Fault::model("a goal needs a model"))?;
        cx.models.set_goal(goal.clone());
        cx.begin_lesson(&goal);
        // An earlier step may have installed an app.
        let facts = cx.env.device.check().await?;
        let max_steps = max_steps.unwrap_or(cx.env.settings.max_goal_steps);
        let planner = ModelPlanner::new(model, &facts, goal.clone(), cx.assignment, max_steps);
        Ok(Self {
            goal,
            planner: Box::new(planner),
            ending: None,
        })
    }

    fn failed(&self, TaskError { code, message }: TaskError) -> Fault {
        let goal = quoted(&clipped(&self.goal, 100));
        Fault::Step(TaskError::new(code, format!("the goal {goal}: {message}")))
    }
}

#[async_trait]
impl Planner for GoalStep<'_> {
    async fn next(&mut self, cx: &mut Context<'_>) -> Result<Next, Fault> {
        if let Some(ending) = self.ending.take() {
            return ending.map(|()| Next::End).map_err(|it| self.failed(it));
        }
        match self.planner.next(cx).await {
            Ok(Next::Step(mut planned)) => {
                planned.is_inside_script = true;
                Ok(Next::Step(planned))
            }
            Err(Fault::Task(error)) if is_of_the_goal(error.code) => Err(self.failed(error)),
            other => other,
        }
    }

    fn learn(&mut self, step: &Step, result: &StepResult) -> Result<(), Fault> {
        match &step.action {
            Action::Done { success: true, .. } if result.error.is_none() => {
                self.ending = Some(Ok(()));
            }
            Action::Done {
                success: false,
                summary,
                ..
            } => {
                let why = summary.as_deref().unwrap_or("it was not met");
                self.ending = Some(Err(TaskError::new(ErrorCode::GoalNotMet, why)));
            }
            _ => {}
        }
        self.planner.learn(step, result)
    }

    fn hear(&mut self, cx: &mut Context<'_>, answer: Answer) -> Result<(), Fault> {
        self.planner.hear(cx, answer)
    }
}

fn is_of_the_goal(code: ErrorCode) -> bool {
    use ErrorCode::{GoalNotMet, MaxSteps, Stuck, Unverified};
    matches!(code, GoalNotMet | MaxSteps | Stuck | Unverified)
}

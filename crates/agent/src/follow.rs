//! The loop: it asks a planner for a step, has the executor take it, and tells the planner what came of it.

use tapfleet_protocol::{Action, Check, Course, ErrorCode, Phase, StepResult};

use crate::{
    executor::Executor,
    fault::Fault,
    planned::{Author, Planned},
    planner::{Next, Planner},
};

/// How a phase ended, when it did not fail.
#[derive(Default)]
pub struct End {
    pub summary: Option<String>,
    /// The final check of a recording that was healed, if that passed.
    pub passed_check: Option<Check>,
    pub course: Option<Course>,
}

/// Takes a planner's steps until it has no more, or one of them is `done`.
pub async fn follow(
    executor: &mut Executor<'_>,
    phase: Phase,
    planner: &mut dyn Planner,
    max_steps: Option<u32>,
) -> Result<End, Fault> {
    executor.enter(phase);
    let mut steps_left = max_steps;
    while let Some((planned, result)) = advance(executor, planner, steps_left).await? {
        steps_left = steps_left.map(|left| left.saturating_sub(1));
        planner.learn(&planned.step, &result)?;

        match planned.step.action {
            _ if planned.is_inside_script => {}
            Action::Done {
                success: true,
                summary,
                ..
            } if result.error.is_none() => {
                return Ok(End {
                    summary,
                    ..End::default()
                });
            }
            Action::Done {
                success: false,
                summary,
                ..
            } => {
                let why = summary.unwrap_or_else(|| "the goal was not met".to_owned());
                return Err(Fault::task(ErrorCode::GoalNotMet, why));
            }
            _ => {}
        }
    }
    Ok(End::default())
}

/// Plans one step and takes it. A pause is waited out, and only a script's step is still good after it.
async fn advance(
    executor: &mut Executor<'_>,
    planner: &mut dyn Planner,
    steps_left: Option<u32>,
) -> Result<Option<(Planned, StepResult)>, Fault> {
    let mut held_back = None;
    loop {
        let next = match held_back.take() {
            None => {
                executor
                    .cx
                    .watchdog
                    .clone()
                    .bound(plan(executor, planner))
                    .await
            }
            held_back => Ok(held_back),
        };
        match next {
            Ok(Some(planned))
                if steps_left == Some(0) && !matches!(planned.step.action, Action::Done { .. }) =>
            {
                return Err(Fault::task(
                    ErrorCode::MaxSteps,
                    "the task was not finished within its max_steps",
                ));
            }
            Ok(Some(mut planned)) => match executor.take(&mut planned).await {
                Err(Fault::Deferred) if planned.action_id().is_some() => continue,
                Err(Fault::Deferred) => {
                    held_back = (planned.author == Author::Script).then_some(planned)
                }
                taken => return taken.map(|result| Some((planned, result))),
            },
            Err(Fault::Deferred) => {}
            ended => return ended.map(|_| None),
        }
        executor.wait_for_resume().await?;
    }
}

async fn plan(
    executor: &mut Executor<'_>,
    planner: &mut dyn Planner,
) -> Result<Option<Planned>, Fault> {
    loop {
        match planner.next(&mut executor.cx).await? {
            Next::Step(planned) => return Ok(Some(*planned)),
            Next::AnswerDialog => {
                if let Some(answer) = executor.answer_to_dialog(None).await? {
                    return Ok(Some(answer));
                }
            }
            Next::Ask(ask) => {
                let answer = executor.ask(&ask, None).await?;
                planner.hear(&mut executor.cx, answer)?;
            }
            Next::End => return Ok(None),
        }
    }
}

//! A whole task: its setup, its steps or its goal, and its teardown.

use std::time::Duration;

use tapfleet_driver::{Alertness, DriverError};
use tapfleet_protocol::{
    Action, Check, Course, ErrorCode, EventBody, Phase, Replay, Step, StepResult,
    worker::{Assignment, Outcome, Replayable},
};

use crate::{
    Environment,
    fault::Fault,
    planner::{
        Author, ManualPlanner, ModelPlanner, Planned, Planner, ReplayPlanner, ScriptPlanner,
    },
    recorder::Recorder,
    redaction,
    stage::Stage,
};

const NO_MODEL: &str = "a goal needs a model, and this device's worker has none: set ANTHROPIC_API_KEY or \
    OPENAI_API_KEY, or TAPFLEET_MODEL and TAPFLEET_MODEL_BASE_URL, and restart it; or submit steps instead";
const LOST_MODEL: &str = "the stored model of the task or of its device is gone, or its key cannot be read: store it again";

/// How a phase ended, when it did not fail.
#[derive(Default)]
struct End {
    summary: Option<String>,
    course: Option<Course>,
}

pub async fn run(assignment: &Assignment, env: Environment<'_>) -> Outcome {
    let outcome = match attempt(assignment, &mut Stage::new(assignment, env)).await {
        Ok(End { summary, course }) => Outcome::Succeeded {
            summary,
            course: course.map(Box::new),
        },
        Err(fault) => fault.into(),
    };
    env.device.privacy.end_task();
    redaction::outcome(env.device, outcome)
}

async fn attempt(assignment: &Assignment, stage: &mut Stage<'_>) -> Result<End, Fault> {
    let request = &assignment.request;
    stage.placeholders.check(request)?;
    match replayable(assignment, stage) {
        Err(why) if request.replay == Some(Replay::Strict) => {
            return Err(Fault::task(
                ErrorCode::NotRecorded,
                format!("{why}: run it with replay: auto"),
            ));
        }
        Err(_) if request.goal.is_some() && stage.env.models.planner.is_none() => {
            return Err(Fault::model(if assignment.models.is_some() {
                LOST_MODEL
            } else {
                NO_MODEL
            }));
        }
        _ => {}
    }
    let (display, count) = (stage.env.device.display(), stage.env.facts.displays.len());
    if display as usize >= count {
        return Err(DriverError::no_display(display, count).into());
    }
    if stage.env.device.begin().await? == Alertness::Asleep {
        let wake = Action::PressKey {
            keys: vec!["wake".to_owned()],
        };
        script(
            stage,
            Phase::Setup,
            &[Step {
                purpose: Some("wake the phone".to_owned()),
                ..wake.into()
            }],
            None,
        )
        .await?;
    }
    let ended = match script(stage, Phase::Setup, &request.setup, None).await {
        Ok(_) => main(assignment, stage).await.and_then(|end| {
            request
                .check_output(&stage.output)
                .map(|()| end)
                .map_err(|why| Fault::task(ErrorCode::GoalNotMet, why))
        }),
        failed => failed,
    };
    stage.recorder = None;
    if matches!(ended, Err(Fault::Lost(_) | Fault::Stopped)) {
        return ended;
    }
    stage
        .watchdog
        .extend(Duration::from_secs(request.teardown_grace_s().into()));
    if ended.is_err() && !request.teardown.is_empty() {
        // A gesture that was cut short has left its button down.
        match stage.env.device.clean().await {
            Err(lost @ DriverError::Lost(_)) => return Err(lost.into()),
            // The worker cleans up again after the task, and reports it then.
            cleaned => drop(cleaned),
        }
    }
    let torn_down = script(stage, Phase::Teardown, &request.teardown, None).await;
    ended.and_then(|end| torn_down.map(|_| end))
}

async fn main(assignment: &Assignment, stage: &mut Stage<'_>) -> Result<End, Fault> {
    let request = &assignment.request;
    if request.manual || request.replay == Some(Replay::Auto) {
        let given = match &request.goal {
            Some(goal) => stage.placeholders.named_in(goal, &stage.output),
            None => request.variables.clone(),
        };
        stage.recorder = Some(Recorder::new(assignment.task, request.goal.clone(), given));
        if !assignment.earlier_steps.is_empty() {
            stage.needs_model("it went on from where an earlier attempt was cut off");
        }
    }
    let given = stage.output.clone();
    let (end, passed) = match (&request.goal, &request.steps) {
        (Some(goal), _) => pursue(assignment, stage, goal).await?,
        (None, Some(steps)) => (
            script(stage, Phase::Main, steps, request.max_steps).await?,
            None,
        ),
        (None, None) => (
            follow(stage, Phase::Main, &mut ManualPlanner, request.max_steps).await?,
            None,
        ),
    };
    let Some(recorder) = stage.recorder.take() else {
        return Ok(end);
    };
    // The goal is met, whatever becomes of this look.
    let Ok(last) = stage.observer.observe().await else {
        return Ok(end);
    };
    let found = stage
        .output
        .clone()
        .into_iter()
        .filter(|(key, value)| given.get(key) != Some(value))
        .collect();
    Ok(End {
        course: Some(recorder.finish(&last.redacted(), &found, stage.keep_screenshot(), passed)),
        ..end
    })
}

/// Also gives the final check of a recording that was healed, if that passed.
async fn pursue(
    assignment: &Assignment,
    stage: &mut Stage<'_>,
    goal: &str,
) -> Result<(End, Option<Check>), Fault> {
    let (request, goal) = (
        &assignment.request,
        stage.placeholders.text(goal, &stage.output)?,
    );
    // The setup may have installed an app.
    let facts = stage.env.device.check().await?;
    let max_steps = request
        .max_steps
        .unwrap_or(stage.env.settings.max_goal_steps);
    let model = stage
        .env
        .models
        .planner
        .as_ref()
        .filter(|_| request.replay != Some(Replay::Strict));
    let model = model.map(|model| ModelPlanner::new(model, &facts, goal, assignment, max_steps));
    let Ok(Replayable {
        id,
        version,
        course,
    }) = replayable(assignment, stage)
    else {
        let mut model = model.ok_or_else(|| Fault::model(NO_MODEL))?;
        return Ok((follow(stage, Phase::Main, &mut model, None).await?, None));
    };
    stage
        .record(EventBody::Replaying {
            recording_id: *id,
            version: *version,
        })
        .await?;
    let mut replay = ReplayPlanner::new(course, model);
    replay.confirm(stage).await?;
    let end = follow(stage, Phase::Main, &mut replay, None).await?;
    stage.recorder.take_if(|_| !replay.has_healed);
    Ok((
        end,
        replay.has_passed_final_check.then(|| course.end.clone()),
    ))
}

/// The task's recording, or why there is none to follow.
fn replayable<'a>(assignment: &'a Assignment, stage: &Stage<'_>) -> Result<&'a Replayable, String> {
    let recording = assignment
        .recording
        .as_ref()
        .ok_or("this goal has no recording for this platform and namespace")?;
    let is_other = |(name, value): &(&String, &String)| {
        stage.placeholders.variables.get(*name) != Some(*value)
    };
    match (
        &recording.course.needs_model,
        recording.course.pinned.iter().find(is_other),
    ) {
        (Some(why), _) => Err(format!("this goal needs a model, since {why}")),
        (_, Some((name, _))) => Err(format!(
            "the steps that were recorded are for another value of {name}"
        )),
        _ if !assignment.earlier_steps.is_empty()
            && assignment.request.replay == Some(Replay::Auto) =>
        {
            Err("an earlier attempt has sent input".to_owned())
        }
        _ => Ok(recording),
    }
}

async fn script(
    stage: &mut Stage<'_>,
    phase: Phase,
    steps: &[Step],
    max_steps: Option<u32>,
) -> Result<End, Fault> {
    follow(stage, phase, &mut ScriptPlanner::new(steps), max_steps).await
}

async fn follow(
    stage: &mut Stage<'_>,
    phase: Phase,
    planner: &mut dyn Planner,
    max_steps: Option<u32>,
) -> Result<End, Fault> {
    let mut steps_left = max_steps;
    stage.phase = phase;
    while let Some((planned, result)) = advance(stage, planner, steps_left).await? {
        steps_left = steps_left.map(|left| left.saturating_sub(1));
        planner.learn(&planned.step, &result)?;
        match planned.step.action {
            Action::Done {
                success: true,
                summary,
                ..
            } if result.error.is_none() => {
                return Ok(End {
                    summary,
                    course: None,
                });
            }
            Action::Done {
                success: false,
                summary,
                ..
            } => {
                return Err(Fault::task(
                    ErrorCode::GoalNotMet,
                    summary.unwrap_or_else(|| "the goal was not met".to_owned()),
                ));
            }
            _ => {}
        }
    }
    Ok(End::default())
}

/// Takes the planner's next step. A pause is sat out, and only a script's step is still good after it.
async fn advance(
    stage: &mut Stage<'_>,
    planner: &mut dyn Planner,
    steps_left: Option<u32>,
) -> Result<Option<(Planned, StepResult)>, Fault> {
    let mut held_back = None;
    loop {
        let next = match held_back.take() {
            None => stage.watchdog.clone().guard(planner.next(stage)).await,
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
            Ok(Some(mut planned)) => match stage.take(&mut planned).await {
                Err(Fault::Deferred) if matches!(planned.author, Author::Caller(_)) => continue,
                Err(Fault::Deferred) => {
                    held_back = Some(planned).filter(|planned| planned.author == Author::Script)
                }
                taken => return taken.map(|result| Some((planned, result))),
            },
            Err(Fault::Deferred) => {}
            ended => return ended.map(|_| None),
        }
        stage.sit_out_pause().await?;
    }
}

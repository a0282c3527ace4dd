//! Where a task stopped, and what to try next.

use tapfleet_protocol::{ErrorCode, Phase, Report, TaskStatus, Verdict};

pub fn stopped(Report { task, steps, .. }: &Report, failed_step: Option<u32>) -> Option<String> {
    let why = task
        .error
        .as_ref()
        .map(ToString::to_string)
        .or((task.status == TaskStatus::Cancelled).then(|| "it was cancelled".to_owned()))?;
    let failed = steps.iter().rfind(|step| Some(step.step) == failed_step);
    Some(
        match failed.or_else(|| steps.iter().rfind(|step| step.phase != Phase::Teardown)) {
            Some(last) => format!("At step {} ({}): {why}", last.step, last.action),
            None => format!("Before its first step: {why}"),
        },
    )
}

pub fn suggestions(Report { task, steps, .. }: &Report) -> Vec<String> {
    let for_error = task.error.as_ref().map(|error| match error.code {
        ErrorCode::StepFailed => {
            "Compare the step's target with the final screen; `tapfleet devices elements` lists what can be named."
        }
        ErrorCode::Stuck | ErrorCode::GoalNotMet => {
            "Name the app and the screens in the goal, or reach them with setup steps."
        }
        ErrorCode::MaxSteps | ErrorCode::MaxTokens | ErrorCode::Timeout => "Raise that bound, or split the task.",
        ErrorCode::Unanswered => "Answer up front with a policy, or raise wait_timeout_s.",
        ErrorCode::Denied => "If that action is wanted, allow it in the policy or write it as a step.",
        ErrorCode::Diverged | ErrorCode::NotRecorded => {
            "With replay: auto, the model takes over and a new version is recorded."
        }
        ErrorCode::Restored => "Find out whether it ran after the backup, before you submit it again.",
        ErrorCode::AppCrashed => "Give the artifact crash.zip to the app's developers.",
        ErrorCode::ModelError => "Try the model with `tapfleet doctor --infer`.",
        ErrorCode::DeviceLost | ErrorCode::WorkerLost => {
            "Check the device with `tapfleet doctor`; max_attempts lets a task start over."
        }
        _ => "Choose a device that can do it, by its labels.",
    });
    let idle = steps
        .iter()
        .filter(|step| step.verdict == Some(Verdict::NoEffect))
        .map(|step| step.step.to_string());
    let idle = Some(idle.take(10).collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty());
    let for_idle =
        idle.map(|list| format!("Check the steps that had no effect on the screen: {list}."));
    for_error
        .map(str::to_owned)
        .into_iter()
        .chain(for_idle)
        .collect()
}

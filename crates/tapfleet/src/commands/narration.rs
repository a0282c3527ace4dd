//! Tells a task's story to a person.

use serde_json::Value;
use tapfleet_protocol::{
    CheckedPart, Event, EventBody, Phase, StepIntent, StepResult, Task, Verdict, wire_name,
};

use crate::output::one_line;

/// The line for an event, if it deserves one.
pub fn event(event: &Event) -> Option<String> {
    words(event).map(one_line)
}

fn words(event: &Event) -> Option<String> {
    match &event.body {
        EventBody::Started { device } if event.attempt > 1 => {
            Some(format!("started on {device}, attempt {}", event.attempt))
        }
        EventBody::Started { device } => Some(format!("started on {device}")),
        EventBody::Intent(step) if step.action_id.is_some() => {
            Some(format!("{}, sent by {}", intent(step), event.actor))
        }
        EventBody::Intent(step) => Some(intent(step)),
        EventBody::Result(step) => Some(result(step)),
        EventBody::ModelReplied { rejected, .. } => rejected
            .as_ref()
            .map(|why| format!("     a reply could not be used: {why}")),
        EventBody::ModelDelayed { cause, wait_ms } => Some(format!(
            "     {cause}; asking again in {:.1} s",
            f64::from(*wait_ms) / 1e3
        )),
        EventBody::Checked { parts } => {
            let line = |part: &CheckedPart| {
                format!(
                    "     {}: {} ({})",
                    wire_name(&part.outcome),
                    part.asked,
                    part.evidence
                )
            };
            Some(parts.iter().map(line).collect::<Vec<_>>().join("\n"))
        }
        EventBody::Planned { plan, reason } => {
            let subgoals: Vec<&str> = plan
                .subgoals
                .iter()
                .map(|subgoal| subgoal.goal.as_str())
                .collect();
            let title = reason
                .as_ref()
                .map_or("plan".to_owned(), |why| format!("{why}, so a new plan"));
            Some(format!("{title}: {}", subgoals.join("; ")))
        }
        EventBody::Progressed { fact, .. } => {
            fact.as_ref().map(|fact| format!("     noted: {fact}"))
        }
        EventBody::Judged { step, verdict } => {
            Some(format!("     step {step} is judged {}", wire_name(verdict)))
        }
        EventBody::Healed(edit) => Some(format!("     healed: {edit}")),
        EventBody::Replaying { version, .. } => {
            Some(format!("replaying version {version} of its recording"))
        }
        EventBody::Diverged { reason, .. } => Some(reason.clone()),
        EventBody::Recorded {
            needs_model: Some(why),
            ..
        } => Some(format!("it cannot be replayed, since {why}")),
        EventBody::Recorded { version, .. } => Some(format!("recorded as version {version}")),
        EventBody::Detour { reason } => Some(format!("     a detour: {reason}")),
        EventBody::Waiting { question } => Some(format!("waiting: {}", question.text)),
        EventBody::Paused {} => Some(format!("{} paused it", event.actor)),
        EventBody::Resumed {
            question_id: None, ..
        } => Some(format!("{} resumed it", event.actor)),
        EventBody::Resumed { .. } => Some(format!("{} answered", event.actor)),
        EventBody::Unanswered { .. } => Some("nobody answered".to_owned()),
        EventBody::CancelRequested {} => Some(format!("{} asked to cancel", event.actor)),
        EventBody::Requeued { cause } => Some(format!("back in the queue after {cause}")),
        _ => None,
    }
}

fn intent(intent: &StepIntent) -> String {
    let action = intent.action.action.to_string();
    let phase = if intent.phase == Phase::Main {
        String::new()
    } else {
        format!("{}: ", wire_name(&intent.phase))
    };
    let element = intent
        .element
        .as_ref()
        .filter(|_| action.contains("element "))
        .map(|element| format!(", {element}"));
    let purpose = (intent.purpose != action).then(|| format!(" ({})", intent.purpose));
    format!(
        "{:>3}. {phase}{action}{}{}",
        intent.step,
        element.unwrap_or_default(),
        purpose.unwrap_or_default()
    )
}

pub fn result(result: &StepResult) -> String {
    let outcome = match (&result.error, result.verdict) {
        (Some(error), _) => format!("failed: {}", error.message),
        (None, Some(Verdict::NoEffect)) => "ok, the screen did not change".to_owned(),
        (None, _) => match result.holds {
            Some(true) => "it holds".to_owned(),
            Some(false) => "it does not hold".to_owned(),
            None => "ok".to_owned(),
        },
    };
    let parts: Vec<String> = [outcome]
        .into_iter()
        .chain(result.output.iter().map(entry))
        .chain(result.notes.clone())
        .collect();
    format!(
        "     {} [{} ms]",
        one_line(parts.join("; ")),
        result.timings.total_ms
    )
}

pub fn summary(task: &Task) -> String {
    let seconds = task
        .finished_at
        .zip(task.started_at)
        .map(|(end, start)| (end - start).as_seconds_f64());
    let steps = if task.steps_taken == 1 {
        "1 step".to_owned()
    } else {
        format!("{} steps", task.steps_taken)
    };
    let extent = seconds.map_or(steps.clone(), |seconds| {
        format!("{steps} in {seconds:.1} s")
    });
    let device = task
        .device
        .as_ref()
        .map(|device| format!(" on {device}"))
        .unwrap_or_default();
    let usage = task.usage;
    let details = [
        task.summary.clone(),
        task.error.as_ref().map(ToString::to_string),
        task.flaky
            .then(|| format!("flaky: it succeeded on attempt {}", task.attempt)),
        task.queued_reason.clone(),
        task.question
            .as_ref()
            .map(|question| format!("question {}: {}", question.id, question.text)),
        (usage.model_calls > 0).then(|| {
            let cost = usage
                .cost_usd
                .map(|dollars| format!("; ${dollars:.4}"))
                .unwrap_or_default();
            format!(
                "model calls: {}; tokens: {} in, {} out{cost}",
                usage.model_calls, usage.input_tokens, usage.output_tokens
            )
        }),
    ];
    let details: String = details
        .into_iter()
        .flatten()
        .chain(task.output.iter().map(entry))
        .map(|line| format!("\n  {}", one_line(line)))
        .collect();
    format!("{}{device}: {extent}{details}", wire_name(&task.status))
}

fn entry((key, value): (&String, &Value)) -> String {
    format!("{key} = {value}")
}

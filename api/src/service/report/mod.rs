//! What an ended task did, read from its journal.

mod advice;
pub mod failure;
mod render;

use std::collections::HashMap;

use bytes::Bytes;
use tapfleet_protocol::{
    EventBody, EventQuery, Healing, Phase, Report, ReportStep, Task, TaskStatus,
};
use uuid::Uuid;

use super::{artifacts, events, tasks};
use crate::{
    Api,
    error::{Error, Result},
    scope::Scope,
    transitions,
};

pub use render::{escaped, html, image, markdown, page};

const MOST_STEPS: usize = 1_000;
pub const MOST_HEALINGS: usize = 100;
pub const MOST_PICTURE_BYTES: usize = 16 << 20;

pub async fn of(api: &Api, scope: &Scope, id: Uuid) -> Result<Report> {
    let task = tasks::get(api, scope, id).await?;
    if !task.status.has_ended() {
        return Err(Error::conflict(
            "task_not_ended",
            "a report is made when the task has ended: wait for that with wait_s",
        ));
    }
    let (mut report, mut after, mut done_under_old_plans) = (blank(task), Some(0), 0);
    while after.is_some() {
        let page = events::page(
            api,
            scope,
            id,
            EventQuery {
                after,
                limit: Some(1_000),
            },
        )
        .await?;
        after = page
            .next_cursor
            .and(page.items.last().map(|event| event.seq));
        page.items.into_iter().for_each(|event| {
            add(
                &mut report,
                &mut done_under_old_plans,
                event.body,
                &event.actor,
            )
        });
        report
            .steps
            .drain(..report.steps.len().saturating_sub(MOST_STEPS));
        report
            .facts
            .drain(..report.facts.len().saturating_sub(MOST_STEPS));
        let of_steps = report.steps.iter_mut().flat_map(|step| {
            [&mut step.action, &mut step.purpose]
                .into_iter()
                .chain(step.error.as_mut().map(|error| &mut error.message))
        });
        of_steps
            .chain(&mut report.facts)
            .for_each(transitions::shorten);
    }
    if report.task.status == TaskStatus::Succeeded {
        report.done.append(&mut report.remaining);
    }
    let mut failed_step = None;
    if let Some(error) = &report.task.error {
        let failure = failure::find(api, id, report.task.attempt, error).await?;
        failed_step = failure.step;
        if failed_step.is_some() && failure.screenshot.is_some() {
            report.final_screenshot = failure.screenshot;
        }
    }
    report.stopped = advice::stopped(&report, failed_step);
    report.suggestions = advice::suggestions(&report);
    Ok(report)
}

/// The newest of its screenshots that fit into one file. One that was lost is left out.
pub async fn pictures(api: &Api, scope: &Scope, report: &Report) -> HashMap<String, Bytes> {
    let (mut pictures, mut bytes) = (HashMap::new(), 0);
    for name in report
        .final_screenshot
        .iter()
        .chain(report.steps.iter().rev().flat_map(|step| &step.screenshot))
    {
        if bytes < MOST_PICTURE_BYTES
            && !pictures.contains_key(name)
            && let Ok(picture) = artifacts::fetch(api, scope, report.task.id, name).await
        {
            bytes += picture.len();
            pictures.insert(name.clone(), picture);
        }
    }
    pictures
}

fn blank(task: Task) -> Report {
    let (done, remaining, steps, stopped, final_screenshot, facts, detours, questions, suggestions) =
        Default::default();
    Report {
        healed: Vec::new(),
        task,
        done,
        remaining,
        steps,
        stopped,
        final_screenshot,
        facts,
        detours,
        questions,
        suggestions,
    }
}

fn add(report: &mut Report, done_under_old_plans: &mut usize, event: EventBody, actor: &str) {
    let mut close = |with: String| {
        report
            .questions
            .last_mut()
            .into_iter()
            .for_each(|question| question.push_str(&with))
    };
    match event {
        EventBody::Resumed {
            question_id: Some(_),
            approve,
            text,
            ..
        } => {
            let stance = approve.map_or(
                "answered",
                |approved| if approved { "approved" } else { "refused" },
            );
            close(format!(
                " ({actor} {stance}{})",
                text.map(|text| format!(": {text}")).unwrap_or_default()
            ));
        }
        EventBody::Unanswered {
            question_id: Some(_),
        } => close(" (unanswered)".to_owned()),
        EventBody::Waiting { question } => {
            report.questions.push(question.text);
            report.final_screenshot = question.screenshot.or(report.final_screenshot.take());
        }
        EventBody::Planned { plan, .. } => {
            (*done_under_old_plans, report.remaining) = (report.done.len(), plan.subgoals)
        }
        EventBody::Progressed {
            subgoals_done,
            fact,
        } => {
            report.done.append(&mut report.remaining);
            report.remaining = report.done.split_off(
                report
                    .done
                    .len()
                    .min(*done_under_old_plans + subgoals_done as usize),
            );
            report.facts.extend(fact);
        }
        EventBody::Diverged {
            reason, screenshot, ..
        } => {
            report.detours.push(reason);
            report.final_screenshot = screenshot.or(report.final_screenshot.take());
        }
        EventBody::Detour { reason } => report.detours.push(reason),
        EventBody::Healed(healing) => add_healing(&mut report.healed, healing),
        EventBody::Requeued { cause } => {
            report
                .detours
                .push(format!("It went back to the queue after {cause}"));
            report.healed.clear();
        }
        EventBody::Intent(intent) => {
            if let tapfleet_protocol::Action::Remember { note } = &intent.action.action {
                report.facts.push(note.clone());
            }
            let element = intent
                .element
                .map(|element| format!(", which was {element}"))
                .unwrap_or_default();
            let sender = intent
                .action_id
                .map(|_| format!(", sent by {actor}"))
                .unwrap_or_default();
            let (action, (verdict, error, notes, screenshot)) = (
                format!("{}{element}{sender}", intent.action.action),
                Default::default(),
            );
            let (step, phase, purpose) = (intent.step, intent.phase, intent.purpose);
            report.steps.push(ReportStep {
                step,
                phase,
                action,
                purpose,
                verdict,
                error,
                notes,
                screenshot,
            });
        }
        EventBody::Result(result) => {
            let Some(step) = report
                .steps
                .iter_mut()
                .rfind(|step| step.step == result.step)
            else {
                return;
            };
            (step.verdict, step.error, step.notes, step.screenshot) = (
                result.verdict,
                result.error,
                result.notes,
                result.screenshots.after,
            );
            // The screen that matters is the one before the teardown.
            if step.phase != Phase::Teardown && step.screenshot.is_some() {
                report.final_screenshot.clone_from(&step.screenshot);
            }
        }
        EventBody::Judged {
            step: judged,
            verdict,
        } => report
            .steps
            .iter_mut()
            .filter(|step| step.step == judged)
            .for_each(|step| step.verdict = Some(verdict)),
        _ => {}
    }
}

/// A step in a loop is healed in each round, and one edit mends them all.
fn add_healing(healed: &mut Vec<Healing>, new: Healing) {
    let is_same =
        |old: &Healing| (&old.source, &old.from, &old.to) == (&new.source, &new.from, &new.to);
    if healed.len() < MOST_HEALINGS && !healed.iter().any(is_same) {
        healed.push(new);
    }
}

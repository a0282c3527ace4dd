//! The tools that hand a goal to the fleet's own agent, and follow it.

use std::{pin::pin, time::Duration};

use futures::TryStreamExt;
use rmcp::model::ProgressNotificationParam;
use serde_json::{Value, json};
use tapfleet_protocol::{
    Answer, EventBody, Reading, ReportStep, Task, TaskRequest, TaskStatus, WaitQuery, decode,
};
use tokio::time::{Instant, sleep_until};
use uuid::Uuid;

use super::call::{Call, Reply};
use crate::{
    error::{Error, Result},
    service::{artifacts, events, holds, questions, report, submit, tasks},
};

const NEWEST_STEPS: usize = 50;
const ASK_YOUR_USER: &str =
    "put the question to your user, and pass the answer on with gui_answer_task";
const WAIT_AGAIN: &str =
    "the task goes on: wait for it with gui_get_task and wait_s, or end it with gui_cancel_task";
/// The least patient of the common clients give a call up after 60 s.
const MOST_WAIT_S: u32 = 45;

impl Call<'_> {
    /// `first` is the task that the call's idempotency key has made.
    pub async fn execute_task(&self, first: Option<Uuid>) -> Result<Reply> {
        let (given, holder, cancelled) = (&self.arguments, &self.sender.holder, self.cancelled());
        let (key, deadline) = (given.idempotency_key.as_deref(), self.deadline());
        // A repeat comes when the hold is gone, so it takes its place from the first task.
        let (device, hold) = match first {
            Some(_) => (given.device.clone(), None),
            None => {
                let device = self.device().await?;
                let hold = given
                    .task_id
                    .or(holds::held(self.api, holder, Some(&device)).await?.pop());
                (Some(device), hold)
            }
        };
        if let Some(hold) = hold {
            holds::check_own(self.api, holder, hold).await?;
        }
        let before = match first.or(hold) {
            Some(task) => tasks::get(self.api, self.scope(), task).await?.request,
            None => TaskRequest::default(),
        };
        let request = json!({
            "goal": given.goal, "device": device.or(before.device), "display": given.display.or(before.display), "max_steps": given.max_steps,
            "timeout_s": given.timeout_s, "policy": given.policy, "variables": given.variables, "secrets": given.secrets,
            "model": given.model, "replay": given.replay, "output_schema": given.output_schema,
        });
        let request: TaskRequest = decode(request, Reading::Lenient)?;
        let task = match first {
            Some(_) => {
                submit::submit(self.api, &holder.caller, request, key)
                    .await?
                    .id
            }
            None => holds::take_over(self.api, holder, hold, request, key).await?,
        };
        self.follow(task, deadline, cancelled).await
    }

    pub async fn answer_task(&self) -> Result<Reply> {
        let (given, deadline, cancelled) = (&self.arguments, self.deadline(), self.cancelled());
        let answer = Answer {
            question_id: given.question_id,
            approve: given.approve,
            text: given.text.clone(),
            policy: None,
        };
        let task =
            questions::answer(self.api, &self.sender.holder.caller, self.task_id(), answer).await?;
        if task.request.manual {
            self.describe(task).await
        } else {
            self.follow(task.id, deadline, cancelled).await
        }
    }

    pub async fn get_task(&self) -> Result<Reply> {
        let wait_s = self.arguments.wait_s.map(|asked| asked.min(MOST_WAIT_S));
        let task = tasks::wait(
            self.api,
            self.scope(),
            self.task_id(),
            WaitQuery {
                wait_s,
                until: None,
            },
        )
        .await?;
        Ok(Reply {
            is_error: false,
            ..self.describe(task).await?
        })
    }

    pub async fn cancel_task(&self) -> Result<Reply> {
        let task = tasks::cancel(self.api, &self.sender.holder.caller, self.task_id()).await?;
        Ok(json!({"task_id": task.id, "status": task.status, "cancel_requested": task.cancel_requested}).into())
    }

    fn deadline(&self) -> Instant {
        Instant::now()
            + Duration::from_secs(
                self.arguments
                    .wait_s
                    .unwrap_or(MOST_WAIT_S)
                    .min(MOST_WAIT_S)
                    .into(),
            )
    }

    fn task_id(&self) -> Uuid {
        self.arguments.task_id.unwrap_or_default()
    }

    /// It goes on when the stream closes, since a client's cancel may come just after that.
    async fn follow(
        &self,
        id: Uuid,
        deadline: Instant,
        cancelled: impl Future<Output = ()>,
    ) -> Result<Reply> {
        tokio::select! {
            followed = self.report_progress(id) => followed?,
            _ = self.api.stopping.run_until_cancelled(sleep_until(deadline)) => {}
            () = cancelled => {
                tasks::cancel(self.api, &self.sender.holder.caller, id).await?;
                return Err(Error::conflict("cancelled", format!("the call was cancelled, and task {id} with it")));
            },
        }
        self.describe(tasks::get(self.api, self.scope(), id).await?)
            .await
    }

    /// Until the task has ended, or has a question that is still open.
    async fn report_progress(&self, id: Uuid) -> Result<()> {
        let mut events = pin!(events::follow(
            self.api.clone(),
            self.scope().clone(),
            id,
            0,
            |event| event
        ));
        while let Some(event) = events.try_next().await? {
            let message = match event.body {
                EventBody::Queued {} => format!("task {id} is queued"),
                EventBody::Started { device } => format!("started on {device}"),
                EventBody::Planned { plan, .. } => {
                    format!("planned {} sub-goals", plan.subgoals.len())
                }
                EventBody::Intent(intent) => format!("step {}: {}", intent.step, intent.purpose),
                EventBody::Paused {} => format!("paused by {}", event.actor),
                EventBody::Waiting { question }
                    if tasks::get(self.api, self.scope(), id)
                        .await?
                        .question
                        .is_some_and(|open| open.id == question.id) =>
                {
                    break;
                }
                _ => continue,
            };
            if let Some(token) = self.context.meta.get_progress_token() {
                let progress =
                    ProgressNotificationParam::new(token, event.seq as f64).with_message(message);
                drop(self.context.peer.notify_progress(progress).await);
            }
        }
        Ok(())
    }

    async fn describe(&self, task: Task) -> Result<Reply> {
        let report = if task.status.has_ended() {
            Some(report::of(self.api, self.scope(), task.id).await?)
        } else {
            None
        };
        let asked_on = task
            .question
            .as_ref()
            .and_then(|question| question.screenshot.as_ref());
        let jpeg = match report
            .as_ref()
            .and_then(|report| report.final_screenshot.as_ref())
            .or(asked_on)
        {
            Some(name) => artifacts::fetch(self.api, self.scope(), task.id, name)
                .await
                .ok(),
            None => None,
        };
        let advice = match &report {
            Some(report) => Some(report.suggestions.join(" ")),
            None if task.question.is_some() => Some(ASK_YOUR_USER.to_owned()),
            None => (!task.request.manual).then(|| WAIT_AGAIN.to_owned()),
        };
        let facts = json!({
            "task_id": task.id, "device": task.device, "status": task.status, "queued_reason": task.queued_reason,
            "success": report.as_ref().map(|_| task.status == TaskStatus::Succeeded),
            "result": task.summary, "output": task.output, "error": task.error, "question": task.question,
            "advice": advice, "steps_taken": task.steps_taken,
            "steps": report.as_ref().map(|report| newest(&report.steps)),
        });
        let is_error = matches!(task.status, TaskStatus::Failed | TaskStatus::Cancelled);
        Ok(Reply {
            jpeg,
            is_error,
            ..Reply::default().with(facts)
        })
    }
}

fn newest(steps: &[ReportStep]) -> Value {
    let brief = |ReportStep {
                     step,
                     action,
                     purpose,
                     verdict,
                     error,
                     ..
                 }: &ReportStep| {
        Reply::default()
            .with(json!({"step": step, "action": action, "purpose": purpose, "verdict": verdict, "error": error}))
            .facts
    };
    steps[steps.len().saturating_sub(NEWEST_STEPS)..]
        .iter()
        .map(brief)
        .collect()
}

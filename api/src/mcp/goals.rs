//! The tools that hand a goal to the fleet's own agent, and follow it.

use std::{pin::pin, time::Duration};

use futures::TryStreamExt;
use rmcp::model::ProgressNotificationParam;
use serde_json::{Value, json};
use tapfleet_protocol::{
    Answer, EventBody, Output, Reading, Replay, ReportStep, Task, TaskRequest, TaskStatus,
    Variables, WaitQuery, decode,
};
use tokio::time::{Instant, sleep_until};
use uuid::Uuid;

use super::{
    arguments::arguments,
    call::{Call, OnScreen, Tool},
    reply::Reply,
};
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

arguments! {
    pub struct ExecuteTask {
        goal: String,
        max_steps: Option<u32>,
        timeout_s: Option<u32>,
        policy: Option<Value>,
        variables: Option<Variables>,
        secrets: Option<Vec<String>>,
        model: Option<String>,
        output_schema: Option<Output>,
        replay: Option<Replay>,
        idempotency_key: Option<String>,
        wait_s: Option<u32>,
        ..screen: OnScreen,
    }

    pub struct GetTask {
        task_id: Uuid,
        wait_s: Option<u32>,
    }

    pub struct AnswerTask {
        task_id: Uuid,
        question_id: Uuid,
        approve: Option<bool>,
        text: Option<String>,
    }

    pub struct CancelTask {
        task_id: Uuid,
    }
}

impl Tool for ExecuteTask {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        let cancelled = call.cancelled();
        let deadline = deadline(self.wait_s);

        let first = match self.idempotency_key.as_deref() {
            Some(key) => holds::made_with(call.api, &call.sender.holder, key).await?,
            None => None,
        };
        let task = match first {
            Some(first) => self.repeat(call, first).await?,
            None => self.start(call).await?,
        };
        follow(call, task, deadline, cancelled).await
    }
}

impl ExecuteTask {
    /// Takes the device over from the caller's hold, if there is one, and stays on its display.
    async fn start(&self, call: &Call<'_>) -> Result<Uuid> {
        let holder = &call.sender.holder;
        let device = call.device(&self.screen.on).await?;
        let own_hold = holds::held(call.api, holder, Some(&device)).await?.pop();
        let hold = self.screen.on.task_id.or(own_hold);

        let mut display = None;
        if let Some(hold) = hold {
            holds::check_own(call.api, holder, hold).await?;
            display = tasks::get(call.api, call.scope(), hold)
                .await?
                .request
                .display;
        }

        let request = self.request(Some(device), display)?;
        let key = self.idempotency_key.as_deref();
        holds::take_over(call.api, holder, hold, request, key).await
    }

    /// By now the hold is gone, so the device and the display come from the first task. Submitting
    /// gives that task again, or refuses a request that differs from it.
    async fn repeat(&self, call: &Call<'_>, first: Uuid) -> Result<Uuid> {
        let first = tasks::get(call.api, call.scope(), first).await?.request;
        let device = self.screen.on.device.clone().or(first.device);

        let request = self.request(device, first.display)?;
        let key = self.idempotency_key.as_deref();
        let task =
            submit::submit_as(call.api, call.caller(), request, key, Default::default()).await?;
        Ok(task.id)
    }

    fn request(&self, device: Option<String>, last_display: Option<u32>) -> Result<TaskRequest> {
        let request = json!({
            "goal": self.goal, "device": device, "display": self.screen.display.or(last_display),
            "max_steps": self.max_steps, "timeout_s": self.timeout_s, "policy": self.policy,
            "variables": self.variables, "secrets": self.secrets, "model": self.model,
            "replay": self.replay, "output_schema": self.output_schema,
        });
        Ok(decode(request, Reading::Lenient)?)
    }
}

impl Tool for GetTask {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        let query = WaitQuery {
            wait_s: self.wait_s.map(|asked| asked.min(MOST_WAIT_S)),
            until: None,
        };
        let task = tasks::wait(call.api, call.scope(), self.task_id, query).await?;
        Ok(Reply {
            is_error: false,
            ..describe(call, task).await?
        })
    }
}

impl Tool for AnswerTask {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        let cancelled = call.cancelled();
        let deadline = deadline(None);

        let answer = Answer {
            question_id: self.question_id,
            approve: self.approve,
            text: self.text,
            policy: None,
        };
        let task = questions::answer(call.api, call.caller(), self.task_id, answer).await?;
        if task.request.manual {
            describe(call, task).await
        } else {
            follow(call, task.id, deadline, cancelled).await
        }
    }
}

impl Tool for CancelTask {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        let task = tasks::cancel(call.api, call.caller(), self.task_id).await?;
        let facts = json!({
            "task_id": task.id, "status": task.status, "cancel_requested": task.cancel_requested,
        });
        Ok(facts.into())
    }
}

fn deadline(wait_s: Option<u32>) -> Instant {
    let wait_s = wait_s.unwrap_or(MOST_WAIT_S).min(MOST_WAIT_S);
    Instant::now() + Duration::from_secs(wait_s.into())
}

/// It goes on when the stream closes, since a client's cancel may come just after that.
async fn follow(
    call: &Call<'_>,
    id: Uuid,
    deadline: Instant,
    cancelled: impl Future<Output = ()>,
) -> Result<Reply> {
    tokio::select! {
        followed = report_progress(call, id) => followed?,
        _ = call.api.stopping.run_until_cancelled(sleep_until(deadline)) => {}
        () = cancelled => {
            tasks::cancel(call.api, call.caller(), id).await?;
            return Err(Error::conflict("cancelled", format!("the call was cancelled, and task {id} with it")));
        },
    }
    describe(call, tasks::get(call.api, call.scope(), id).await?).await
}

/// Until the task has ended, or has a question that is still open.
async fn report_progress(call: &Call<'_>, id: Uuid) -> Result<()> {
    let mut events = pin!(events::follow(
        call.api.clone(),
        call.scope().clone(),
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
                if tasks::get(call.api, call.scope(), id)
                    .await?
                    .question
                    .is_some_and(|open| open.id == question.id) =>
            {
                break;
            }
            _ => continue,
        };
        if let Some(token) = call.context.meta.get_progress_token() {
            let progress =
                ProgressNotificationParam::new(token, event.seq as f64).with_message(message);
            let _ = call.context.peer.notify_progress(progress).await;
        }
    }
    Ok(())
}

async fn describe(call: &Call<'_>, task: Task) -> Result<Reply> {
    let report = if task.status.has_ended() {
        Some(report::of(call.api, call.scope(), task.id).await?)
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
        Some(name) => artifacts::fetch(call.api, call.scope(), task.id, name)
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

fn newest(steps: &[ReportStep]) -> Value {
    let brief = |step: &ReportStep| {
        let all = json!({
            "step": step.step, "action": step.action, "purpose": step.purpose,
            "verdict": step.verdict, "error": step.error,
        });
        Reply::default().with(all).facts
    };
    steps[steps.len().saturating_sub(NEWEST_STEPS)..]
        .iter()
        .map(brief)
        .collect()
}

//! Pauses a running task, so that a caller can take its device over. Its running time stands still meanwhile.

use tapfleet_protocol::{EventBody, Task, TaskStatus, wire_name};
use uuid::Uuid;

use super::{actions, callers::Caller, tasks};
use crate::{
    Api,
    error::{Error, Result},
    ledger::Ledger,
};

pub async fn pause(api: &Api, caller: &Caller, id: Uuid) -> Result<Task> {
    let mut ledger = Ledger::of_task(api, &caller.name, id).await?;
    let paused = sqlx::query!(
        "update tasks set status = 'paused', time_left = deadline - now(),
             deadline = now() + wait_timeout(request)
         where id = $1 and status = 'running' and not cancel_requested and not request ? 'manual'",
        id
    );
    match (
        paused.execute(&mut *ledger.tx).await?.rows_affected(),
        ledger.status(),
    ) {
        (1, _) => {
            ledger.append(&EventBody::Paused {}).await?;
            ledger.alert_worker();
        }
        (_, TaskStatus::Paused) => {}
        (_, status) => {
            return Err(refusal(
                &ledger,
                status,
                "only a task that is running by itself can be paused",
            ));
        }
    }
    ledger.commit().await?;
    tasks::get(api, id).await
}

pub async fn resume(api: &Api, caller: &Caller, id: Uuid) -> Result<Task> {
    let mut ledger = Ledger::of_task(api, &caller.name, id).await?;
    match ledger.status() {
        TaskStatus::Paused => {
            end(
                &mut ledger,
                &EventBody::Resumed {
                    question_id: None,
                    approve: None,
                    text: None,
                    policy: None,
                },
                false,
            )
            .await?;
        }
        TaskStatus::Running => {}
        status => {
            return Err(refusal(
                &ledger,
                status,
                "only a paused task can be resumed",
            ));
        }
    }
    ledger.commit().await?;
    tasks::get(api, id).await
}

/// Ends a pause whose time is up, and says whether there was one. The worker ends the task, after its teardown.
pub async fn expire(ledger: &mut Ledger<'_>) -> Result<bool> {
    end(ledger, &EventBody::Unanswered { question_id: None }, true).await
}

async fn end(ledger: &mut Ledger<'_>, event: &EventBody, only_if_due: bool) -> Result<bool> {
    let ended = sqlx::query!(
        "with task as (
             update tasks set status = 'running', deadline = now() + time_left
             where id = $1 and status = 'paused' and not cancel_requested and (deadline < now() or not $2) returning id
         )
         update leases set pause_expired = pause_expired or $2 from task where task_id = task.id",
        ledger.task.id,
        only_if_due
    );
    if ended.execute(&mut *ledger.tx).await?.rows_affected() == 0 {
        return Ok(false);
    }
    actions::withdraw_pending(ledger).await?;
    ledger.append(event).await.map(|()| true)
}

fn refusal(ledger: &Ledger<'_>, status: TaskStatus, rule: &str) -> Error {
    let state = match status {
        TaskStatus::Running if ledger.task.manual => "manual".to_owned(),
        TaskStatus::Running => "being cancelled".to_owned(),
        other => wire_name(&other),
    };
    Error::conflict("wrong_status", format!("{rule}, and this one is {state}"))
}

//! Pauses a running task, so that a caller can take its device over. Its running time stands still meanwhile.

use tapfleet_protocol::{EventBody, Task, TaskStatus, wire_name};
use uuid::Uuid;

use super::{actions, callers::Caller, tasks};
use crate::{
    Api,
    error::{Error, Result},
    transitions::LockedTask,
};

pub async fn pause(api: &Api, caller: &Caller, id: Uuid) -> Result<Task> {
    let mut locked = LockedTask::of_task(api, &caller.name, id).await?;
    let paused = sqlx::query!(
        "update tasks set status = 'paused', time_left = deadline - now(),
             deadline = now() + wait_timeout(request)
         where id = $1 and status = 'running' and not cancel_requested and not request ? 'manual'",
        id
    );
    match (
        paused.execute(&mut *locked.tx).await?.rows_affected(),
        locked.status(),
    ) {
        (1, _) => {
            locked.append(&EventBody::Paused {}).await?;
            locked.alert_worker();
        }
        (_, TaskStatus::Paused) => {}
        (_, status) => {
            return Err(refusal(
                &locked,
                status,
                "only a task that is running by itself can be paused",
            ));
        }
    }
    locked.commit().await?;
    tasks::get(api, id).await
}

pub async fn resume(api: &Api, caller: &Caller, id: Uuid) -> Result<Task> {
    let mut locked = LockedTask::of_task(api, &caller.name, id).await?;
    match locked.status() {
        TaskStatus::Paused => {
            end(
                &mut locked,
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
                &locked,
                status,
                "only a paused task can be resumed",
            ));
        }
    }
    locked.commit().await?;
    tasks::get(api, id).await
}

/// Ends a pause whose time is up, and says whether there was one. The worker ends the task, after its teardown.
pub async fn expire(locked: &mut LockedTask<'_>) -> Result<bool> {
    end(locked, &EventBody::Unanswered { question_id: None }, true).await
}

async fn end(locked: &mut LockedTask<'_>, event: &EventBody, only_if_due: bool) -> Result<bool> {
    let ended = sqlx::query!(
        "with task as (
             update tasks set status = 'running', deadline = now() + time_left
             where id = $1 and status = 'paused' and not cancel_requested and (deadline < now() or not $2) returning id
         )
         update leases set pause_expired = pause_expired or $2 from task where task_id = task.id",
        locked.task.id,
        only_if_due
    );
    if ended.execute(&mut *locked.tx).await?.rows_affected() == 0 {
        return Ok(false);
    }
    actions::withdraw_pending(locked).await?;
    locked.append(event).await.map(|()| true)
}

fn refusal(locked: &LockedTask<'_>, status: TaskStatus, rule: &str) -> Error {
    let state = match status {
        TaskStatus::Running if locked.task.manual => "manual".to_owned(),
        TaskStatus::Running => "being cancelled".to_owned(),
        other => wire_name(&other),
    };
    Error::conflict("wrong_status", format!("{rule}, and this one is {state}"))
}

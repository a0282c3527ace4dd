//! Pauses and questions. A task's running time stands still during both, and it keeps its device.

use serde_json::json;
use sqlx::types::Json;
use tapfleet_protocol::{EventBody, Policy, Question};
use uuid::Uuid;

use super::LockedTask;
use crate::error::{Error, Result};

/// False unless the task was running by itself.
pub async fn pause(locked: &mut LockedTask<'_>) -> Result<bool> {
    let paused = sqlx::query!(
        "update tasks set status = 'paused', time_left = deadline - now(),
             deadline = now() + wait_timeout(request)
         where id = $1 and status = 'running' and not cancel_requested and not request ? 'manual'",
        locked.task.id
    );
    if paused.execute(&mut *locked.tx).await?.rows_affected() == 0 {
        return Ok(false);
    }

    locked.append(&EventBody::Paused {}).await?;
    locked.alert_worker();
    Ok(true)
}

/// Lets a paused task go on, unless it is being cancelled.
pub async fn resume(locked: &mut LockedTask<'_>) -> Result<()> {
    let event = EventBody::Resumed {
        question_id: None,
        approve: None,
        text: None,
        policy: None,
    };
    end_pause(locked, &event, false).await?;
    Ok(())
}

/// Ends a pause whose time is up, and says whether there was one. The worker ends the task, after
/// its teardown.
pub async fn expire_pause(locked: &mut LockedTask<'_>) -> Result<bool> {
    end_pause(locked, &EventBody::Unanswered { question_id: None }, true).await
}

async fn end_pause(
    locked: &mut LockedTask<'_>,
    event: &EventBody,
    only_if_due: bool,
) -> Result<bool> {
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
    withdraw_actions(locked).await?;
    locked.append(event).await.map(|()| true)
}

/// Makes a running task wait. The caller journals the question, as the worker's entry that it is.
pub async fn ask(locked: &mut LockedTask<'_>, question: &Question) -> Result<()> {
    let posed = sqlx::query!(
        "update tasks set status = 'waiting', question = $2, time_left = deadline - now(),
             deadline = now() + wait_timeout(request)
         where id = $1 and status = 'running' and not cancel_requested",
        locked.task.id,
        json!(question)
    );
    if posed.execute(&mut *locked.tx).await?.rows_affected() == 0 {
        return Err(Error::task_stopping());
    }
    Ok(())
}

/// Closes a question and gives it, if it was open. The caller journals as much of the answer as the
/// question allows to be seen.
pub async fn answer(
    locked: &mut LockedTask<'_>,
    question_id: Uuid,
    policy: Option<Policy>,
) -> Result<Option<Question>> {
    let asked = sqlx::query_scalar!(
        r#"with asked as (select question as was from tasks where id = $1)
           update tasks set status = 'running', question = null, deadline = now() + time_left, amendments = amendments || $3
           from asked where id = $1 and (question->>'id')::uuid = $2 and not cancel_requested
           returning was as "was!: Json<Question>""#,
        locked.task.id,
        question_id,
        json!(policy.unwrap_or_default())
    );
    let Some(Json(question)) = asked.fetch_optional(&mut *locked.tx).await? else {
        return Ok(None);
    };

    withdraw_actions(locked).await?;
    Ok(Some(question))
}

/// Closes a question whose time is up, and says whether there was one. The worker ends the task,
/// after its teardown.
pub async fn expire_question(locked: &mut LockedTask<'_>) -> Result<bool> {
    let expired = sqlx::query_scalar!(
        r#"with asked as (select (question->>'id')::uuid as question_id from tasks where id = $1)
           update tasks set status = 'running', question = null, deadline = now() + time_left
           from asked where id = $1 and status = 'waiting' and deadline < now() and not cancel_requested
           returning question_id as "question_id!""#,
        locked.task.id
    );
    let Some(question_id) = expired.fetch_optional(&mut *locked.tx).await? else {
        return Ok(false);
    };
    withdraw_actions(locked).await?;
    locked
        .append(&EventBody::Unanswered {
            question_id: Some(question_id),
        })
        .await
        .map(|()| true)
}

/// The task goes on by itself, so what has not begun must not run at its next pause.
async fn withdraw_actions(locked: &mut LockedTask<'_>) -> Result<()> {
    let withdrawn = sqlx::query!(
        "update actions set expires_at = now() where task_id = $1 and step is null and not is_held and expires_at > now()",
        locked.task.id
    );
    withdrawn.execute(&mut *locked.tx).await?;
    Ok(())
}

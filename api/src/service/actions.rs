//! Single actions that a caller sends to a manual, paused or waiting task.
//!
//! An action is stored first. It becomes a step only in the transaction that journals its intent,
//! and so at most once.

use std::time::Duration;

use serde_json::json;
use sqlx::types::Json;
use tapfleet_protocol::{
    Action, ActionOutcome, ActionResult, Invalid, Role, Step, StepResult, TaskStatus, wire_name,
    worker::{NOT_NOW, SentAction},
};
use uuid::Uuid;

use super::{
    apps,
    idempotency::{key_hash, request_hash},
};
use crate::{
    Api,
    caller::Caller,
    dispatch,
    error::{Error, Result},
    transitions::LockedTask,
};

/// How long an action may take to begin. Later, the screen that its sender saw is likely gone.
/// `done` needs no screen.
pub const TIME_TO_LIVE: Duration = Duration::from_secs(60);
pub const NOT_TAKING: &str = "not_taking_actions";

/// Gives the outcome once there is one. With a key that the caller has used on this task, gives
/// that action's.
pub async fn perform(
    api: &Api,
    caller: &Caller,
    task: Uuid,
    step: Step,
    key: Option<&str>,
) -> Result<ActionResult> {
    let mut news = api.bus.subscribe(task);
    let id = send(api, caller, task, step, key).await?;
    loop {
        if let Some(known) = outcome(api, id).await? {
            return Ok(known);
        }
        if api
            .stopping
            .run_until_cancelled(news.woken())
            .await
            .is_none()
        {
            return Ok(ActionResult {
                id,
                outcome: ActionOutcome::Unknown,
                result: None,
            });
        }
    }
}

pub async fn send(
    api: &Api,
    caller: &Caller,
    task: Uuid,
    step: Step,
    key: Option<&str>,
) -> Result<Uuid> {
    caller.scope.check_task(&api.db, task).await?;

    let mut step = super::checks::action(api, caller, step).await?;
    let (key, hash) = (key_hash(key), request_hash(key, &step));
    let mut locked = LockedTask::of_task(&api.db, &caller.name, task).await?;
    let first = sqlx::query!(
        "select id, request_hash from actions where task_id = $1 and actor = $2 and key_hash = $3",
        task,
        caller.name,
        key
    );
    if let Some(first) = first.fetch_optional(&mut *locked.tx).await? {
        return if first.request_hash == hash {
            Ok(first.id)
        } else {
            Err(Error::key_reused(format!("action {}", first.id)))
        };
    }
    check_sender(&locked, caller, &step)?;
    apps::pin_action(&mut locked.tx, caller.team(), task, &mut step).await?;
    let id = Uuid::now_v7();
    let stored = sqlx::query!(
        "with lease as (
             update leases set active_at = case when not $8 then now() end where task_id = $2 and active_at is not null
             returning fence
         ), task as (
             update tasks set holder = case when not $8 then holder end, deadline = case when status <> 'paused' then deadline
                 else now() + wait_timeout(request) end
             where id = $2
         )
         insert into actions (id, task_id, fence, actor, key_hash, request_hash, request, expires_at, is_agents)
         select $1, $2, fence, $3, $4, $5, $6, case when $8 then 'infinity' else now() + make_interval(secs => $7) end, $9 from lease",
        id,
        task,
        caller.name,
        key,
        hash,
        json!(step),
        TIME_TO_LIVE.as_secs_f64(),
        matches!(step.action, Action::Done { .. }),
        !caller.may_answer
    );
    if stored.execute(&mut *locked.tx).await?.rows_affected() == 0 {
        return Err(Error::conflict(
            NOT_TAKING,
            "the task is ending: submit a new manual task",
        ));
    }
    dispatch::commit(api, locked).await?;
    api.bus.wake(task);
    Ok(id)
}

fn check_sender(locked: &LockedTask<'_>, caller: &Caller, step: &Step) -> Result<()> {
    let (task, refuse) = (&locked.task, |why: &str| {
        Err(Error::conflict(NOT_TAKING, why))
    });
    let forbid = |why: &str| Err(Error::forbidden(why));
    let is_own = task.token_id == caller.token_id;
    let has_secrets = task.names_secrets
        || locked
            .lease
            .as_ref()
            .is_some_and(|lease| lease.has_secret_answer);
    match locked.status() {
        _ if task.ended || task.cancel_requested => {
            refuse("the task has ended or is ending: submit a new manual task")
        }
        TaskStatus::Queued => {
            refuse("the task has no device yet: wait for it with ?wait_s=60&until=running")
        }
        TaskStatus::Running if !task.manual => {
            refuse("the task is running by itself: pause it first")
        }
        _ if task.manual && !is_own && caller.role != Role::Admin => {
            forbid("this manual task is another token's")
        }
        // Whoever moves the focus decides where the next secret is typed.
        _ if has_secrets && !is_own && caller.role != Role::Admin => {
            forbid("this task has secrets, so only its own token or an admin may act on it")
        }
        status
            if status != TaskStatus::Running
                && matches!(step.action, Action::Done { .. } | Action::AskHuman { .. }) =>
        {
            Err(Invalid::new(
                "action",
                format!(
                    "is not for a {} task: resume, answer or cancel it",
                    wire_name(&status)
                ),
            )
            .into())
        }
        _ => Ok(()),
    }
}

/// Nothing while it may yet run or end.
async fn outcome(api: &Api, id: Uuid) -> Result<Option<ActionResult>> {
    // The lock waits out an intent that is being journalled at the last moment.
    let row = sqlx::query!(
        r#"select step, result as "result: Json<StepResult>", expires_at < clock_timestamp() as "expired!",
               exists (select from leases where fence = a.fence) as "leased!",
               exists (select from tasks where id = a.task_id and (finished_at is not null or cancel_requested)) as "stopping!",
               exists (select from tasks where id = a.task_id and question->>'action_id' = a.id::text) as "waiting!"
           from actions a where id = $1 for share"#,
        id
    );
    let row = row.fetch_one(&api.db).await?;
    let outcome = match (&row.result, row.step) {
        (Some(result), _) if result.error.is_none() => ActionOutcome::Succeeded,
        (Some(_), _) => ActionOutcome::Failed,
        (None, Some(_)) if !row.leased => ActionOutcome::Unknown,
        (None, None) if !row.leased || row.expired || row.stopping => ActionOutcome::NotRun,
        (None, None) if row.waiting => ActionOutcome::Waiting,
        (None, _) => return Ok(None),
    };
    Ok(Some(ActionResult {
        id,
        outcome,
        result: row.result.map(|result| result.0),
    }))
}

/// The oldest that may still run.
pub async fn next(locked: &mut LockedTask<'_>) -> Result<Option<SentAction>> {
    let next = sqlx::query!(
        r#"select id, actor, request as "request!: Json<Step>", is_agents from actions join leases using (task_id, fence)
           where task_id = $1 and step is null and not is_held and actions.expires_at > clock_timestamp() order by id limit 1"#,
        locked.task.id
    );
    let next = next.map(|row| SentAction {
        id: row.id,
        sender: row.actor,
        is_agents: row.is_agents,
        step: row.request.0,
    });
    Ok(next.fetch_optional(&mut *locked.tx).await?)
}

/// Makes an action a step, and gives its sender.
pub async fn begin(locked: &mut LockedTask<'_>, id: Uuid, step: u32) -> Result<String> {
    let begun = sqlx::query_scalar!(
        "update actions set step = $3, request = null
         where id = $1 and fence = $2 and step is null and expires_at > clock_timestamp() returning actor",
        id,
        locked.lease.as_ref().map(|lease| lease.fence),
        step.cast_signed()
    );
    begun
        .fetch_optional(&mut *locked.tx)
        .await?
        .ok_or_else(|| Error::conflict(NOT_NOW, "the action has expired"))
}

/// A `done` that fails has not ended its task, which takes actions again.
pub async fn finish(locked: &mut LockedTask<'_>, id: Uuid, result: &StepResult) -> Result<()> {
    let finished = sqlx::query!(
        "with reopened as (update leases set active_at = now() where task_id = $2 and $4)
         update actions set result = $3 where id = $1 and task_id = $2 and step is not null",
        id,
        locked.task.id,
        json!(result),
        result.error.is_some()
    );
    finished.execute(&mut *locked.tx).await?;
    Ok(())
}

/// What was to be typed may be a password, and only a step that begins hides it.
pub async fn blank_expired(api: &Api) -> Result<()> {
    let blanked = sqlx::query!(
        "update actions set request = '{}' where request <> '{}' and expires_at < now()"
    );
    blanked.execute(&api.db).await?;
    Ok(())
}

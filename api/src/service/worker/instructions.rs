//! Tells a loop that stands still what to do next. Its request is held, so that the answer takes
//! milliseconds.

use std::time::Duration;

use sqlx::types::Json;
use tapfleet_protocol::{
    EventBody, TaskStatus,
    worker::{Awaited, Fence, Instruction},
};
use tokio::time::Instant;

use crate::{
    Api,
    dispatch::{self, Worker, sweep},
    error::Result,
    service::{actions, questions},
    transitions::LockedTask,
};

/// Within a worker's timeout for a call.
const LONG_POLL: Duration = Duration::from_secs(5);

/// Nothing, if there is still nothing to do after a while.
pub async fn next(
    api: &Api,
    worker: &Worker,
    fence: Fence,
    awaited: Awaited,
) -> Result<Option<Instruction>> {
    let (deadline, mut locked) = (
        Instant::now() + LONG_POLL,
        worker.lock_task(api, fence).await?,
    );
    // Under the lock, so that no change falls between this and the read.
    let mut news = api.bus.subscribe(locked.task.id);
    loop {
        let found = find(api, &mut locked, awaited).await?;
        dispatch::commit(api, locked).await?;
        if found.is_some() || !api.wait_for_news(&mut news, deadline).await {
            return Ok(found);
        }
        locked = worker.lock_task(api, fence).await?;
    }
}

async fn find(
    api: &Api,
    locked: &mut LockedTask<'_>,
    awaited: Awaited,
) -> Result<Option<Instruction>> {
    if let Some(action) = actions::next(locked).await? {
        return Ok(Some(Instruction::Act(Box::new(action))));
    }
    match awaited {
        Awaited::Answer(question) => questions::closing(api, locked, question).await,
        Awaited::Resumption if locked.status() == TaskStatus::Paused => Ok(None),
        Awaited::Resumption => end_of_pause(locked).await.map(Some),
        Awaited::Action => Ok(close_if_idle(api, locked)
            .await?
            .then_some(Instruction::GiveUp)),
    }
}

async fn end_of_pause(locked: &mut LockedTask<'_>) -> Result<Instruction> {
    let last = sqlx::query_scalar!(
        r#"with heard as (update leases set pause_expired = false where task_id = $1)
           select body as "body: Json<EventBody>" from events
           where task_id = $1 and body->>'type' in ('task.resumed', 'task.unanswered') order by seq desc limit 1"#,
        locked.task.id
    );
    Ok(match last.fetch_optional(&mut *locked.tx).await? {
        Some(Json(EventBody::Unanswered { question_id: None })) => Instruction::GiveUp,
        _ => Instruction::GoOn(Box::default()),
    })
}

/// Nobody could use the task during an outage, so its idle time counts from the end of the last
/// one.
async fn close_if_idle(api: &Api, locked: &mut LockedTask<'_>) -> Result<bool> {
    let may_expire = sweep::may_expire(&mut *locked.tx, api).await?;
    let closed = sqlx::query!(
        "with lease as (
             update leases set active_at = null
             where task_id = $1 and (active_at is null or $3 and greatest(active_at, (select quiet_until from sweep_clock)) < now() - make_interval(
                 secs => coalesce((select (request->>'wait_timeout_s')::float8 from tasks where id = $1), $2)
             )) returning task_id
         )
         update tasks set holder = null from lease where id = lease.task_id",
        locked.task.id,
        api.manual_idle.as_secs_f64(),
        may_expire
    );
    Ok(closed.execute(&mut *locked.tx).await?.rows_affected() == 1)
}

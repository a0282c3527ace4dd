//! Accepts a task.

use serde_json::json;
use tapfleet_protocol::{EventBody, Task, TaskRequest};
use uuid::Uuid;

use super::{
    admission, apps, callers::Caller, checks, idempotency::request_hash, models, queue_limit, tasks,
};
use crate::{
    Api,
    dispatch::{assign, selectors},
    error::{Error, Result},
};

/// With a key that the caller has used before, gives that first task and makes no second one.
pub async fn submit(
    api: &Api,
    caller: &Caller,
    request: TaskRequest,
    key: Option<&str>,
) -> Result<Task> {
    submit_as(api, caller, request, key, SubmitOptions::default()).await
}

/// What only the API itself may say of a task.
#[derive(Clone, Copy, Default)]
pub struct SubmitOptions<'a> {
    /// Makes a manual task the one hold that this holder has on its device. If there is one already, that is given.
    pub holder: Option<&'a str>,
    /// Above any priority that a request can have, to take over from a hold.
    pub is_next: bool,
}

pub async fn submit_as(
    api: &Api,
    caller: &Caller,
    request: TaskRequest,
    key: Option<&str>,
    options: SubmitOptions<'_>,
) -> Result<Task> {
    let (id, hash) = (Uuid::now_v7(), request_hash(key, &request));
    // Before any check: what the first request needed may be gone, and its task is there all the same.
    if key.is_some()
        && let Some(first) = first(api, caller, &request, key, &hash, options).await?
    {
        return Ok(first);
    }
    let request = checks::task(api, caller, request).await?;

    let mut tx = api.db.begin().await?;
    models::check_exists(&mut tx, "model", request.model.as_deref()).await?;
    admission::check(&mut tx, caller, &request).await?;
    let selector = selectors::for_request(&mut tx, caller, &request).await?;
    let inserted = sqlx::query!(
        "with task as (
             insert into tasks (id, token_id, idempotency_key, request_hash, request, title, selector_id, priority,
                                queue_state, eligible_at, deadline, holder)
             values ($1, $2, $3, $4, $5, $6, $7, $8, case when $9 > now() then 'deferred' else 'ready' end,
                     greatest($9, now()), greatest($9, now()) + make_interval(secs => $10), $13)
             on conflict do nothing returning id
         )
         insert into events (task_id, seq, attempt, actor, body) select id, 1, 1, $11, $12 from task",
        id,
        caller.token_id,
        key,
        hash,
        json!(request),
        title(&request),
        selector,
        if options.is_next { i32::MAX } else { request.priority.unwrap_or(0) },
        request.not_before,
        request.queue_timeout_s.map(f64::from),
        caller.name,
        json!(EventBody::Queued {}),
        options.holder
    );
    let is_new = inserted.execute(&mut *tx).await?.rows_affected() == 1;
    if is_new {
        queue_limit::check(api, &mut tx, caller, 1).await?;
        apps::pin(&mut tx, [(id, &request)]).await?;
    }
    let leased = if is_new {
        assign::lease_idle(api, &mut tx, selector).await?
    } else {
        None
    };
    tx.commit().await?;
    if is_new {
        if leased
            .inspect(|leased| leased.announce(api))
            .is_none_or(|leased| leased.job.task != id)
        {
            assign::find_device(api, selector).await;
        }
        return tasks::get(api, id).await;
    }
    let ended = || {
        Error::unavailable(
            "unavailable",
            "the hold on the device ended just now: try again",
        )
    };
    first(api, caller, &request, key, &hash, options)
        .await?
        .ok_or_else(ended)
}

/// The task that has this key, or is this hold.
async fn first(
    api: &Api,
    caller: &Caller,
    request: &TaskRequest,
    key: Option<&str>,
    hash: &Option<Vec<u8>>,
    options: SubmitOptions<'_>,
) -> Result<Option<Task>> {
    let first = sqlx::query!(
        "select id, request_hash from tasks where token_id = $1
           and (idempotency_key = $2 or (holder = $3 and request->>'device' = $4 and finished_at is null))",
        caller.token_id,
        key,
        options.holder,
        request.device
    );
    let Some(first) = first.fetch_optional(&api.db).await? else {
        return Ok(None);
    };
    if first.request_hash != *hash {
        return Err(Error::key_reused(format!("task {}", first.id)));
    }
    tasks::get(api, first.id).await.map(Some)
}

/// What lists call a task.
pub fn title(request: &TaskRequest) -> Option<String> {
    request.name.clone().or_else(|| {
        request
            .goal
            .as_ref()
            .map(|goal| goal.chars().take(200).collect())
    })
}

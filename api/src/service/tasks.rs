//! Reads, waits for and cancels tasks.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde_json::from_value;
use tapfleet_protocol::{
    Output, Page, Task, TaskQuery, TaskStatus, TaskSummary, Until, Usage, WaitQuery,
    from_wire_name, wire_name,
};
use tokio::time::Instant;
use uuid::Uuid;

use super::{
    paging::Limit,
    queued_reason::{Reasons, Standing},
};
use crate::{
    Api,
    caller::Caller,
    dispatch,
    error::{Error, Result},
    scope::Scope,
    transitions::{self, LockedTask, NewTask},
};

pub async fn get(api: &Api, scope: &Scope, id: Uuid) -> Result<Task> {
    scope.check_task(&api.db, id).await?;
    read(api, id).await
}

/// For a task that is known to be in scope.
pub(super) async fn read(api: &Api, id: Uuid) -> Result<Task> {
    let row = sqlx::query!(
        r#"select request::text as "request!", status, cancel_requested, t.device, attempt, steps_taken, output, summary, error, question, seed,
               model_calls, input_tokens, output_tokens, cost_usd, created_at, started_at, finished_at,
               batch_id, queue_state, selector_id, eligible_at, l.device as "assigned_to?", is_flaky(status, retried_failures) as "flaky!"
           from tasks t left join leases l on l.task_id = t.id where t.id = $1"#,
        id
    );
    let row = row
        .fetch_optional(&api.db)
        .await?
        .ok_or_else(|| missing(id))?;
    let request = api
        .capacity
        .parse(row.request.len(), move || {
            Ok(serde_json::from_str(&row.request)?)
        })
        .await?;
    let standing = match (
        row.queue_state.as_deref(),
        &row.assigned_to,
        row.selector_id,
    ) {
        (Some("deferred"), ..) => Some(Standing::Deferred(row.eligible_at)),
        (Some("held"), ..) => Some(Standing::Held),
        (Some(_), Some(device), _) => Some(Standing::Assigned(device)),
        (Some(_), None, Some(selector)) => Some(Standing::Ready(selector)),
        _ => None,
    };
    let queued_reason = match standing {
        Some(standing) => Some(Reasons::default().explain(api, &request, standing).await?),
        None => None,
    };
    Ok(Task {
        id,
        request,
        status: from_wire_name(&row.status)?,
        cancel_requested: row.cancel_requested,
        device: row.device,
        batch_id: row.batch_id,
        attempt: row.attempt,
        flaky: row.flaky,
        steps_taken: row.steps_taken,
        output: from_value(row.output)?,
        summary: row.summary,
        error: row.error.map(from_value).transpose()?,
        question: row.question.map(from_value).transpose()?,
        queued_reason,
        usage: Usage {
            model_calls: row.model_calls.unsigned_abs(),
            input_tokens: row.input_tokens.unsigned_abs(),
            output_tokens: row.output_tokens.unsigned_abs(),
            cost_usd: row.cost_usd,
        },
        seed: row.seed,
        created_at: row.created_at,
        started_at: row.started_at,
        finished_at: row.finished_at,
    })
}

/// What `read` would give for a task that has just been stored.
pub(super) fn just_queued(
    task: &NewTask,
    created_at: DateTime<Utc>,
    queued_reason: Option<String>,
) -> Task {
    Task {
        id: task.id,
        request: task.request.clone(),
        status: TaskStatus::Queued,
        cancel_requested: false,
        device: None,
        batch_id: None,
        attempt: 1,
        flaky: false,
        steps_taken: 0,
        output: Output::new(),
        summary: None,
        error: None,
        question: None,
        queued_reason,
        usage: Usage {
            cost_usd: Some(0.0),
            ..Usage::default()
        },
        seed: None,
        created_at,
        started_at: None,
        finished_at: None,
    }
}

/// For a task that is known to be in scope.
pub(super) async fn status(api: &Api, id: Uuid) -> Result<TaskStatus> {
    let status = sqlx::query_scalar!("select status from tasks where id = $1", id)
        .fetch_optional(&api.db)
        .await?;
    Ok(from_wire_name(&status.ok_or_else(|| missing(id))?)?)
}

/// The task once it has got as far as the query asks, or as it stands when the time is up.
pub async fn wait(api: &Api, scope: &Scope, id: Uuid, query: WaitQuery) -> Result<Task> {
    scope.check_task(&api.db, id).await?;

    let deadline = Instant::now() + Duration::from_secs(query.wait_s.unwrap_or(0).into());
    let has_arrived = |status: TaskStatus| match query.until.unwrap_or(Until::Ended) {
        Until::Running => status != TaskStatus::Queued,
        _ => status.has_ended() || status == TaskStatus::Waiting,
    };
    let mut news = api.bus.subscribe(id);
    while Instant::now() < deadline
        && !has_arrived(status(api, id).await?)
        && api.wait_for_news(&mut news, deadline).await
    {}
    read(api, id).await
}

/// The newest first.
pub async fn list(api: &Api, scope: &Scope, query: TaskQuery) -> Result<Page<TaskSummary>> {
    let limit = Limit::new(query.limit);
    let rows = sqlx::query!(
        r#"with listed as not materialized (
             select id, device, status, request from tasks
             where team = $7 and id < $1 and ($2::text is null or status = $2) and ($5::uuid is null or batch_id = $5)
               and ($6::jsonb is null or made_within(token_id, $6) or device_within(device, $6))
         )
         select id, title, status, device, attempt, steps_taken, error, created_at, started_at, finished_at,
             case when device is null then request->>'device' end as wanted_device, is_flaky(status, retried_failures) as "flaky!"
         from tasks where id = any(array(
             (select newest.id from unnest('{queued,running,waiting,paused,succeeded,failed,cancelled}'::text[]) each_status,
                  lateral (select id from listed where status = each_status order by id desc limit $4) newest
              where $3::text is null and each_status = coalesce($2, each_status) order by id desc limit $4)
             union all
             (select id from listed where device = $3 order by id desc limit $4)
             union all
             (select id from listed where status = 'queued' and request ? 'device' and request->>'device' = $3 order by id desc limit $4)
         ))
         order by id desc limit $4"#,
        query.cursor.unwrap_or(Uuid::max()),
        query.status.as_ref().map(wire_name),
        query.device,
        limit.rows(),
        query.batch,
        scope.filter(),
        scope.team()
    );
    let tasks = rows.fetch_all(&api.db).await?.into_iter().map(|row| {
        Ok(TaskSummary {
            attempt: row.attempt,
            flaky: row.flaky,
            id: row.id,
            name: row.title,
            status: from_wire_name(&row.status)?,
            device: row.device,
            wanted_device: row.wanted_device,
            steps_taken: row.steps_taken,
            error: row.error.map(from_value).transpose()?,
            created_at: row.created_at,
            started_at: row.started_at,
            finished_at: row.finished_at,
        })
    });
    Ok(limit.page(tasks.collect::<Result<_>>()?, |task| task.id.to_string()))
}

/// Cancelling twice, or after the end, changes nothing.
pub async fn cancel(api: &Api, caller: &Caller, id: Uuid) -> Result<Task> {
    caller.scope.check_task(&api.db, id).await?;

    let mut locked = LockedTask::of_task(&api.db, &caller.name, id).await?;
    transitions::cancel(&mut locked).await?;
    dispatch::commit(api, locked).await?;
    read(api, id).await
}

fn missing(id: Uuid) -> Error {
    Error::not_found(format!("task {id}"))
}

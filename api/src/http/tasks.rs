//! `/v1/tasks`.

use std::sync::Arc;

use axum::{
    Extension, Json,
    http::{HeaderMap, StatusCode, header},
    response::IntoResponse,
};
use tapfleet_protocol::{Answer, Page, Task, TaskQuery, TaskRequest, TaskSummary, WaitQuery};
use uuid::Uuid;

use super::{
    auth::{Operator, Viewer},
    extract::{Body, Path, Query, State, idempotency_key, not_found_first},
};
use crate::{
    error::Result,
    service::{questions, submit::Submitter, tasks},
};

/// Submit a task
#[utoipa::path(
    post, path = "/v1/tasks", tag = "tasks", security(("token" = ["operator"])), request_body = TaskRequest,
    params((
        "Idempotency-Key" = Option<String>, Header,
        description = "A repeat with the same key and request gives the first task. A key lasts as long as its task."
    )),
    responses((status = 201, description = "The task, which is now safely stored", body = Task)),
)]
pub async fn submit_task(
    submitter: Extension<Arc<Submitter>>,
    Operator(caller): Operator,
    headers: HeaderMap,
    Body(request): Body<TaskRequest>,
) -> Result<impl IntoResponse> {
    let task = submitter
        .submit(&caller, request, idempotency_key(&headers)?)
        .await?;
    Ok((
        StatusCode::CREATED,
        [(header::LOCATION, format!("/v1/tasks/{}", task.id))],
        Json(task),
    ))
}

/// List tasks, the newest first
#[utoipa::path(
    get, path = "/v1/tasks", tag = "tasks", security(("token" = ["viewer"])), params(TaskQuery),
    responses((status = 200, description = "A page of tasks", body = Page<TaskSummary>)),
)]
pub async fn list_tasks(
    api: State,
    Viewer(caller): Viewer,
    Query(query): Query<TaskQuery>,
) -> Result<Json<Page<TaskSummary>>> {
    tasks::list(&api, &caller.scope, query).await.map(Json)
}

/// Get a task, or wait for it
#[utoipa::path(
    get, path = "/v1/tasks/{id}", tag = "tasks", security(("token" = ["viewer"])), params(("id" = Uuid, Path), WaitQuery),
    responses((status = 200, description = "The task, also when `wait_s` ran out first", body = Task)),
)]
pub async fn get_task(
    api: State,
    Viewer(caller): Viewer,
    Path(id): Path<Uuid>,
    Query(query): Query<WaitQuery>,
) -> Result<Json<Task>> {
    tasks::wait(&api, &caller.scope, id, query).await.map(Json)
}

/// Cancel a task
///
/// A queued task ends at once. A running one takes no further step, and ends when its worker has stopped.
#[utoipa::path(
    post, path = "/v1/tasks/{id}/cancel", tag = "tasks", security(("token" = ["operator"])), params(("id" = Uuid, Path)),
    responses((status = 200, description = "The task; one that had ended is unchanged", body = Task)),
)]
pub async fn cancel_task(
    api: State,
    Operator(caller): Operator,
    Path(id): Path<Uuid>,
) -> Result<Json<Task>> {
    tasks::cancel(&api, &caller, id).await.map(Json)
}

/// Answer a waiting task's question
///
/// The token must have `may_answer`. A question that is no longer open gives 409.
#[utoipa::path(
    post, path = "/v1/tasks/{id}/answer", tag = "tasks", security(("token" = ["operator"])), params(("id" = Uuid, Path)),
    request_body = Answer, responses((status = 200, description = "The task, which runs again", body = Task)),
)]
pub async fn answer_task(
    api: State,
    Operator(caller): Operator,
    Path(id): Path<Uuid>,
    body: Result<Body<Answer>>,
) -> Result<Json<Task>> {
    let Body(answer) = not_found_first(caller.scope.check_task(&api.db, id), body).await?;
    questions::answer(&api, &caller, id, answer).await.map(Json)
}

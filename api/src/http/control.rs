//! Direct control of a task's device.

use axum::{Json, http::HeaderMap};
use tapfleet_protocol::{ActionResult, Step, Task};
use uuid::Uuid;

use super::{
    auth::Operator,
    extract::{Body, Path, State, idempotency_key, not_found_first},
};
use crate::{
    error::Result,
    service::{actions, pauses},
};

/// Send one action
///
/// The task must be manual, paused or waiting. The reply comes when the action has ended, and the screen has settled.
#[utoipa::path(
    post, path = "/v1/tasks/{id}/actions", tag = "tasks", security(("token" = ["operator"])), request_body = Step,
    params(("id" = Uuid, Path), (
        "Idempotency-Key" = Option<String>, Header,
        description = "A repeat with the same key and action gives the first one's outcome, and does nothing."
    )),
    responses((status = 200, description = "What came of it", body = ActionResult)),
)]
pub async fn send_action(
    api: State,
    Operator(caller): Operator,
    Path(id): Path<Uuid>,
    headers: HeaderMap,
    body: Result<Body<Step>>,
) -> Result<Json<ActionResult>> {
    let Body(step) = not_found_first(caller.scope.check_task(&api.db, id), body).await?;
    actions::perform(&api, &caller, id, step, idempotency_key(&headers)?)
        .await
        .map(Json)
}

/// Pause a running task
///
/// It takes no further step of its own, keeps its device, and accepts actions.
#[utoipa::path(
    post, path = "/v1/tasks/{id}/pause", tag = "tasks", security(("token" = ["operator"])), params(("id" = Uuid, Path)),
    responses((status = 200, description = "The task; one that was paused is unchanged", body = Task)),
)]
pub async fn pause_task(
    api: State,
    Operator(caller): Operator,
    Path(id): Path<Uuid>,
) -> Result<Json<Task>> {
    pauses::pause(&api, &caller, id).await.map(Json)
}

/// Resume a paused task
#[utoipa::path(
    post, path = "/v1/tasks/{id}/resume", tag = "tasks", security(("token" = ["operator"])), params(("id" = Uuid, Path)),
    responses((status = 200, description = "The task; one that was running is unchanged", body = Task)),
)]
pub async fn resume_task(
    api: State,
    Operator(caller): Operator,
    Path(id): Path<Uuid>,
) -> Result<Json<Task>> {
    pauses::resume(&api, &caller, id).await.map(Json)
}

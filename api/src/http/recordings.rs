//! `/v1/recordings`.

use axum::{Json, http::StatusCode, response::Response};
use tapfleet_protocol::{NewRecording, Page, Recording, RecordingQuery};
use uuid::Uuid;

use super::{
    auth::{Operator, Viewer},
    extract::{Body, Path, Query, State},
    report::sandboxed,
};
use crate::{
    error::Result,
    service::{recordings, task_files},
};

/// Save a manual task as a recording
#[utoipa::path(
    post, path = "/v1/recordings", tag = "recordings", security(("token" = ["operator"])), request_body = NewRecording,
    responses((status = 201, description = "The recording", body = Recording)),
)]
pub async fn save_recording(
    api: State,
    Operator(caller): Operator,
    Body(new): Body<NewRecording>,
) -> Result<(StatusCode, Json<Recording>)> {
    Ok((
        StatusCode::CREATED,
        Json(recordings::save(&api, &caller, new).await?),
    ))
}

/// List recordings in all their versions, the newest first
#[utoipa::path(
    get, path = "/v1/recordings", tag = "recordings", security(("token" = ["viewer"])), params(RecordingQuery),
    responses((status = 200, description = "A page of recordings", body = Page<Recording>)),
)]
pub async fn list_recordings(
    api: State,
    Viewer(caller): Viewer,
    Query(query): Query<RecordingQuery>,
) -> Result<Json<Page<Recording>>> {
    recordings::list(&api, &caller.scope, query).await.map(Json)
}

/// Get a recording
#[utoipa::path(
    get, path = "/v1/recordings/{id}", tag = "recordings", security(("token" = ["viewer"])), params(("id" = Uuid, Path)),
    responses((status = 200, description = "The recording", body = Recording)),
)]
pub async fn get_recording(
    api: State,
    Viewer(caller): Viewer,
    Path(id): Path<Uuid>,
) -> Result<Json<Recording>> {
    recordings::get(&api, &caller.scope, id).await.map(Json)
}

/// Export a recording as a task file
#[utoipa::path(
    get, path = "/v1/recordings/{id}/export", tag = "recordings", security(("token" = ["viewer"])), params(("id" = Uuid, Path)),
    responses((status = 200, description = "Its steps, checks and approvals", content_type = "application/yaml", body = String)),
)]
pub async fn export_recording(
    api: State,
    Viewer(caller): Viewer,
    Path(id): Path<Uuid>,
) -> Result<Response> {
    Ok(sandboxed(
        "application/yaml",
        task_files::of_recording(&api, &caller.scope, id).await?,
    ))
}

/// Delete one version of a recording
#[utoipa::path(
    delete, path = "/v1/recordings/{id}", tag = "recordings", security(("token" = ["operator"])), params(("id" = Uuid, Path)),
    responses((status = 204, description = "The version before it, if any, is replayed from now on")),
)]
pub async fn delete_recording(
    api: State,
    Operator(caller): Operator,
    Path(id): Path<Uuid>,
) -> Result<StatusCode> {
    recordings::delete(&api, &caller, id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

//! `/v1/tasks/{id}/artifacts`.

use axum::{Json, http::header, response::IntoResponse};
use tapfleet_protocol::{Artifact, Page, PageQuery};
use uuid::Uuid;

use super::{
    auth::Viewer,
    binary::Binary,
    extract::{Path, Query, State},
};
use crate::{error::Result, service::artifacts};

/// List a task's artifacts
#[utoipa::path(
    get, path = "/v1/tasks/{id}/artifacts", tag = "artifacts", security(("token" = ["viewer"])),
    params(("id" = Uuid, Path), PageQuery),
    responses((status = 200, description = "A page of artifacts, by name", body = Page<Artifact>)),
)]
pub async fn list_artifacts(
    api: State,
    Viewer(caller): Viewer,
    Path(id): Path<Uuid>,
    Query(query): Query<PageQuery>,
) -> Result<Json<Page<Artifact>>> {
    artifacts::list(&api, &caller.scope, id, query)
        .await
        .map(Json)
}

/// Download an artifact
#[utoipa::path(
    get, path = "/v1/tasks/{id}/artifacts/{name}", tag = "artifacts", security(("token" = ["viewer"])),
    params(("id" = Uuid, Path), ("name" = String, Path)),
    responses((status = 200, description = "Its bytes", content((Binary = "application/octet-stream"), (Binary = "image/jpeg"), (Binary = "application/zip")))),
)]
pub async fn get_artifact(
    api: State,
    Viewer(caller): Viewer,
    Path((id, name)): Path<(Uuid, String)>,
) -> Result<impl IntoResponse> {
    let headers = [
        (header::CONTENT_TYPE, artifacts::media_type(&name)),
        (header::CONTENT_SECURITY_POLICY, "sandbox"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((
        headers,
        artifacts::fetch(&api, &caller.scope, id, &name).await?,
    ))
}

//! `/v1/apps`.

use axum::{
    Json,
    body::{Body, HttpBody},
    http::StatusCode,
};
use tapfleet_protocol::{AppFile, Page, PageQuery};

use super::{
    auth::{Operator, Viewer},
    binary::Binary,
    body::chunks,
    extract::{Path, Query, State},
};
use crate::{error::Result, service::apps};

/// Upload an APK or an IPA
///
/// It replaces the file of that name. A task that was submitted before keeps the file that it named.
#[utoipa::path(
    put, path = "/v1/apps/{name}", tag = "apps", security(("token" = ["operator"])), params(("name" = String, Path)),
    request_body(content = Binary, content_type = "application/octet-stream"),
    responses((status = 200, description = "The upload", body = AppFile)),
)]
pub async fn upload_app(
    api: State,
    Operator(caller): Operator,
    Path(name): Path<String>,
    body: Body,
) -> Result<Json<AppFile>> {
    apps::upload(
        &api,
        &caller,
        &name,
        body.size_hint().lower() as usize,
        chunks(body),
    )
    .await
    .map(Json)
}

/// List uploaded apps, by name
#[utoipa::path(
    get, path = "/v1/apps", tag = "apps", security(("token" = ["viewer"])), params(PageQuery),
    responses((status = 200, description = "A page of uploads", body = Page<AppFile>)),
)]
pub async fn list_apps(
    api: State,
    Viewer(caller): Viewer,
    Query(query): Query<PageQuery>,
) -> Result<Json<Page<AppFile>>> {
    apps::list(&api, &caller.scope, query).await.map(Json)
}

/// Delete an uploaded app
#[utoipa::path(
    delete, path = "/v1/apps/{name}", tag = "apps", security(("token" = ["operator"])), params(("name" = String, Path)),
    responses((status = 204, description = "No new task can name it")),
)]
pub async fn delete_app(
    api: State,
    Operator(caller): Operator,
    Path(name): Path<String>,
) -> Result<StatusCode> {
    apps::delete(&api, &caller, &name)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

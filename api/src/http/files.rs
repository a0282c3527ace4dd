//! `/v1/files`.

use axum::{
    Json,
    body::{Body, HttpBody},
    http::StatusCode,
};
use tapfleet_protocol::UploadedFile;

use super::{auth::Operator, binary::Binary, body::chunks, extract::State};
use crate::{error::Result, service::files};

/// Upload a file for a task's `upload` step
#[utoipa::path(
    post, path = "/v1/files", tag = "tasks", security(("token" = ["operator"])),
    request_body(content = Binary, content_type = "application/octet-stream"),
    responses((status = 201, description = "The file, for a task's `files`", body = UploadedFile)),
)]
pub async fn upload_file(
    api: State,
    Operator(caller): Operator,
    body: Body,
) -> Result<(StatusCode, Json<UploadedFile>)> {
    let file = files::upload(
        &api,
        &caller,
        body.size_hint().lower() as usize,
        chunks(body),
    )
    .await?;
    Ok((StatusCode::CREATED, Json(file)))
}

//! `/v1/tasks/{id}/report`.

use axum::{
    Json,
    http::header,
    response::{IntoResponse, Response},
};
use tapfleet_protocol::{Report, ReportFormat, ReportQuery};
use uuid::Uuid;

use super::{
    auth::Viewer,
    extract::{Path, Query, State},
};
use crate::{error::Result, service::report};

const SANDBOX: &str = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/// Get an ended task's report
#[utoipa::path(
    get, path = "/v1/tasks/{id}/report", tag = "tasks", security(("token" = ["viewer"])), params(("id" = Uuid, Path), ReportQuery),
    responses((
        status = 200, description = "What it did, and where and why it stopped",
        content((Report = "application/json"), (String = "text/markdown"), (String = "text/html")),
    )),
)]
pub async fn get_report(
    api: State,
    Viewer(caller): Viewer,
    Path(id): Path<Uuid>,
    Query(query): Query<ReportQuery>,
) -> Result<Response> {
    let report = report::of(&api, &caller.scope, id).await?;
    let (media_type, text) = match query.format.unwrap_or_default() {
        ReportFormat::Json => return Ok(Json(report).into_response()),
        ReportFormat::Markdown => ("text/markdown; charset=utf-8", report::markdown(&report)),
        ReportFormat::Html => (
            "text/html; charset=utf-8",
            report::html(
                &report,
                &report::pictures(&api, &caller.scope, &report).await,
            ),
        ),
    };
    Ok(sandboxed(media_type, text))
}

pub fn sandboxed(media_type: &'static str, text: impl IntoResponse) -> Response {
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_SECURITY_POLICY, SANDBOX),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (headers, text).into_response()
}

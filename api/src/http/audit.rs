//! `/v1/audit`, and the same entries as they happen.

use axum::{
    Json,
    body::Body,
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use futures::TryStreamExt;
use serde_json::json;
use tapfleet_protocol::{AuditEntry, AuditQuery, Page};

use super::{
    auth::{Admin, Viewer},
    extract::{Query, State},
    sse::{self, StreamQuery},
};
use crate::{error::Result, service::audit_log};

/// List who did what, the newest first
#[utoipa::path(
    get, path = "/v1/audit", tag = "audit", security(("token" = ["admin"])), params(AuditQuery),
    responses((status = 200, description = "A page of entries", body = Page<AuditEntry>)),
)]
pub async fn list_audit_entries(
    api: State,
    Admin(caller): Admin,
    Query(filter): Query<AuditQuery>,
) -> Result<Json<Page<AuditEntry>>> {
    audit_log::list(&api, &caller.scope, filter).await.map(Json)
}

/// Export the audit log as JSON Lines, the newest first
#[utoipa::path(
    get, path = "/v1/audit/export", tag = "audit", security(("token" = ["admin"])), params(AuditQuery),
    responses((status = 200, description = "An `AuditEntry` on each line", content_type = "application/jsonl", body = String)),
)]
pub async fn export_audit_entries(
    api: State,
    Admin(caller): Admin,
    Query(filter): Query<AuditQuery>,
) -> Result<impl IntoResponse> {
    let pages = audit_log::export(api.0, caller.scope, filter)
        .await?
        .map_err(|error| error.to_string());
    let lines = pages.map_ok(|page| {
        page.iter()
            .map(|entry| format!("{}\n", json!(entry)))
            .collect::<String>()
    });
    Ok((
        [(header::CONTENT_TYPE, "application/jsonl")],
        Body::from_stream(lines),
    ))
}

/// Follow all that happens in your team
///
/// Server-sent events: each has an `AuditEntry` as `data`, its `seq` as `id` and its `type` as `event`. They are those
/// of tasks and devices, and for an admin all others too. It begins now, unless you give the last `seq` that you saw.
#[utoipa::path(
    get, path = "/v1/events/stream", tag = "events", security(("token" = ["viewer"])),
    params(StreamQuery, ("Last-Event-ID" = Option<i64>, Header, description = "The last `seq` seen")),
    responses((status = 200, description = "The entries", content_type = "text/event-stream", body = String)),
)]
pub async fn stream_fleet(
    api: State,
    Viewer(caller): Viewer,
    Query(query): Query<StreamQuery>,
    headers: HeaderMap,
) -> Result<Response> {
    let entries = audit_log::follow(api.0.clone(), caller, query.last_seen(&headers)?).await?;
    Ok(sse::respond(
        &api,
        entries.map_ok(|entry| sse::numbered(&json!(entry))),
    ))
}

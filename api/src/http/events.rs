//! `/v1/tasks/{id}/events`.

use axum::{
    Json,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use serde_json::json;
use tapfleet_protocol::{Event, EventQuery, Page};
use uuid::Uuid;

use super::{
    auth::Viewer,
    extract::{Path, Query, State},
    sse::{self, StreamQuery},
};
use crate::{error::Result, service::events};

/// List a task's events
#[utoipa::path(
    get, path = "/v1/tasks/{id}/events", tag = "events", security(("token" = ["viewer"])),
    params(("id" = Uuid, Path), EventQuery),
    responses((status = 200, description = "A page of events, the oldest first", body = Page<Event>)),
)]
pub async fn list_events(
    api: State,
    Viewer(caller): Viewer,
    Path(id): Path<Uuid>,
    Query(query): Query<EventQuery>,
) -> Result<Json<Page<Event>>> {
    events::page(&api, &caller.scope, id, query).await.map(Json)
}

/// Follow a task's events
///
/// Server-sent events: each has its `seq` as `id`, its `type` as `event`, and the whole `Event` as `data`. The stream
/// closes after the task's ending. If it closes earlier, reconnect with `Last-Event-ID`.
#[utoipa::path(
    get, path = "/v1/tasks/{id}/events/stream", tag = "events", security(("token" = ["viewer"])),
    params(("id" = Uuid, Path), StreamQuery, ("Last-Event-ID" = Option<i64>, Header, description = "The last `seq` seen")),
    responses(
        (status = 200, description = "The events", content_type = "text/event-stream", body = String),
        (status = 204, description = "The task has ended and there is no later event"),
    ),
)]
pub async fn stream_events(
    api: State,
    Viewer(caller): Viewer,
    Path(id): Path<Uuid>,
    Query(query): Query<StreamQuery>,
    headers: HeaderMap,
) -> Result<Response> {
    let after = query.last_seen(&headers)?.unwrap_or(0);
    if events::is_exhausted(&api, &caller.scope, id, after).await? {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    Ok(sse::respond(
        &api,
        events::follow(api.0.clone(), caller.scope, id, after, |event| {
            sse::numbered(&json!(event))
        }),
    ))
}

//! `/v1/tasks/{id}/events`.

use axum::{
    Json,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response, sse},
};
use futures::TryStreamExt;
use serde::Deserialize;
use serde_json::json;
use tapfleet_protocol::{Event, EventQuery, Invalid, Page};
use utoipa::IntoParams;
use uuid::Uuid;

use super::{
    State,
    auth::Viewer,
    extract::{Path, Query},
};
use crate::{error::Result, service::events};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct StreamQuery {
    /// Only events whose `seq` is greater. `Last-Event-ID` wins over it.
    #[param(minimum = 0)]
    after: Option<i64>,
}

/// List a task's events
#[utoipa::path(
    get, path = "/v1/tasks/{id}/events", tag = "events", security(("token" = ["viewer"])),
    params(("id" = Uuid, Path), EventQuery),
    responses((status = 200, description = "A page of events, the oldest first", body = Page<Event>)),
)]
pub async fn list_events(
    api: State,
    _: Viewer,
    Path(id): Path<Uuid>,
    Query(query): Query<EventQuery>,
) -> Result<Json<Page<Event>>> {
    events::page(&api, id, query).await.map(Json)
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
    _: Viewer,
    Path(id): Path<Uuid>,
    Query(query): Query<StreamQuery>,
    headers: HeaderMap,
) -> Result<Response> {
    let after = last_event_id(&headers)?.or(query.after).unwrap_or(0);
    if events::is_exhausted(&api, id, after).await? {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    Ok(super::sse::respond(&api, events::follow(api.0.clone(), id, after).map_ok(|event| frame(&event))))
}

fn frame(event: &Event) -> sse::Event {
    let data = json!(event);
    sse::Event::default()
        .id(event.seq.to_string())
        .event(data["type"].as_str().unwrap_or_default())
        .data(data.to_string())
}

fn last_event_id(headers: &HeaderMap) -> Result<Option<i64>> {
    let Some(id) = headers.get("last-event-id").filter(|id| !id.is_empty()) else { return Ok(None) };
    let seq = id.to_str().ok().and_then(|id| id.parse().ok());
    Ok(Some(seq.ok_or_else(|| Invalid::new("Last-Event-ID", "must be the seq of an event"))?))
}

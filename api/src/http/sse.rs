//! Server-sent events.

use std::{convert::Infallible, time::Duration};

use axum::{
    http::HeaderMap,
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use futures::{Stream, StreamExt};
use serde::Deserialize;
use serde_json::Value;
use tapfleet_protocol::Invalid;
use utoipa::IntoParams;

use crate::{Api, error::Result};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct StreamQuery {
    /// Only events whose `seq` is greater. `Last-Event-ID` wins over it.
    #[param(minimum = 0)]
    after: Option<i64>,
}

impl StreamQuery {
    pub fn last_seen(&self, headers: &HeaderMap) -> Result<Option<i64>> {
        let Some(id) = headers.get("last-event-id").filter(|id| !id.is_empty()) else {
            return Ok(self.after);
        };
        let seq = id.to_str().ok().and_then(|id| id.parse().ok());
        Ok(Some(seq.ok_or_else(|| {
            Invalid::new("Last-Event-ID", "must be the seq of an event")
        })?))
    }
}

/// For anything that has a `seq` and a `type`.
pub fn numbered(data: &Value) -> Event {
    Event::default()
        .id(data["seq"].to_string())
        .event(data["type"].as_str().unwrap_or_default())
        .data(data.to_string())
}

/// Streams until the first error, or until the replica stops. Clients reconnect, and lose nothing
/// by it.
pub fn respond(api: &Api, events: impl Stream<Item = Result<Event>> + Send + 'static) -> Response {
    let opening = futures::stream::iter([Ok(Event::default().comment("open"))]);
    let events = opening.chain(events).scan((), |(), event| {
        std::future::ready(event.ok().map(Ok::<_, Infallible>))
    });
    let sse = Sse::new(events.take_until(api.stopping.clone().cancelled_owned()));
    // The header keeps nginx from holding events back in its buffer.
    (
        [("x-accel-buffering", "no")],
        sse.keep_alive(KeepAlive::new().interval(Duration::from_secs(5))),
    )
        .into_response()
}

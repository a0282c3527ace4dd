//! Server-sent events.

use std::{convert::Infallible, time::Duration};

use axum::response::{
    IntoResponse, Response, Sse,
    sse::{Event, KeepAlive},
};
use futures::{Stream, StreamExt};

use crate::{Api, error::Result};

/// Streams until the first error, or until the replica stops. Clients reconnect, and lose nothing by it.
pub fn respond(api: &Api, events: impl Stream<Item = Result<Event>> + Send + 'static) -> Response {
    let opening = futures::stream::iter([Ok(Event::default().comment("open"))]);
    let events = opening.chain(events).scan((), |(), event| std::future::ready(event.ok().map(Ok::<_, Infallible>)));
    let sse = Sse::new(events.take_until(api.stopping.clone().cancelled_owned()));
    // The header keeps nginx from holding events back in its buffer.
    ([("x-accel-buffering", "no")], sse.keep_alive(KeepAlive::new().interval(Duration::from_secs(5)))).into_response()
}

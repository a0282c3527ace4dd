//! Receives a request's body, and parses it as JSON.

use axum::http::StatusCode;
use bytes::Bytes;
use futures::{Stream, StreamExt};
use serde_json::Value;
use tapfleet_protocol::Invalid;

use crate::error::{Error, Result};

pub fn chunks(body: axum::body::Body) -> impl Stream<Item = Result<Bytes>> + Unpin {
    body.into_data_stream()
        .map(|chunk| chunk.map_err(|error| malformed(format!("the body broke off: {error}"))))
}

/// The body, or nothing as soon as it is longer than `most`.
pub async fn read_at_most(body: axum::body::Body, most: usize) -> Result<Option<Bytes>> {
    let (mut chunks, mut body) = (chunks(body), Vec::new());
    while let Some(chunk) = chunks.next().await {
        body.extend_from_slice(&chunk?);
        if body.len() > most {
            return Ok(None);
        }
    }
    Ok(Some(body.into()))
}

pub fn parse(bytes: &[u8]) -> Result<Value> {
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    serde_json::from_slice(json)
        .map_err(|error| malformed(format!("the body is not JSON: {error}")))
}

pub fn too_large(invalid: Invalid) -> Error {
    Error::from(invalid).with_status(StatusCode::PAYLOAD_TOO_LARGE)
}

fn malformed(detail: String) -> Error {
    Error::new(StatusCode::BAD_REQUEST, "malformed_request", detail)
}

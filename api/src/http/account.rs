//! Charges the memory of a request and of its reply to its token.

use std::sync::{Arc, Mutex};

use axum::{
    body::{Body, HttpBody},
    extract::Request,
    http::{Extensions, Method, header},
    middleware::Next,
    response::Response,
};
use bytes::Bytes;
use futures::StreamExt;
use uuid::Uuid;

use crate::{
    Api,
    caller::Caller,
    capacity::{SMALL_BYTES, Share},
    error::{Error, Result},
    sync::lock,
};

#[derive(Clone)]
pub struct Account {
    pub token: Uuid,
    shares: Arc<Mutex<Vec<Share>>>,
}

impl Account {
    pub fn of(extensions: &Extensions) -> Result<Self> {
        extensions
            .get()
            .cloned()
            .ok_or_else(|| Error::internal("a route has no account"))
    }

    /// Until the request is answered.
    pub fn keep(&self, share: Share) {
        lock(&self.shares).push(share);
    }
}

/// A layer. A stream that finds no room ends, and its reader resumes it. What a write answers is
/// never held back.
pub async fn charge(
    api: axum::extract::State<Arc<Api>>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let caller = request
        .extensions()
        .get::<Caller>()
        .ok_or_else(|| Error::internal("a route is not authenticated"))?;
    let (token, is_read) = (caller.token_id, request.method() == Method::GET);
    let account = Account {
        token,
        shares: Arc::default(),
    };
    request.extensions_mut().insert(account.clone());
    let response = next.run(request).await;
    drop(account);

    let is_stream = response
        .headers()
        .get(header::CONTENT_TYPE)
        .is_some_and(|kind| kind == "text/event-stream");
    if is_read && is_stream {
        let charge = move |chunk: std::result::Result<Bytes, axum::Error>| {
            charged(&api, token, chunk?).map_err(|error| axum::Error::new(error.to_string()))
        };
        return Ok(response.map(|body| Body::from_stream(body.into_data_stream().map(charge))));
    }
    if !is_read
        || response
            .body()
            .size_hint()
            .exact()
            .is_none_or(|length| length <= SMALL_BYTES as u64)
    {
        return Ok(response);
    }
    let (head, body) = response.into_parts();
    let bytes = axum::body::to_bytes(body, usize::MAX)
        .await
        .map_err(Error::internal)?;
    Ok(Response::from_parts(
        head,
        charged(&api, token, bytes)?.into(),
    ))
}

/// The same bytes, which count until the connection has let go of them.
fn charged(api: &Api, token: Uuid, bytes: Bytes) -> Result<Bytes> {
    if bytes.len() <= SMALL_BYTES {
        return Ok(bytes);
    }
    Ok(Bytes::from_owner(Unsent {
        _share: api.capacity.sending.take_now(token, bytes.len())?,
        bytes,
    }))
}

struct Unsent {
    bytes: Bytes,
    _share: Share,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

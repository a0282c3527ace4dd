//! Finds out who sends a request. The extractors yield that caller, if it has the role that their
//! name says.

use std::sync::Arc;

use axum::{
    body::Body,
    extract::{FromRequestParts, Request},
    http::{HeaderMap, header, request::Parts},
    middleware::Next,
    response::Response,
};
use futures::StreamExt;
use tapfleet_protocol::{Invalid, Role, worker::PROCESS_HEADER};

use super::cookie;
use crate::{
    Api,
    caller::Caller,
    credentials::hash,
    dispatch::Worker,
    error::{Error, Result},
    service::callers::{self, Authenticator, Credential},
};

pub struct Viewer(pub Caller);
pub struct Operator(pub Caller);
pub struct Admin(pub Caller);

/// A layer. When the token expires or is revoked, it also ends the long waits and the streams that
/// it had begun.
pub async fn authenticate(
    authenticator: axum::extract::State<Arc<Authenticator>>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let dead = || Error::unauthorized("the token is unknown, expired or revoked");
    let credential = match cookie::session(request.headers()) {
        Some(session) if !request.headers().contains_key(header::AUTHORIZATION) => {
            cookie::refuse_other_sites(request.method(), request.headers())?;
            Credential::Cookie(hash(session))
        }
        _ => Credential::Bearer(hash(bearer(request.headers())?)),
    };
    let is_browser = matches!(credential, Credential::Cookie(_));
    let (caller, revoked) = authenticator
        .authenticate(credential)
        .await?
        .ok_or_else(dead)?;
    if is_browser {
        cookie::refuse_other_token(request.headers(), caller.token_id)?;
    }
    request.extensions_mut().insert(caller);
    let mut response = revoked
        .run_until_cancelled(next.run(request))
        .await
        .ok_or_else(dead)?;
    if is_browser {
        cookie::keep_private(response.headers_mut());
    }
    if response
        .headers()
        .get(header::CONTENT_TYPE)
        .is_none_or(|kind| kind != "text/event-stream")
    {
        return Ok(response);
    }
    Ok(response.map(|body| {
        Body::from_stream(
            body.into_data_stream()
                .take_until(revoked.cancelled_owned()),
        )
    }))
}

impl FromRequestParts<Arc<Api>> for Viewer {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self> {
        authorize(parts, api, Role::Viewer).map(Self)
    }
}

impl FromRequestParts<Arc<Api>> for Operator {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self> {
        authorize(parts, api, Role::Operator).map(Self)
    }
}

impl FromRequestParts<Arc<Api>> for Admin {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self> {
        authorize(parts, api, Role::Admin).map(Self)
    }
}

impl FromRequestParts<Arc<Api>> for Worker {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self> {
        let caller = authorize(parts, api, Role::Worker)?;
        let process = parts
            .headers
            .get(PROCESS_HEADER)
            .and_then(|id| id.to_str().ok()?.parse().ok());
        Ok(Self::new(
            caller,
            process.ok_or_else(|| Invalid::new(PROCESS_HEADER, "this header must hold a UUID"))?,
        ))
    }
}

pub fn authorize(parts: &mut Parts, api: &Api, needed: Role) -> Result<Caller> {
    let caller = parts
        .extensions
        .remove::<Caller>()
        .ok_or_else(|| Error::internal("a route is not authenticated"))?;
    caller.require(needed)?;
    // A worker's rate follows from its devices, and holding it back would cost leases.
    if needed != Role::Worker {
        callers::check_rate(api, &caller)?;
    }
    Ok(caller)
}

pub fn bearer(headers: &HeaderMap) -> Result<&str> {
    let given = headers
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.split_once(' '));
    let secret = given
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, secret)| secret.trim());
    secret.ok_or_else(|| {
        Error::unauthorized("send a token, as the header `Authorization: Bearer TOKEN`")
    })
}

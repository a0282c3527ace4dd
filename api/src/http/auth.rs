//! Extractors that yield the caller, if its token has the role that their name says.

use std::sync::Arc;

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, header, request::Parts},
};
use tapfleet_protocol::{Invalid, Role, worker::PROCESS_HEADER};

use crate::{
    Api,
    dispatch::Worker,
    error::{Error, Result},
    service::tokens::{self, Caller},
};

pub struct Viewer;
pub struct Operator(pub Caller);
pub struct Admin(pub Caller);

impl FromRequestParts<Arc<Api>> for Viewer {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self> {
        authorize(parts, api, Role::Viewer).await.map(|_| Self)
    }
}

impl FromRequestParts<Arc<Api>> for Operator {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self> {
        authorize(parts, api, Role::Operator).await.map(Self)
    }
}

impl FromRequestParts<Arc<Api>> for Admin {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self> {
        authorize(parts, api, Role::Admin).await.map(Self)
    }
}

impl FromRequestParts<Arc<Api>> for Worker {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self> {
        let caller = authorize(parts, api, Role::Worker).await?;
        let process = parts.headers.get(PROCESS_HEADER).and_then(|id| id.to_str().ok()?.parse().ok());
        Ok(Self::new(caller, process.ok_or_else(|| Invalid::new(PROCESS_HEADER, "this header must hold a UUID"))?))
    }
}

pub async fn authorize(parts: &Parts, api: &Api, needed: Role) -> Result<Caller> {
    let unauthorized = |detail: &str| Error::new(StatusCode::UNAUTHORIZED, "unauthorized", detail);
    let secret =
        bearer(parts).ok_or_else(|| unauthorized("send a token, as the header `Authorization: Bearer TOKEN`"))?;
    let caller =
        tokens::authenticate(api, secret).await?.ok_or_else(|| unauthorized("the token is unknown or revoked"))?;
    caller.require(needed)?;
    // A worker's rate follows from its devices, and holding it back would cost leases.
    if needed != Role::Worker && api.request_rate.check_key(&caller.token_id).is_err() {
        let detail = format!(
            "over the limit of {} requests a second: slow down, or raise limits.requests_per_s",
            api.limits.requests_per_s
        );
        return Err(Error::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", detail));
    }
    Ok(caller)
}

fn bearer(parts: &Parts) -> Option<&str> {
    let (scheme, secret) = parts.headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim())
}

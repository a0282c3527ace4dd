//! `/v1/login`.

use axum::{
    Json,
    http::{HeaderMap, header},
    response::{AppendHeaders, IntoResponse},
};
use chrono::Utc;
use tapfleet_protocol::{Login, LoginMethods, LoginProof, PendingLogin};

use super::{
    cookie,
    extract::{OpenBody, State},
};
use crate::{
    error::Result,
    service::{logins, sessions::Kind},
};

/// Ask how people can sign in
#[utoipa::path(
    get, path = "/v1/login", tag = "session",
    responses((status = 200, description = "The ways, beside a token", body = LoginMethods)),
)]
pub async fn get_login_methods(api: State) -> Json<LoginMethods> {
    Json(logins::methods(&api))
}

/// Begin to sign in through the identity provider
#[utoipa::path(
    post, path = "/v1/login", tag = "session",
    responses((status = 200, description = "Where to send the browser", body = PendingLogin)),
)]
pub async fn begin_login(api: State) -> Result<Json<PendingLogin>> {
    logins::begin(&api).await.map(Json)
}

/// Finish signing in, with the provider's code
///
/// With the header `Tapfleet-Console`, the session is set as a cookie, and is not in the reply.
#[utoipa::path(
    post, path = "/v1/login/finish", tag = "session", request_body = LoginProof,
    responses((status = 200, description = "Who has signed in", body = Login)),
)]
pub async fn finish_login(
    api: State,
    headers: HeaderMap,
    OpenBody(proof): OpenBody<LoginProof>,
) -> Result<impl IntoResponse> {
    let is_console = cookie::is_from_console(&headers);
    let kind = if is_console {
        Kind::Cookie
    } else {
        Kind::Bearer
    };
    let mut login = logins::finish(&api, proof, kind).await?;

    let life = (login.expires_at - Utc::now()).to_std().unwrap_or_default();
    let session = login.token.take_if(|_| is_console);
    let cookie = session.map(|it| (header::SET_COOKIE, cookie::set(&headers, &it, life)));
    Ok((AppendHeaders(cookie), Json(login)))
}

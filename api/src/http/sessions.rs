//! `/v1/session`.

use axum::{
    Json,
    http::{HeaderMap, StatusCode, header},
    response::IntoResponse,
};
use tapfleet_protocol::{SignInLink, Token};

use super::{
    auth::{Viewer, bearer},
    cookie,
    extract::State,
};
use crate::{
    error::Result,
    service::{sessions, tokens},
};

/// Sign a browser in
///
/// The bearer may also be the code of a sign-in link, which is spent by it. The cookie then stands for the token for a
/// week. A write that relies on it needs the header `Tapfleet-Console`, and other sites' requests are refused.
#[utoipa::path(
    post, path = "/v1/session", tag = "session", security(("token" = ["viewer"])),
    responses((status = 204, description = "The cookie is set")),
)]
pub async fn sign_in(api: State, headers: HeaderMap) -> Result<impl IntoResponse> {
    let session = sessions::begin(&api, bearer(&headers)?).await?;
    Ok((
        StatusCode::NO_CONTENT,
        [(
            header::SET_COOKIE,
            cookie::set(&headers, &session, sessions::LIFE),
        )],
    ))
}

/// Get the token that you are using
#[utoipa::path(
    get, path = "/v1/session", tag = "session", security(("token" = ["viewer"])),
    responses((status = 200, description = "The token, without its secret", body = Token)),
)]
pub async fn get_own_token(api: State, Viewer(caller): Viewer) -> Result<Json<Token>> {
    tokens::own(&api, &caller).await.map(Json)
}

/// Sign out
#[utoipa::path(
    delete, path = "/v1/session", tag = "session", security(("token" = ["viewer"])),
    responses((status = 204, description = "The cookie, or the session that a login gave, is dead, and its open streams end. The token lives on")),
)]
pub async fn sign_out(
    api: State,
    Viewer(caller): Viewer,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    if let Some(session) = bearer(&headers).ok().or(cookie::session(&headers)) {
        sessions::end(&api, &caller, session).await?;
    }
    Ok((
        StatusCode::NO_CONTENT,
        [(
            header::SET_COOKIE,
            cookie::set(&headers, "", std::time::Duration::ZERO),
        )],
    ))
}

/// Make a link that signs a browser in once
///
/// It needs the token itself, and not a cookie.
#[utoipa::path(
    post, path = "/v1/session/links", tag = "session", security(("token" = ["viewer"])),
    responses((status = 201, description = "The link, which is good for an hour", body = SignInLink)),
)]
pub async fn create_sign_in_link(
    api: State,
    Viewer(caller): Viewer,
    headers: HeaderMap,
) -> Result<(StatusCode, Json<SignInLink>)> {
    Ok((
        StatusCode::CREATED,
        Json(sessions::link(&api, &caller, bearer(&headers)?).await?),
    ))
}

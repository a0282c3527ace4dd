//! `/v1/tokens`.

use axum::{Json, http::StatusCode};
use tapfleet_protocol::{CreatedToken, NewToken, Page, TeamPageQuery, Token};
use uuid::Uuid;

use super::{
    auth::Admin,
    extract::{Body, Path, Query, State},
};
use crate::{error::Result, service::tokens};

/// Create a token
#[utoipa::path(
    post, path = "/v1/tokens", tag = "tokens", security(("token" = ["admin"])), request_body = NewToken,
    responses((status = 201, description = "The token, with its secret", body = CreatedToken)),
)]
pub async fn create_token(
    api: State,
    Admin(caller): Admin,
    Body(token): Body<NewToken>,
) -> Result<(StatusCode, Json<CreatedToken>)> {
    Ok((
        StatusCode::CREATED,
        Json(tokens::create(&api, &caller, token).await?),
    ))
}

/// List live tokens, by name
#[utoipa::path(
    get, path = "/v1/tokens", tag = "tokens", security(("token" = ["admin"])), params(TeamPageQuery),
    responses((status = 200, description = "A page of tokens", body = Page<Token>)),
)]
pub async fn list_tokens(
    api: State,
    Admin(caller): Admin,
    Query(query): Query<TeamPageQuery>,
) -> Result<Json<Page<Token>>> {
    tokens::list(&api, &caller, query).await.map(Json)
}

/// Revoke a token
#[utoipa::path(
    delete, path = "/v1/tokens/{id}", tag = "tokens", security(("token" = ["admin"])), params(("id" = Uuid, Path)),
    responses((status = 204, description = "No request is accepted with it, and its open streams end")),
)]
pub async fn revoke_token(
    api: State,
    Admin(caller): Admin,
    Path(id): Path<Uuid>,
) -> Result<StatusCode> {
    tokens::revoke(&api, &caller, id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

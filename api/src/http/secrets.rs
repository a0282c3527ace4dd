//! `/v1/secrets`.

use axum::{Json, http::StatusCode};
use tapfleet_protocol::{NewSecret, Page, PageQuery, SecretInfo, SecretScope};

use super::{
    auth::{Admin, Operator},
    extract::{Body, Path, Query, State},
};
use crate::{error::Result, service::secrets};

/// Store a secret, or replace it and its scope
#[utoipa::path(
    put, path = "/v1/secrets/{name}", tag = "secrets", security(("token" = ["admin"])), params(("name" = String, Path)),
    request_body = NewSecret, responses((status = 204, description = "It is stored, and is never shown again")),
)]
pub async fn store_secret(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
    Body(secret): Body<NewSecret>,
) -> Result<StatusCode> {
    secrets::put(&api, &caller, &name, secret)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Replace a secret's scope, and keep its value
#[utoipa::path(
    put, path = "/v1/secrets/{name}/scope", tag = "secrets", security(("token" = ["admin"])), params(("name" = String, Path)),
    request_body = SecretScope, responses((status = 204, description = "It holds for tasks that start from now on")),
)]
pub async fn set_secret_scope(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
    Body(scope): Body<SecretScope>,
) -> Result<StatusCode> {
    secrets::set_scope(&api, &caller, &name, scope)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// List secrets, by name and without their values
#[utoipa::path(
    get, path = "/v1/secrets", tag = "secrets", security(("token" = ["operator"])), params(PageQuery),
    responses((status = 200, description = "A page of secrets", body = Page<SecretInfo>)),
)]
pub async fn list_secrets(
    api: State,
    Operator(caller): Operator,
    Query(query): Query<PageQuery>,
) -> Result<Json<Page<SecretInfo>>> {
    secrets::list(&api, &caller.scope, query).await.map(Json)
}

/// Delete a secret
#[utoipa::path(
    delete, path = "/v1/secrets/{name}", tag = "secrets", security(("token" = ["admin"])), params(("name" = String, Path)),
    responses((status = 204, description = "No task that starts from now on gets it")),
)]
pub async fn delete_secret(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
) -> Result<StatusCode> {
    secrets::delete(&api, &caller, &name)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

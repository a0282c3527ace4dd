//! `/v1/models`.

use axum::{Json, http::StatusCode};
use tapfleet_protocol::{ModelSpec, ModelTest, ModelTestQuery, Page, PageQuery, StoredModel};

use super::{
    auth::{Admin, Operator},
    extract::{Body, Path, Query, State},
};
use crate::{error::Result, service::models};

/// Store a model under a name, or replace it
#[utoipa::path(
    put, path = "/v1/models/{name}", tag = "models", security(("token" = ["admin"])), params(("name" = String, Path)),
    request_body = ModelSpec, responses((status = 200, description = "The model, with its profile", body = StoredModel)),
)]
pub async fn store_model(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
    Body(spec): Body<ModelSpec>,
) -> Result<Json<StoredModel>> {
    models::put(&api, &caller, &name, spec).await.map(Json)
}

/// List stored models, by name and without their keys
#[utoipa::path(
    get, path = "/v1/models", tag = "models", security(("token" = ["operator"])), params(PageQuery),
    responses((status = 200, description = "A page of models", body = Page<StoredModel>)),
)]
pub async fn list_models(
    api: State,
    _: Operator,
    Query(query): Query<PageQuery>,
) -> Result<Json<Page<StoredModel>>> {
    models::list(&api, query).await.map(Json)
}

/// Delete a stored model
#[utoipa::path(
    delete, path = "/v1/models/{name}", tag = "models", security(("token" = ["admin"])), params(("name" = String, Path)),
    responses((status = 204, description = "A goal that still names it fails")),
)]
pub async fn delete_model(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
) -> Result<StatusCode> {
    models::delete(&api, &caller, &name)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Try a stored model, from the API's machine
#[utoipa::path(
    post, path = "/v1/models/{name}/test", tag = "models", security(("token" = ["admin"])),
    params(("name" = String, Path), ModelTestQuery), responses((status = 200, description = "What was found", body = ModelTest)),
)]
pub async fn test_model(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
    Query(query): Query<ModelTestQuery>,
) -> Result<Json<ModelTest>> {
    models::test(&api, &caller, &name, query.inference.unwrap_or(false))
        .await
        .map(Json)
}

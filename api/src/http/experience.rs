//! `/v1/experience`.

use axum::{Json, http::StatusCode};
use tapfleet_protocol::{Experience, ExperienceQuery, Page};
use uuid::Uuid;

use super::{
    auth::{Operator, Viewer},
    extract::{Path, Query, State},
};
use crate::{error::Result, service::experience};

/// List what has worked in apps, the newest first
#[utoipa::path(
    get, path = "/v1/experience", tag = "experience", security(("token" = ["viewer"])), params(ExperienceQuery),
    responses((status = 200, description = "A page of experience", body = Page<Experience>)),
)]
pub async fn list_experience(
    api: State,
    Viewer(caller): Viewer,
    Query(query): Query<ExperienceQuery>,
) -> Result<Json<Page<Experience>>> {
    experience::list(&api, &caller.scope, query).await.map(Json)
}

/// Delete one experience
#[utoipa::path(
    delete, path = "/v1/experience/{id}", tag = "experience", security(("token" = ["operator"])), params(("id" = Uuid, Path)),
    responses((status = 204, description = "It is offered to no later goal")),
)]
pub async fn delete_experience(
    api: State,
    Operator(caller): Operator,
    Path(id): Path<Uuid>,
) -> Result<StatusCode> {
    experience::delete(&api, &caller, id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

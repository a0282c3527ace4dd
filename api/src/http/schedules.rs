//! `/v1/schedules`.

use axum::{Json, http::StatusCode};
use tapfleet_protocol::{Page, PageQuery, Schedule, ScheduleRequest};

use super::{
    auth::{Operator, Viewer},
    extract::{LargeBody, Path, Query, State, not_found_first},
};
use crate::{error::Result, service::schedules};

/// Store a schedule, or replace your own
#[utoipa::path(
    put, path = "/v1/schedules/{name}", tag = "schedules", security(("token" = ["operator"])), params(("name" = String, Path)),
    request_body = ScheduleRequest, responses((status = 200, description = "The schedule", body = Schedule)),
)]
pub async fn store_schedule(
    api: State,
    Operator(caller): Operator,
    Path(name): Path<String>,
    body: Result<LargeBody<ScheduleRequest>>,
) -> Result<Json<Schedule>> {
    let LargeBody(request) =
        not_found_first(caller.scope.check_schedule(&api.db, &name), body).await?;
    schedules::put(&api, &caller, &name, request)
        .await
        .map(Json)
}

/// List schedules, by name
#[utoipa::path(
    get, path = "/v1/schedules", tag = "schedules", security(("token" = ["viewer"])), params(PageQuery),
    responses((status = 200, description = "A page of schedules", body = Page<Schedule>)),
)]
pub async fn list_schedules(
    api: State,
    Viewer(caller): Viewer,
    Query(query): Query<PageQuery>,
) -> Result<Json<Page<Schedule>>> {
    schedules::list(&api, &caller.scope, query).await.map(Json)
}

/// Get a schedule
#[utoipa::path(
    get, path = "/v1/schedules/{name}", tag = "schedules", security(("token" = ["viewer"])), params(("name" = String, Path)),
    responses((status = 200, description = "The schedule, with its request", body = Schedule)),
)]
pub async fn get_schedule(
    api: State,
    Viewer(caller): Viewer,
    Path(name): Path<String>,
) -> Result<Json<Schedule>> {
    schedules::get(&api, &caller.scope, &name).await.map(Json)
}

/// Delete a schedule
#[utoipa::path(
    delete, path = "/v1/schedules/{name}", tag = "schedules", security(("token" = ["operator"])), params(("name" = String, Path)),
    responses((status = 204, description = "It fires no more; its batches stay")),
)]
pub async fn delete_schedule(
    api: State,
    Operator(caller): Operator,
    Path(name): Path<String>,
) -> Result<StatusCode> {
    schedules::delete(&api, &caller, &name)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

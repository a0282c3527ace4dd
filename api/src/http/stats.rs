//! `/v1/stats`.

use axum::Json;
use tapfleet_protocol::{Stats, StatsQuery};

use super::{
    auth::Viewer,
    extract::{Query, State},
};
use crate::{error::Result, service::stats};

/// Get the queue's depth, the tasks' outcomes and their cost over time
#[utoipa::path(
    get, path = "/v1/stats", tag = "stats", security(("token" = ["viewer"])), params(StatsQuery),
    responses((status = 200, description = "Of the tasks within your reach", body = Stats)),
)]
pub async fn get_stats(
    api: State,
    Viewer(caller): Viewer,
    Query(query): Query<StatsQuery>,
) -> Result<Json<Stats>> {
    stats::read(&api, &caller.scope, query).await.map(Json)
}

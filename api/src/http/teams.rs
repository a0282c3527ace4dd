//! `/v1/teams`.

use axum::{Json, http::StatusCode};
use tapfleet_protocol::{NewTeam, Page, PageQuery, Team, TeamPatch};

use super::{
    auth::{Admin, Viewer},
    extract::{Body, Path, Query, State},
};
use crate::{error::Result, service::teams};

/// Create a team
///
/// Only an admin of the team `default` may create, change and delete teams.
#[utoipa::path(
    post, path = "/v1/teams", tag = "teams", security(("token" = ["admin"])), request_body = NewTeam,
    responses((status = 201, description = "The team, which has no token yet", body = Team)),
)]
pub async fn create_team(
    api: State,
    Admin(caller): Admin,
    Body(team): Body<NewTeam>,
) -> Result<(StatusCode, Json<Team>)> {
    Ok((
        StatusCode::CREATED,
        Json(teams::create(&api, &caller, team).await?),
    ))
}

/// List teams, by name
///
/// An admin of the team `default` gets all of them. Anyone else gets their own.
#[utoipa::path(
    get, path = "/v1/teams", tag = "teams", security(("token" = ["viewer"])), params(PageQuery),
    responses((status = 200, description = "A page of teams", body = Page<Team>)),
)]
pub async fn list_teams(
    api: State,
    Viewer(caller): Viewer,
    Query(query): Query<PageQuery>,
) -> Result<Json<Page<Team>>> {
    teams::list(&api, &caller, query).await.map(Json)
}

/// Get a team, with its limits and what it uses
#[utoipa::path(
    get, path = "/v1/teams/{name}", tag = "teams", security(("token" = ["viewer"])), params(("name" = String, Path)),
    responses((status = 200, description = "The team", body = Team)),
)]
pub async fn get_team(
    api: State,
    Viewer(caller): Viewer,
    Path(name): Path<String>,
) -> Result<Json<Team>> {
    teams::get(&api, &caller, &name).await.map(Json)
}

/// Set a team's limits or groups
#[utoipa::path(
    patch, path = "/v1/teams/{name}", tag = "teams", security(("token" = ["admin"])), params(("name" = String, Path)),
    request_body = TeamPatch, responses((status = 200, description = "The team; its running tasks go on", body = Team)),
)]
pub async fn update_team(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
    Body(patch): Body<TeamPatch>,
) -> Result<Json<Team>> {
    teams::update(&api, &caller, &name, patch).await.map(Json)
}

/// Delete a team that has no devices and no unfinished tasks
#[utoipa::path(
    delete, path = "/v1/teams/{name}", tag = "teams", security(("token" = ["admin"])), params(("name" = String, Path)),
    responses((status = 204, description = "Its tokens are revoked, and its name stays taken")),
)]
pub async fn delete_team(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
) -> Result<StatusCode> {
    teams::delete(&api, &caller, &name)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

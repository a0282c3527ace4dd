//! `/metrics`, and the layer that counts requests.

use axum::{
    extract::{MatchedPath, Request},
    http::header,
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::{auth::Viewer, extract::State};
use crate::{error::Result, service::stats};

/// Get metrics for Prometheus
#[utoipa::path(
    get, path = "/metrics", tag = "health", security(("token" = ["viewer"])),
    responses((status = 200, description = "The metrics", content_type = "application/openmetrics-text", body = String)),
)]
pub async fn get_metrics(api: State, Viewer(caller): Viewer) -> Result<impl IntoResponse> {
    let media_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok((
        [(header::CONTENT_TYPE, media_type)],
        stats::metrics(&api, &caller.scope).await?,
    ))
}

pub async fn count(api: State, route: MatchedPath, request: Request, next: Next) -> Response {
    let response = next.run(request).await;
    api.metrics
        .count_request(route.as_str(), response.status().as_u16());
    response
}

//! The routes. Each handler authorizes in its signature, unpacks, and calls one function.

mod account;
mod apps;
mod artifacts;
mod audit;
mod auth;
mod batches;
mod binary;
mod body;
mod console;
mod control;
mod cookie;
mod devices;
mod events;
mod experience;
mod extract;
mod files;
mod flows;
mod health;
mod json_body;
mod logins;
mod mcp;
mod metrics;
mod models;
pub mod openapi;
mod range;
mod recordings;
mod report;
mod routes;
mod schedules;
mod secrets;
pub mod serve;
mod sessions;
mod sse;
mod stats;
mod task_files;
mod tasks;
mod teams;
mod tokens;
mod videos;
mod wall;
mod webhooks;
mod worker;

use std::sync::Arc;

use axum::{
    Extension, Router,
    http::{Method, StatusCode, Uri},
    middleware::from_fn_with_state,
    routing::get,
};
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::{
    Api,
    error::Error,
    service::{callers::Authenticator, submit::Submitter},
};

pub fn router(api: Arc<Api>) -> Router {
    // Without a validator, the page loads nothing from another host.
    let docs = SwaggerUi::new("/docs").config(Config::from("/openapi.json").validator_url("none"));
    let document = bytes::Bytes::from(openapi::document());
    let authenticator = Arc::new(Authenticator::start(api.clone()));
    Router::from(routes::guarded())
        .route_layer(Extension(Arc::new(Submitter::start(api.clone()))))
        .route("/mcp", mcp::route(&api))
        .route_layer(from_fn_with_state(api.clone(), account::charge))
        .nest("/worker/v1", worker::routes(&api))
        .route_layer(from_fn_with_state(authenticator, auth::authenticate))
        .merge(routes::open())
        .route_layer(from_fn_with_state(api.clone(), metrics::count))
        .merge(docs)
        .route(
            "/openapi.json",
            get(([("content-type", "application/json")], document)),
        )
        .merge(console::routes())
        .fallback(async |uri: Uri| {
            Error::not_found(format!("route {}: /docs lists them all", uri.path()))
        })
        .method_not_allowed_fallback(async |method: Method| {
            Error::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "method_not_allowed",
                format!("this route does not take {method}"),
            )
        })
        .with_state(api)
}

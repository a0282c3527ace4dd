//! `/v1/webhooks`.

use axum::{Json, http::StatusCode};
use tapfleet_protocol::{
    Delivery, NewWebhook, NumberedPageQuery, Page, PageQuery, Webhook, WebhookRotation,
    WebhookSecret,
};

use super::{
    auth::Admin,
    extract::{Body, Path, Query, State},
};
use crate::{error::Result, service::webhooks};

/// Create a webhook
#[utoipa::path(
    post, path = "/v1/webhooks", tag = "webhooks", security(("token" = ["admin"])), request_body = NewWebhook,
    responses((status = 201, description = "The webhook, with its secret", body = Webhook)),
)]
pub async fn create_webhook(
    api: State,
    Admin(caller): Admin,
    Body(webhook): Body<NewWebhook>,
) -> Result<(StatusCode, Json<Webhook>)> {
    Ok((
        StatusCode::CREATED,
        Json(webhooks::create(&api, &caller, webhook).await?),
    ))
}

/// List webhooks, by name
#[utoipa::path(
    get, path = "/v1/webhooks", tag = "webhooks", security(("token" = ["admin"])), params(PageQuery),
    responses((status = 200, description = "A page of webhooks", body = Page<Webhook>)),
)]
pub async fn list_webhooks(
    api: State,
    Admin(caller): Admin,
    Query(query): Query<PageQuery>,
) -> Result<Json<Page<Webhook>>> {
    webhooks::list(&api, &caller.scope, query).await.map(Json)
}

/// Delete a webhook, with its deliveries
#[utoipa::path(
    delete, path = "/v1/webhooks/{name}", tag = "webhooks", security(("token" = ["admin"])), params(("name" = String, Path)),
    responses((status = 204, description = "Nothing more is sent to it")),
)]
pub async fn delete_webhook(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
) -> Result<StatusCode> {
    webhooks::delete(&api, &caller, &name)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Give a webhook a new secret
#[utoipa::path(
    post, path = "/v1/webhooks/{name}/rotate", tag = "webhooks", security(("token" = ["admin"])), params(("name" = String, Path)),
    request_body = WebhookRotation, responses((status = 200, description = "The new secret", body = WebhookSecret)),
)]
pub async fn rotate_webhook(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
    Body(rotation): Body<WebhookRotation>,
) -> Result<Json<WebhookSecret>> {
    webhooks::rotate(&api, &caller, &name, rotation)
        .await
        .map(Json)
}

/// Enable a webhook that its receiver has disabled
#[utoipa::path(
    post, path = "/v1/webhooks/{name}/enable", tag = "webhooks", security(("token" = ["admin"])), params(("name" = String, Path)),
    responses((status = 204, description = "It gets the events from now on")),
)]
pub async fn enable_webhook(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
) -> Result<StatusCode> {
    webhooks::enable(&api, &caller, &name)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// List a webhook's deliveries, the newest first
#[utoipa::path(
    get, path = "/v1/webhooks/{name}/deliveries", tag = "webhooks", security(("token" = ["admin"])),
    params(("name" = String, Path), NumberedPageQuery),
    responses((status = 200, description = "A page of deliveries, with their attempts", body = Page<Delivery>)),
)]
pub async fn list_deliveries(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
    Query(query): Query<NumberedPageQuery>,
) -> Result<Json<Page<Delivery>>> {
    webhooks::deliveries(&api, &caller.scope, &name, query)
        .await
        .map(Json)
}

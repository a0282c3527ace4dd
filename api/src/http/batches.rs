//! `/v1/batches`.

use axum::{
    Json,
    body::Body,
    http::{HeaderMap, StatusCode},
    response::Response,
};
use futures::TryStreamExt;
use tapfleet_protocol::{
    Batch, BatchQuery, BatchReportFormat, BatchReportQuery, BatchRequest, BatchWaitQuery, Page,
};
use uuid::Uuid;

use super::{
    auth::{Operator, Viewer},
    extract::{LargeBody, Path, Query, State, idempotency_key},
    report::sandboxed,
};
use crate::{
    error::Result,
    service::batches::{self, create, junit, page, report, results},
};

/// Submit a batch
#[utoipa::path(
    post, path = "/v1/batches", tag = "batches", security(("token" = ["operator"])), request_body = BatchRequest,
    params(("Idempotency-Key" = Option<String>, Header, description = "A repeat with the same key and request gives the first batch.")),
    responses((status = 201, description = "The batch, whose tasks are all safely stored", body = Batch)),
)]
pub async fn submit_batch(
    api: State,
    Operator(caller): Operator,
    headers: HeaderMap,
    LargeBody(request): LargeBody<BatchRequest>,
) -> Result<(StatusCode, Json<Batch>)> {
    Ok((
        StatusCode::CREATED,
        Json(create::submit(&api, &caller, request, idempotency_key(&headers)?).await?),
    ))
}

/// List batches, the newest first
#[utoipa::path(
    get, path = "/v1/batches", tag = "batches", security(("token" = ["viewer"])), params(BatchQuery),
    responses((status = 200, description = "A page of batches", body = Page<Batch>)),
)]
pub async fn list_batches(
    api: State,
    Viewer(caller): Viewer,
    Query(query): Query<BatchQuery>,
) -> Result<Json<Page<Batch>>> {
    batches::list(&api, &caller.scope, query).await.map(Json)
}

/// Get a batch's progress, or wait for its end
#[utoipa::path(
    get, path = "/v1/batches/{id}", tag = "batches", security(("token" = ["viewer"])), params(("id" = Uuid, Path), BatchWaitQuery),
    responses((status = 200, description = "The batch, also when `wait_s` ran out first", body = Batch)),
)]
pub async fn get_batch(
    api: State,
    Viewer(caller): Viewer,
    Path(id): Path<Uuid>,
    Query(query): Query<BatchWaitQuery>,
) -> Result<Json<Batch>> {
    batches::wait(&api, &caller.scope, id, query.wait_s.unwrap_or(0))
        .await
        .map(Json)
}

/// Cancel a batch's tasks
#[utoipa::path(
    post, path = "/v1/batches/{id}/cancel", tag = "batches", security(("token" = ["operator"])), params(("id" = Uuid, Path)),
    responses((status = 200, description = "The batch; one that had ended is unchanged", body = Batch)),
)]
pub async fn cancel_batch(
    api: State,
    Operator(caller): Operator,
    Path(id): Path<Uuid>,
) -> Result<Json<Batch>> {
    batches::cancel(&api, &caller, id).await.map(Json)
}

/// Run an ended batch's failed and cancelled tasks again
#[utoipa::path(
    post, path = "/v1/batches/{id}/rerun", tag = "batches", security(("token" = ["operator"])),
    params(("id" = Uuid, Path), ("Idempotency-Key" = Option<String>, Header, description = "A repeat with the same key gives the first new batch.")),
    responses((status = 201, description = "A new batch of them", body = Batch)),
)]
pub async fn rerun_batch(
    api: State,
    Operator(caller): Operator,
    Path(id): Path<Uuid>,
    headers: HeaderMap,
) -> Result<(StatusCode, Json<Batch>)> {
    Ok((
        StatusCode::CREATED,
        Json(create::rerun(&api, &caller, id, idempotency_key(&headers)?).await?),
    ))
}

/// Get an ended batch's report
#[utoipa::path(
    get, path = "/v1/batches/{id}/report", tag = "batches", security(("token" = ["viewer"])), params(("id" = Uuid, Path), BatchReportQuery),
    responses((status = 200, description = "One case a task", content((String = "application/xml"), (String = "text/html"), (String = "text/csv")))),
)]
pub async fn get_batch_report(
    api: State,
    Viewer(caller): Viewer,
    Path(id): Path<Uuid>,
    Query(query): Query<BatchReportQuery>,
) -> Result<Response> {
    let scope = &caller.scope;
    Ok(match query.format.unwrap_or_default() {
        BatchReportFormat::Junit => {
            let (batch, cases) = report::of(&api, scope, id).await?;
            sandboxed("application/xml", junit::write(&batch, &cases)?)
        }
        BatchReportFormat::Html => {
            let (batch, cases) = report::of(&api, scope, id).await?;
            sandboxed(
                "text/html; charset=utf-8",
                page::write(&api, scope, &batch, cases).await?,
            )
        }
        BatchReportFormat::Csv => {
            let lines = results::csv(api.0.clone(), scope, id).await?;
            let lines = lines.map_err(|_| std::io::Error::other("the results could not be read"));
            sandboxed("text/csv; charset=utf-8", Body::from_stream(lines))
        }
    })
}

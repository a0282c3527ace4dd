//! `/v1/batches` and `/v1/schedules`.

use std::time::Duration;

use reqwest::Method;
use tapfleet_protocol::{
    Batch, BatchQuery, BatchReportFormat, BatchReportQuery, BatchRequest, BatchWaitQuery, Page,
    PageQuery, Schedule, ScheduleRequest, TaskQuery, TaskStatus, TaskSummary,
};
use uuid::Uuid;

use crate::{Client, REQUEST_TIMEOUT, Result, all_pages, fetch, fetch_text, keyed, send};

#[doc(hidden)]
impl Client {
    /// With a key, a repeat of the same request gives the first batch and makes no second one.
    pub async fn submit_batch(
        &self,
        request: &BatchRequest,
        idempotency_key: Option<&str>,
    ) -> Result<Batch> {
        fetch(keyed(
            self.request(Method::POST, &["v1", "batches"]).json(request),
            idempotency_key,
        ))
        .await
    }

    pub async fn batches(&self, query: &BatchQuery) -> Result<Page<Batch>> {
        fetch(self.request(Method::GET, &["v1", "batches"]).query(query)).await
    }

    /// It waits up to `wait_s` for the batch's end.
    pub async fn batch(&self, id: Uuid, wait_s: u32) -> Result<Batch> {
        let request = self
            .request(Method::GET, &["v1", "batches", &id.to_string()])
            .query(&BatchWaitQuery {
                wait_s: Some(wait_s),
            });
        fetch(request.timeout(REQUEST_TIMEOUT + Duration::from_secs(wait_s.into()))).await
    }

    /// All of a batch's tasks, or those that have this status.
    pub async fn batch_tasks(
        &self,
        id: Uuid,
        status: Option<TaskStatus>,
    ) -> Result<Vec<TaskSummary>> {
        all_pages(async |cursor| {
            self.tasks(&TaskQuery {
                batch: Some(id),
                status,
                cursor: cursor.and_then(|id| id.parse().ok()),
                limit: Some(1_000),
                ..TaskQuery::default()
            })
            .await
        })
        .await
    }

    pub async fn cancel_batch(&self, id: Uuid) -> Result<Batch> {
        fetch(self.request(Method::POST, &["v1", "batches", &id.to_string(), "cancel"])).await
    }

    pub async fn rerun_batch(&self, id: Uuid) -> Result<Batch> {
        fetch(self.request(Method::POST, &["v1", "batches", &id.to_string(), "rerun"])).await
    }

    pub async fn batch_report(&self, id: Uuid, format: BatchReportFormat) -> Result<String> {
        let request = self.request(Method::GET, &["v1", "batches", &id.to_string(), "report"]);
        fetch_text(request.query(&BatchReportQuery {
            format: Some(format),
        }))
        .await
    }

    pub async fn schedules(&self, query: &PageQuery) -> Result<Page<Schedule>> {
        fetch(self.request(Method::GET, &["v1", "schedules"]).query(query)).await
    }

    pub async fn schedule(&self, name: &str) -> Result<Schedule> {
        fetch(self.request(Method::GET, &["v1", "schedules", name])).await
    }

    pub async fn store_schedule(&self, name: &str, request: &ScheduleRequest) -> Result<Schedule> {
        fetch(
            self.request(Method::PUT, &["v1", "schedules", name])
                .json(request),
        )
        .await
    }

    pub async fn delete_schedule(&self, name: &str) -> Result<()> {
        send(self.request(Method::DELETE, &["v1", "schedules", name]))
            .await
            .map(drop)
    }
}

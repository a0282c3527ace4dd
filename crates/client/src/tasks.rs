//! `/v1/tasks`.

use std::time::Duration;

use bytes::Bytes;
use futures::{Stream, StreamExt};
use reqwest::Method;
use tapfleet_protocol::{
    ActionResult, Answer, Artifact, Event, EventQuery, Page, PageQuery, ReportFormat, ReportQuery,
    Step, Task, TaskQuery, TaskRequest, TaskSummary, WaitQuery,
};
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use crate::{
    Client, Error, REQUEST_TIMEOUT, Result, bytes_of, fetch, fetch_text, keyed, listen, send,
};

/// How long an event stream keeps trying to reconnect.
const OUTAGE_PATIENCE: Duration = Duration::from_secs(120);

impl Client {
    /// With a key, a repeat of the same request gives the first task and makes no second one.
    pub async fn submit(
        &self,
        request: &TaskRequest,
        idempotency_key: Option<&str>,
    ) -> Result<Task> {
        let post = self.request(Method::POST, &["v1", "tasks"]).json(request);
        fetch(keyed(post, idempotency_key)).await
    }

    #[doc(hidden)]
    pub async fn tasks(&self, query: &TaskQuery) -> Result<Page<TaskSummary>> {
        fetch(self.request(Method::GET, &["v1", "tasks"]).query(query)).await
    }

    pub async fn task(&self, id: Uuid, wait: WaitQuery) -> Result<Task> {
        let timeout = REQUEST_TIMEOUT + Duration::from_secs(wait.wait_s.unwrap_or(0).into());
        fetch(
            self.request(Method::GET, &["v1", "tasks", &id.to_string()])
                .query(&wait)
                .timeout(timeout),
        )
        .await
    }

    pub async fn cancel(&self, id: Uuid) -> Result<Task> {
        fetch(self.request(Method::POST, &["v1", "tasks", &id.to_string(), "cancel"])).await
    }

    pub async fn pause(&self, id: Uuid) -> Result<Task> {
        fetch(self.request(Method::POST, &["v1", "tasks", &id.to_string(), "pause"])).await
    }

    pub async fn resume(&self, id: Uuid) -> Result<Task> {
        fetch(self.request(Method::POST, &["v1", "tasks", &id.to_string(), "resume"])).await
    }

    /// Sends one action to a manual, paused or waiting task, and waits for as long as that takes.
    pub async fn act(
        &self,
        id: Uuid,
        action: &Step,
        idempotency_key: Option<&str>,
    ) -> Result<ActionResult> {
        let post = self
            .unbounded_request(Method::POST, &["v1", "tasks", &id.to_string(), "actions"])
            .json(action);
        fetch(keyed(post, idempotency_key)).await
    }

    pub async fn answer(&self, id: Uuid, answer: &Answer) -> Result<Task> {
        fetch(
            self.request(Method::POST, &["v1", "tasks", &id.to_string(), "answer"])
                .json(answer),
        )
        .await
    }

    /// The report of an ended task, as the text of that format.
    #[doc(hidden)]
    pub async fn report(&self, id: Uuid, format: ReportFormat) -> Result<String> {
        let request = self.request(Method::GET, &["v1", "tasks", &id.to_string(), "report"]);
        fetch_text(request.query(&ReportQuery {
            format: Some(format),
        }))
        .await
    }

    pub async fn events(&self, id: Uuid, query: EventQuery) -> Result<Page<Event>> {
        fetch(
            self.request(Method::GET, &["v1", "tasks", &id.to_string(), "events"])
                .query(&query),
        )
        .await
    }

    #[doc(hidden)]
    pub async fn artifacts(&self, id: Uuid, query: &PageQuery) -> Result<Page<Artifact>> {
        fetch(
            self.request(Method::GET, &["v1", "tasks", &id.to_string(), "artifacts"])
                .query(query),
        )
        .await
    }

    pub async fn artifact(&self, id: Uuid, name: &str) -> Result<Bytes> {
        bytes_of(
            send(self.request(
                Method::GET,
                &["v1", "tasks", &id.to_string(), "artifacts", name],
            ))
            .await?,
        )
        .await
    }

    /// A task's events from its first to its last, each once. It reconnects by itself, and skips types it does not know.
    pub fn follow(&self, id: Uuid) -> impl Stream<Item = Result<Event>> + Send + Unpin + use<> {
        let client = self.clone();
        Box::pin(async_stream::try_stream! {
            let (mut after, mut last_contact) = (0, Instant::now());
            loop {
                let request = client.unbounded_request(Method::GET, &["v1", "tasks", &id.to_string(), "events", "stream"]);
                match listen(request.header("last-event-id", after)).await {
                    Ok(mut stream) => {
                        while let Some(data) = stream.next().await {
                            let event = match serde_json::from_str::<Event>(&data) {
                                Ok(event) => event,
                                Err(error) => {
                                    after = past_unknown(&data, error)?;
                                    continue;
                                }
                            };
                            let is_last = event.body.is_ending();
                            after = event.seq;
                            yield event;
                            if is_last {
                                return;
                            }
                        }
                        last_contact = Instant::now();
                    }
                    Err(error) if error.is_transient() && last_contact.elapsed() < OUTAGE_PATIENCE => {}
                    Err(error) => Err(error)?,
                }
                sleep(Duration::from_millis(250)).await;
            }
        })
    }
}

/// The number of an event that this version cannot read. An ending cannot be passed over, since nothing follows it.
fn past_unknown(data: &str, error: serde_json::Error) -> Result<i64> {
    let event: serde_json::Value = serde_json::from_str(data).unwrap_or_default();
    let is_ending = ["task.succeeded", "task.failed", "task.cancelled"]
        .iter()
        .any(|ending| event["type"] == *ending);
    event["seq"]
        .as_i64()
        .filter(|_| !is_ending)
        .ok_or_else(|| Error::Unreadable(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_event_is_passed_over_and_an_unknown_ending_is_an_error() {
        let past =
            |data: &str| past_unknown(data, serde_json::from_str::<Event>(data).unwrap_err()).ok();
        assert_eq!(past(r#"{"seq": 7, "type": "task.dreamed"}"#), Some(7));
        assert_eq!(
            past(r#"{"seq": 8, "type": "task.failed", "data": {"error": {"code": "new"}}}"#),
            None
        );
    }
}

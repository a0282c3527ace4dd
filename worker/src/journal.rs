//! Delivers a task's journal to the API: events one by one and in its way, screenshots beside it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, AtomicU32, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use bytes::Bytes;
use futures::TryFutureExt;
use tapfleet_agent::{Journal, Refusal};
use tapfleet_protocol::{
    EventBody,
    worker::{Entry, NOT_NOW, STALE_FENCE, TASK_STOPPING},
};
use tapfleet_screen::{Frame, Picture};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tracing::Instrument;

use crate::{Process, lease::Lease, retry::persist};

/// Each one holds a whole frame, so this bounds the memory that a slow link can take.
const MOST_UPLOADS: usize = 8;
/// How long the end of a task waits for its last screenshots.
const LAST_UPLOADS: Duration = Duration::from_secs(5);

pub struct ApiJournal {
    process: Arc<Process>,
    lease: Arc<Lease>,
    entries: AtomicI64,
    screenshots: AtomicU32,
    uploads: TaskTracker,
    finished: CancellationToken,
}

impl ApiJournal {
    pub fn new(process: Arc<Process>, lease: Arc<Lease>) -> Self {
        let (entries, screenshots) = (AtomicI64::new(1), AtomicU32::new(1));
        Self { process, lease, entries, screenshots, uploads: TaskTracker::new(), finished: CancellationToken::new() }
    }

    pub async fn finish(&self) {
        self.uploads.close();
        drop(tokio::time::timeout(LAST_UPLOADS, self.uploads.wait()).await);
        self.finished.cancel();
    }
}

#[async_trait]
impl Journal for ApiJournal {
    async fn record(&self, body: EventBody) -> Result<(), Refusal> {
        let entry = Entry { seq: self.entries.fetch_add(1, Ordering::Relaxed), body };
        persist(&self.lease.stop, || self.process.api.record(self.lease.fence, &entry)).await.map_err(|error| {
            if error.code() == Some(NOT_NOW) {
                return Refusal::NotNow;
            }
            if !matches!(error.code(), Some(STALE_FENCE | TASK_STOPPING)) {
                tracing::warn!(
                    fence = self.lease.fence,
                    "an event could not be journalled, so the task stops: {error}"
                );
            }
            Refusal::Stopped
        })
    }

    fn keep(&self, frame: Arc<Frame>) -> Option<String> {
        if self.uploads.len() >= MOST_UPLOADS {
            return None;
        }
        let name = format!("{}-{:04}.jpg", self.lease.fence, self.screenshots.fetch_add(1, Ordering::Relaxed));
        let (process, fence, give_up, stored_as) =
            (self.process.clone(), self.lease.fence, self.finished.clone(), name.clone());
        let upload = async move {
            let encoding = process.agent.encoding;
            let bytes =
                Bytes::from(tokio::task::spawn_blocking(move || Picture::encode(&frame, encoding)).await??.bytes);
            anyhow::Ok(persist(&give_up, || process.api.upload(fence, &stored_as, bytes.clone())).await?)
        };
        let upload = upload.inspect_err(move |error| tracing::warn!(fence, "a screenshot was lost: {error}"));
        self.uploads.spawn(upload.in_current_span());
        Some(name)
    }

    async fn store(&self, name: &str, bytes: Vec<u8>) -> bool {
        let stored = self.process.api.upload(self.lease.fence, name, bytes.into()).await;
        stored.inspect_err(|error| tracing::warn!(fence = self.lease.fence, "{name} was lost: {error}")).is_ok()
    }
}

//! Uploads artifacts straight to the store, for as long as this worker can reach it.

use std::{sync::Mutex, time::Duration};

use bytes::Bytes;
use tapfleet_client::{Error, StoreClient, WorkerClient};
use tapfleet_protocol::worker::{Fence, STALE_FENCE};
use tokio::time::Instant;

use crate::sync::lock;

/// After a failure, artifacts go through the API for this long.
const PAUSE: Duration = Duration::from_secs(300);

pub struct DirectUploads {
    store: StoreClient,
    failed_at: Mutex<Option<Instant>>,
}

impl DirectUploads {
    pub fn new(store: StoreClient) -> Self {
        Self {
            store,
            failed_at: Mutex::default(),
        }
    }

    /// Says whether the artifact is stored and listed.
    pub async fn put(&self, api: &WorkerClient, fence: Fence, name: &str, bytes: Bytes) -> bool {
        if lock(&self.failed_at).is_some_and(|at| at.elapsed() < PAUSE) {
            return false;
        }
        let Ok(Some(url)) = api.upload_url(fence, name).await else {
            return false;
        };
        let stored = match self.store.put(&url, bytes).await {
            Ok(()) => api.confirm_upload(fence, name).await,
            failed => failed,
        };
        stored.inspect_err(|error| self.pause(error)).is_ok()
    }

    fn pause(&self, error: &Error) {
        if error.code() != Some(STALE_FENCE)
            && lock(&self.failed_at).replace(Instant::now()).is_none()
        {
            tracing::info!(
                "screenshots go through the API, since the store did not take one: {error}"
            );
        }
    }
}

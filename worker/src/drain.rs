//! Lets the tasks under way finish before the process stops.

use std::time::Duration;

use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::state::WorkerState;

const INTERVAL: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Drain {
    pub signal: CancellationToken,
    /// What still runs after this long is handed back.
    pub time: Duration,
}

impl Drain {
    /// Returns when the signal has come, and then the last task has ended or the time is up.
    pub(crate) async fn run(&self, worker: &WorkerState) {
        self.signal.cancelled().await;
        if self.time.is_zero() {
            return;
        }
        tracing::info!(
            "draining for up to {} s; a second signal stops at once",
            self.time.as_secs()
        );
        // It is asked again and again, since a device that is attached meanwhile would take work.
        let emptied = async {
            while worker
                .api
                .drain()
                .await
                .unwrap_or_else(|_| !worker.leases.live().is_empty())
            {
                sleep(INTERVAL).await;
            }
        };
        drop(timeout(self.time, emptied).await);
    }
}

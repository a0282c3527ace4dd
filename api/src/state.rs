//! What all requests and sweeps of a replica share.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use governor::DefaultKeyedRateLimiter;
use object_store::ObjectStore;
use sqlx::{PgPool, PgTransaction};
use tapfleet_protocol::Limits;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{
    bus::{self, Bus},
    capacity::Capacity,
    config::Retention,
    db::{self, DemotionDetector},
    destinations::Destinations,
    metrics::Metrics,
    oidc::Provider,
    restore::watch::RestoreDetector,
    store::UploadSigner,
    vault::Vault,
};

/// One replica.
pub struct Api {
    pub(crate) db: PgPool,
    pub(crate) demotion_detector: DemotionDetector,
    pub(crate) bus: Bus,
    pub(crate) store: Box<dyn ObjectStore>,
    pub(crate) upload_signer: Option<UploadSigner>,
    pub(crate) provider: Option<Provider>,
    pub(crate) lease: Duration,
    pub(crate) manual_idle: Duration,
    pub(crate) mcp_origins: Vec<String>,
    pub(crate) allows_plain_http: bool,
    pub(crate) limits: Limits,
    pub(crate) capacity: Capacity,
    pub(crate) retention: Retention,
    pub(crate) quarantine_after: u16,
    pub(crate) vault: Vault,
    pub(crate) destinations: Destinations,
    pub(crate) metrics: Metrics,
    /// For each credential that this replica has accepted, by its hash: cancelled when it is
    /// revoked or expires.
    pub(crate) revocations: Mutex<HashMap<Vec<u8>, CancellationToken>>,
    pub(crate) restore_detector: Arc<RestoreDetector>,
    /// How many more tasks a queue with this limit may get before it is counted again, since
    /// counting reads all of it.
    pub(crate) queue_quotas: Mutex<HashMap<(Queue, usize), usize>>,
    pub(crate) request_rate: DefaultKeyedRateLimiter<Uuid>,
    /// Ends streams and long waits, which would otherwise keep the replica from stopping.
    pub(crate) stopping: CancellationToken,
}

#[derive(PartialEq, Eq, Hash)]
pub enum Queue {
    OfToken(Uuid),
    OfTeam(String),
}

impl Api {
    pub(crate) async fn begin(&self) -> sqlx::Result<PgTransaction<'static>> {
        db::begin(&self.db).await
    }

    pub(crate) async fn begin_keyed(&self) -> sqlx::Result<PgTransaction<'static>> {
        db::begin_keyed(&self.db).await
    }

    /// Whether to look again: false once the deadline has passed, or the replica is stopping.
    pub(crate) async fn wait_for_news(
        &self,
        news: &mut bus::Subscription,
        deadline: Instant,
    ) -> bool {
        matches!(
            self.stopping
                .run_until_cancelled(timeout_at(deadline, news.woken()))
                .await,
            Some(Ok(()))
        )
    }
}

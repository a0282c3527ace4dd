//! Tapfleet's control plane. Replicas keep no state of their own, so any number can run.
//!
//! `http` and `mcp` are thin: they authorize, unpack and call one function of `service` (what users ask for) or of `dispatch`
//! (what workers and sweeps do). Every change of a task's status is made in [`transitions`].

mod bus;
mod capacity;
mod dispatch;
mod error;
mod http;
mod json_stats;
mod locks;
mod mcp;
mod metrics;
mod restore;
mod service;
mod store;
mod transitions;
mod vault;

use std::{
    num::NonZeroU32,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use anyhow::Context;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
pub use http::{openapi::document as openapi, serve::Tls};
use object_store::ObjectStore;
pub use restore::{Doubt, Findings, Keep, Restore};
pub use service::{retention::Retention, tokens::generate_secret};
use sqlx::{Connection, Executor, PgConnection, PgPool, postgres::PgPoolOptions};
pub use store::Location;
use tapfleet_protocol::{Limits, Role, Secret};
use tapfleet_queue::Redis;
use tokio::{
    net::TcpListener,
    time::{Instant, timeout, timeout_at},
};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{
    bus::Bus,
    capacity::Capacity,
    metrics::Metrics,
    restore::watch::{self, RestoreDetector},
    service::{
        callers::Revocations, queue_limit::QueueQuotas, webhooks::destination::Destinations,
    },
    vault::Vault,
};

/// A replica that freezes in a transaction must not keep its locks for anything like a lease.
const SESSION_SETTINGS: &str = "set idle_in_transaction_session_timeout = '5s'";

pub struct Config {
    pub database_url: String,
    pub redis_url: String,
    /// In PEM, for a Redis or a webhook's receiver whose certificate is not a public one.
    pub authority: Option<Vec<u8>>,
    pub artifacts: Location,
    pub retention: Retention,
    /// The private networks that webhooks may lead to.
    pub webhook_networks: Vec<ipnet::IpNet>,
    /// How many tasks in a row may lose a device before it gets no more. 0 is any number.
    pub quarantine_after: u16,
    pub lease: Duration,
    /// How long a manual task keeps its device without being used.
    pub manual_idle: Duration,
    /// The web origins whose pages may call `/mcp`.
    pub mcp_origins: Vec<String>,
    /// Lets a test of a stored model send its key over a network unencrypted.
    pub allows_plain_http: bool,
    pub limits: Limits,
    /// The first seals secrets, and those under another are moved to it at the start.
    pub secret_keys: Vec<Secret>,
}

/// One replica.
pub struct Api {
    db: PgPool,
    bus: Bus,
    store: Box<dyn ObjectStore>,
    lease: Duration,
    manual_idle: Duration,
    mcp_origins: Vec<String>,
    allows_plain_http: bool,
    limits: Limits,
    capacity: Capacity,
    retention: Retention,
    quarantine_after: u16,
    vault: Vault,
    destinations: Destinations,
    metrics: Metrics,
    revocations: Revocations,
    restore_detector: Arc<RestoreDetector>,
    queue_quotas: QueueQuotas,
    request_rate: DefaultKeyedRateLimiter<Uuid>,
    /// Ends streams and long waits, which would otherwise keep the replica from stopping.
    stopping: CancellationToken,
}

impl Api {
    /// Connects to Postgres and migrates it.
    pub async fn open(config: Config) -> anyhow::Result<Arc<Self>> {
        connect_and_migrate(&config.database_url)
            .await?
            .close()
            .await?;
        let restore_detector = Arc::<RestoreDetector>::default();
        let on_connect = restore_detector.clone();
        let pool = PgPoolOptions::new()
            .max_connections(16)
            .acquire_timeout(Duration::from_secs(3))
            .test_before_acquire(false)
            .after_connect(move |connection, _| {
                let restore_detector = on_connect.clone();
                Box::pin(async move {
                    connection.execute(SESSION_SETTINGS).await?;
                    // Another database may answer at the same address by now.
                    restore_detector.check(connection).await.map(drop)
                })
            });
        let db = pool
            .connect(&config.database_url)
            .await
            .context("Postgres cannot be reached: check DATABASE_URL")?;

        let authority = config.authority.as_deref();
        let redis =
            Redis::open(&config.redis_url, authority).context("REDIS_URL is not a Redis URL")?;
        let rate = u32::try_from(config.limits.requests_per_s)
            .ok()
            .and_then(NonZeroU32::new)
            .unwrap_or(NonZeroU32::MAX);
        let store = store::open(config.artifacts, &db).await?;
        let api = Self {
            db,
            bus: Bus::new(redis),
            store,
            lease: config.lease,
            manual_idle: config.manual_idle,
            mcp_origins: config.mcp_origins,
            allows_plain_http: config.allows_plain_http,
            limits: config.limits,
            capacity: Capacity::default(),
            retention: config.retention,
            quarantine_after: config.quarantine_after,
            destinations: Destinations::new(&config.webhook_networks, authority)
                .context("webhooks cannot be set up")?,
            metrics: Metrics::default(),
            revocations: Revocations::default(),
            restore_detector,
            queue_quotas: QueueQuotas::default(),
            vault: Vault::new(&config.secret_keys),
            request_rate: RateLimiter::keyed(Quota::per_second(rate)),
            stopping: CancellationToken::new(),
        };
        if let Err(error) = watch::exchange(&api).await {
            tracing::warn!(
                "until the object store answers, a restored copy of Postgres's files goes unnoticed: {error:#}"
            );
        }
        watch::doubt(&api)
            .await
            .map_err(|error| anyhow::anyhow!("{error}"))?;
        service::rotation::reseal_all(&api)
            .await
            .map_err(|error| anyhow::anyhow!("secrets cannot be moved to the new key: {error}"))?;
        Ok(Arc::new(api))
    }

    /// Makes `secret` the token that is named after its role. It gives false if that secret has been revoked.
    pub async fn install_token(&self, role: Role, secret: &str) -> anyhow::Result<bool> {
        service::tokens::ensure(&self.db, role, secret)
            .await
            .context("the first token cannot be stored")
    }

    /// Fails if the database has been restored, and no operator has confirmed it.
    pub async fn require_confirmed(&self) -> anyhow::Result<()> {
        match watch::doubt(self)
            .await
            .map_err(|error| anyhow::anyhow!("{error}"))?
        {
            Some(doubt) => anyhow::bail!("{} ({doubt})", restore::STANDING_STILL),
            None => Ok(()),
        }
    }

    /// Whether to look again: false once the deadline has passed, or the replica is stopping.
    async fn wait_for_news(&self, news: &mut bus::Subscription, deadline: Instant) -> bool {
        matches!(
            self.stopping
                .run_until_cancelled(timeout_at(deadline, news.woken()))
                .await,
            Some(Ok(()))
        )
    }

    /// Serves and sweeps until `stop`, and then lets the requests under way finish.
    pub async fn serve(
        self: Arc<Self>,
        listener: TcpListener,
        tls: Option<Tls>,
        stop: CancellationToken,
    ) -> anyhow::Result<()> {
        let server = http::serve::serve(http::router(self.clone()), listener, tls, stop.clone());
        let wind_down = async {
            stop.cancelled().await;
            self.stopping.cancel();
            tokio::time::sleep(Duration::from_secs(5)).await;
        };
        let served = tokio::select! {
            served = server => served.context("the API stopped serving"),
            () = self.bus.listen() => Ok(()),
            () = watch::unless_in_doubt(&self, || dispatch::sweep::forever(&self)) => Ok(()),
            () = watch::keep_storing(&self) => Ok(()),
            () = wind_down => Ok(()),
        };
        // The next start must know of the last writes too.
        let last_writes = async {
            drop((
                service::audit::publish(&self).await,
                watch::doubt(&self).await,
            ));
            watch::exchange(&self).await
        };
        drop(timeout(Duration::from_secs(2), last_writes).await);
        served
    }
}

async fn connect_and_migrate(database_url: &str) -> anyhow::Result<PgConnection> {
    // A pool waits for a Postgres that is still starting.
    let pool = PgPoolOptions::new()
        .acquire_timeout(Duration::from_secs(3))
        .connect(database_url)
        .await;
    let pool = pool.context("Postgres cannot be reached: check DATABASE_URL")?;
    sqlx::migrate!("../migrations")
        .run(&pool)
        .await
        .context("the database cannot be migrated")?;
    Ok(pool.acquire().await?.detach())
}

/// For a statement that takes no time, unless Postgres or the link to it has fallen silent.
async fn with_timeout<T, E>(statement: impl Future<Output = Result<T, E>>) -> Result<T, E>
where
    E: From<sqlx::Error>,
{
    timeout(Duration::from_secs(5), statement)
        .await
        .unwrap_or_else(|_| Err(sqlx::Error::PoolTimedOut.into()))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! Tapfleet's control plane. Replicas keep no state of their own, so any number can run.
//!
//! `http` and `mcp` are thin: they authorize, unpack and call one function of `service` (what users ask for) or of `dispatch`
//! (what workers and sweeps do). Every change to a task goes through [`ledger::Ledger`].

mod bus;
mod dispatch;
mod error;
mod http;
mod ledger;
mod mcp;
mod service;
mod vault;

use std::{num::NonZeroU32, path::PathBuf, sync::Arc, time::Duration};

use anyhow::Context;
use axum::serve::ListenerExt;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
pub use http::openapi::document as openapi;
use object_store::{ObjectStore, local::LocalFileSystem};
pub use service::tokens::generate_secret;
use sqlx::{PgPool, postgres::PgPoolOptions};
use tapfleet_protocol::{Limits, Role, Secret};
use tapfleet_queue::Redis;
use tokio::{
    net::TcpListener,
    time::{Instant, timeout_at},
};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{bus::Bus, vault::Vault};

pub struct Config {
    pub database_url: String,
    pub redis_url: String,
    /// Every replica must see the same folder.
    pub artifacts_dir: PathBuf,
    pub lease: Duration,
    /// How long a manual task keeps its device without being used.
    pub manual_idle: Duration,
    /// The web origins whose pages may call `/mcp`.
    pub mcp_origins: Vec<String>,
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
    limits: Limits,
    vault: Vault,
    request_rate: DefaultKeyedRateLimiter<Uuid>,
    /// Ends streams and long waits, which would otherwise keep the replica from stopping.
    stopping: CancellationToken,
}

impl Api {
    /// Connects to Postgres and migrates it.
    pub async fn open(config: Config) -> anyhow::Result<Arc<Self>> {
        let pool =
            PgPoolOptions::new().max_connections(16).acquire_timeout(Duration::from_secs(3)).test_before_acquire(false);
        let db = pool.connect(&config.database_url).await.context("Postgres cannot be reached: check DATABASE_URL")?;
        sqlx::migrate!("../migrations").run(&db).await.context("the database cannot be migrated")?;

        let redis = Redis::open(&config.redis_url).context("REDIS_URL is not a Redis URL")?;
        let folder = &config.artifacts_dir;
        std::fs::create_dir_all(folder)
            .with_context(|| format!("{} cannot be made: check artifacts_dir", folder.display()))?;
        let rate =
            u32::try_from(config.limits.requests_per_s).ok().and_then(NonZeroU32::new).unwrap_or(NonZeroU32::MAX);
        let api = Self {
            db,
            bus: Bus::new(redis),
            store: Box::new(LocalFileSystem::new_with_prefix(folder)?),
            lease: config.lease,
            manual_idle: config.manual_idle,
            mcp_origins: config.mcp_origins,
            limits: config.limits,
            vault: Vault::new(&config.secret_keys),
            request_rate: RateLimiter::keyed(Quota::per_second(rate)),
            stopping: CancellationToken::new(),
        };
        service::secrets::rotate(&api)
            .await
            .map_err(|error| anyhow::anyhow!("secrets cannot be moved to the new key: {error}"))?;
        Ok(Arc::new(api))
    }

    /// Makes `secret` the token that is named after its role. It gives false if that secret has been revoked.
    pub async fn install_token(&self, role: Role, secret: &str) -> anyhow::Result<bool> {
        service::tokens::ensure(&self.db, role, secret).await.context("the first token cannot be stored")?;
        let caller = service::tokens::authenticate(self, secret).await;
        Ok(caller.map_err(|error| anyhow::anyhow!("{error}"))?.is_some())
    }

    /// Whether to look again: false once the deadline has passed, or the replica is stopping.
    async fn hears_of(&self, news: &mut bus::Subscription, deadline: Instant) -> bool {
        matches!(self.stopping.run_until_cancelled(timeout_at(deadline, news.woken())).await, Some(Ok(())))
    }

    /// Serves and sweeps until `stop`, and then lets the requests under way finish.
    pub async fn serve(self: Arc<Self>, listener: TcpListener, stop: CancellationToken) -> anyhow::Result<()> {
        // Nagle's algorithm would hold each small event back for an acknowledgement.
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let server =
            axum::serve(listener, http::router(self.clone())).with_graceful_shutdown(stop.clone().cancelled_owned());
        let wind_down = async {
            stop.cancelled().await;
            self.stopping.cancel();
            tokio::time::sleep(Duration::from_secs(5)).await;
        };
        tokio::select! {
            served = server => served.context("the API stopped serving"),
            () = self.bus.listen() => Ok(()),
            () = dispatch::sweep::forever(&self) => Ok(()),
            () = wind_down => Ok(()),
        }
    }
}

//! Starts a replica, runs it and stops it.

use std::{
    num::NonZeroU32,
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::Context;
use governor::{Quota, RateLimiter};
use sqlx::{Connection, PgPool, postgres::PgPoolOptions};
use tapfleet_protocol::Role;
use tapfleet_queue::Redis;
use tokio::{net::TcpListener, time::timeout};
use tokio_util::sync::CancellationToken;

use crate::{
    Api, background,
    bus::Bus,
    capacity::Capacity,
    config::Config,
    db::{self, DemotionDetector, connect_and_migrate},
    destinations::Destinations,
    http::{self, serve::Tls},
    metrics::Metrics,
    oidc::Provider,
    restore::{self, watch::RestoreDetector},
    service, store,
    vault::Vault,
};

impl Api {
    /// Connects to Postgres and migrates it.
    pub async fn open(config: Config) -> anyhow::Result<Arc<Self>> {
        connect_and_migrate(&config.database_url)
            .await?
            .close()
            .await?;
        let restore_detector = Arc::<RestoreDetector>::default();
        let demotion_detector = DemotionDetector::default();
        let db = connect_pool(&config, restore_detector.clone(), demotion_detector.clone()).await?;

        let authority = config.authority.as_deref();
        let redis =
            Redis::open(&config.redis_url, authority).context("REDIS_URL is not a Redis URL")?;
        let rate = u32::try_from(config.limits.requests_per_s)
            .ok()
            .and_then(NonZeroU32::new)
            .unwrap_or(NonZeroU32::MAX);
        let provider = config
            .oidc
            .map(|oidc| Provider::new(oidc, authority))
            .transpose()?;
        let (store, upload_signer) = store::open(config.artifacts, &db).await?;
        let api = Self {
            db,
            demotion_detector,
            bus: Bus::new(redis),
            store,
            upload_signer,
            provider,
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
            revocations: Mutex::default(),
            restore_detector,
            queue_quotas: Mutex::default(),
            vault: Vault::new(&config.secret_keys),
            request_rate: RateLimiter::keyed(Quota::per_second(rate)),
            stopping: CancellationToken::new(),
        };
        if let Err(error) = api.restore_detector.exchange(&*api.store).await {
            tracing::warn!(
                "until the object store answers, a restored copy of Postgres's files goes unnoticed: {error:#}"
            );
        }
        api.restore_detector
            .doubt(&api.db)
            .await
            .map_err(|error| anyhow::anyhow!("{error}"))?;
        service::rotation::reseal_all(&api)
            .await
            .map_err(|error| anyhow::anyhow!("secrets cannot be moved to the new key: {error}"))?;
        Ok(Arc::new(api))
    }

    /// Makes `secret` the token that is named after its role. It gives false if that secret has
    /// been revoked.
    pub async fn install_token(&self, role: Role, secret: &str) -> anyhow::Result<bool> {
        service::tokens::ensure(&self.db, role, secret)
            .await
            .context("the first token cannot be stored")
    }

    /// Fails if the database has been restored, and no operator has confirmed it.
    pub async fn require_confirmed(&self) -> anyhow::Result<()> {
        match self
            .restore_detector
            .doubt(&self.db)
            .await
            .map_err(|error| anyhow::anyhow!("{error}"))?
        {
            Some(doubt) => anyhow::bail!("{} ({doubt})", restore::STANDING_STILL),
            None => Ok(()),
        }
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
        let detector = &self.restore_detector;
        let served = tokio::select! {
            served = server => served.context("the API stopped serving"),
            () = self.bus.listen() => Ok(()),
            () = detector.unless_in_doubt(&self.db, || background::run(&self)) => Ok(()),
            () = detector.keep_storing(&*self.store) => Ok(()),
            () = wind_down => Ok(()),
        };

        // The next start must know of the last writes too, as far as they can still be stored.
        let last_writes = async {
            let _ = service::audit_log::publish(&self).await;
            let _ = detector.doubt(&self.db).await;
            let _ = detector.exchange(&*self.store).await;
        };
        let _ = timeout(Duration::from_secs(2), last_writes).await;
        served
    }
}

async fn connect_pool(
    config: &Config,
    restore: Arc<RestoreDetector>,
    demotion: DemotionDetector,
) -> anyhow::Result<PgPool> {
    let stale = demotion.clone();
    let pool = PgPoolOptions::new()
        .max_connections(config.database_connections)
        .acquire_timeout(Duration::from_secs(3))
        .test_before_acquire(false)
        .before_acquire(move |_, about| {
            Box::pin(std::future::ready(Ok(!stale.predates(about.age))))
        })
        .after_connect(move |connection, _| {
            let (restore, demotion) = (restore.clone(), demotion.clone());
            Box::pin(async move {
                let checks = async {
                    demotion.check(&mut *connection).await?;
                    // Another database may answer at the same address by now.
                    restore.check(connection).await.map(drop)
                };
                // The pool logs this error, and gives its caller only a timeout.
                checks
                    .await
                    .map_err(|error| match db::pooler_advice(&error) {
                        Some(advice) => sqlx::Error::Configuration(advice.into()),
                        None => error,
                    })
            })
        });

    let pool = pool.connect_with(db::options(&config.database_url)?).await;
    pool.context("Postgres cannot be reached, or is read-only: check DATABASE_URL")
}

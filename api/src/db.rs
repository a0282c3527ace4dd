//! Connects to Postgres, and bounds the wait for it.

use std::time::Duration;

use anyhow::Context;
use sqlx::{PgConnection, postgres::PgPoolOptions};
use tokio::time::timeout;

pub async fn connect_and_migrate(database_url: &str) -> anyhow::Result<PgConnection> {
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
pub async fn with_timeout<T, E>(statement: impl Future<Output = Result<T, E>>) -> Result<T, E>
where
    E: From<sqlx::Error>,
{
    timeout(Duration::from_secs(5), statement)
        .await
        .unwrap_or_else(|_| Err(sqlx::Error::PoolTimedOut.into()))
}

//! Connects to Postgres, and bounds the wait for it.
//!
//! Nothing here outlasts a transaction, neither a setting nor a lock, since a pooler may give the next one another session.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::Context;
use sqlx::{
    PgConnection, PgExecutor, PgPool, PgTransaction,
    postgres::{PgConnectOptions, PgPoolOptions},
};
use tokio::time::{Instant, timeout};

use crate::{locks::Lock, sync::lock};

const UNREACHABLE: &str = "Postgres cannot be reached: check DATABASE_URL";
const POOLER_ADVICE: &str = "a pooler in front of Postgres must keep prepared statements: \
    use PgBouncer 1.21 or later, with max_prepared_statements = 200";

pub fn options(database_url: &str) -> anyhow::Result<PgConnectOptions> {
    let options: PgConnectOptions = database_url.parse().context(UNREACHABLE)?;
    // PgBouncer refuses it, and Postgres has not needed it since version 12.
    Ok(options.extra_float_digits(None))
}

pub async fn connect_and_migrate(database_url: &str) -> anyhow::Result<PgConnection> {
    // A pool waits for a Postgres that is still starting.
    let pool = PgPoolOptions::new()
        .acquire_timeout(Duration::from_secs(3))
        .connect_with(options(database_url)?)
        .await
        .context(UNREACHABLE)?;

    migrate(&pool).await.map_err(|error| {
        let mut causes = error.chain().filter_map(|it| it.downcast_ref());
        let remedy = match causes.find_map(pooler_advice) {
            Some(advice) => format!(", since {advice}"),
            None => String::new(),
        };
        error.context(format!("the database cannot be migrated{remedy}"))
    })?;
    Ok(pool.acquire().await?.detach())
}

/// The migrator's own lock is a session's. This one is held by a transaction on a second connection.
async fn migrate(pool: &PgPool) -> anyhow::Result<()> {
    let mut turn = pool
        .begin_with("begin; set local idle_in_transaction_session_timeout = 0")
        .await?;
    Lock::Migrations.take(&mut turn, "").await?;
    sqlx::migrate!("../migrations")
        .set_locking(false)
        .run(pool)
        .await?;
    Ok(turn.commit().await?)
}

/// For a prepared statement that was missing, or was there already.
pub fn pooler_advice(error: &sqlx::Error) -> Option<&'static str> {
    let code = error.as_database_error()?.code()?;
    (code == "26000" || code == "42P05").then_some(POOLER_ADVICE)
}

/// A replica that freezes in a transaction must not keep its locks for anything like a lease.
pub async fn begin(db: &PgPool) -> sqlx::Result<PgTransaction<'static>> {
    db.begin_with("begin; set local idle_in_transaction_session_timeout = '5s'")
        .await
}

/// For the statements that every task passes through, which find a few rows by their keys.
///
/// Given arrays, Postgres would plan each of them anew, and that takes longer than running it. A plan that is kept must
/// suit a table however much it grows, so it may only probe indexes.
pub async fn begin_keyed(db: &PgPool) -> sqlx::Result<PgTransaction<'static>> {
    let begin = "begin; set local idle_in_transaction_session_timeout = '5s'; \
        set local plan_cache_mode = force_generic_plan; set local jit = off; set local enable_seqscan = off; \
        set local enable_bitmapscan = off; set local enable_hashjoin = off; set local enable_mergejoin = off";
    db.begin_with(begin).await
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

/// Notices a primary that has become read-only. Its connections stay open, while its address leads to the new one.
#[derive(Clone, Default)]
pub struct DemotionDetector(Arc<Mutex<Option<Instant>>>);

impl DemotionDetector {
    /// Fails unless the connection can write.
    pub async fn check(&self, db: impl PgExecutor<'_>) -> sqlx::Result<()> {
        let is_read_only = sqlx::query_scalar!(
            r#"select current_setting('transaction_read_only')::bool as "it!""#
        );
        if is_read_only.fetch_one(db).await? {
            *lock(&self.0) = Some(Instant::now());
            return Err(std::io::Error::other("it is read-only, as a standby is").into());
        }
        Ok(())
    }

    /// Whether a connection of this age may lead to a primary that has been demoted.
    pub fn predates(&self, age: Duration) -> bool {
        lock(&self.0).is_some_and(|seen_at| age > seen_at.elapsed())
    }
}

/// One field of each row, as an array for `unnest`.
pub fn column<'a, Row, Field>(rows: &'a [Row], field: impl Fn(&'a Row) -> Field) -> Vec<Field> {
    rows.iter().map(field).collect()
}

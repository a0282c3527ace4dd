//! Postgres's advisory locks, for what has no row to lock. Each lasts until its transaction ends.

use sqlx::PgConnection;

/// Each kind is a space of its own, so no text of a user's can name another kind's lock. Replicas
/// of two versions must agree on the numbers.
#[derive(Clone, Copy)]
pub enum Lock {
    Selectors = 1,
    Audit = 2,
    BatchKey = 3,
    Goal = 4,
    CrashLoops = 8,
    Migrations = 9,
    Partitions = 10,
    Person = 11,
}

impl Lock {
    pub async fn take(self, tx: &mut PgConnection, name: &str) -> sqlx::Result<()> {
        sqlx::query!(
            "select from pg_advisory_xact_lock($1, hashtext($2))",
            self as i32,
            name
        )
        .execute(tx)
        .await?;
        Ok(())
    }
}

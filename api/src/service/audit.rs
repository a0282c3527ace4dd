//! Records who made a write that is not in a task's journal.

use serde_json::Value;
use sqlx::PgConnection;

/// Call it in the transaction that makes the write.
pub async fn record(tx: &mut PgConnection, actor: &str, action: &str, subject: &str, data: Value) -> sqlx::Result<()> {
    sqlx::query!(
        "insert into audit (actor, action, subject, data) values ($1, $2, $3, $4)",
        actor,
        action,
        subject,
        data
    )
    .execute(tx)
    .await?;
    Ok(())
}

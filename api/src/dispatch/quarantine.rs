//! Keeps a device that loses its tasks from getting more.

use sqlx::PgConnection;

use super::Worker;
use crate::{Api, error::Result};

/// A fault keeps the device from work until it is attached anew, and too many in a row until an
/// admin resumes it.
pub async fn judge(
    api: &Api,
    tx: &mut PgConnection,
    worker: &Worker,
    name: &str,
    fault: Option<&str>,
) -> Result<()> {
    let quarantine = fault.map(|fault| {
        format!("it is quarantined, since {} tasks in a row lost it ({fault}): mend it, and run `tapfleet devices resume {name}`", api.quarantine_after)
    });
    sqlx::query!(
        "update devices set fault = coalesce($3, fault), losses = case when $3 is null then 0 else losses + 1 end,
             quarantine = coalesce(quarantine, case when losses + 1 >= nullif($4, 0) then $5 end)
         where name = $1 and worker_id = $2 and ($3::text is not null or losses > 0)",
        name,
        worker.id,
        fault,
        i32::from(api.quarantine_after),
        quarantine
    )
    .execute(tx)
    .await?;
    Ok(())
}

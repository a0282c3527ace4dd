//! Keeps a loop over a long text from filling the database.

use tapfleet_protocol::{ErrorCode, EventBody, TaskError, grouped::LARGE_EVENT_BYTES};

use crate::{error::Result, transitions::LockedTask};

const MOST_BYTES: i64 = 256 << 20;

/// Counts an event. Past the bound, gives the error that its task is to end with.
pub async fn count(locked: &mut LockedTask<'_>, event: &EventBody) -> Result<Option<TaskError>> {
    let bytes = serde_json::to_vec(event)?.len();
    if bytes <= LARGE_EVENT_BYTES {
        return Ok(None);
    }
    let sum = sqlx::query_scalar!(
        "update leases set large_event_bytes = large_event_bytes + $2 where task_id = $1 returning large_event_bytes",
        locked.task.id,
        bytes as i64
    );
    let why = format!(
        "its steps have journalled over {} MiB of long texts: split the task",
        MOST_BYTES >> 20
    );
    Ok((sum.fetch_one(&mut *locked.tx).await? > MOST_BYTES)
        .then(|| TaskError::new(ErrorCode::MaxSteps, why)))
}

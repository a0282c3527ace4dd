//! Bounds how many tasks a token may have queued.

use sqlx::PgConnection;

use crate::{
    Api,
    caller::Caller,
    error::{Error, Result},
    sync::lock,
};

pub const QUEUE_FULL: &str = "queue_full";
/// A replica takes this share of the room that it has counted, and leaves the rest to other
/// replicas.
const SHARE: usize = 16;

/// Call it in the transaction that has added the tasks.
pub async fn check(api: &Api, tx: &mut PgConnection, caller: &Caller, added: usize) -> Result<()> {
    let (queue_quotas, most) = (&api.queue_quotas, api.limits.queued_tasks);
    if let Some(left) = lock(queue_quotas)
        .get_mut(&caller.token_id)
        .filter(|left| **left >= added)
    {
        *left -= added;
        return Ok(());
    }
    let queued = sqlx::query_scalar!(
        r#"select count(*) as "count!" from tasks where token_id = $1 and status = 'queued'"#,
        caller.token_id
    );
    let room = most.checked_sub(queued.fetch_one(tx).await?.unsigned_abs() as usize);
    lock(queue_quotas).insert(caller.token_id, room.unwrap_or(0) / SHARE);
    room.map(drop).ok_or_else(|| {
        let detail = format!(
            "over the limit of {most} queued tasks for a token: wait for some, cancel some, or raise limits.queued_tasks"
        );
        Error::too_many(QUEUE_FULL, detail)
    })
}

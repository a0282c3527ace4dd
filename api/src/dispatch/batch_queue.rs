//! Lets a batch's tasks into matching one at a time for each kind of device.
//!
//! A task counts as queued from when it is let in, so anyone else's task waits behind one of a
//! batch's at most.

use tapfleet_protocol::{ErrorCode, TaskError};
use uuid::Uuid;

use super::assign;
use crate::{
    Api,
    audit::SYSTEM,
    error::Result,
    transitions::{self, Ending},
};

/// Call it when a batch is new, or one of its tasks has ended. A failure is only logged: the next
/// sweep tries again.
pub async fn advance(api: &Api, batch: Uuid) {
    if let Err(error) = fill(api, batch).await {
        tracing::warn!(%batch, "a batch could not be advanced: {error}");
    }
}

pub(super) async fn fill(api: &Api, batch: Uuid) -> Result<()> {
    loop {
        let admitted = admit(api, batch).await?;
        if admitted.is_empty() {
            return Ok(());
        }
        for selector in admitted {
            assign::find_devices(api, selector, 1).await;
        }
    }
}

/// The batch's row lock is what holds it to its concurrency. Under it, tasks are only ever locked
/// without waiting.
async fn admit(api: &Api, batch: Uuid) -> Result<Vec<i64>> {
    let mut tx = api.begin().await?;
    let live = sqlx::query!(
        "select concurrency, cancelled_by, fail_fast from batches where id = $1 and finished_at is null for no key update",
        batch
    );
    let Some(live) = live.fetch_optional(&mut *tx).await? else {
        return Ok(Vec::new());
    };
    let failed = sqlx::query_scalar!(
        "select id from tasks where batch_id = $1 and status = 'failed' and $2 limit 1",
        batch,
        live.fail_fast
    );
    if failed.fetch_optional(&mut *tx).await?.is_some() || live.cancelled_by.is_some() {
        transitions::end_unplaced(
            &mut tx,
            live.cancelled_by.as_deref().unwrap_or(SYSTEM),
            batch,
            None,
            Ending::Cancelled,
        )
        .await?;
    }
    let admitted = sqlx::query_scalar!(
        r#"with admitted as materialized (
               select selector_id, queue_state from tasks where batch_id = $1 and finished_at is null and queue_state is distinct from 'held'
           ), heads as materialized (
               select head.id from batch_lanes lane
               cross join lateral (
                   select bool_or(d.idle) as has_idle
                   from selectors s join device_selectors ds on ds.selector_id = s.id join devices d on d.name = ds.device
                   where s.id = lane.selector_id and d.status in ('idle', 'busy')
                     and is_free_for(reserved_until, reserved_team, reserved_by, s.team, s.token)
               ) usable
               cross join lateral (
                   select id, priority from tasks
                   where batch_id = $1 and selector_id = lane.selector_id and queue_state = 'held' and eligible_at <= now()
                   order by priority desc, id limit 1 for no key update skip locked
               ) head
               where lane.batch_id = $1 and usable.has_idle is not null
                 and lane.selector_id not in (select selector_id from admitted where queue_state = 'ready')
               order by usable.has_idle desc, head.priority desc, head.id
               limit case when $2::int is not null then greatest(0, $2 - (select count(*) from admitted)) end
           )
           update tasks set queue_state = 'ready', eligible_at = now() where id in (select id from heads)
           returning selector_id as "selector!""#,
        batch,
        live.concurrency
    );
    let admitted = admitted.fetch_all(&mut *tx).await?;
    let ended = sqlx::query!(
        "update batches set finished_at = clock_timestamp() where id = $1
           and not exists (select from tasks where batch_id = $1 and status in ('queued', 'running', 'waiting', 'paused'))",
        batch
    );
    let has_ended = ended.execute(&mut *tx).await?.rows_affected() == 1;
    tx.commit().await?;
    if has_ended {
        api.bus.wake(batch);
    }
    Ok(admitted)
}

pub(super) async fn fail_stranded(api: &Api, batch: Uuid) -> Result<()> {
    let mut tx = api.begin().await?;
    let live = sqlx::query_scalar!(
        "select device_wait_s from batches where id = $1 for no key update",
        batch
    );
    let Some(wait_s) = live.fetch_optional(&mut *tx).await? else {
        return Ok(());
    };
    // Devices seem gone after an outage, until their workers are heard from again.
    let stranded = sqlx::query_scalar!(
        "with changed as (
             update batch_lanes lane set stranded_at = case when stranded_at is null then now() end
             where batch_id = $1 and (stranded_at is not null) = (exists (
                 select from device_selectors ds join devices d on d.name = ds.device
                 where ds.selector_id = lane.selector_id and d.status in ('idle', 'busy')
             ) or not exists (
                 select from tasks where batch_id = $1 and status = 'queued' and selector_id = lane.selector_id
                   and eligible_at <= now()
             )) returning selector_id
         )
         select selector_id from batch_lanes, sweep_clock
         where batch_id = $1 and selector_id not in (select selector_id from changed)
           and stranded_at <= now() - make_interval(secs => $2) and quiet_until <= now()",
        batch,
        f64::from(wait_s)
    );
    for selector in stranded.fetch_all(&mut *tx).await? {
        let why = format!(
            "no matching device was online and healthy for the batch's device_wait_s of {wait_s}"
        );
        transitions::end_unplaced(
            &mut tx,
            SYSTEM,
            batch,
            Some(selector),
            Ending::Failed(TaskError::new(ErrorCode::DeviceLost, why)),
        )
        .await?;
    }
    Ok(tx.commit().await?)
}

//! Repairs whatever a crash, a lost message or the passing of time left undone. Every replica
//! sweeps.

use tapfleet_protocol::{ErrorCode, TaskError, worker::Job};
use uuid::Uuid;

use super::{assign, batch_queue, commit, crash_loops};
use crate::{
    Api,
    audit::SYSTEM,
    error::Result,
    transitions::{self, Ending, LockedTask},
};

/// One row that cannot be dealt with must not hold up the rest on every pass. An outage does end
/// the pass.
fn skip_unless_outage(done: Result<()>) -> Result<()> {
    done.or_else(|error| {
        if error.is_outage() {
            Err(error)
        } else {
            Ok(())
        }
    })
}

/// A gap in the ticks is an outage. Workers get one lease to renew after it, and it is not charged
/// to running tasks.
pub async fn tick(api: &Api) -> Result<()> {
    sqlx::query!(
        "with last as (select now() - swept_at as gap from sweep_clock for update),
         outage as (select gap from last where gap > make_interval(secs => $1) / 3),
         excused as (update tasks set deadline = deadline + gap from outage where status in ('running', 'waiting', 'paused'))
         update sweep_clock set swept_at = now(),
             quiet_until = coalesce((select now() + make_interval(secs => $1) from outage), quiet_until)",
        api.lease.as_secs_f64()
    )
    .execute(&api.db)
    .await?;
    Ok(())
}

pub async fn may_expire(db: impl sqlx::PgExecutor<'_>, api: &Api) -> Result<bool> {
    let may = sqlx::query_scalar!(
        r#"select clock_timestamp() >= quiet_until and clock_timestamp() - swept_at <= make_interval(secs => $1) / 3 as "may!"
           from sweep_clock"#,
        api.lease.as_secs_f64()
    );
    Ok(may.fetch_one(db).await?)
}

pub async fn expire(api: &Api) -> Result<()> {
    if !may_expire(&api.db, api).await? {
        return Ok(());
    }
    // Devices go offline first, so that a task taken from one of a dead worker's is not handed to
    // its next.
    sqlx::query!(
        "with gone as (delete from workers where expires_at < now() returning id)
         update devices set attached = false where attached and worker_id in (select id from gone)"
    )
    .execute(&api.db)
    .await?;
    for fence in sqlx::query_scalar!("select fence from leases where expires_at < now() limit 500")
        .fetch_all(&api.db)
        .await?
    {
        skip_unless_outage(expire_lease(api, fence).await)?;
    }
    for task in sqlx::query_scalar!("select id from tasks where deadline < now() limit 500")
        .fetch_all(&api.db)
        .await?
    {
        skip_unless_outage(time_out(api, task).await)?;
    }
    Ok(())
}

async fn expire_lease(api: &Api, fence: i64) -> Result<()> {
    let Some(mut locked) = LockedTask::of_fence(&api.db, SYSTEM, fence).await? else {
        return Ok(());
    };
    // The lock settles the race with a late heartbeat. Nobody knows the device's state, so it must
    // be attached anew.
    let expired = sqlx::query_scalar!(
        r#"with lease as (select device, worker_id from leases where fence = $1 and expires_at < now() for update),
           detached as (
               update devices d set attached = false from lease where d.name = lease.device and d.worker_id = lease.worker_id
           )
           select device as "device!" from lease"#,
        fence
    );
    let Some(device) = expired.fetch_optional(&mut *locked.tx).await? else {
        return Ok(());
    };
    if !may_expire(&mut *locked.tx, api).await? {
        return Ok(());
    }
    tracing::warn!(task = %locked.task.id, device, "a lease expired");
    crash_loops::lose_worker(
        &mut locked,
        format!("the worker of {device} stopped renewing its lease"),
    )
    .await?;
    commit(api, locked).await
}

async fn time_out(api: &Api, task: uuid::Uuid) -> Result<()> {
    let mut locked = LockedTask::of_task(&api.db, SYSTEM, task).await?;
    if transitions::expire_question(&mut locked).await?
        || transitions::expire_pause(&mut locked).await?
    {
        return commit(api, locked).await;
    }
    let queued = sqlx::query_scalar!(
        r#"select status = 'queued' as "queued!" from tasks where id = $1 and deadline < now()"#,
        task
    );
    let ending = match queued.fetch_optional(&mut *locked.tx).await? {
        None => return Ok(()),
        Some(_) if locked.task.cancel_requested => Ending::Cancelled,
        Some(true) => Ending::Failed(TaskError::new(
            ErrorCode::Timeout,
            "no device took the task within its queue_timeout_s",
        )),
        Some(false) => Ending::Failed(TaskError::new(
            ErrorCode::Timeout,
            "the task ran past its timeout_s",
        )),
    };
    transitions::end(&mut locked, ending).await?;
    commit(api, locked).await
}

pub async fn match_queued(api: &Api) -> Result<()> {
    sqlx::query!(
        "update tasks set queue_state = 'ready' where id in (
             select id from tasks where queue_state = 'deferred' and eligible_at <= now()
             order by eligible_at limit 10000 for no key update skip locked
         )"
    )
    .execute(&api.db)
    .await?;

    let unclaimed = sqlx::query!(
        "select device, task_id, fence from leases where not claimed and assigned_at < now() - interval '500 ms'"
    );
    for lease in unclaimed.fetch_all(&api.db).await? {
        api.bus.push(
            &lease.device,
            Job {
                task: lease.task_id,
                fence: lease.fence,
            },
        );
    }

    let matchable = sqlx::query_scalar!(
        "select id from selectors s
         where exists (select from tasks where selector_id = s.id and queue_state = 'ready' offset 0)
           and exists (select from device_selectors ds join devices d on d.name = ds.device where ds.selector_id = s.id and d.idle offset 0)"
    );
    for selector in matchable.fetch_all(&api.db).await? {
        assign::find_devices(api, selector, usize::MAX).await;
    }
    Ok(())
}

pub async fn tend_batches(api: &Api) -> Result<()> {
    for batch in sqlx::query_scalar!("select id from batches where finished_at is null")
        .fetch_all(&api.db)
        .await?
    {
        skip_unless_outage(tend_batch(api, batch).await)?;
    }
    Ok(())
}

/// Also does what is too slow for every task's end: cancels, and gives up on devices that are gone.
pub async fn tend_batch(api: &Api, batch: Uuid) -> Result<()> {
    batch_queue::fail_stranded(api, batch).await?;
    batch_queue::fill(api, batch).await?;
    let cancelled = sqlx::query!(
        r#"select t.id, b.cancelled_by as "by!" from batches b join tasks t on t.batch_id = b.id
           where b.id = $1 and b.cancelled_by is not null and t.finished_at is null
             and t.queue_state is distinct from 'held' and not t.cancel_requested"#,
        batch
    );
    for task in cancelled.fetch_all(&api.db).await? {
        let mut locked = LockedTask::of_task(&api.db, &task.by, task.id).await?;
        transitions::cancel(&mut locked).await?;
        commit(api, locked).await?;
    }
    Ok(())
}

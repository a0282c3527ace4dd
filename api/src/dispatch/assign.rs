//! Matches queued tasks to idle devices.
//!
//! The transaction that queues a task or frees a device tries once itself. If that finds nothing,
//! matching runs again after the commit, so of two such commits at least one sees the other. A
//! failure then is only logged: the task is safe, and the next sweep tries again.

use sqlx::{PgConnection, PgExecutor};
use tapfleet_protocol::worker::Job;

use crate::{Api, error::Result};

/// How often in a row a match may be lost to a rival before it is left to the sweep.
const MOST_LOST_RACES: u32 = 32;

/// A new lease, which its worker may hear of once it is committed.
pub struct Leased {
    device: String,
    pub job: Job,
    selector: i64,
}

impl Leased {
    pub fn announce(&self, api: &Api) {
        api.bus.push(&self.device, self.job);
    }
}

pub async fn find_task(api: &Api, device: &str) {
    if let Err(error) = assign_best(api, &[device.to_owned()]).await {
        tracing::warn!(device, "matching failed: {error}");
    }
}

/// For one task that has just become ready. An older one of its selector may get the device
/// instead.
pub async fn find_device(api: &Api, selector: i64) {
    hand_out(api, selector, 1).await;
}

/// One try in the transaction that queues a task, which saves a commit where a device is idle.
pub async fn lease_idle(api: &Api, tx: &mut PgConnection, selector: i64) -> Result<Option<Leased>> {
    let idle = idle_devices(&mut *tx, selector).await?;
    if idle.is_empty() {
        Ok(None)
    } else {
        lease_best(api, tx, &idle).await
    }
}

/// Hands a selector's tasks to its idle devices, until one or the other runs out.
pub async fn find_devices(api: &Api, selector: i64) {
    hand_out(api, selector, usize::MAX).await;
}

async fn hand_out(api: &Api, selector: i64, most: usize) {
    if let Err(error) = drain(api, selector, most).await {
        tracing::warn!(selector, "matching failed: {error}");
    }
}

async fn drain(api: &Api, selector: i64, mut left: usize) -> Result<()> {
    let mut lost_races = 0;
    while left > 0 && lost_races < MOST_LOST_RACES {
        let idle = idle_devices(&api.db, selector).await?;
        if idle.is_empty() {
            break;
        }
        // The device picks, and not the task, so that a task of higher priority is never passed
        // over.
        match assign_best(api, &idle).await? {
            Some(served) => (left, lost_races) = (left - usize::from(served == selector), 0),
            None => lost_races += 1,
        }
    }
    Ok(())
}

/// The first few, real ones before simulated ones, if the selector has a task for them.
///
/// A selector of a few devices is read through, and for one of many the idle devices are.
async fn idle_devices(db: impl PgExecutor<'_>, selector: i64) -> Result<Vec<String>> {
    let idle = sqlx::query_scalar!(
        r#"with few as materialized (select device from device_selectors where selector_id = $1 limit 65)
           select name as "name!" from (
               (select d.name from few, lateral (select name, simulated from devices where name = few.device and idle offset 0) d
                where (select count(*) from few) <= 64 order by d.simulated, d.name limit 8)
               union all
               (select name from devices where (select count(*) from few) > 64 and idle
                  and exists (select from device_selectors where device = name and selector_id = $1 offset 0)
                order by simulated, name limit 8)
           ) idle where exists (select from tasks where selector_id = $1 and queue_state = 'ready')"#,
        selector
    );
    Ok(idle.fetch_all(db).await?)
}

/// Says of which selector the task was.
async fn assign_best(api: &Api, devices: &[String]) -> Result<Option<i64>> {
    Ok(lease_best(api, &api.db, devices)
        .await?
        .inspect(|leased| leased.announce(api))
        .map(|leased| leased.selector))
}

/// Gives one of these devices the best task that it can run, for one index probe of each selector
/// that the device meets.
///
/// Rivals all find the same devices. So one that is being assigned is waited for only if all the
/// others are too.
pub async fn lease_best(
    api: &Api,
    db: impl PgExecutor<'_>,
    devices: &[String],
) -> Result<Option<Leased>> {
    let assigned = sqlx::query!(
        r#"with unlocked as (
             select d.* from unnest($1::text[]) wanted, lateral (
                 select name, worker_id from devices where name = wanted and idle for no key update skip locked
             ) d limit 1
         ), awaited as (
             select name, worker_id from devices where name = $1[1] and idle and not exists (select from unlocked) for no key update
         ), device as (
             select * from unlocked union all select * from awaited
         ), ranked as materialized (
             select ds.selector_id from device join device_selectors ds on ds.device = device.name
             cross join lateral (
                 select priority, eligible_at, id from tasks where selector_id = ds.selector_id and queue_state = 'ready'
                 order by priority desc, eligible_at, id limit 1
             ) head
             order by head.priority desc, head.eligible_at, head.id
         ), best as materialized (
             select free.id from ranked cross join lateral (
                 select id from tasks where selector_id = ranked.selector_id and queue_state = 'ready'
                 order by priority desc, eligible_at, id limit 1 for no key update skip locked
             ) free limit 1
         ), task as (
             update tasks set queue_state = 'assigned' where id = (select id from best) returning id, selector_id
         )
         insert into leases (device, task_id, worker_id, expires_at)
         select device.name, task.id, device.worker_id, now() + make_interval(secs => $2) from device, task
         returning device, task_id, fence, (select selector_id from task) as "selector!""#,
        devices,
        api.lease.as_secs_f64()
    );
    Ok(assigned.fetch_optional(db).await?.map(|lease| Leased {
        device: lease.device,
        job: Job {
            task: lease.task_id,
            fence: lease.fence,
        },
        selector: lease.selector,
    }))
}

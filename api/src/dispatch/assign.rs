//! Matches queued tasks to idle devices.
//!
//! It runs after the commit that queued a task or freed a device, so of two such commits at least one sees the other.
//! A failure is only logged: the task is safe, and the next sweep tries again.

use tapfleet_protocol::worker::Job;
use uuid::Uuid;

use crate::{Api, error::Result};

/// How often in a row a match may be lost to a rival before it is left to the sweep.
const MOST_LOST_RACES: u32 = 32;

pub async fn find_task(api: &Api, device: &str) {
    if let Err(error) = assign_best(api, device).await {
        tracing::warn!(device, "matching failed: {error}");
    }
}

/// Hands a selector's tasks to its idle devices, until one or the other runs out or `wanted` has a device.
pub async fn find_devices(api: &Api, selector: i64, wanted: Option<Uuid>) {
    if let Err(error) = drain(api, selector, wanted).await {
        tracing::warn!(selector, "matching failed: {error}");
    }
}

async fn drain(api: &Api, selector: i64, wanted: Option<Uuid>) -> Result<()> {
    let mut lost_races = 0;
    while lost_races < MOST_LOST_RACES {
        let idle = sqlx::query_scalar!(
            "select d.name from devices d join device_selectors ds on ds.device = d.name
             where d.idle and ds.selector_id = $1
               and exists (select from tasks where selector_id = $1 and queue_state = 'ready')
             order by d.simulated, d.name limit 1",
            selector
        );
        let Some(device) = idle.fetch_optional(&api.db).await? else { break };
        // The device picks, and not the task, so that a task of higher priority is never passed over.
        match assign_best(api, &device).await? {
            Some(task) if Some(task) == wanted => break,
            Some(_) => lost_races = 0,
            None => lost_races += 1,
        }
    }
    Ok(())
}

/// Gives an idle device the best task that it can run. That costs one index probe for each selector that it meets.
async fn assign_best(api: &Api, device: &str) -> Result<Option<Uuid>> {
    let assigned = sqlx::query_as!(
        Job,
        "with device as (
             select name, worker_id from devices where name = $1 and idle for no key update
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
             update tasks set queue_state = 'assigned' where id = (select id from best) returning id
         )
         insert into leases (device, task_id, worker_id, expires_at)
         select device.name, task.id, device.worker_id, now() + make_interval(secs => $2) from device, task
         returning task_id as task, fence",
        device,
        api.lease.as_secs_f64()
    );
    let job = assigned.fetch_optional(&api.db).await?;
    Ok(job.inspect(|job| api.bus.push(device, *job)).map(|job| job.task))
}

//! Finds idle devices for queued tasks, and tasks for devices that have come free.
//!
//! The transaction that queues a task or frees a device tries once itself. If that finds nothing,
//! matching runs again after the commit, so of two such commits at least one sees the other. A
//! failure then is only logged: the task is safe, and the next sweep tries again.

use sqlx::{PgConnection, PgTransaction};

use super::leasing::{self, IfLocked, Leased};
use crate::{Api, error::Result};

/// How often in a row a match may be lost to a rival before it is left to the sweep.
const MOST_LOST_RACES: u32 = 32;
const DEVICES_AT_ONCE: usize = 128;

pub async fn find_task(api: &Api, device: &str) {
    find_tasks(api, &[device.to_owned()]).await;
}

pub async fn find_tasks(api: &Api, devices: &[String]) -> Vec<Leased> {
    let found = async { lease_and_commit(api, api.begin_keyed().await?, devices).await };
    let found = found
        .await
        .inspect_err(|error| tracing::warn!(?devices, "matching failed: {error}"));
    found.unwrap_or_default()
}

/// One try in the transaction that queues these many tasks of each selector, which saves a commit where devices are idle.
pub async fn lease_idle(
    api: &Api,
    tx: &mut PgConnection,
    added: &[(i64, usize)],
) -> Result<Vec<Leased>> {
    let mut idle = Vec::new();
    for (selector, tasks) in added {
        let mut found = idle_devices(tx, *selector, *tasks).await?;
        found.retain(|device| !idle.contains(device));
        idle.extend(found);
    }
    leasing::lease(api, tx, &idle, IfLocked::Skip).await
}

/// Hands up to `most` of a selector's tasks to its idle devices, the best first.
pub async fn find_devices(api: &Api, selector: i64, most: usize) -> Vec<Leased> {
    let mut leased = Vec::new();
    if let Err(error) = hand_out(api, selector, most, &mut leased).await {
        tracing::warn!(selector, "matching failed: {error}");
    }
    leased
}

async fn hand_out(api: &Api, selector: i64, most: usize, leased: &mut Vec<Leased>) -> Result<()> {
    let mut lost_races = 0;
    while leased.len() < most && lost_races < MOST_LOST_RACES {
        let mut tx = api.begin_keyed().await?;
        let idle = idle_devices(&mut tx, selector, most - leased.len()).await?;
        if idle.is_empty() {
            return Ok(tx.rollback().await?);
        }
        let new = lease_and_commit(api, tx, &idle).await?;
        lost_races = if new.is_empty() { lost_races + 1 } else { 0 };
        leased.extend(new.into_iter().filter(|it| it.selector == selector));
    }
    Ok(())
}

/// Without a lease there is nothing to wait for the disk for.
async fn lease_and_commit(
    api: &Api,
    mut tx: PgTransaction<'_>,
    devices: &[String],
) -> Result<Vec<Leased>> {
    let leased = leasing::lease(api, &mut tx, devices, IfLocked::AwaitFirst).await?;
    match leased.is_empty() {
        true => tx.rollback().await?,
        false => tx.commit().await?,
    }
    leased.iter().for_each(|it| it.announce(api));
    Ok(leased)
}

/// The first few, if the selector has a task for them and its team has room. Real ones come before simulated ones.
///
/// A selector of a few devices is read through, and for one of many the idle devices are.
async fn idle_devices(tx: &mut PgConnection, selector: i64, most: usize) -> Result<Vec<String>> {
    let idle = sqlx::query_scalar!(
        r#"with few as materialized (select device from device_selectors where selector_id = $1 limit 65)
           select idle.name as "name!" from selectors s join teams t on t.name = s.team, lateral (
               (select d.name from few, lateral (select * from devices where name = few.device and idle offset 0) d
                where (select count(*) from few) <= 64 and is_free_for(reserved_until, reserved_team, reserved_by, s.team, s.token)
                order by d.simulated, d.used_by <> s.team, d.name limit $2)
               union all
               (select name from devices where (select count(*) from few) > 64 and idle
                  and is_free_for(reserved_until, reserved_team, reserved_by, s.team, s.token)
                  and exists (select from device_selectors where device = name and selector_id = $1 offset 0)
                order by simulated, name limit $2)
           ) idle
           where s.id = $1 and (t.max_devices is null or (select count(*) from leases where team = t.name) < t.max_devices)
             and (select true from tasks where selector_id = $1 and queue_state = 'ready' order by priority desc, eligible_at, id limit 1)"#,
        selector,
        most.min(DEVICES_AT_ONCE) as i64
    );
    Ok(idle.fetch_all(tx).await?)
}

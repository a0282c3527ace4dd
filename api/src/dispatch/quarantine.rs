//! Keeps a device from getting more tasks if it loses them, or fails those that other devices pass.

use sqlx::PgConnection;
use uuid::Uuid;

use super::Worker;
use crate::{Api, error::Result};

/// For each device, of the failures that no pass elsewhere has answered.
const FAILURES_KEPT: i64 = 50;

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

/// Sets the device aside if it has passed nothing since several failures whose tasks then passed elsewhere.
///
/// A pass from before the failure proves nothing, since the app may have broken in between.
pub async fn note_failure(api: &Api, tx: &mut PgConnection, task: Uuid, name: &str) -> Result<()> {
    let noted = sqlx::query!(
        "with failed as (
             insert into device_failures (device, fingerprint)
             select d.name, fingerprint(t.team, t.request, d.facts->>'platform') from tasks t, devices d
             where t.id = $1 and d.name = $2 and not t.request ?| '{device,manual}' returning device
         ), forgotten as (
             delete from device_failures where id in (
                 select id from device_failures where device = $2 and not has_passed order by id desc offset $3 for update skip locked
             )
         )
         update devices set quarantine = coalesce(quarantine, $5) where name = (select device from failed) and $4 > 0
           and (select count(*) from device_failures where device = $2 and has_passed) >= greatest($4 - 1, 1)",
        task,
        name,
        FAILURES_KEPT,
        i32::from(api.quarantine_after),
        format!("it is set aside, since it keeps failing tasks that pass on other devices: mend it, and run `tapfleet devices resume {name}`")
    );
    Ok(noted.execute(tx).await.map(drop)?)
}

/// Clears the record of these tasks' devices. Each pass also counts against one failure of the same task on every other.
pub async fn note_successes(tx: &mut PgConnection, tasks: &[Uuid]) -> Result<()> {
    let noted = sqlx::query!(
        "with passed as materialized (
             select d.name, d.losses, fingerprint(t.team, t.request, d.facts->>'platform')
             from unnest($1::uuid[]) task, lateral (select team, request, device from tasks where id = task offset 0) t
                 join devices d on d.name = t.device
         ), forgiven as (
             update devices set losses = 0 where name = any(array(select name from passed where losses > 0))
         ), cleared as (
             delete from device_failures where id = any(array(
                 select id from device_failures where device = any(array(select name from passed)) for update skip locked
             ))
         )
         update device_failures set has_passed = true where id = any(array(
             select id from device_failures where id = any(array(
                 select min(id) from device_failures where not has_passed and fingerprint = any(array(select fingerprint from passed))
                   and device <> all(array(select name from passed)) group by device, fingerprint
             )) for update skip locked
         ))",
        tasks
    );
    Ok(noted.execute(tx).await.map(drop)?)
}

pub async fn after_failed_wipe(tx: &mut PgConnection, name: &str) -> Result<()> {
    let why = format!(
        "it is quarantined, since it could not be wiped for the next team: its worker's log says why. Mend it, and run `tapfleet devices resume {name}`"
    );
    let set = sqlx::query!(
        "update devices set quarantine = $2 where name = $1",
        name,
        why
    );
    Ok(set.execute(tx).await.map(drop)?)
}

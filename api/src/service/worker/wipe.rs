//! Hands a shared device to the next team, once its worker has wiped it.

use serde_json::json;
use tapfleet_protocol::{
    DEFAULT_TEAM, ErrorCode, TaskError,
    worker::{Fence, Wipe},
};

use crate::{
    Api,
    audit::{self, Actor},
    dispatch::{self, Worker, quarantine},
    error::{Error, Result},
    transitions,
};

/// A device that could not be wiped is quarantined, and the task goes back to the queue.
pub async fn report(api: &Api, worker: &Worker, fence: Fence, wipe: Wipe) -> Result<()> {
    let mut locked = worker.lock_task(api, fence).await?;
    let unclaimed = locked.lease.as_ref().filter(|lease| !lease.claimed);
    let device = unclaimed.ok_or_else(Error::stale_fence)?.device.clone();

    let Wipe::Done(apps) = wipe else {
        quarantine::after_failed_wipe(&mut locked.tx, &device).await?;
        let why = format!("{device} could not be wiped of another team's data");
        transitions::interrupt(&mut locked, TaskError::new(ErrorCode::DeviceLost, why)).await?;
        return dispatch::commit(api, locked).await;
    };
    // Hidden values go too, or the next team could show guesses and see which one is masked.
    let team = sqlx::query_scalar!(
        "with own as (select hardware_id from devices where name = $2 and $4),
         forgotten as (delete from hidden_values where device = $2 or hardware_id = (table own)),
         blank as (delete from exposures where device = $2 or hardware_id = (table own))
         update devices set used_by = (select team from leases where fence = $1), facts = jsonb_set(facts, '{apps}', $3)
         where name = $2 returning used_by",
        fence,
        device,
        json!(apps),
        // A team's own worker could claim any hardware.
        worker.caller.team() == DEFAULT_TEAM
    );
    let team = team.fetch_one(&mut *locked.tx).await?;
    let actor = Actor {
        team: &team,
        name: &worker.caller.name,
    };
    audit::record(&mut locked.tx, actor, "device.wiped", &device, json!({})).await?;
    dispatch::commit(api, locked).await
}

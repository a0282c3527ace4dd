//! Gives a device its one owner.

use serde_json::json;
use tapfleet_protocol::{
    ErrorCode, Labels, TaskError, check_labels, check_name, wire_name,
    worker::{Attach, DEVICE_IN_USE, Fence},
};

use super::{Worker, assign, commit, crash_loops, presence, selectors};
use crate::{
    Api, audit,
    error::{Error, Result},
    transitions::{self, LockedTask},
};

/// Takes the name and settles what its last holder left, whose lease keeps the device from work
/// until then.
pub async fn attach(api: &Api, worker: &Worker, name: &str, attach: Attach) -> Result<()> {
    check_name(name).map_err(|fault| fault.under("name"))?;
    check_labels(&attach.labels, &api.limits)?;
    if let Some(left) = take_name(api, worker, name, attach).await?
        && let Some(mut locked) = LockedTask::of_fence(&api.db, &worker.caller.name, left).await?
    {
        let why = format!("{name} was attached anew while it had the task");
        if locked.is_leased_to(worker.id) {
            transitions::interrupt(&mut locked, TaskError::new(ErrorCode::WorkerLost, why)).await?;
        } else {
            crash_loops::lose_worker(&mut locked, why).await?;
        }
        commit(api, locked).await?;
    }
    assign::find_task(api, name).await;
    Ok(())
}

/// One transaction, so that a device which is attached again never seems offline. Gives the fence
/// that was left on it.
async fn take_name(
    api: &Api,
    worker: &Worker,
    name: &str,
    attach: Attach,
) -> Result<Option<Fence>> {
    let Attach {
        facts,
        labels,
        replaces,
        fault,
    } = attach;
    let mut labels: Labels = facts.labels.clone().into_iter().chain(labels).collect();
    let hardware_id = Some(&facts.hardware_id).filter(|id| !id.is_empty());
    labels.insert("platform".to_owned(), wire_name(&facts.platform));
    let is_phone = matches!(
        facts.platform,
        tapfleet_protocol::Platform::Android | tapfleet_protocol::Platform::Ios
    );
    let kind = if is_phone { "phone" } else { "desktop" };
    labels.insert("tapfleet.kind".to_owned(), kind.to_owned());
    labels.insert("simulated".to_owned(), facts.simulated.to_string());

    let mut tx = api.begin().await?;
    selectors::serialize(&mut tx).await?;
    presence::renew(&mut tx, api, worker).await?;
    let replaced = replaces.map(|process| worker.sibling(process));
    sqlx::query!(
        "update devices set attached = false where hardware_id = $1 and worker_id = $2 and name <> $3",
        facts.hardware_id,
        replaced,
        name
    )
    .execute(&mut *tx)
    .await?;
    let other = sqlx::query_scalar!(
        "select name from devices where hardware_id = $1 and attached and name <> $2",
        facts.hardware_id,
        name
    );
    if let Some(other) = other.fetch_optional(&mut *tx).await? {
        return Err(in_use(format!(
            "the hardware of {name} is attached already, as {other}"
        )));
    }
    // A device that was not reached keeps what is known of it, and yields to a worker that does
    // reach it. A shared one that comes back under another name still has its last team's data.
    let taken = sqlx::query_scalar!(
        "insert into devices as d (name, token_id, worker_id, hardware_id, simulated, facts, worker_labels, fault, attached, team, used_by)
         values ($1, $2, $3, $4, $5, $6, $7, $8, true, $10,
                 coalesce((select used_by from devices where hardware_id = $4 and team is null limit 1), $10))
         on conflict (name) do update set token_id = $2, worker_id = $3, hardware_id = $4, attached = true, leaving = false, fault = $8,
             simulated = case when $4 is null then d.simulated else $5 end,
             facts = case when $4 is null then d.facts else $6 end,
             worker_labels = case when $4 is null then $7 || d.worker_labels else $7 end
         where (not d.attached or d.worker_id = $3 or (d.worker_id = $9 and d.hardware_id = $4)
                or (d.hardware_id is null and $4 is not null))
           and (d.token_id = $2 or exists (
               select from tokens where id = d.token_id and revoked_at is not null and $10 in ('default', team, d.team)
           ))
         returning team",
        name,
        worker.caller.token_id,
        worker.id,
        hardware_id,
        facts.simulated,
        json!(facts),
        json!(labels),
        fault,
        replaced,
        worker.caller.team()
    );
    let Some(team) = taken.fetch_optional(&mut *tx).await? else {
        let owner = sqlx::query!(
            r#"select t.id, t.name, t.revoked_at, coalesce($2 in ('default', t.team, d.team), false) as "is_known!"
               from devices d join tokens t on t.id = d.token_id where d.name = $1"#,
            name,
            worker.caller.team()
        );
        return Err(match owner.fetch_one(&mut *tx).await? {
            owner if !owner.is_known => Error::name_taken(name),
            owner if owner.id == worker.caller.token_id || owner.revoked_at.is_some() => {
                in_use(format!("another running worker has a device named {name}"))
            }
            owner => Error::conflict(
                "name_taken",
                format!(
                    "the name {name} belongs to the token {}: use that token, revoke it, or choose another name",
                    owner.name
                ),
            ),
        });
    };
    selectors::refresh_device(&mut tx, name).await?;
    audit::record(
        &mut tx,
        worker.in_log_of(team.as_deref()),
        "device.attached",
        name,
        json!({"labels": labels, "fault": fault}),
    )
    .await?;
    let left = sqlx::query_scalar!("select fence from leases where device = $1", name)
        .fetch_optional(&mut *tx)
        .await?;
    tx.commit().await?;
    Ok(left)
}

fn in_use(why: String) -> Error {
    Error::conflict(
        DEVICE_IN_USE,
        format!("{why}: stop that worker, or wait one lease if it is gone"),
    )
}

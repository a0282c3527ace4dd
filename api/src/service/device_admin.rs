//! Changes what an admin may set on a device. A team's admins manage its own, and fleet admins all.

use serde_json::json;
use sqlx::PgConnection;
use tapfleet_protocol::{DEFAULT_TEAM, Device, DevicePatch, Invalid, worker::DEVICE_IN_USE};

use super::{
    devices::{get_as, missing},
    models, teams,
};
use crate::{
    Api, audit,
    caller::Caller,
    dispatch::{assign, selectors},
    error::{Error, Result},
};

pub async fn update(api: &Api, caller: &Caller, name: &str, patch: DevicePatch) -> Result<Device> {
    let allowed = get_as(api, caller, name).await?.settings.allowed_chords;
    patch.validate(&api.limits)?;
    let mut chords = patch.settings.iter().flat_map(|it| &it.allowed_chords);
    if chords.any(|chord| !allowed.contains(chord)) {
        caller.require_person("add to allowed_chords", "ask an admin who may")?;
    }

    let mut tx = api.begin().await?;
    let model = patch.settings.as_ref().and_then(|it| it.model.as_deref());
    models::check_exists(&mut tx, "settings.model", model).await?;
    selectors::serialize(&mut tx).await?;
    let team = lock(&mut tx, caller, name).await?;
    let owner = match (patch.team.as_deref(), patch.shared) {
        (None, None) => team.as_str(),
        (None, Some(true)) => reassign(&mut tx, caller, name, None).await?,
        (Some(team), None | Some(false)) => reassign(&mut tx, caller, name, Some(team)).await?,
        _ => return Err(Invalid::new("shared", "give either a team, or shared: true").into()),
    };
    let updated = sqlx::query!(
        "update devices set admin_labels = coalesce($2, admin_labels), settings = coalesce($3, settings) where name = $1",
        name,
        patch.labels.as_ref().map(|labels| json!(labels)),
        patch.settings.as_ref().map(|settings| json!(settings))
    );
    updated.execute(&mut *tx).await?;
    selectors::refresh_device(&mut tx, name).await?;

    audit::record_in(&mut tx, caller, owner, "device.updated", name, json!(patch)).await?;
    // The team that loses a device is not told who gets it.
    if owner != team {
        audit::record_in(&mut tx, caller, &team, "device.reassigned", name, json!({})).await?;
    }
    tx.commit().await?;
    assign::find_task(api, name).await;
    get_as(api, caller, name).await
}

/// Gives a device to a team, or else shares it. From one team to another it goes as it is, but for its variables.
/// Returns the team in whose log its changes go from now on.
async fn reassign<'a>(
    tx: &mut PgConnection,
    caller: &Caller,
    name: &str,
    team: Option<&'a str>,
) -> Result<&'a str> {
    caller.require_fleet_admin("give a device to a team, or share it")?;
    if let Some(team) = team {
        teams::check_exists(tx, team).await?;
    }
    let device = sqlx::query!(
        r#"select team, leased, facts @> '{"can_be_wiped": true}' as "can_be_wiped!",
               array(
                   select distinct h.device from hidden_values h
                   where d.team = d.used_by and (h.device = d.name or h.hardware_id = d.hardware_id)
               ) as "names_with_secrets!"
           from devices d where name = $1"#,
        name
    );
    let device = device.fetch_one(&mut *tx).await?;
    let owner = team.unwrap_or(DEFAULT_TEAM);
    if device.team.as_deref() == team {
        return Ok(owner);
    }
    if device.leased {
        let detail =
            format!("{name} is running a task: drain it, and try again when that has ended");
        return Err(Error::conflict(DEVICE_IN_USE, detail));
    }
    if team.is_none() && !device.can_be_wiped {
        let kinds = "only an Android phone over adb and a private desktop can be";
        let rule =
            format!("{name} cannot be wiped between two teams, since {kinds}: give it to one team");
        return Err(Invalid::new("shared", rule).into());
    }
    // Masked, they could be guessed by the new team. Unmasked, they could be read.
    if team.is_some() && !device.names_with_secrets.is_empty() {
        return Err(holds_secrets(
            name,
            &device.names_with_secrets,
            device.can_be_wiped,
        ));
    }

    let moved = sqlx::query!(
        "update devices set team = $2, settings = settings - 'variables',
             used_by = case when team = used_by then coalesce($2, used_by) else used_by end,
             reserved_team = null, reserved_by = null, reserved_until = null
         where name = $1",
        name,
        team
    );
    moved.execute(tx).await?;
    Ok(owner)
}

/// `names` are those under which it was given them.
fn holds_secrets(name: &str, names: &[String], can_be_wiped: bool) -> Error {
    let by_wipe = match can_be_wiped {
        true => "drain it and share it first, so that it is wiped; or ",
        false => "",
    };
    let detail = format!(
        "{name} has been given its team's secrets or passwords, and may still show them: {by_wipe}clear it yourself, \
         stop its worker, run `tapfleet devices remove` for {}, and attach it again",
        names.join(" and ")
    );
    Error::conflict("holds_secrets", detail)
}

/// A drained device finishes its task and takes no other. Resuming also ends a quarantine.
pub async fn set_drained(api: &Api, caller: &Caller, name: &str, drained: bool) -> Result<Device> {
    let mut tx = api.begin().await?;
    let team = lock(&mut tx, caller, name).await?;
    let changed = sqlx::query!(
        "with forgiven as (delete from device_failures where device = $1 and not $2)
         update devices set drained = $2, quarantine = case when $2 then quarantine end, losses = losses * $2::int where name = $1",
        name,
        drained
    );
    changed.execute(&mut *tx).await?;
    let kind = if drained {
        "device.drained"
    } else {
        "device.resumed"
    };
    audit::record_in(&mut tx, caller, &team, kind, name, json!({})).await?;
    tx.commit().await?;
    assign::find_task(api, name).await;
    get_as(api, caller, name).await
}

/// Forgets a device with its labels and settings, and frees its name. Its tasks stay.
pub async fn remove(api: &Api, caller: &Caller, name: &str) -> Result<()> {
    let mut tx = api.begin().await?;
    selectors::serialize(&mut tx).await?;
    let team = lock(&mut tx, caller, name).await?;
    let removed = sqlx::query_scalar!(
        "delete from devices where name = $1 and not attached and not leased returning labels",
        name
    );
    let Some(labels) = removed.fetch_optional(&mut *tx).await? else {
        let remedy =
            "unplug it or take it out of its worker first, since that would attach it again";
        return Err(Error::conflict(
            DEVICE_IN_USE,
            format!("{name} is still in use: {remedy}"),
        ));
    };
    audit::record_in(
        &mut tx,
        caller,
        &team,
        "device.removed",
        name,
        json!({"labels": labels}),
    )
    .await?;
    Ok(tx.commit().await?)
}

/// Locks a device that the caller manages, and gives the team in whose log its changes go.
async fn lock(tx: &mut PgConnection, caller: &Caller, name: &str) -> Result<String> {
    let team = sqlx::query_scalar!(
        "select team from devices where name = $1 and (coalesce(team, $2) = $2 or $3) for no key update",
        name,
        caller.team(),
        caller.is_fleet_admin()
    );
    let team = team
        .fetch_optional(tx)
        .await?
        .ok_or_else(|| missing(name))?;
    if team.is_none() {
        caller.require_fleet_admin("change a shared device")?;
    }
    Ok(team.unwrap_or_else(|| DEFAULT_TEAM.to_owned()))
}

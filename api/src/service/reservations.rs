//! Keeps a device for one token for a while. It takes no lease, so a task under way goes on.

use serde_json::json;
use tapfleet_protocol::{Device, NewReservation, Role};

use super::devices;
use crate::{
    Api, audit,
    caller::Caller,
    dispatch::assign,
    error::{Error, Result},
};

/// Its holder may repeat it, to make it longer or shorter.
pub async fn reserve(
    api: &Api,
    caller: &Caller,
    name: &str,
    new: NewReservation,
) -> Result<Device> {
    caller.scope.check_device(&api.db, name).await?;

    let mut tx = api.begin().await?;
    let reserved = sqlx::query!(
        "update devices set reserved_team = $2, reserved_by = $3, reserved_until = now() + make_interval(secs => $4)
         where name = $1 and is_free_for(reserved_until, reserved_team, reserved_by, $2, $3)",
        name,
        caller.team(),
        caller.name,
        f64::from(new.duration_s)
    );
    if reserved.execute(&mut *tx).await?.rows_affected() == 0 {
        return Err(Error::conflict(
            "reserved",
            format!("{name} is reserved already: its `reservation` says until when"),
        ));
    }

    // Or a team could keep from others more devices than it may use.
    let most = sqlx::query_scalar!(
        "select max_devices from teams where name = $1 for no key update",
        caller.team()
    );
    if let Some(most) = most.fetch_one(&mut *tx).await? {
        let held = sqlx::query_scalar!(
            r#"select count(*) as "count!" from devices where reserved_team = $1 and reserved_until > now()"#,
            caller.team()
        );
        if held.fetch_one(&mut *tx).await? > most.into() {
            let detail =
                format!("over the team's limit of {most} devices: end another reservation first");
            return Err(Error::conflict("limit_exceeded", detail));
        }
    }
    audit::record(&mut tx, caller, "device.reserved", name, json!(new)).await?;
    tx.commit().await?;
    devices::get(api, &caller.scope, name).await
}

/// For its holder, the admins of the holder's team, and fleet admins. Without a reservation it changes nothing.
pub async fn end(api: &Api, caller: &Caller, name: &str) -> Result<()> {
    if devices::get_as(api, caller, name)
        .await?
        .reservation
        .is_none()
    {
        return Ok(());
    }

    let mut tx = api.begin().await?;
    let ended = sqlx::query_scalar!(
        r#"update devices set reserved_until = now()
           where name = $1 and ($5 or (reserved_team = $2 and (reserved_by = $3 or $4))) returning reserved_team as "team!""#,
        name,
        caller.team(),
        caller.name,
        caller.role == Role::Admin,
        caller.is_fleet_admin()
    );
    let foreign = || Error::forbidden("this reservation is another token's: ask an admin");
    let team = ended.fetch_optional(&mut *tx).await?.ok_or_else(foreign)?;
    audit::record_in(&mut tx, caller, &team, "device.unreserved", name, json!({})).await?;
    tx.commit().await?;
    assign::find_task(api, name).await;
    Ok(())
}

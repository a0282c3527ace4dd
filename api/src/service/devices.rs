//! Reads devices. Of a shared one, a team learns nothing that another team has put there.

use serde_json::from_value;
use tapfleet_protocol::{
    Device, DeviceQuery, DeviceSettings, DeviceStatus, Page, Reservation, WallDevice,
    from_wire_name, wire_name, worker::DeviceFacts,
};

use super::paging::Limit;
use crate::{
    Api,
    caller::Caller,
    error::{Error, Result},
    scope::Scope,
};

pub async fn list(api: &Api, caller: &Caller, query: DeviceQuery) -> Result<Page<Device>> {
    let owner = caller.team_to_manage(query.team.as_deref())?;
    let limit = Limit::new(query.limit);
    let wanted = Wanted {
        owner: Some(owner),
        name: None,
        after: &query.cursor.unwrap_or_default(),
        status: query.status,
        most: limit.rows(),
    };
    Ok(
        limit.page(read(api, &caller.scope, wanted).await?, |device| {
            device.name.clone()
        }),
    )
}

/// One that the scope's tasks can run on.
pub async fn get(api: &Api, scope: &Scope, name: &str) -> Result<Device> {
    read_one(api, scope, Some(scope.team()), name).await
}

/// A fleet admin also gets another team's.
pub async fn get_as(api: &Api, caller: &Caller, name: &str) -> Result<Device> {
    let owner = Some(caller.team()).filter(|_| !caller.is_fleet_admin());
    read_one(api, &caller.scope, owner, name).await
}

async fn read_one(api: &Api, scope: &Scope, owner: Option<&str>, name: &str) -> Result<Device> {
    let wanted = Wanted {
        owner,
        name: Some(name),
        after: "",
        status: None,
        most: 1,
    };
    read(api, scope, wanted)
        .await?
        .pop()
        .ok_or_else(|| missing(name))
}

/// All of them, by name.
pub(super) async fn for_wall(api: &Api, scope: &Scope) -> Result<Vec<WallDevice>> {
    let rows = sqlx::query!(
        r#"select name, status, reason, labels, l.task_id as "task_id?", (select title from tasks where id = l.task_id) as task_name
           from devices d left join leases l on l.device = d.name and l.team = $2
           where coalesce(d.team, $2) = $2 and ($1::jsonb is null or labels @> $1) order by name"#,
        scope.filter(),
        scope.team()
    );
    let devices = rows.fetch_all(&api.db).await?.into_iter().map(|row| {
        let status = from_wire_name(&row.status)?;
        Ok(WallDevice {
            name: row.name,
            labels: from_value(row.labels)?,
            status,
            reason: reason(status, row.reason),
            task_id: row.task_id,
            task_name: row.task_name,
        })
    });
    devices.collect()
}

pub fn missing(name: &str) -> Error {
    Error::not_found(format!("device named {name:?}"))
}

struct Wanted<'a> {
    /// Its own devices and the shared ones, or else every team's.
    owner: Option<&'a str>,
    name: Option<&'a str>,
    after: &'a str,
    status: Option<DeviceStatus>,
    most: i64,
}

async fn read(api: &Api, scope: &Scope, wanted: Wanted<'_>) -> Result<Vec<Device>> {
    let rows = sqlx::query!(
        r#"select name, d.team, status, reason, facts, labels, admin_labels, settings, used_by, l.task_id as "task_id?",
               (select title from tasks where id = l.task_id) as task_name,
               case when reserved_until > now() then reserved_until end as reserved_until,
               case when reserved_team = $7 then reserved_by end as reserved_by
           from devices d left join leases l on l.device = d.name and l.team = $7
           where name > $1 and name between coalesce($6, '') and coalesce($6, '~') and ($2::text is null or status = $2)
             and coalesce(d.team = $5, true) and ($4::jsonb is null or labels @> $4)
           order by name limit $3"#,
        wanted.after,
        wanted.status.as_ref().map(wire_name),
        wanted.most,
        scope.filter(),
        wanted.owner,
        wanted.name,
        scope.team()
    );
    let devices = rows.fetch_all(&api.db).await?.into_iter().map(|row| {
        let (facts, status): (DeviceFacts, _) =
            (from_value(row.facts)?, from_wire_name(&row.status)?);
        let settings: DeviceSettings = from_value(row.settings)?;
        let by = row.reserved_by;
        Ok(Device {
            name: row.name,
            platform: facts.platform,
            team: row.team,
            reservation: row.reserved_until.map(|until| Reservation { by, until }),
            labels: from_value(row.labels)?,
            status,
            admin_labels: from_value(row.admin_labels)?,
            reason: reason(status, row.reason),
            connection: facts.connection,
            task_id: row.task_id,
            task_name: row.task_name,
            displays: facts.displays,
            capabilities: facts.capabilities,
            permissions: facts.permissions,
            apps: if row.used_by == scope.team() {
                facts.apps
            } else {
                Vec::new()
            },
            has_model: facts.has_model || settings.model.is_some(),
            settings,
        })
    });
    devices.collect()
}

fn reason(status: DeviceStatus, stored: Option<String>) -> Option<String> {
    let offline = "it is unplugged, or its worker has stopped or cannot reach the API";
    if status == DeviceStatus::Offline {
        Some(offline.to_owned())
    } else {
        stored
    }
}

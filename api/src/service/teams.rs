//! Makes, changes and deletes teams.

use std::collections::BTreeMap;

use serde_json::json;
use sqlx::{PgConnection, types::Json};
use tapfleet_protocol::{
    DEFAULT_TEAM, Invalid, NewTeam, Page, PageQuery, Role, Team, TeamLimits, TeamPatch, TeamUsage,
    check_name,
};

use super::paging::Limit;
use crate::{
    Api, audit,
    caller::Caller,
    error::{Error, Result},
};

const MANAGE: &str = "manage teams";
const MOST_GROUPS: usize = 100;

pub async fn create(api: &Api, caller: &Caller, new: NewTeam) -> Result<Team> {
    caller.require_fleet_admin(MANAGE)?;
    check_name(&new.name).map_err(|fault| fault.under("name"))?;

    let mut tx = api.begin().await?;
    let created = sqlx::query!(
        "insert into teams (name) values ($1) on conflict do nothing",
        new.name
    );
    if created.execute(&mut *tx).await?.rows_affected() == 0 {
        return Err(Error::name_taken(&new.name));
    }
    let patch = TeamPatch {
        limits: Some(new.limits),
        groups: Some(new.groups).filter(|groups| !groups.is_empty()),
    };
    apply(&mut tx, caller, &new.name, &patch).await?;
    audit::record(&mut tx, caller, "team.created", &new.name, json!(patch)).await?;
    tx.commit().await?;
    get(api, caller, &new.name).await
}

pub async fn update(api: &Api, caller: &Caller, name: &str, patch: TeamPatch) -> Result<Team> {
    caller.require_fleet_admin(MANAGE)?;

    let mut tx = api.begin().await?;
    apply(&mut tx, caller, name, &patch).await?;
    audit::record_in(&mut tx, caller, name, "team.updated", name, json!(patch)).await?;
    tx.commit().await?;
    get(api, caller, name).await
}

async fn apply(
    tx: &mut PgConnection,
    caller: &Caller,
    name: &str,
    patch: &TeamPatch,
) -> Result<()> {
    if let Some(groups) = &patch.groups {
        caller.require_person("let a group sign in", "ask an admin who may")?;
        check_groups(groups)?;
    }
    let limits = patch.limits.unwrap_or_default();
    let updated = sqlx::query!(
        "update teams set groups = coalesce($2, groups), max_devices = case when $3 then $4 else max_devices end,
             max_queued_tasks = case when $3 then $5 else max_queued_tasks end,
             max_monthly_spend_usd = case when $3 then $6 else max_monthly_spend_usd end
         where name = $1 and deleted_at is null",
        name,
        patch.groups.as_ref().map(|groups| json!(groups)),
        patch.limits.is_some(),
        limits.devices.map(u32::cast_signed),
        limits.queued_tasks.map(u32::cast_signed),
        limits.monthly_spend_usd
    );
    match updated.execute(tx).await?.rows_affected() {
        0 => Err(missing(name)),
        _ => Ok(()),
    }
}

fn check_groups(groups: &BTreeMap<String, Role>) -> Result<()> {
    let rule = if groups.len() > MOST_GROUPS {
        format!("must be at most {MOST_GROUPS}")
    } else if groups.values().any(|role| *role == Role::Worker) {
        "can give only the roles viewer, operator and admin".to_owned()
    } else {
        return Ok(());
    };
    Err(Invalid::new("groups", rule).into())
}

/// Its tokens, secrets, schedules, webhooks, apps, flows and recordings go with it.
pub async fn delete(api: &Api, caller: &Caller, name: &str) -> Result<()> {
    caller.require_fleet_admin(MANAGE)?;
    if name == DEFAULT_TEAM {
        return Err(Error::conflict(
            "in_use",
            "this team's admins run the fleet, so it stays",
        ));
    }

    let mut tx = api.begin().await?;
    let live = sqlx::query!(
        "select from teams where name = $1 and deleted_at is null for update",
        name
    );
    live.fetch_optional(&mut *tx)
        .await?
        .ok_or_else(|| missing(name))?;
    let is_in_use = sqlx::query_scalar!(
        r#"select exists (select from devices d join tokens k on k.id = token_id where d.team = $1 or (attached and k.team = $1))
               or exists (select from tasks where team = $1 and status in ('queued', 'running', 'waiting', 'paused')) as "it!""#,
        name
    );
    if is_in_use.fetch_one(&mut *tx).await? {
        let remedy =
            "give its devices to another team, stop its workers, and have it cancel its tasks";
        return Err(Error::conflict(
            "in_use",
            format!("the team {name} has devices or tasks that have not ended: {remedy}"),
        ));
    }

    let deleted = sqlx::query!(
        "with tokens as (update tokens set revoked_at = now() where team = $1 and revoked_at is null),
              reservations as (update devices set reserved_until = now() where reserved_team = $1),
              secrets as (delete from secrets where team = $1), schedules as (delete from schedules where team = $1),
              webhooks as (delete from webhooks where team = $1), apps as (delete from apps where team = $1),
              flows as (delete from flows where team = $1), recordings as (delete from recordings where team = $1)
         update teams set deleted_at = now(), groups = '{}' where name = $1",
        name
    );
    deleted.execute(&mut *tx).await?;
    audit::record(&mut tx, caller, "team.deleted", name, json!({})).await?;
    Ok(tx.commit().await?)
}

pub async fn get(api: &Api, caller: &Caller, name: &str) -> Result<Team> {
    read(api, caller, Some(name), "", 1)
        .await?
        .pop()
        .ok_or_else(|| missing(name))
}

/// All of them for a fleet admin, and for anyone else their own.
pub async fn list(api: &Api, caller: &Caller, query: PageQuery) -> Result<Page<Team>> {
    let limit = Limit::new(query.limit);
    let teams = read(
        api,
        caller,
        None,
        &query.cursor.unwrap_or_default(),
        limit.rows(),
    )
    .await?;
    Ok(limit.page(teams, |team| team.name.clone()))
}

/// For a request's field `team`. The team cannot be deleted before the transaction ends.
pub async fn check_exists(tx: &mut PgConnection, name: &str) -> Result<()> {
    let live = sqlx::query!(
        "select from teams where name = $1 and deleted_at is null for key share",
        name
    );
    let unknown = || {
        Invalid::new(
            "team",
            format!("names {name:?}, which is no team: `tapfleet teams` lists them"),
        )
        .into()
    };
    live.fetch_optional(tx).await?.map(drop).ok_or_else(unknown)
}

async fn read(
    api: &Api,
    caller: &Caller,
    only: Option<&str>,
    after: &str,
    most: i64,
) -> Result<Vec<Team>> {
    let rows = sqlx::query!(
        r#"select name, max_devices, max_queued_tasks, max_monthly_spend_usd, created_at,
               groups as "groups: Json<BTreeMap<String, Role>>",
               (select count(*) from leases where team = t.name) as "devices!",
               (select count(*) from tasks where team = t.name and status = 'queued') as "queued!",
               coalesce((select usd from spend where team = t.name and month = this_month()), 0) as "spend!"
           from teams t where deleted_at is null and (name = $1 or $2) and name = coalesce($3, name) and name > $4
           order by name limit $5"#,
        caller.team(),
        caller.is_fleet_admin(),
        only,
        after,
        most
    );
    let teams = rows.map(|row| Team {
        name: row.name,
        limits: TeamLimits {
            devices: row.max_devices.map(i32::unsigned_abs),
            queued_tasks: row.max_queued_tasks.map(i32::unsigned_abs),
            monthly_spend_usd: row.max_monthly_spend_usd,
        },
        usage: TeamUsage {
            devices: row.devices.unsigned_abs(),
            queued_tasks: row.queued.unsigned_abs(),
            monthly_spend_usd: row.spend,
        },
        groups: row.groups.0,
        created_at: row.created_at,
    });
    Ok(teams.fetch_all(&api.db).await?)
}

fn missing(name: &str) -> Error {
    Error::not_found(format!("team named {name:?}"))
}

//! Schedules. A firing and the move to the next time are one transaction, so each happens once on
//! any number of replicas.

mod owner;

use chrono::{DateTime, TimeDelta, Utc};
use chrono_tz::Tz;
use croner::Cron;
use serde_json::json;
use sqlx::{Acquire, PgConnection, types::Json};
use tapfleet_protocol::{
    BatchRequest, Firing, Invalid, Page, PageQuery, Role, Schedule, ScheduleRequest, check_name,
};
use uuid::Uuid;

use self::owner::missing;
use super::{batches, paging::Limit, queue_limit::QUEUE_FULL};
use crate::{
    Api,
    audit::{self, Actor},
    caller::Caller,
    dispatch::batch_queue,
    error::{Error, Result},
    scope::Scope,
};

struct Times {
    cron: Cron,
    zone: Tz,
}

impl Times {
    fn of(cron: &str, zone: Option<&str>) -> std::result::Result<Self, Invalid> {
        let cron = cron.parse().map_err(|why| {
            Invalid::new("cron", format!("must be like \"30 2 * * MON-FRI\": {why}"))
        })?;
        let zone = zone
            .unwrap_or("UTC")
            .parse()
            .map_err(|_| Invalid::new("time_zone", "must be a name such as Europe/Berlin"))?;
        Ok(Self { cron, zone })
    }

    fn after(&self, time: DateTime<Utc>) -> Option<DateTime<Utc>> {
        Some(
            self.cron
                .find_next_occurrence(&time.with_timezone(&self.zone), false)
                .ok()?
                .to_utc(),
        )
    }

    fn latest_by(&self, time: DateTime<Utc>) -> Option<DateTime<Utc>> {
        Some(
            self.cron
                .find_previous_occurrence(&time.with_timezone(&self.zone), true)
                .ok()?
                .to_utc(),
        )
    }
}

/// A firing that is due just now is kept. So is the author, if no more than `paused` changes.
pub async fn put(
    api: &Api,
    caller: &Caller,
    name: &str,
    request: ScheduleRequest,
) -> Result<Schedule> {
    caller.scope.check_schedule(&api.db, name).await?;

    check_name(name).map_err(|fault| fault.under("name"))?;
    let checked = super::checks::batch(api, caller, request.batch.clone().into()).await;
    let _share = api.capacity.batches.take(caller.token_id, 1).await?;
    let (times, mut tx) = (
        Times::of(&request.cron, request.time_zone.as_deref())?,
        api.begin().await?,
    );
    let now = sqlx::query_scalar!(r#"select now() as "now!""#)
        .fetch_one(&mut *tx)
        .await?;
    let next_at = times
        .after(now)
        .ok_or_else(|| Invalid::new("cron", "names no time that is still to come"))?;
    let stored = sqlx::query_scalar!(
        r#"with old as (select request - 'paused' = $3::jsonb - 'paused' as is_same from schedules where team = $7 and name = $1)
           insert into schedules as s (team, name, token_id, request, next_at) values ($7, $1, $2, $3, $4)
           on conflict (team, name) do update set request = $3,
               token_id = case when s.request - 'paused' = $3 - 'paused' then s.token_id else $2 end,
               successor = case when s.request - 'paused' = $3 - 'paused' then s.successor end,
               next_at = case when $4 is not null and s.next_at <= now() and s.request->'cron' = $3->'cron' then s.next_at else $4 end
           where $5 or coalesce(s.successor, (select name from tokens where id = s.token_id)) = $6
           returning coalesce((select is_same from old), false) as "is_same!""#,
        name,
        caller.token_id,
        json!(request),
        Some(next_at).filter(|_| !request.paused),
        caller.role == Role::Admin,
        caller.name,
        caller.team()
    );
    let is_same = stored
        .fetch_optional(&mut *tx)
        .await?
        .ok_or_else(not_yours)?;
    // Nothing stands in the way of a pause.
    if !(is_same && request.paused) {
        checked.map_err(|error| error.under("batch"))?;
        if owner::of(&mut tx, caller.team(), name).await?.is_err() {
            sqlx::query!(
                "update schedules set successor = $2 where name = $1 and team = $3",
                name,
                caller.name,
                caller.team()
            )
            .execute(&mut *tx)
            .await?;
        }
        let owner = owner::of(&mut tx, caller.team(), name)
            .await?
            .map_err(Error::forbidden)?;
        dry_run(api, &mut tx, &owner, &request.batch)
            .await
            .map_err(|error| error.under("batch"))?;
    }
    audit::record(
        &mut tx,
        caller,
        "schedule.stored",
        name,
        json!({"cron": request.cron, "paused": request.paused}),
    )
    .await?;
    tx.commit().await?;
    get(api, &caller.scope, name).await
}

/// Makes the batch and takes it back, so that what every firing would be refused for is refused
/// now. How many devices are online and how full the queue is will be different then.
async fn dry_run(
    api: &Api,
    tx: &mut PgConnection,
    owner: &Caller,
    batch: &BatchRequest,
) -> Result<()> {
    let rows = batch
        .rows
        .as_ref()
        .map(|rows| rows.iter().take(1).cloned().collect());
    let batch = BatchRequest {
        tasks: batch.tasks.clone(),
        rows,
        ..BatchRequest::default()
    };
    let mut savepoint = tx.begin().await?;
    let made = batches::create::create(api, &mut savepoint, owner, &batch).await;
    savepoint.rollback().await?;
    made.map(drop).or_else(|error| {
        if error.code() == QUEUE_FULL {
            Ok(())
        } else {
            Err(error)
        }
    })
}

pub async fn get(api: &Api, scope: &Scope, name: &str) -> Result<Schedule> {
    scope.check_schedule(&api.db, name).await?;
    read(api, scope, name, true, 1)
        .await?
        .pop()
        .ok_or_else(|| missing(name))
}

pub async fn list(api: &Api, scope: &Scope, query: PageQuery) -> Result<Page<Schedule>> {
    let limit = Limit::new(query.limit);
    let after = query.cursor.unwrap_or_default();
    let schedules = read(api, scope, &after, false, limit.rows()).await?;
    Ok(limit.page(schedules, |schedule| schedule.name.clone()))
}

pub async fn delete(api: &Api, caller: &Caller, name: &str) -> Result<()> {
    caller.scope.check_schedule(&api.db, name).await?;

    let mut tx = api.begin().await?;
    let owner = sqlx::query_scalar!(
        r#"delete from schedules s where team = $2 and name = $1
           returning coalesce(successor, (select name from tokens where id = s.token_id)) as "owner!""#,
        name,
        caller.team()
    );
    if owner
        .fetch_optional(&mut *tx)
        .await?
        .ok_or_else(|| missing(name))?
        != caller.name
        && caller.role != Role::Admin
    {
        return Err(not_yours());
    }
    audit::record(&mut tx, caller, "schedule.deleted", name, json!({})).await?;
    Ok(tx.commit().await?)
}

/// Of several times that were missed, only the latest fires.
pub async fn fire_due(api: &Api) -> Result<()> {
    loop {
        let mut tx = api.begin().await?;
        let due = sqlx::query!(
            r#"select team, name, request as "request: Json<ScheduleRequest>", next_at as "next_at!", now() as "now!"
               from schedules where next_at <= now() order by next_at limit 1 for no key update skip locked"#
        );
        let Some(due) = due.fetch_optional(&mut *tx).await? else {
            return Ok(());
        };
        let times = Times::of(&due.request.cron, due.request.time_zone.as_deref()).ok();
        let due_at = times
            .as_ref()
            .and_then(|times| times.latest_by(due.now))
            .map_or(due.next_at, |latest| latest.max(due.next_at));
        let fired = match due.now - due_at {
            late if late > TimeDelta::seconds(due.request.grace_s.unwrap_or(3_600).into()) => {
                Err(format!(
                    "the API was down until {} s later, which is past its grace_s",
                    late.num_seconds()
                ))
            }
            _ => fire(api, &mut tx, &due.team, &due.name, &due.request, due_at).await?,
        };
        let firing = Firing {
            due_at,
            batch_id: fired.clone().ok(),
            skipped: fired.err(),
        };
        let next_at = times.and_then(|times| times.after(due.now));
        sqlx::query!(
            "update schedules set next_at = $2, last_firing = $3 where name = $1 and team = $4",
            due.name,
            next_at,
            json!(firing),
            due.team
        )
        .execute(&mut *tx)
        .await?;
        audit::record(
            &mut tx,
            Actor::system(&due.team),
            "schedule.fired",
            &due.name,
            json!(firing),
        )
        .await?;
        tx.commit().await?;
        if let Some(batch) = firing.batch_id {
            batch_queue::advance(api, batch).await;
        }
    }
}

/// The inner error says why the firing is skipped. After the outer one it is tried again.
async fn fire(
    api: &Api,
    tx: &mut PgConnection,
    team: &str,
    name: &str,
    request: &ScheduleRequest,
    due_at: DateTime<Utc>,
) -> Result<std::result::Result<Uuid, String>> {
    let owner = match owner::of(tx, team, name).await? {
        Ok(owner) => owner,
        Err(why) => return Ok(Err(why)),
    };
    let running = sqlx::query_scalar!(
        "select id from batches where team = $1 and schedule = $2 and finished_at is null limit 1",
        team,
        name
    );
    if let Some(running) = running
        .fetch_optional(&mut *tx)
        .await?
        .filter(|_| !request.allow_overlap)
    {
        return Ok(Err(format!("batch {running} was still running")));
    }
    let mut attempt = tx.begin().await?;
    let made = async {
        let batch = owner::with_owner_labels(&owner, request.batch.clone());
        let id = batches::create::create(api, &mut attempt, &owner, &batch).await?;
        sqlx::query!(
            "update batches set schedule = $2, due_at = $3, name = coalesce(name, $2), is_agents = $4 where id = $1",
            id,
            name,
            due_at,
            !owner.may_answer
        )
        .execute(&mut *attempt)
        .await?;
        Ok::<_, Error>(id)
    };
    match made.await {
        Ok(id) => Ok(attempt.commit().await.map(|()| Ok(id))?),
        Err(error) if error.is_outage() => Err(error),
        Err(refusal) => Ok(attempt
            .rollback()
            .await
            .map(|()| Err(refusal.to_string()))?),
    }
}

async fn read(
    api: &Api,
    scope: &Scope,
    name: &str,
    is_exact: bool,

    most: i64,
) -> Result<Vec<Schedule>> {
    let rows = sqlx::query!(
        r#"select s.name, coalesce(s.successor, k.name) as "owner!", request->>'cron' as "cron!",
               coalesce(request->>'time_zone', 'UTC') as "time_zone!", next_at, request ? 'paused' as "paused!",
               k.revoked_at is not null or coalesce(k.expires_at <= now(), false) as "has_lost_author!",
               last_firing as "last_firing: Json<Firing>", case when $2 then request end as "request: Json<ScheduleRequest>"
           from schedules s join tokens k on k.id = s.token_id
           where s.team = $6 and case when $2 then s.name = $1 else s.name > $1 end
             and ($4::jsonb is null or k.labels @> $4 or coalesce(s.successor, k.name) = $5)
           order by s.name limit $3"#,
        name,
        is_exact,
        most,
        scope.filter(),
        scope.token(),
        scope.team()
    );
    let (mut db, mut schedules) = (api.db.acquire().await?, Vec::new());
    for row in rows.fetch_all(&mut *db).await? {
        let stopped = if row.has_lost_author {
            owner::of(&mut db, scope.team(), &row.name).await?.err()
        } else {
            None
        };
        schedules.push(Schedule {
            name: row.name,
            owner: row.owner,
            cron: row.cron,
            time_zone: row.time_zone,
            next_at: row.next_at.filter(|_| stopped.is_none()),
            paused: row.paused,
            stopped,
            last_firing: row.last_firing.map(|firing| firing.0),
            request: row.request.map(|request| request.0),
        });
    }
    Ok(schedules)
}

fn not_yours() -> Error {
    Error::forbidden("that schedule is another token's: choose another name, or ask an admin")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn firings(cron: &str, from: &str, count: usize) -> Vec<String> {
        let times = Times::of(cron, Some("Europe/Berlin")).unwrap();
        let all = std::iter::successors(times.after(from.parse().unwrap()), |last| {
            times.after(*last)
        });
        all.take(count)
            .map(|time| time.format("%d %H:%M:%S%.f").to_string())
            .collect()
    }

    #[test]
    fn a_time_of_day_fires_once_on_the_days_when_clocks_change_and_an_interval_keeps_its_pace() {
        assert_eq!(
            firings("30 2 * * *", "2027-03-27T12:00:00.25Z", 2),
            ["28 01:00:00", "29 00:30:00"]
        );
        assert_eq!(
            firings("30 2 * * *", "2027-10-30T12:00:00Z", 2),
            ["31 00:30:00", "01 01:30:00"]
        );
        assert_eq!(
            firings("30 * * * *", "2027-10-31T00:00:00Z", 3),
            ["31 00:30:00", "31 01:30:00", "31 02:30:00"]
        );
    }
}

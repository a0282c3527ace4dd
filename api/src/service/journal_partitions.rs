//! Adds partitions to the journal ahead of time, and drops those that retention has emptied of tasks.

use std::time::Duration;

use chrono::{DateTime, Utc};
use sqlx::{AssertSqlSafe, PgConnection, PgTransaction};
use uuid::Uuid;

use crate::{Api, error::Result, locks::Lock};

const DAY_S: u64 = 86_400;
/// Each partition slows every statement a little, so a journal that is kept for good has few.
const WIDEST_DAYS: u64 = 90;
/// They are copied while the whole journal is locked.
const MOST_MOVED: i64 = 50_000;
const DELETED_AT_ONCE: i64 = 10_000;

/// How long a time one partition is for. Events outlast their task by at most this.
pub fn width(retention: Option<Duration>) -> Duration {
    let days = retention.map_or(WIDEST_DAYS, |age| age.as_secs() / DAY_S / 10);
    Duration::from_secs(days.clamp(1, WIDEST_DAYS) * DAY_S)
}

/// Keeps one ready for at least a day ahead. After a long outage it leaves a gap, whose tasks are in `events_rest`.
pub async fn add_next(api: &Api) -> Result<()> {
    let mut tx = begin(api).await?;
    let next = sqlx::query!(
        r#"insert into event_partitions (name, starts_at, ends_at)
           select 'events_' || to_char(start at time zone 'UTC', 'YYYYMMDD_HH24MI'), start, start + make_interval(secs => $1)
           from (select greatest(max(ends_at), date_trunc('minute', now()) + interval '2 minutes') as start from event_partitions) next
           where start < now() + interval '24 hours'
           returning name, first_id_at(starts_at) as "first!", first_id_at(ends_at) as "past!""#,
        width(api.retention.tasks).as_secs_f64()
    );
    let Some(next) = next.fetch_optional(&mut *tx).await? else {
        return Ok(());
    };
    // Attaching takes a weaker lock than `partition of`.
    let (name, first, past) = (next.name, next.first, next.past);
    let statements = format!(
        "create table {name} (like events_rest including all);
         alter table events attach partition {name} for values from ('{first}') to ('{past}')"
    );
    execute(&mut tx, statements).await?;
    Ok(tx.commit().await?)
}

/// Call it once the tasks of this age have been deleted.
pub async fn drop_older(api: &Api, age_s: f64) -> Result<()> {
    let old = sqlx::query!(
        "select name, starts_at, ends_at from event_partitions where ends_at < now() - make_interval(secs => $1) order by ends_at",
        age_s
    );
    for partition in old.fetch_all(&api.db).await? {
        let (starts_at, ends_at) = (partition.starts_at, partition.ends_at);
        let (tasks, events) = kept(api, starts_at, ends_at).await?;
        if events <= MOST_MOVED {
            drop_keeping(api, &partition.name, &tasks).await?;
        } else {
            while delete_orphans(api, starts_at, ends_at).await? {}
        }
    }
    Ok(())
}

/// The tasks of a partition that are still there, such as a recording's, and their events. Both count only to the bound.
async fn kept(
    api: &Api,
    starts_at: DateTime<Utc>,
    ends_at: DateTime<Utc>,
) -> Result<(Vec<Uuid>, i64)> {
    let kept = sqlx::query!(
        r#"select id, (select coalesce(max(seq), 1) from events where task_id = id) as "events!"
           from tasks where id >= first_id_at($1) and id < first_id_at($2) limit $3"#,
        starts_at,
        ends_at,
        MOST_MOVED + 1
    );
    let kept = kept.fetch_all(&api.db).await?;
    Ok((
        kept.iter().map(|it| it.id).collect(),
        kept.iter().map(|it| it.events).sum(),
    ))
}

async fn drop_keeping(api: &Api, name: &str, tasks: &[Uuid]) -> Result<()> {
    let mut tx = begin(api).await?;
    let listed = sqlx::query!("delete from event_partitions where name = $1", name);
    if listed.execute(&mut *tx).await?.rows_affected() == 0 {
        return Ok(());
    }
    execute(
        &mut tx,
        format!("alter table events detach partition {name}"),
    )
    .await?;
    // Straight into the partition, or the audit log would get them a second time.
    let copy = format!("insert into events_rest select * from {name} where task_id = any($1)");
    sqlx::query(AssertSqlSafe(copy))
        .persistent(false)
        .bind(tasks)
        .execute(&mut *tx)
        .await?;
    execute(&mut tx, format!("drop table {name}")).await?;
    Ok(tx.commit().await?)
}

async fn delete_orphans(
    api: &Api,
    starts_at: DateTime<Utc>,
    ends_at: DateTime<Utc>,
) -> Result<bool> {
    let deleted = sqlx::query!(
        "delete from events where (task_id, seq) in (
             select task_id, seq from events where task_id >= first_id_at($1) and task_id < first_id_at($2)
               and not exists (select from tasks where id = task_id) limit $3
         )",
        starts_at,
        ends_at,
        DELETED_AT_ONCE
    );
    Ok(deleted.execute(&api.db).await?.rows_affected() > 0)
}

/// Every write to the journal would queue behind a change that waits for a backup's lock, so it gives up until next time.
async fn begin(api: &Api) -> Result<PgTransaction<'static>> {
    let mut tx = api.begin().await?;
    Lock::Partitions.take(&mut tx, "").await?;
    sqlx::query!("set local lock_timeout = '250ms'")
        .execute(&mut *tx)
        .await?;
    Ok(tx)
}

/// The names and bounds in them are our own.
async fn execute(tx: &mut PgConnection, statements: String) -> Result<()> {
    Ok(sqlx::raw_sql(AssertSqlSafe(statements))
        .execute(tx)
        .await
        .map(drop)?)
}

//! Publishes the audit log, and reads it as pages and as a stream.

use std::sync::Arc;

use futures::Stream;
use serde_json::{Value, json};
use tapfleet_protocol::{AuditEntry, AuditQuery, Page, Role};
use uuid::Uuid;

use super::paging::Limit;
use crate::{Api, audit, caller::Caller, error::Result, scope::Scope};

/// It is woken when entries have been published.
pub(super) const TOPIC: Uuid = Uuid::nil();
const READ_AT_ONCE: i64 = 200;
/// How far back among the whole fleet's events a team's newest are looked for.
const MOST_SEARCHED: i64 = 100_000;

/// Nothing is published from a database that is in doubt, which would hide how far behind it is.
pub async fn publish(api: &Api) -> Result<()> {
    let is_due = || {
        sqlx::query!("select from audit_outbox where not awaits_confirmation() limit 1")
            .fetch_optional(&api.db)
    };
    while is_due().await?.is_some() {
        let mut tx = api.begin().await?;
        let published = audit::publish_some(&mut tx).await?;
        tx.commit().await?;
        api.bus.wake(TOPIC);
        published
            .iter()
            .for_each(|(kind, count)| api.metrics.count_entries(kind, count.unsigned_abs()));
        if published.iter().map(|(_, count)| count).sum::<i64>() < audit::PUBLISHED_AT_ONCE {
            break;
        }
    }
    Ok(())
}

/// The newest first.
pub async fn list(api: &Api, scope: &Scope, filter: AuditQuery) -> Result<Page<AuditEntry>> {
    publish(api).await?;
    let limit = Limit::new(filter.limit);
    let entries = read_back(
        api,
        scope,
        &filter,
        filter.cursor.unwrap_or(i64::MAX),
        limit.rows(),
    )
    .await?;
    Ok(limit.page(entries, |entry| entry.seq.to_string()))
}

/// Every entry that passes the filter, a page at a time, the newest first.
pub async fn export(
    api: Arc<Api>,
    scope: Scope,
    filter: AuditQuery,
) -> Result<impl Stream<Item = Result<Vec<AuditEntry>>>> {
    publish(&api).await?;
    let (mut cursor, mut left) = (
        filter.cursor.unwrap_or(i64::MAX),
        filter.limit.map_or(i64::MAX, i64::from),
    );
    Ok(async_stream::try_stream! {
        loop {
            let entries = read_back(&api, &scope, &filter, cursor, left.min(READ_AT_ONCE)).await?;
            let Some(last) = entries.last() else { return };
            (cursor, left) = (last.seq, left - entries.len() as i64);
            yield entries;
        }
    })
}

/// The entries after `after`, or else from now on. It holds one page at most, however slow its
/// reader is.
pub async fn follow(
    api: Arc<Api>,
    caller: Caller,
    after: Option<i64>,
) -> Result<impl Stream<Item = Result<AuditEntry>>> {
    publish(&api).await?;
    let (mut news, now) = (api.bus.subscribe(TOPIC), newest_seq(&api).await?);
    let mut after = after.unwrap_or(now).min(now);
    Ok(async_stream::try_stream! {
        loop {
            let newest = newest_seq(&api).await?;
            while after < newest {
                let entries = read_on(&api, &caller, after, newest).await?;
                after = entries.get(READ_AT_ONCE as usize - 1).map_or(newest, |last| last.seq);
                for entry in entries {
                    yield entry;
                }
            }
            news.woken().await;
        }
    })
}

/// The newest events of tasks, their steps included, and for an admin the newest other entries
/// among them.
pub async fn newest_with_steps(api: &Api, caller: &Caller, most: i64) -> Result<Vec<Value>> {
    publish(api).await?;
    let entries = sqlx::query!(
        "select at, actor, type as kind, subject, data from (
             (select at, actor, type, subject, data from audit where team = $4 and $2 and type !~ '^(task|step)\\.' order by seq desc limit $1)
             union all
             (select at, actor, body->>'type', task_id::text,
                  case when octet_length(body::text) < 16384 then body->'data' else '{\"too_long\": true}' end
              from (select * from events order by at desc limit $5) newest
              where exists (select from tasks where id = task_id and team = $4 offset 0) and ($3::jsonb is null or task_within(task_id, $3))
              order by at desc limit $1)
         ) entries order by at desc limit $1",
        most,
        caller.role == Role::Admin,
        caller.scope.filter(),
        caller.team(),
        MOST_SEARCHED
    );
    let entries = entries.map(
        |row| json!({"at": row.at, "actor": row.actor, "type": row.kind, "subject": row.subject, "data": row.data}),
    );
    Ok(entries.fetch_all(&api.db).await?)
}

async fn newest_seq(api: &Api) -> Result<i64> {
    Ok(sqlx::query_scalar!("select max(seq) from audit")
        .fetch_one(&api.db)
        .await?
        .unwrap_or(0))
}

async fn read_back(
    api: &Api,
    scope: &Scope,
    filter: &AuditQuery,
    cursor: i64,
    most: i64,
) -> Result<Vec<AuditEntry>> {
    let entries = sqlx::query_as!(
        AuditEntry,
        "select seq, at, actor, type as kind, subject, data from audit
         where team = $8 and seq < $1 and ($3::text is null or actor = $3) and ($4::text is null or $4 in (type, split_part(type, '.', 1)))
           and ($5::text is null or $5 in (subject, data->>'name') or (length(subject) = 36 and right(subject, 8) = $5))
           and ($6::timestamptz is null or at >= $6) and ($7::timestamptz is null or at < $7)
         order by seq desc limit $2",
        cursor,
        most,
        filter.actor,
        filter.kind,
        filter.subject,
        filter.since,
        filter.before,
        scope.team()
    );
    Ok(entries.fetch_all(&api.db).await?)
}

/// Only an admin hears of anything but the tasks and devices within its scope.
async fn read_on(api: &Api, caller: &Caller, after: i64, until: i64) -> Result<Vec<AuditEntry>> {
    let entries = sqlx::query_as!(
        AuditEntry,
        "select seq, at, actor, type as kind, subject, data from audit
         where team = $6 and seq > $1 and seq <= $2 and case
             when type like 'task.%' or type like 'step.%' then
                 $5::jsonb is null or task_within(subject::uuid, $5) or device_within(data->>'device', $5)
             when type like 'device.%' then $5 is null or device_within(subject, $5) or data->'labels' @> $5
             else $4
         end order by seq limit $3",
        after,
        until,
        READ_AT_ONCE,
        caller.role == Role::Admin,
        caller.scope.filter(),
        caller.team()
    );
    Ok(entries.fetch_all(&api.db).await?)
}

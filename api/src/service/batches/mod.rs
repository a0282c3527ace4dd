//! Reads, waits for and cancels batches.

mod builder;
pub mod create;
pub mod junit;
pub mod page;
pub mod report;
pub mod results;

use std::{collections::BTreeMap, time::Duration};

use serde_json::json;
use sqlx::types::Json;
use tapfleet_protocol::{Batch, BatchQuery, BatchStatus, Counts, DeviceCounts, Healing, Page};
use tokio::time::Instant;
use uuid::Uuid;

use super::{paging::Limit, report::MOST_HEALINGS};
use crate::{
    Api, audit,
    caller::Caller,
    dispatch::sweep,
    error::{Error, Result},
    scope::Scope,
};

/// The batch once it has ended, or as it stands when the time is up.
pub async fn wait(api: &Api, scope: &Scope, id: Uuid, wait_s: u32) -> Result<Batch> {
    scope.check_batch(&api.db, id).await?;

    let (deadline, mut news) = (
        Instant::now() + Duration::from_secs(wait_s.into()),
        api.bus.subscribe(id),
    );
    let has_ended = || {
        sqlx::query_scalar!(
            "select finished_at is not null from batches where id = $1",
            id
        )
        .fetch_optional(&api.db)
    };
    while has_ended().await? == Some(Some(false)) && api.wait_for_news(&mut news, deadline).await {}
    get(api, scope, id).await
}

pub async fn get(api: &Api, scope: &Scope, id: Uuid) -> Result<Batch> {
    let mut found = read(api, scope, Some(id), BatchQuery::default(), 1).await?;
    let mut batch = found.pop().ok_or_else(|| missing(id))?;
    if batch.finished_at.is_some() {
        batch.healed = healed(api, id).await?;
    }
    Ok(batch)
}

/// The distinct edits of its tasks' last attempts.
async fn healed(api: &Api, batch: Uuid) -> Result<Vec<Healing>> {
    let healed = sqlx::query_scalar!(
        r#"with healing as materialized (select id, attempt from tasks where batch_id = $1 and request ? 'heal')
           select distinct on (data->>'source', data->>'from', data->>'to') data as "healing!: Json<Healing>"
           from healing t join events e on e.task_id = t.id and e.attempt = t.attempt, lateral (select body->'data' as data) event
           where body->>'type' = 'step.healed' order by data->>'source', data->>'from', data->>'to', t.id, seq limit $2"#,
        batch,
        MOST_HEALINGS as i64
    );
    let healed = healed.fetch_all(&api.db).await?;
    Ok(healed.into_iter().map(|Json(healing)| healing).collect())
}

/// The newest first.
pub async fn list(api: &Api, scope: &Scope, query: BatchQuery) -> Result<Page<Batch>> {
    let limit = Limit::new(query.limit);
    Ok(limit.page(
        read(api, scope, None, query, limit.rows()).await?,
        |batch| batch.id.to_string(),
    ))
}

/// Cancelling twice, or after the end, changes nothing.
pub async fn cancel(api: &Api, caller: &Caller, id: Uuid) -> Result<Batch> {
    caller.scope.check_batch(&api.db, id).await?;

    let mut tx = api.begin().await?;
    let asked = sqlx::query!(
        "update batches set cancelled_by = $2 where id = $1 and finished_at is null and cancelled_by is null",
        id,
        caller.name
    );
    if asked.execute(&mut *tx).await?.rows_affected() == 1 {
        audit::record(
            &mut tx,
            caller,
            "batch.cancelled",
            &id.to_string(),
            json!({}),
        )
        .await?;
    }
    tx.commit().await?;
    sweep::tend_batch(api, id).await?;
    get(api, &caller.scope, id).await
}

async fn read(
    api: &Api,
    scope: &Scope,
    only: Option<Uuid>,
    query: BatchQuery,
    most: i64,
) -> Result<Vec<Batch>> {
    let rows = sqlx::query!(
        "select id, name, schedule, rerun_of, cancelled_by, created_at, finished_at from batches
         where team = $6 and id < $1 and ($2::uuid is null or id = $2) and ($3::text is null or schedule = $3)
           and ($5::jsonb is null or made_within(token_id, $5))
         order by id desc limit $4",
        query.cursor.unwrap_or(Uuid::max()),
        only,
        query.schedule,
        most,
        scope.filter(),
        scope.team()
    );
    let rows = rows.fetch_all(&api.db).await?;
    let tallies = sqlx::query!(
        r#"select batch_id as "batch!", status, case when $2 then coalesce(device, request->>'device') end as device, count(*) as "count!",
               count(*) filter (where is_flaky(status, retried_failures)) as "flaky!"
           from tasks where batch_id = any($1) group by 1, 2, 3"#,
        &rows.iter().map(|row| row.id).collect::<Vec<_>>(),
        only.is_some()
    );
    let tallies = tallies.fetch_all(&api.db).await?;
    let batches = rows.into_iter().map(|row| {
        let (mut counts, mut devices) = (Counts::default(), BTreeMap::new());
        for tally in tallies.iter().filter(|tally| tally.batch == row.id) {
            add(
                &mut counts,
                &tally.status,
                tally.count as u32,
                tally.flaky as u32,
            );
            if let Some(device) = &tally.device {
                add(
                    devices.entry(device.clone()).or_default(),
                    &tally.status,
                    tally.count as u32,
                    tally.flaky as u32,
                );
            }
        }
        let status = match row.finished_at {
            None => BatchStatus::Running,
            Some(_) if counts.succeeded == counts.total => BatchStatus::Succeeded,
            Some(_) if row.cancelled_by.is_some() => BatchStatus::Cancelled,
            Some(_) => BatchStatus::Failed,
        };
        let devices = devices
            .into_iter()
            .map(|(device, counts)| DeviceCounts { device, counts })
            .collect();
        let (created_at, finished_at) = (row.created_at, row.finished_at);
        Batch {
            healed: Vec::new(),
            id: row.id,
            name: row.name,
            status,
            counts,
            devices,
            schedule: row.schedule,
            rerun_of: row.rerun_of,
            created_at,
            finished_at,
        }
    });
    Ok(batches.collect())
}

fn add(counts: &mut Counts, status: &str, more: u32, flaky: u32) {
    counts.flaky += flaky;
    counts.total += more;
    *match status {
        "queued" => &mut counts.queued,
        "waiting" => &mut counts.waiting,
        "succeeded" => &mut counts.succeeded,
        "failed" => &mut counts.failed,
        "cancelled" => &mut counts.cancelled,
        _ => &mut counts.running,
    } += more;
}

fn missing(id: Uuid) -> Error {
    Error::not_found(format!("batch {id}"))
}

//! Deletes what has grown old, a little at a time.

use super::{artifacts, journal_partitions};
use crate::{Api, config::Retention, error::Result};

const AT_ONCE: i64 = 500;

pub async fn apply(api: &Api) -> Result<()> {
    let Retention {
        tasks,
        artifacts,
        audit,
    } = api.retention;
    if let Some(age) = artifacts.into_iter().chain(tasks).min() {
        while delete_artifacts(api, age.as_secs_f64()).await? {}
    }
    if let Some(age) = tasks {
        while delete_experience(api, age.as_secs_f64()).await? {}
        while delete_tasks(api, age.as_secs_f64()).await? {}
    }
    if let Some(age) = audit {
        while delete_entries(api, age.as_secs_f64()).await? {}
    }
    if let Some(age) = tasks {
        journal_partitions::drop_older(api, age.as_secs_f64()).await?;
    }
    Ok(())
}

/// A recording shows the screens of the task that it was learned from, so those stay.
async fn delete_artifacts(api: &Api, age_s: f64) -> Result<bool> {
    let old = sqlx::query!(
        "select a.task_id, a.name from artifacts a join tasks t on t.id = a.task_id
         where t.finished_at < now() - make_interval(secs => $1) and not exists (select from recordings where task_id = t.id)
         limit $2",
        age_s,
        AT_ONCE
    );
    let old = old.fetch_all(&api.db).await?;
    for artifact in &old {
        artifacts::delete(api, artifact.task_id, &artifact.name).await?;
    }
    Ok(!old.is_empty())
}

/// It goes with its task, and also where a recording or a batch keeps that task for longer.
async fn delete_experience(api: &Api, age_s: f64) -> Result<bool> {
    let deleted = sqlx::query!(
        "delete from experience where id in (
             select id from experience where created_at < now() - make_interval(secs => $1) limit $2
         )",
        age_s,
        AT_ONCE
    );
    Ok(deleted.execute(&api.db).await?.rows_affected() > 0)
}

/// A batch's tasks are kept from the batch's end, and all for as long as one is, so that its counts
/// stay right. Events are deleted with their task only if their partition will not be dropped soon.
async fn delete_tasks(api: &Api, age_s: f64) -> Result<bool> {
    let deleted = sqlx::query!(
        "with empty_batches as (
             delete from batches b where finished_at < now() - make_interval(secs => $1)
               and not exists (select from tasks where batch_id = b.id)
         ), old_deliveries as (
             delete from deliveries where next_at is null and created_at < now() - make_interval(secs => $1)
         ), deleted as (delete from tasks where id in (
             select t.id from tasks t left join batches b on b.id = t.batch_id
             where t.finished_at < now() - make_interval(secs => $1)
               and (b.id is null or b.finished_at < now() - make_interval(secs => $1))
               and not exists (select from recordings where task_id = t.id)
               and not exists (select from recordings join tasks s on s.id = task_id where s.batch_id = b.id)
               and not exists (select from artifacts where task_id = t.id) and not exists (select from leases where task_id = t.id)
             limit $2 for update of t skip locked
         ) returning id), journals as (
             delete from events where task_id = any(array(select id from deleted where not exists (
                 select from event_partitions where id >= first_id_at(starts_at) and id < first_id_at(ends_at)
                   and ends_at - starts_at <= make_interval(secs => $3)
             )))
         )
         select from deleted limit 1",
        age_s,
        AT_ONCE,
        journal_partitions::width(api.retention.tasks).as_secs_f64()
    );
    Ok(deleted.fetch_optional(&api.db).await?.is_some())
}

async fn delete_entries(api: &Api, age_s: f64) -> Result<bool> {
    let deleted = sqlx::query!(
        "delete from audit where seq in (select seq from audit where at < now() - make_interval(secs => $1) limit $2)",
        age_s,
        AT_ONCE
    );
    Ok(deleted.execute(&api.db).await?.rows_affected() > 0)
}

//! Counts over time, worked out from the tasks themselves.

use std::collections::HashMap;

use chrono::{DateTime, TimeDelta, Utc};
use tapfleet_protocol::{DEFAULT_TEAM, Stats, StatsBucket, StatsQuery};

use crate::{
    Api,
    error::{Error, Result},
    scope::Scope,
};

pub async fn read(api: &Api, scope: &Scope, query: StatsQuery) -> Result<Stats> {
    let (bucket_s, count) = (
        query.bucket_s.unwrap_or(1800),
        query.buckets.unwrap_or(48).cast_signed(),
    );
    let length = TimeDelta::seconds(bucket_s.into());
    let last = sqlx::query_scalar!(
        r#"select date_bin(make_interval(secs => $1), now(), 'epoch') as "at!""#,
        f64::from(bucket_s)
    );
    let since = last.fetch_one(&api.db).await? - length * (count - 1);
    let (ended, depths) = tokio::try_join!(
        ended(api, scope, since, bucket_s),
        depths(api, scope, since, bucket_s)
    )?;
    let mut carried = 0;
    let buckets = (0..count).map(|index| since + length * index).map(|at| {
        let (peak, last) = depths.get(&at).copied().unwrap_or((carried, carried));
        let queued = std::mem::replace(&mut carried, last).max(peak);
        let idle = StatsBucket {
            cost_usd: Some(0.0),
            ..StatsBucket::default()
        };
        StatsBucket {
            at,
            queued,
            ..ended.get(&at).copied().unwrap_or(idle)
        }
    });
    Ok(Stats {
        bucket_s,
        buckets: buckets.collect(),
    })
}

/// In the OpenMetrics text format.
pub async fn metrics(api: &Api, scope: &Scope) -> Result<String> {
    if scope.is_limited() || scope.team() != DEFAULT_TEAM {
        return Err(Error::forbidden(
            "metrics are of the whole fleet: use a token of the team default, without labels",
        ));
    }
    api.metrics.render(&api.db).await
}

type ByBucket<T> = HashMap<DateTime<Utc>, T>;

async fn ended(
    api: &Api,
    scope: &Scope,
    since: DateTime<Utc>,
    bucket_s: u32,
) -> Result<ByBucket<StatsBucket>> {
    let buckets = sqlx::query_as!(
        StatsBucket,
        r#"select date_bin(make_interval(secs => $2), finished_at, $1) as "at!", 0::bigint as "queued!",
               count(*) filter (where status = 'succeeded') as "succeeded!", count(*) filter (where status = 'failed') as "failed!",
               count(*) filter (where status = 'cancelled') as "cancelled!", sum(input_tokens)::bigint as "input_tokens!",
               sum(output_tokens)::bigint as "output_tokens!",
               case when count(cost_usd) = count(*) then sum(cost_usd) end as cost_usd
           from tasks where team = $4 and finished_at >= $1
             and ($3::jsonb is null or made_within(token_id, $3) or device_within(device, $3))
           group by 1"#,
        since,
        f64::from(bucket_s),
        scope.filter(),
        scope.team()
    );
    Ok(buckets
        .fetch_all(&api.db)
        .await?
        .into_iter()
        .map(|bucket| (bucket.at, bucket))
        .collect())
}

/// The queue's greatest and last depth, for each bucket in which it changed.
async fn depths(
    api: &Api,
    scope: &Scope,
    since: DateTime<Utc>,
    bucket_s: u32,
) -> Result<ByBucket<(i64, i64)>> {
    // Only a live task has a selector, and that has an index. A batch resets the `eligible_at` of its tasks.
    let rows = sqlx::query!(
        r#"with changes as (
               select greatest(date_trunc('second', at), $1) as at, sum(change) as change
               from tasks, lateral (values
                   (greatest(created_at, case when batch_id is null then eligible_at end), 1), (coalesce(started_at, finished_at), -1)
               ) moves (at, change)
               where team = $4 and (selector_id is not null or finished_at >= $1) and at is not null
                 and eligible_at <= coalesce(started_at, finished_at, now())
                 and ($3::jsonb is null or made_within(token_id, $3) or device_within(device, $3))
               group by 1
           ), depths as (select at, sum(change) over (order by at)::bigint as depth from changes)
           select date_bin(make_interval(secs => $2), at, $1) as "at!", max(depth) as "peak!",
               (array_agg(depth order by at desc))[1] as "last!"
           from depths group by 1"#,
        since,
        f64::from(bucket_s),
        scope.filter(),
        scope.team()
    );
    Ok(rows
        .fetch_all(&api.db)
        .await?
        .into_iter()
        .map(|row| (row.at, (row.peak, row.last)))
        .collect())
}

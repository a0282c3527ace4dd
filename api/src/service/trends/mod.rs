//! Reads the tasks that trends are worked out from.

mod tally;

use sqlx::types::Json;
use tapfleet_protocol::{TaskError, TrendQuery, Trends};

use self::tally::Run;
use crate::{Api, caller::Caller, error::Result};

const MOST_RUNS: usize = 50_000;

pub async fn read(api: &Api, caller: &Caller, query: TrendQuery) -> Result<Trends> {
    let days = query.days.unwrap_or(14);
    // A large request is no manual task's, and is not opened.
    let rows = sqlx::query!(
        r#"select t.id, regexp_replace(coalesce(written_name, title), ' \[row \d+\]$', '') as flow,
               device, b.name as "suite?",
               t.finished_at as "finished_at!", is_flaky(status, retried_failures) as "was_retried!",
               (extract(epoch from t.finished_at - started_at) * 1000)::bigint as took_ms,
               floor(extract(epoch from now() - t.finished_at) / 86400)::int as "days_ago!",
               error || jsonb_build_object('message', left(error->>'message', 500)) as "error: Json<TaskError>"
           from tasks t left join batches b on b.id = t.batch_id and ($4::jsonb is null or made_within(b.token_id, $4))
               left join lateral (select t.request where pg_column_size(t.request) < 16384) small on true
           where t.team = $6 and t.finished_at > now() - make_interval(hours => 24 * $1) and status <> 'cancelled'
             and small.request->'manual' is null and ($2::text is null or b.name = $2) and ($3::text is null or device = $3)
             and ($4::jsonb is null or made_within(t.token_id, $4) or device_within(device, $4))
           order by t.finished_at desc limit $5"#,
        days.cast_signed(),
        query.suite,
        query.device,
        caller.scope.filter(),
        MOST_RUNS as i64 + 1,
        caller.team()
    );
    let runs = rows.map(|row| Run {
        id: row.id,
        flow: row.flow,
        device: row.device,
        suite: row.suite,
        finished_at: row.finished_at,
        days_ago: row.days_ago.max(0) as usize,
        took_ms: row.took_ms.map(i64::unsigned_abs),
        is_flaky: row.was_retried,
        error: row.error.map(|error| error.0),
    });

    // The rows take up to some tens of megabytes, so they count against the replica's budget.
    let _share = api
        .capacity
        .holding
        .take(caller.token_id, MOST_RUNS << 10)
        .await?;
    let mut runs = runs.fetch_all(&api.db).await?;
    let is_partial = runs.len() > MOST_RUNS;
    runs.truncate(MOST_RUNS);
    runs.reverse();
    let count = move || {
        Ok(Trends {
            is_partial,
            ..tally::trends(runs, days as usize)
        })
    };
    api.capacity.compute(caller.token_id, count).await
}

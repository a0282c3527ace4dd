//! Counts what model calls use, for their task and for its team.

use sqlx::PgConnection;
use tapfleet_protocol::{Usage, worker::Budget};
use uuid::Uuid;

use crate::error::Result;

pub fn budget(limit_usd: Option<f64>, spent_usd: f64) -> Budget {
    match limit_usd {
        None => Budget::Unlimited,
        Some(limit) if spent_usd < limit => Budget::Left,
        Some(_) => Budget::Spent,
    }
}

/// The caller holds the task's lock.
pub async fn add(tx: &mut PgConnection, task: Uuid, usage: Usage) -> Result<Budget> {
    let count = |count: u64| i64::from(u32::try_from(count).unwrap_or(u32::MAX));
    let spent = sqlx::query!(
        "with task as (
             update tasks set model_calls = model_calls + $2::bigint, input_tokens = input_tokens + $3,
                 output_tokens = output_tokens + $4, cost_usd = case when $2 > 0 then cost_usd + $5 else cost_usd end
             where id = $1 returning team
         )
         insert into spend as s (team, month, usd) select team, this_month(), coalesce($5, 0) from task
         on conflict (team, month) do update set usd = s.usd + excluded.usd
         returning usd, (select max_monthly_spend_usd from teams where name = s.team) as most",
        task,
        count(usage.model_calls),
        count(usage.input_tokens),
        count(usage.output_tokens),
        usage.cost_usd.map(|dollars| dollars.clamp(0.0, f64::from(u32::MAX)))
    );
    let spent = spent.fetch_one(tx).await?;
    Ok(budget(spent.most, spent.usd))
}

//! Finds the step at which an attempt failed. Other steps may have errors too: optional ones, tries
//! inside a `retry`, and those of the teardown.

use tapfleet_protocol::TaskError;
use uuid::Uuid;

use crate::{Api, error::Result};

pub struct Failure {
    /// The last step whose error the attempt's error quotes. A teardown's counts only if no other's does.
    pub step: Option<u32>,
    /// The screen as that step left it, or else as it was before the teardown.
    pub screenshot: Option<String>,
}

pub async fn find(api: &Api, task: Uuid, attempt: i32, error: &TaskError) -> Result<Failure> {
    // Only the start of a message is compared, since a long one is stored shortened.
    let found = sqlx::query!(
        r#"with teardown as (
               select body#>'{data,step}' as step from events
               where task_id = $1 and attempt = $2 and body->>'type' = 'step.intent' and body#>>'{data,phase}' = 'teardown'
           ), results as materialized (
               select seq, (body#>'{data,step}')::bigint as step, body#>'{data,step}' in (select step from teardown) as in_teardown,
                   nullif(left(body#>>'{data,error,message}', 500), '') as message,
                   coalesce(body#>>'{data,screenshots,after}', body#>>'{data,screenshots,before}') as screenshot
               from events where task_id = $1 and attempt = $2 and body->>'type' = 'step.result'
           ), cause as (
               select seq, step from results where strpos($3, message) > 0 order by in_teardown, seq desc limit 1
           )
           select (select step from cause), (
               select screenshot from results
               where screenshot is not null and coalesce(seq <= (select seq from cause), not in_teardown)
               order by seq desc limit 1
           )"#,
        task,
        attempt,
        error.message
    );
    let found = found.fetch_one(&api.db).await?;
    Ok(Failure {
        step: found.step.and_then(|step| step.try_into().ok()),
        screenshot: found.screenshot,
    })
}

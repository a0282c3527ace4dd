//! Says how far a task's video is, and orders one.

pub mod making;

use sqlx::types::Json;
use tapfleet_protocol::{Chapter, Video, VideoStatus};
use uuid::Uuid;

use super::tasks;
use crate::{
    Api, audit,
    caller::Caller,
    error::{Error, Result},
    scope::Scope,
};

/// One that is pending moves to the front of the line.
pub async fn get(api: &Api, scope: &Scope, task: Uuid) -> Result<Video> {
    scope.check_task(&api.db, task).await?;

    let row = sqlx::query!(
        r#"with awaited as (update videos set is_awaited = true where task_id = $1 and due_at is not null and not is_awaited)
           select due_at as "due_at?", failure as "failure?", chapters as "chapters?: Json<Vec<Chapter>>",
               exists (select from artifacts where task_id = $1 and name = $2) as "is_stored!"
           from tasks t left join videos v on v.task_id = t.id where t.id = $1"#,
        task,
        Video::ARTIFACT
    );
    let row = row.fetch_optional(&api.db).await?;
    let row = row.ok_or_else(|| Error::not_found(format!("task {task}")))?;

    let chapters = row.chapters.filter(|_| row.is_stored);
    let status = match (row.due_at, &row.failure, &chapters) {
        (Some(_), ..) => VideoStatus::Pending,
        (_, Some(_), _) => VideoStatus::Failed,
        (.., Some(_)) => VideoStatus::Ready,
        _ => VideoStatus::Absent,
    };
    Ok(Video {
        status,
        reason: row.failure,
        chapters: chapters.unwrap_or_default().0,
    })
}

/// One that is pending or ready stays as it is.
pub async fn order(api: &Api, caller: &Caller, task: Uuid) -> Result<Video> {
    caller.scope.check_task(&api.db, task).await?;
    if !tasks::status(api, task).await?.has_ended() {
        let detail = "the task has not ended: wait for its end, or cancel it";
        return Err(Error::conflict("task_not_ended", detail));
    }

    let mut tx = api.begin().await?;
    let ordered = sqlx::query!(
        "insert into videos as v (task_id) values ($1)
         on conflict (task_id) do update set due_at = now(), tries = 0, chapters = null, failure = null
         where v.due_at is null and not exists (select from artifacts where task_id = $1 and name = $2)",
        task,
        Video::ARTIFACT
    );
    if ordered.execute(&mut *tx).await?.rows_affected() == 1 {
        let subject = task.to_string();
        audit::record(
            &mut tx,
            caller,
            "video.ordered",
            &subject,
            serde_json::json!({}),
        )
        .await?;
    }
    tx.commit().await?;
    get(api, &caller.scope, task).await
}

//! A task's questions. Postgres alone holds them, so they outlive any replica.

use std::time::Duration;

use axum::http::StatusCode;
use serde_json::json;
use sqlx::types::Json;
use tapfleet_protocol::{
    Answer, EventBody, Invalid, Question, Secret, Task,
    worker::{Fence, TASK_STOPPING},
};
use uuid::Uuid;

use super::{secrets, tasks, tokens::Caller};
use crate::{
    Api,
    dispatch::{Worker, leases},
    error::{Error, Result},
    ledger::Ledger,
};

/// Within a worker's timeout for a call.
const LONG_POLL: Duration = Duration::from_secs(5);

/// Makes a running task wait. Its running time stands still meanwhile.
pub async fn pose(ledger: &mut Ledger<'_>, question: &Question) -> Result<()> {
    let posed = sqlx::query!(
        "update tasks set status = 'waiting', question = $2, time_left = deadline - now(),
             deadline = now() + make_interval(secs => coalesce((request->>'wait_timeout_s')::int, 900))
         where id = $1 and status = 'running' and not cancel_requested",
        ledger.task.id,
        json!(question)
    );
    match posed.execute(&mut *ledger.tx).await?.rows_affected() {
        0 => Err(Error::conflict(TASK_STOPPING, "the task has ended or is being cancelled")),
        _ => Ok(()),
    }
}

pub async fn answer(api: &Api, caller: &Caller, id: Uuid, answer: Answer) -> Result<Task> {
    if !caller.may_answer {
        return Err(Error::new(
            StatusCode::FORBIDDEN,
            "forbidden",
            "this token may not answer questions: ask someone whose token may",
        ));
    }
    let (Answer { question_id, approve, mut text, policy }, mut ledger) =
        (answer, Ledger::of_task(api, &caller.name, id).await?);
    let asked = sqlx::query_scalar!(
        r#"with asked as (select question as was from tasks where id = $1)
           update tasks set status = 'running', question = null, deadline = now() + time_left, amendments = amendments || $3
           from asked where id = $1 and (question->>'id')::uuid = $2 and not cancel_requested
           returning was as "was!: Json<Question>""#,
        id,
        question_id,
        json!(policy.unwrap_or_default())
    );
    let closed = || Error::conflict("question_closed", "the task is not waiting on that question: read the task again");
    let Json(asked) = asked.fetch_optional(&mut *ledger.tx).await?.ok_or_else(closed)?;
    match (asked.needs_approval, approve, &text) {
        (true, None, _) => {
            return Err(Invalid::new("approve", "is required: this question asks for an approval").into());
        }
        (false, None, None) => {
            return Err(
                Invalid::new("text", "is required, or else approve: true if you have done it on the device").into()
            );
        }
        _ => {}
    }
    if let Some(secret) = text.take_if(|_| asked.secret).filter(|_| approve != Some(false)) {
        secrets::check_length("text", &secret)?;
        let sealed = api.vault.seal(&format!("answer:{question_id}"), &Secret(secret))?;
        sqlx::query!("update leases set sealed_answer = $2 where task_id = $1", id, sealed)
            .execute(&mut *ledger.tx)
            .await?;
    }
    ledger.append(&EventBody::Resumed { question_id, approve, text, policy }).await?;
    ledger.commit().await?;
    tasks::get(api, id).await
}

/// Closes a question whose time is up, and says whether there was one. The worker ends the task, after its teardown.
pub async fn expire(ledger: &mut Ledger<'_>) -> Result<bool> {
    let expired = sqlx::query_scalar!(
        r#"with asked as (select (question->>'id')::uuid as question_id from tasks where id = $1)
           update tasks set status = 'running', question = null, deadline = now() + time_left
           from asked where id = $1 and status = 'waiting' and deadline < now() and not cancel_requested
           returning question_id as "question_id!""#,
        ledger.task.id
    );
    let Some(question_id) = expired.fetch_optional(&mut *ledger.tx).await? else { return Ok(false) };
    ledger.append(&EventBody::Unanswered { question_id }).await.map(|()| true)
}

/// The event that closed a question, after waiting a while for it. A secret answer is put back into it.
pub async fn closing(api: &Api, worker: &Worker, fence: Fence, question: Uuid) -> Result<Option<EventBody>> {
    let task = leases::held_by(api, worker, fence).await?.task.id;
    let mut news = api.bus.subscribe(task);
    let find = async || {
        let closing = sqlx::query!(
            r#"select body as "body: Json<EventBody>", sealed_answer from events join leases using (task_id)
               where fence = $1 and body->'data'->>'question_id' = $2"#,
            fence,
            question.to_string()
        );
        let Some(mut row) = closing.fetch_optional(&api.db).await? else { return Ok(None) };
        let secret = row.sealed_answer.and_then(|sealed| api.vault.open(&format!("answer:{question}"), &sealed));
        if let (EventBody::Resumed { text, .. }, Some(Secret(secret))) = (&mut row.body.0, secret) {
            *text = Some(secret);
        }
        Ok(Some(row.body.0))
    };
    if let found @ (Ok(Some(_)) | Err(_)) = find().await {
        return found;
    }
    api.stopping.run_until_cancelled(tokio::time::timeout(LONG_POLL, news.woken())).await;
    find().await
}

//! A task's questions. Postgres alone holds them, so they outlive any replica.

use sqlx::types::Json;
use tapfleet_protocol::{Answer, EventBody, Invalid, Question, Secret, Task, worker::Instruction};
use uuid::Uuid;

use super::{actions, secrets, tasks};
use crate::{
    Api,
    caller::Caller,
    dispatch,
    error::{Error, Result},
    transitions::{self, LockedTask},
    vault::Place,
};

/// Makes a running task wait. Its running time stands still meanwhile.
pub async fn pose(locked: &mut LockedTask<'_>, question: &Question) -> Result<()> {
    transitions::ask(locked, question).await?;
    hold_action(locked, question).await
}

/// An action that is being asked about must outlast the wait for the answer.
async fn hold_action(locked: &mut LockedTask<'_>, question: &Question) -> Result<()> {
    let Some(action) = question.action_id else {
        return Ok(());
    };
    let held = sqlx::query!(
        "update actions a set is_held = true, expires_at = t.deadline + make_interval(secs => $3) from tasks t
         where a.id = $1 and a.task_id = $2 and t.id = $2 and a.step is null and a.expires_at > clock_timestamp()",
        action,
        locked.task.id,
        actions::TIME_TO_LIVE.as_secs_f64()
    );
    held.execute(&mut *locked.tx).await?;
    Ok(())
}

pub async fn answer(api: &Api, caller: &Caller, id: Uuid, answer: Answer) -> Result<Task> {
    caller.scope.check_task(&api.db, id).await?;

    if !caller.may_answer {
        return Err(Error::forbidden(
            "this token may not answer questions: ask someone whose token may",
        ));
    }
    let Answer {
        question_id,
        approve,
        mut text,
        policy,
    } = answer;

    let mut locked = LockedTask::of_task(&api.db, &caller.name, id).await?;

    let Some(asked) = transitions::answer(&mut locked, question_id, policy).await? else {
        let why = why_closed(&mut locked, question_id).await?;
        return Err(Error::conflict("question_closed", why));
    };
    check_fits(&asked, approve, text.as_deref())?;

    if let Some(secret) = text
        .take_if(|_| asked.secret)
        .filter(|_| approve != Some(false))
    {
        secrets::check_length("text", &secret)?;
        let sealed = api
            .vault
            .seal(Place::Answer(question_id), &Secret(secret))?;
        sqlx::query!(
            "update leases set sealed_answer = $2 where task_id = $1",
            id,
            sealed
        )
        .execute(&mut *locked.tx)
        .await?;
    }
    // Most such answers are no secret, so a fleet without a key takes them too.
    let withheld = match text.take_if(|_| asked.withheld && approve != Some(false)) {
        Some(text) if api.vault.has_key() => {
            Some(api.vault.seal(Place::Answer(question_id), &Secret(text))?)
        }
        text => text.map(String::into_bytes),
    };
    sqlx::query!(
        "update leases set withheld_answer = $2 where task_id = $1",
        id,
        withheld
    )
    .execute(&mut *locked.tx)
    .await?;

    locked
        .append(&EventBody::Resumed {
            question_id: Some(question_id),
            approve,
            text,
            policy,
        })
        .await?;
    dispatch::commit(api, locked).await?;
    tasks::read(api, id).await
}

fn check_fits(asked: &Question, approve: Option<bool>, text: Option<&str>) -> Result<()> {
    let (field, rule) = match (asked.needs_approval, approve, text) {
        (true, None, _) => ("approve", "is required: this question asks for an approval"),
        (false, None | Some(true), None) if asked.needs_text => (
            "text",
            "is required: the task keeps this answer in its output",
        ),
        (false, None, None) => (
            "text",
            "is required, or else approve: true if you have done it on the device",
        ),
        _ => return Ok(()),
    };
    Err(Invalid::new(field, rule).into())
}

/// Whoever comes too late has to know what holds in place of their answer.
async fn why_closed(locked: &mut LockedTask<'_>, question_id: Uuid) -> Result<String> {
    let closing = sqlx::query!(
        r#"select actor, body as "body: Json<EventBody>" from events where task_id = $1 and body->'data'->>'question_id' = $2"#,
        locked.task.id,
        question_id.to_string()
    );
    let why = match closing
        .fetch_optional(&mut *locked.tx)
        .await?
        .map(|row| (row.actor, row.body.0))
    {
        Some((
            actor,
            EventBody::Resumed {
                approve: Some(true),
                ..
            },
        )) => format!("{actor} had approved it already"),
        Some((
            actor,
            EventBody::Resumed {
                approve: Some(false),
                ..
            },
        )) => format!("{actor} had denied it already"),
        Some((actor, EventBody::Resumed { .. })) => format!("{actor} had answered it already"),
        Some(_) => "its wait_timeout_s had run out".to_owned(),
        None => "the task is not waiting on that question".to_owned(),
    };
    Ok(format!(
        "this answer was not taken, since {why}: read the task again"
    ))
}

/// How a question was closed, if it has been. A secret or withheld answer is put back in.
pub async fn closing(
    api: &Api,
    locked: &mut LockedTask<'_>,
    question_id: Uuid,
) -> Result<Option<Instruction>> {
    let closing = sqlx::query!(
        r#"select body as "body: Json<EventBody>", sealed_answer, withheld_answer from events join leases using (task_id)
           where task_id = $1 and body->'data'->>'question_id' = $2"#,
        locked.task.id,
        question_id.to_string()
    );
    let Some(row) = closing.fetch_optional(&mut *locked.tx).await? else {
        return Ok(None);
    };
    let EventBody::Resumed {
        approve,
        text,
        policy,
        ..
    } = row.body.0
    else {
        return Ok(Some(Instruction::GiveUp));
    };
    let open = |sealed: Vec<u8>| match api.vault.has_key() {
        true => api
            .vault
            .open(Place::Answer(question_id), &sealed)
            .map(|Secret(text)| text),
        false => String::from_utf8(sealed).ok(),
    };
    let text = row
        .withheld_answer
        .or(row.sealed_answer)
        .and_then(open)
        .or(text);
    Ok(Some(Instruction::GoOn(Box::new(Answer {
        question_id,
        approve,
        text,
        policy,
    }))))
}

//! Turns task files into requests, and what has been done into task files.

mod sent;
mod write;

use sqlx::types::Json;
use tapfleet_protocol::{Course, Gesture, Invalid, Step, TaskFile, TaskRequest};
use tapfleet_task_file::Fault;
use uuid::Uuid;

use super::recordings;
use crate::{
    Api,
    caller::Caller,
    error::{Error, Result},
    scope::Scope,
};

pub async fn parse(api: &Api, caller: &Caller, TaskFile { text }: TaskFile) -> Result<TaskRequest> {
    let limits = api.limits;
    let parse = move || tapfleet_task_file::parse(text.trim_start_matches('\u{feff}'), &limits);
    let located = |Fault { line, message }| Invalid::new("text", format!("line {line}: {message}"));
    api.capacity
        .compute(caller.token_id, move || Ok(parse().map_err(located)?))
        .await
}

pub async fn of_recording(api: &Api, scope: &Scope, id: Uuid) -> Result<String> {
    scope.check_recording(&api.db, id).await?;

    let row = sqlx::query!(
        r#"select goal, platform, course as "course: Json<Course>", frame as "frame: Json<TaskRequest>" from recordings where id = $1"#,
        id
    );
    let row = row
        .fetch_optional(&api.db)
        .await?
        .ok_or_else(|| recordings::missing(id))?;
    let (name, labels) = (
        Some(row.goal.chars().take(200).collect()),
        [("platform".to_owned(), row.platform)].into(),
    );
    Ok(write::course(
        row.course.0,
        TaskRequest {
            name,
            labels,
            ..row.frame.0
        },
    ))
}

pub async fn of_task(api: &Api, scope: &Scope, id: Uuid) -> Result<String> {
    scope.check_task(&api.db, id).await?;

    let row = sqlx::query!(
        r#"select request as "request: Json<TaskRequest>", course as "course: Json<Course>", attempt,
               (select facts->>'platform' from devices where name = t.device) as platform
           from tasks t where id = $1"#,
        id
    );
    let row = row
        .fetch_optional(&api.db)
        .await?
        .ok_or_else(|| Error::not_found(format!("task {id}")))?;
    let (Json(request), labels) = (
        row.request,
        row.platform
            .into_iter()
            .map(|it| ("platform".to_owned(), it))
            .collect(),
    );
    let (display, variables) = (request.display, request.variables.clone());
    let frame = if request.manual {
        TaskRequest {
            labels,
            display,
            variables,
            ..recordings::frame(request)
        }
    } else {
        TaskRequest {
            labels,
            display,
            secrets: request.secrets,
            ..TaskRequest::default()
        }
    };
    // A course that needs a model may lack steps, and it has none of an earlier attempt.
    let is_whole = |course: &Course| {
        course.needs_model.is_none() || (course.has_every_step && row.attempt <= 1)
    };
    if let Some(Json(course)) = row
        .course
        .filter(|course| !course.steps.is_empty() && is_whole(course))
    {
        return Ok(write::course(course, frame));
    }
    let (steps, doubts) = sent::script(&sent_actions(api, id).await?);
    if steps.is_empty() {
        let detail = "no action of a caller that a script could repeat has succeeded on this task: send one first";
        return Err(Error::conflict("nothing_to_export", detail));
    }
    Ok(write::file(
        TaskRequest {
            steps: Some(steps),
            ..frame
        },
        &doubts,
    ))
}

async fn sent_actions(api: &Api, task: Uuid) -> Result<Vec<(Step, Option<Gesture>)>> {
    let sent = sqlx::query!(
        r#"select body#>'{data,action}' as "step!: Json<Step>", result->'gesture' as "gesture: Json<Gesture>"
           from events e join actions a on a.id = (body#>>'{data,action_id}')::uuid
           where e.task_id = $1 and body->>'type' = 'step.intent' and not result ? 'error' order by seq"#,
        task
    );
    Ok(sent
        .map(|row| (row.step.0, row.gesture.map(|gesture| gesture.0)))
        .fetch_all(&api.db)
        .await?)
}

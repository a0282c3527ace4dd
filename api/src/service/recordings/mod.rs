//! Recordings, by namespace, platform and goal. Each change is a new version.

mod versions;

pub use versions::frame;

use serde_json::json;
use sqlx::{PgConnection, types::Json};
use tapfleet_protocol::{
    Course, EventBody, Invalid, NewRecording, Page, Recording, RecordingQuery, Replay, Role,
    TaskRequest, check_name, from_wire_name, template, worker::Replayable,
};
use uuid::Uuid;

use self::versions::{Key, Source, newest, store};
use super::paging::Limit;
use crate::{
    Api, audit,
    caller::Caller,
    error::{Error, Result},
    scope::Scope,
    transitions::LockedTask,
};

/// Checks a request's `recording_id`.
pub async fn check_named(
    tx: &mut PgConnection,
    caller: &Caller,
    request: &TaskRequest,
) -> Result<()> {
    let Some(id) = request.recording_id else {
        return Ok(());
    };
    let goal = sqlx::query_scalar!(
        "select goal from recordings where id = $1 and team = $3 and ($2::text is null or namespace = $2)",
        id,
        caller.scope.only_namespace(),
        caller.team()
    );
    let rule = match goal.fetch_optional(tx).await? {
        None => "is not that of a recording: `tapfleet recordings` lists them".to_owned(),
        Some(goal) if request.goal.as_deref().map(str::trim) != Some(goal.trim()) => {
            format!(
                "is a recording of the goal {goal:?}: give that goal, or leave the recording out"
            )
        }
        Some(_) if request.replay.unwrap_or_default() == Replay::Off => {
            "needs a replay of strict or auto".to_owned()
        }
        Some(_) => return Ok(()),
    };
    Err(Invalid::new("recording_id", rule).into())
}

/// The recording that a task names, or else the newest of its goal, for the device that is to run
/// it.
pub async fn for_task(
    tx: &mut PgConnection,
    task: Uuid,
    request: &TaskRequest,
    device: &str,
) -> Result<Option<Replayable>> {
    if request.replay.unwrap_or_default() == Replay::Off {
        return Ok(None);
    }
    let source = Source::of(tx, task, device).await?;
    let Some(key) = source.key() else {
        return Ok(None);
    };
    let Some(id) = request.recording_id else {
        return newest(tx, &key, &source).await;
    };
    let named = sqlx::query!(
        r#"select version, course as "course: Json<Course>" from recordings where id = $1 and platform = $2"#,
        id,
        key.platform
    );
    let named = named.map(|row| Replayable {
        id,
        version: row.version,
        course: row.course.0,
    });
    Ok(named.fetch_optional(tx).await?)
}

/// Stores what a task that succeeded has learned. A manual one keeps it until someone names its
/// goal.
pub async fn learn(locked: &mut LockedTask<'_>, device: &str, course: Course) -> Result<()> {
    let source = Source::of(&mut locked.tx, locked.task.id, device).await?;
    match source.key() {
        _ if locked.task.ended => Ok(()),
        Some(key) if source.request.replay == Some(Replay::Auto) => {
            let needs_model = course.needs_model.clone();
            let (recording_id, version) =
                store(&mut locked.tx, &key, &source, locked.task.id, course).await?;
            locked
                .append(&EventBody::Recorded {
                    recording_id,
                    version,
                    needs_model,
                })
                .await
        }
        _ => {
            let kept = sqlx::query!(
                "update tasks set course = $2 where id = $1 and request ? 'manual'",
                locked.task.id,
                json!(course)
            );
            Ok(kept.execute(&mut *locked.tx).await.map(drop)?)
        }
    }
}

pub async fn save(
    api: &Api,
    caller: &Caller,
    NewRecording {
        task_id,
        goal,
        namespace,
    }: NewRecording,
) -> Result<Recording> {
    namespace
        .iter()
        .try_for_each(|name| check_name(name))
        .map_err(|fault| fault.under("namespace"))?;
    caller.scope.check_namespace(namespace.as_deref())?;
    check_sharing(caller, namespace.as_deref())?;
    caller.scope.check_task(&api.db, task_id).await?;

    let mut tx = api.begin().await?;
    let done = sqlx::query!(
        r#"select device as "device!", course as "course!: Json<Course>" from tasks where id = $1 and course is not null"#,
        task_id
    );
    let done = done.fetch_optional(&mut *tx).await?;
    let done = done.ok_or_else(|| {
        Invalid::new(
            "task_id",
            "is not a manual task that has succeeded: finish it with done",
        )
    })?;
    let (source, Json(mut course)) = (
        Source::of(&mut tx, task_id, &done.device).await?,
        done.course,
    );
    if course.steps.is_empty() {
        let why = "has no action to replay: reserve a device, and do what meets the goal";
        return Err(Invalid::new("task_id", why).into());
    }
    TaskRequest {
        goal: Some(goal.clone()),
        secrets: source.request.secrets.clone(),
        ..TaskRequest::default()
    }
    .validate(&api.limits)?;
    let named = template::variables(&goal);
    if let Some(unknown) = named
        .iter()
        .find(|name| !source.request.variables.contains_key(*name))
    {
        return Err(Invalid::new(
            "goal",
            format!("has the variable {unknown}, which the task did not have"),
        )
        .into());
    }
    course.pinned.retain(|name, _| named.contains(name));
    let key = Key {
        team: caller.team().to_owned(),
        namespace: namespace.unwrap_or_else(|| caller.scope.own_namespace()),
        platform: source.platform.clone(),
        goal,
    };
    if let Some(why) = &course.needs_model
        && newest(&mut tx, &key, &source).await?.is_some()
    {
        return Err(Invalid::new(
            "task_id",
            format!("cannot replace the goal's recording, since {why}"),
        )
        .into());
    }
    let (id, _) = store(&mut tx, &key, &source, task_id, course).await?;
    audit::record(
        &mut tx,
        caller,
        "recording.saved",
        &id.to_string(),
        json!({"task_id": task_id}),
    )
    .await?;
    tx.commit().await?;
    read_one(api, &caller.scope, id).await
}

pub async fn get(api: &Api, scope: &Scope, id: Uuid) -> Result<Recording> {
    scope.check_recording(&api.db, id).await?;
    read_one(api, scope, id).await
}

async fn read_one(api: &Api, scope: &Scope, id: Uuid) -> Result<Recording> {
    let next = Uuid::from_u128(id.as_u128().saturating_add(1));
    let page = read(
        api,
        scope,
        RecordingQuery {
            cursor: Some(next),
            limit: Some(1),
            namespace: None,
        },
    )
    .await?;
    page.items
        .into_iter()
        .find(|recording| recording.id == id)
        .ok_or_else(|| missing(id))
}

/// The newest first.
pub async fn list(api: &Api, scope: &Scope, mut query: RecordingQuery) -> Result<Page<Recording>> {
    let own = scope.own_namespace();
    scope.check_namespace(query.namespace.as_deref().filter(|asked| *asked != own))?;

    query.namespace = scope.only_namespace().or(query.namespace);
    read(api, scope, query).await
}

async fn read(api: &Api, scope: &Scope, query: RecordingQuery) -> Result<Page<Recording>> {
    let limit = Limit::new(query.limit);
    let rows = sqlx::query!(
        r#"select id, namespace, platform, goal, version, task_id, created_at, course->>'needs_model' as needs_model,
               jsonb_array_length(course->'steps') as "steps!"
           from recordings where team = $4 and id < $1 and ($2::text is null or namespace = $2) order by id desc limit $3"#,
        query.cursor.unwrap_or(Uuid::max()),
        query.namespace,
        limit.rows(),
        scope.team()
    );
    let recordings = rows.fetch_all(&api.db).await?.into_iter().map(|row| {
        Ok(Recording {
            id: row.id,
            namespace: row.namespace,
            platform: from_wire_name(&row.platform)?,
            goal: row.goal,
            version: row.version,
            task_id: row.task_id,
            steps: row.steps.unsigned_abs(),
            needs_model: row.needs_model,
            created_at: row.created_at,
        })
    });
    Ok(limit.page(recordings.collect::<Result<_>>()?, |recording| {
        recording.id.to_string()
    }))
}

/// The version before it, if there is one, is then the one that is replayed.
pub async fn delete(api: &Api, caller: &Caller, id: Uuid) -> Result<()> {
    caller.scope.check_recording(&api.db, id).await?;

    let mut tx = api.begin().await?;
    let deleted = sqlx::query_scalar!(
        "delete from recordings where id = $1 returning namespace",
        id
    );
    let namespace = deleted
        .fetch_optional(&mut *tx)
        .await?
        .ok_or_else(|| missing(id))?;
    if namespace.starts_with('@')
        && namespace != caller.scope.own_namespace()
        && caller.role != Role::Admin
    {
        return Err(Error::forbidden(
            "this recording is another token's: ask an admin",
        ));
    }
    audit::record(
        &mut tx,
        caller,
        "recording.deleted",
        &id.to_string(),
        json!({"namespace": namespace}),
    )
    .await?;
    Ok(tx.commit().await?)
}

pub fn missing(id: Uuid) -> Error {
    Error::not_found(format!("recording {id}"))
}

/// A shared recording runs under the policies of others' tasks.
pub fn check_sharing(caller: &Caller, namespace: Option<&str>) -> Result<()> {
    match namespace {
        Some(_) => {
            caller.require_person("record into a shared namespace", "leave the namespace out")
        }
        None => Ok(()),
    }
}

//! Finds and stores the versions of a goal's recording.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sqlx::{PgConnection, types::Json};
use tapfleet_protocol::{Course, TaskRequest, worker::Replayable};
use uuid::Uuid;

use crate::{
    error::{Error, Result},
    locks::Lock,
    scope::own_namespace,
};

const VERSIONS_KEPT: i32 = 20;

pub struct Key {
    pub team: String,
    pub namespace: String,
    pub platform: String,
    pub goal: String,
}

/// A task as far as its recording goes.
pub struct Source {
    team: String,
    token: String,
    pub platform: String,
    pub request: TaskRequest,
    /// Its own, over those of its device.
    variables: Value,
}

impl Key {
    fn digest(&self) -> Vec<u8> {
        Sha256::digest(self.goal.trim()).to_vec()
    }
}

impl Source {
    pub async fn of(tx: &mut PgConnection, task: Uuid, device: &str) -> Result<Self> {
        let row = sqlx::query!(
            r#"select t.team, k.name, d.facts->>'platform' as "platform!", coalesce(t.redacted_request, t.request) as "request!: Json<TaskRequest>",
                   coalesce(d.settings->'variables', '{}') || coalesce(t.request->'variables', '{}') as "variables!"
               from tasks t join tokens k on k.id = t.token_id, devices d where t.id = $1 and d.name = $2"#,
            task,
            device
        );
        let row = row
            .fetch_optional(tx)
            .await?
            .ok_or_else(|| Error::not_found(format!("device named {device:?} any more")))?;
        Ok(Self {
            team: row.team,
            token: row.name,
            platform: row.platform,
            request: row.request.0,
            variables: row.variables,
        })
    }

    pub fn key(&self) -> Option<Key> {
        let namespace = self
            .request
            .replay_namespace
            .clone()
            .unwrap_or_else(|| own_namespace(&self.token));
        Some(Key {
            team: self.team.clone(),
            namespace,
            platform: self.platform.clone(),
            goal: self.request.goal.clone()?,
        })
    }
}

/// One that holds for the task's variables comes first.
pub async fn newest(
    tx: &mut PgConnection,
    key: &Key,
    source: &Source,
) -> Result<Option<Replayable>> {
    let newest = sqlx::query!(
        r#"select id, version, course as "course: Json<Course>" from recordings
           where team = $5 and namespace = $1 and platform = $2 and goal_digest = $3
           order by $4 @> (course->'pinned') desc, version desc limit 1"#,
        key.namespace,
        key.platform,
        key.digest(),
        source.variables,
        key.team
    );
    Ok(newest
        .map(|row| Replayable {
            id: row.id,
            version: row.version,
            course: row.course.0,
        })
        .fetch_optional(tx)
        .await?)
}

/// Twenty phones that heal the same step make one version. One that needs a model never replaces
/// one that does not.
pub async fn store(
    tx: &mut PgConnection,
    key: &Key,
    source: &Source,
    task: Uuid,
    course: Course,
) -> Result<(Uuid, i32)> {
    Lock::Goal.take(tx, key.goal.trim()).await?;
    let is_no_better = |last: &Replayable| {
        essence(&last.course) == essence(&course) || course.needs_model.is_some()
    };
    if let Some(same) = newest(tx, key, source).await?.filter(is_no_better) {
        return Ok((same.id, same.version));
    }
    let last = sqlx::query_scalar!(
        "select max(version) from recordings where team = $4 and namespace = $1 and platform = $2 and goal_digest = $3",
        key.namespace,
        key.platform,
        key.digest(),
        key.team
    );
    let (id, version) = (
        Uuid::now_v7(),
        last.fetch_one(&mut *tx).await?.unwrap_or(0) + 1,
    );
    sqlx::query!(
        "with old as (delete from recordings where team = $11 and namespace = $2 and platform = $3 and goal_digest = $5 and version <= $6::int - $10)
         insert into recordings (id, namespace, platform, goal, goal_digest, version, course, frame, task_id, team)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $11)",
        id,
        key.namespace,
        key.platform,
        key.goal,
        key.digest(),
        version,
        json!(course),
        json!(frame(source.request.clone())),
        task,
        VERSIONS_KEPT,
        key.team
    )
    .execute(tx)
    .await?;
    Ok((id, version))
}

/// What an export keeps of a task's request.
pub fn frame(
    TaskRequest {
        setup,
        teardown,
        secrets,
        policy,
        output_schema,
        ..
    }: TaskRequest,
) -> TaskRequest {
    TaskRequest {
        setup,
        teardown,
        secrets,
        policy,
        output_schema,
        ..TaskRequest::default()
    }
}

/// Without what differs from run to run and changes nothing.
fn essence(course: &Course) -> impl PartialEq {
    let steps: Vec<_> = course
        .steps
        .iter()
        .map(|it| {
            (
                &it.step.action,
                &it.before.shows,
                &it.before.lacks,
                it.concern,
            )
        })
        .collect();
    (
        steps,
        &course.end.shows,
        &course.pinned,
        &course.needs_model,
    )
}

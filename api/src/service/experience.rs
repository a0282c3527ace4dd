//! What worked in an app: kept when a task succeeds, and offered to later goals that may read it.

use serde_json::json;
use sqlx::{Connection, PgConnection};
use tapfleet_protocol::{
    Experience, ExperienceQuery, Page, from_wire_name,
    worker::{Fence, Lesson, LessonSearch},
};
use uuid::Uuid;

use super::paging::Limit;
use crate::{
    Api, audit,
    caller::Caller,
    dispatch::Worker,
    error::{Error, Result},
    scope::Scope,
    transitions::LockedTask,
};

/// For each app, platform and token, so that no token pushes out what another has learned.
const MOST_KEPT: i64 = 200;
const MOST_OFFERED: i64 = 3;

/// Call it once the task has ended. A failure costs only the lessons.
pub async fn keep(locked: &mut LockedTask<'_>, lessons: &[Lesson]) {
    let task = locked.task.id;
    for lesson in lessons.iter().filter(|it| it.fits()).take(Lesson::MOST) {
        if let Err(error) = store(&mut locked.tx, task, lesson).await {
            tracing::warn!(%task, "its experience could not be stored: {error}");
        }
    }
}

/// It takes the place of the token's earlier one for that goal. The savepoint keeps an error from the task's ending.
async fn store(tx: &mut PgConnection, task: Uuid, lesson: &Lesson) -> sqlx::Result<()> {
    let mut savepoint = tx.begin().await?;
    let stored = sqlx::query!(
        "with new as (
             insert into experience (id, team, task_id, token_id, platform, app, goal, steps)
             select $1, t.team, t.id, t.token_id, d.facts->>'platform', $3, $4, $5
             from tasks t join devices d on d.name = t.device where t.id = $2 and t.status = 'succeeded'
             returning token_id, platform, app, goal
         ), earlier as (
             select e.id, e.goal = new.goal as is_replaced,
                 row_number() over (partition by e.goal = new.goal order by e.id desc) as place
             from experience e join new using (token_id, platform, app)
         )
         delete from experience where id in (
             select id from experience where id in (select id from earlier where is_replaced or place >= $6)
             for update skip locked
         )",
        Uuid::now_v7(),
        task,
        lesson.app,
        lesson.goal,
        &lesson.steps,
        MOST_KEPT
    );
    match stored.execute(&mut *savepoint).await {
        Ok(_) => savepoint.commit().await,
        Err(error) => savepoint.rollback().await.and(Err(error)),
    }
}

/// The lessons whose goals share the largest part of their words with this one, for the task that holds the fence.
///
/// That task's token must be able to read a lesson's task. A lesson steers a model, so it also stays on the devices
/// that its own token may use, and that of a token which may not answer questions reaches no token that may.
pub async fn search(
    api: &Api,
    worker: &Worker,
    fence: Fence,
    LessonSearch { app, goal }: LessonSearch,
) -> Result<Vec<Lesson>> {
    let found = sqlx::query_as!(
        Lesson,
        "select app, goal, steps from (
             select distinct on (e.words) e.id, e.app, e.goal, e.steps,
                 shared.count::float8 / (cardinality(e.words) + cardinality(wanted.words) - shared.count) as likeness
             from leases l
             join tasks t on t.id = l.task_id
             join tokens asker on asker.id = t.token_id
             join devices d on d.name = l.device
             join experience e on e.team = t.team and e.app = $3 and e.platform = d.facts->>'platform'
             join tokens teacher on teacher.id = e.token_id
             join tasks taught on taught.id = e.task_id
             left join batches taught_in on taught_in.id = taught.batch_id
             left join batches asked_in on asked_in.id = t.batch_id,
             goal_words($4) as wanted (words),
             lateral (select count(*) from unnest(e.words) word where word = any(wanted.words)) shared
             where l.fence = $1 and l.worker_id = $2 and shared.count > 0
               and task_within(e.task_id, asker.labels) and d.labels @> teacher.labels
               and ((teacher.may_answer and not coalesce(taught_in.is_agents, false))
                    or not asker.may_answer or coalesce(asked_in.is_agents, false))
             order by e.words, e.id desc
         ) newest order by likeness desc, id desc limit $5",
        fence,
        worker.id,
        app,
        goal,
        MOST_OFFERED
    );
    Ok(found.fetch_all(&api.db).await?)
}

/// The newest first.
pub async fn list(api: &Api, scope: &Scope, query: ExperienceQuery) -> Result<Page<Experience>> {
    let limit = Limit::new(query.limit);
    let rows = sqlx::query!(
        "select id, task_id, platform, app, goal, steps, created_at from experience
         where team = $6 and id < $1 and ($2::text is null or app = $2) and ($3::uuid is null or task_id = $3)
           and ($4::jsonb is null or task_within(task_id, $4))
         order by id desc limit $5",
        query.cursor.unwrap_or(Uuid::max()),
        query.app,
        query.task,
        scope.filter(),
        limit.rows(),
        scope.team()
    );
    let items = rows.fetch_all(&api.db).await?.into_iter().map(|row| {
        Ok(Experience {
            id: row.id,
            task_id: row.task_id,
            platform: from_wire_name(&row.platform)?,
            app: row.app,
            goal: row.goal,
            steps: row.steps,
            created_at: row.created_at,
        })
    });
    Ok(limit.page(items.collect::<Result<_>>()?, |it| it.id.to_string()))
}

pub async fn delete(api: &Api, caller: &Caller, id: Uuid) -> Result<()> {
    let mut tx = api.begin().await?;
    let deleted = sqlx::query_scalar!(
        "delete from experience where id = $1 and team = $3 and ($2::jsonb is null or task_within(task_id, $2)) returning task_id",
        id,
        caller.scope.filter(),
        caller.team()
    );
    let task = deleted.fetch_optional(&mut *tx).await?;
    let task = task.ok_or_else(|| Error::not_found(format!("experience {id}")))?;

    let (subject, data) = (id.to_string(), json!({"task_id": task}));
    audit::record(&mut tx, caller, "experience.deleted", &subject, data).await?;
    Ok(tx.commit().await?)
}

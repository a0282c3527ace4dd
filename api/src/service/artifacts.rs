//! Files that tasks leave behind: the bytes in the object store, their names in Postgres.

use std::{ops::Range, sync::Arc};

use bytes::Bytes;
use futures::{Stream, StreamExt};
use object_store::{ObjectStoreExt, path::Path};
use tapfleet_protocol::{Artifact, Page, PageQuery, check_name, worker::Fence};
use tapfleet_video::Reel;
use uuid::Uuid;

use super::{paging::Limit, tasks};
use crate::{
    Api,
    capacity::SMALL_BYTES,
    dispatch::Worker,
    error::{Error, Result},
    scope::Scope,
};

pub async fn store(
    api: &Api,
    worker: &Worker,
    fence: Fence,
    name: &str,
    bytes: Bytes,
) -> Result<()> {
    put(api, leased_task(api, worker, fence).await?, name, bytes).await
}

/// Where the worker may put this one artifact itself, if the store allows that.
pub async fn sign_upload(
    api: &Api,
    worker: &Worker,
    fence: Fence,
    name: &str,
) -> Result<Option<String>> {
    check_name(name).map_err(|fault| fault.under("name"))?;
    let path = path(leased_task(api, worker, fence).await?, name);
    match &api.upload_signer {
        Some(signer) => Ok(Some(signer.sign(&path).await?)),
        None => Ok(None),
    }
}

/// It is listed on the store's word, since a worker may have reached another server under the same address.
pub async fn confirm_upload(api: &Api, worker: &Worker, fence: Fence, name: &str) -> Result<()> {
    let task = leased_task(api, worker, fence).await?;
    match api.store.head(&path(task, name)).await {
        Err(object_store::Error::NotFound { .. }) => {
            Err(Error::not_found(format!("upload {name:?} in the store")))
        }
        stored => list_as_stored(api, task, name, stored?.size as i64).await,
    }
}

async fn leased_task(api: &Api, worker: &Worker, fence: Fence) -> Result<Uuid> {
    let task = sqlx::query_scalar!(
        "select task_id from leases where fence = $1 and worker_id = $2",
        fence,
        worker.id
    );
    task.fetch_optional(&api.db)
        .await?
        .ok_or_else(Error::stale_fence)
}

/// For one that has waited out an outage, and its lease with that. It can replace nothing.
pub async fn store_late(
    api: &Api,
    worker: &Worker,
    task: Uuid,
    name: &str,
    bytes: Bytes,
) -> Result<()> {
    let ran = sqlx::query_scalar!(
        r#"select exists (select from artifacts where task_id = $1 and name = $3) as "is_stored!"
           from events where task_id = $1 and actor = $2 and body->>'type' = 'task.started' order by seq limit 1"#,
        task,
        worker.caller.name,
        name
    );
    let foreign = || Error::not_found(format!("task {task} that this token has run"));
    let is_stored = ran.fetch_optional(&api.db).await?.ok_or_else(foreign)?;
    if is_stored {
        return Ok(());
    }
    put(api, task, name, bytes).await?;

    // Its video may have been made without it. More are likely to follow, so it waits a little.
    let remade = sqlx::query!(
        "update videos set due_at = now() + interval '2 seconds', tries = tries + 1, chapters = null, failure = null
         where task_id = $1 and $2 like '%.jpg'",
        task,
        name
    );
    Ok(remade.execute(&api.db).await.map(drop)?)
}

pub(super) async fn put(api: &Api, task: Uuid, name: &str, bytes: Bytes) -> Result<()> {
    check_name(name).map_err(|fault| fault.under("name"))?;
    let length = bytes.len() as i64;
    api.store.put(&path(task, name), bytes.into()).await?;
    list_as_stored(api, task, name, length).await
}

async fn list_as_stored(api: &Api, task: Uuid, name: &str, length: i64) -> Result<()> {
    sqlx::query!(
        "insert into artifacts (task_id, name, bytes) values ($1, $2, $3) on conflict (task_id, name) do update set bytes = $3",
        task,
        name,
        length
    )
    .execute(&api.db)
    .await?;
    Ok(())
}

/// The object goes first, or a crash would leave one that nothing names.
pub(super) async fn delete(api: &Api, task: Uuid, name: &str) -> Result<()> {
    match api.store.delete(&path(task, name)).await {
        Ok(()) | Err(object_store::Error::NotFound { .. }) => {}
        Err(error) => return Err(error.into()),
    }
    let row = sqlx::query!(
        "delete from artifacts where task_id = $1 and name = $2",
        task,
        name
    );
    row.execute(&api.db).await?;
    Ok(())
}

/// Without the reels, which are there only until the video has been made.
pub async fn list(
    api: &Api,
    scope: &Scope,
    task: Uuid,
    query: PageQuery,
) -> Result<Page<Artifact>> {
    scope.check_task(&api.db, task).await?;

    tasks::status(api, task).await?;
    let limit = Limit::new(query.limit);
    let artifacts = sqlx::query!(
        "select name, bytes from artifacts where task_id = $1 and name > $2 and not starts_with(name, $4) order by name limit $3",
        task,
        query.cursor.unwrap_or_default(),
        limit.rows(),
        Reel::PREFIX
    );
    let artifacts = artifacts.map(|row| Artifact {
        media_type: media_type(&row.name).to_owned(),
        name: row.name,
        bytes: row.bytes,
    });
    Ok(limit.page(artifacts.fetch_all(&api.db).await?, |artifact| {
        artifact.name.clone()
    }))
}

/// An artifact that is there, and that the caller may read.
pub struct Found {
    path: Path,
    pub length: u64,
}

pub async fn find(api: &Api, scope: &Scope, task: Uuid, name: &str) -> Result<Found> {
    scope.check_task(&api.db, task).await?;

    let length = sqlx::query_scalar!(
        "select bytes from artifacts where task_id = $1 and name = $2",
        task,
        name
    );
    let missing = || Error::not_found(format!("artifact {name:?} of task {task}"));
    let length = length.fetch_optional(&api.db).await?.ok_or_else(missing)?;
    Ok(Found {
        path: path(task, name),
        length: length.unsigned_abs(),
    })
}

/// All of it in memory, for a screenshot that goes into a report or a tool's reply.
pub async fn fetch(api: &Api, scope: &Scope, task: Uuid, name: &str) -> Result<Bytes> {
    let found = find(api, scope, task, name).await?;
    Ok(api.store.get(&found.path).await?.bytes().await?)
}

pub async fn stream(
    api: Arc<Api>,
    found: Found,
    range: Range<u64>,
) -> Result<impl Stream<Item = object_store::Result<Bytes>>> {
    in_parts(api, found.path, range, SMALL_BYTES).await
}

/// Asks the store for one part at a time, so a slow reader holds little memory, and no request to the
/// store that could time out. The first part is read at once, so that a store which is down fails the request.
pub(super) async fn in_parts(
    api: Arc<Api>,
    path: Path,
    range: Range<u64>,
    part_bytes: usize,
) -> Result<impl Stream<Item = object_store::Result<Bytes>>> {
    let mut parts = Box::pin(async_stream::stream! {
        for start in range.clone().step_by(part_bytes) {
            let end = range.end.min(start + part_bytes as u64);
            yield api.store.get_range(&path, start..end).await;
        }
    });
    let first = parts.next().await.transpose()?;
    Ok(futures::stream::iter(first.map(Ok)).chain(parts))
}

/// From the name and a short list, never from the worker's word: a browser must not be made to run
/// an artifact.
pub fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("jpg") => "image/jpeg",
        Some("mp4") => "video/mp4",
        Some("zip") => "application/zip",
        _ => "application/octet-stream",
    }
}

pub fn path(task: Uuid, name: &str) -> Path {
    Path::from_iter(["tasks", &task.to_string(), name])
}

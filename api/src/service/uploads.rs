//! The bytes of uploaded apps and files, stored once for each team and digest.

use std::sync::Arc;

use axum::http::StatusCode;
use bytes::Bytes;
use futures::{Stream, StreamExt, stream::BoxStream};
use object_store::{ObjectStoreExt, WriteMultipart, path::Path};
use sha2::{Digest, Sha256};
use tapfleet_protocol::{Invalid, Limits, worker::Fence};
use uuid::Uuid;

use super::artifacts;
use crate::{
    Api,
    dispatch::Worker,
    error::{Error, Result},
};

const DOWNLOAD_PART_BYTES: usize = 2 << 20;

/// It is in the object store, and not yet in the database.
pub struct Received {
    pub object: Uuid,
    pub digest: String,
    pub bytes: i64,
}

/// An app must begin with its `signature`.
pub async fn receive(
    api: &Api,
    announced_bytes: usize,
    body: impl Stream<Item = Result<Bytes>> + Unpin,
    signature: &[u8],
) -> Result<Received> {
    check_length(announced_bytes, api.limits.app_bytes)?;
    let object = Uuid::now_v7();
    let mut writer = WriteMultipart::new(api.store.put_multipart(&path(object)).await?);
    match write(body, &mut writer, api.limits.app_bytes, signature).await {
        Ok((digest, bytes)) => Ok(writer.finish().await.map(|_| Received {
            object,
            digest,
            bytes,
        })?),
        Err(error) => writer.abort().await.map_err(Error::from).and(Err(error)),
    }
}

/// Gives the digest and the length. Only a few parts are ever in memory.
async fn write(
    mut body: impl Stream<Item = Result<Bytes>> + Unpin,
    writer: &mut WriteMultipart,
    most: usize,
    signature: &[u8],
) -> Result<(String, i64)> {
    let (mut hash, mut start, mut length) = (Sha256::new(), Vec::<u8>::new(), 0);
    while let Some(chunk) = body.next().await.transpose()? {
        length += chunk.len();
        check_length(length, most)?;
        start.extend(chunk.iter().take(signature.len() - start.len()));
        hash.update(&chunk);
        writer.wait_for_capacity(2).await?;
        writer.put(chunk);
    }
    if start != signature {
        return Err(Invalid::new(
            "",
            "this is not an APK or an IPA: send the file's bytes as the whole body",
        )
        .into());
    }
    Ok((hex::encode(hash.finalize()), length as i64))
}

fn check_length(bytes: usize, most: usize) -> Result<()> {
    let over = || {
        Error::from(Limits::exceeded("", "app_bytes", most, "bytes"))
            .with_status(StatusCode::PAYLOAD_TOO_LARGE)
    };
    if bytes > most { Err(over()) } else { Ok(()) }
}

/// A file of the task that holds the fence.
pub async fn download(
    api: Arc<Api>,
    worker: &Worker,
    fence: Fence,
    digest: &str,
) -> Result<BoxStream<'static, object_store::Result<Bytes>>> {
    let object = sqlx::query_scalar!(
        "select object from leases join task_apps using (task_id) join app_files using (team, digest)
         where fence = $1 and worker_id = $2 and digest = $3 limit 1",
        fence,
        worker.id,
        digest
    );
    let object = object
        .fetch_optional(&api.db)
        .await?
        .ok_or_else(Error::stale_fence)?;
    let length = api.store.head(&path(object)).await?.size;
    let parts = artifacts::in_parts(api, path(object), 0..length, DOWNLOAD_PART_BYTES).await?;
    Ok(parts.boxed())
}

/// A file is spared for an hour after its last upload or pin, which also keeps it from a submit
/// that is under way. A task's own file also stays while that task may be run again.
pub async fn delete_unused(api: &Api) -> Result<()> {
    let unused = sqlx::query_scalar!(
        "delete from app_files f where uploaded_at < now() - interval '1 hour'
           and not exists (select from apps where team = f.team and digest = f.digest)
           and not exists (select from schedules where team = f.team and strpos(request::text, f.digest) > 0)
           and not exists (select from task_apps join tasks on id = task_id where team = f.team and digest = f.digest
               and (finished_at is null or (status <> 'succeeded' and starts_with(task_apps.name, 'file:'))))
         returning object"
    );
    for object in unused.fetch_all(&api.db).await? {
        api.store.delete(&path(object)).await?;
    }
    Ok(())
}

pub fn path(object: Uuid) -> Path {
    Path::from_iter(["apps", &object.to_string()])
}

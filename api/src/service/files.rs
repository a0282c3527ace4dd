//! Files for `upload` steps. One has no name here, so only those of its team who know its digest can use it.

use bytes::Bytes;
use futures::Stream;
use object_store::ObjectStoreExt;
use serde_json::json;
use sqlx::PgConnection;
use tapfleet_protocol::{Invalid, TaskRequest, UploadedFile};
use uuid::Uuid;

use super::uploads::{self, Received};
use crate::{Api, audit, caller::Caller, error::Result};

const REMEDY: &str =
    "submit the task with `tapfleet run`, or send the file to POST /v1/files and list it in files";

pub async fn upload(
    api: &Api,
    caller: &Caller,
    announced_bytes: usize,
    body: impl Stream<Item = Result<Bytes>> + Unpin,
) -> Result<UploadedFile> {
    let Received {
        object,
        digest,
        bytes,
    } = uploads::receive(api, announced_bytes, body, &[]).await?;
    let mut tx = api.begin().await?;
    let stored = sqlx::query_scalar!(
        "insert into app_files (digest, object, bytes, team) values ($1, $2, $3, $4)
         on conflict (team, digest) do update set uploaded_at = now() returning object",
        digest,
        object,
        bytes,
        caller.team()
    );
    let stored = stored.fetch_one(&mut *tx).await?;
    audit::record(
        &mut tx,
        caller,
        "file.uploaded",
        &stored.to_string(),
        json!({"bytes": bytes}),
    )
    .await?;
    tx.commit().await?;

    if stored != object {
        api.store.delete(&uploads::path(object)).await?;
    }
    Ok(UploadedFile { digest, bytes })
}

/// Call it in the transaction that stores the tasks.
pub async fn pin(
    tx: &mut PgConnection,
    team: &str,
    tasks: impl IntoIterator<Item = (Uuid, &TaskRequest)>,
) -> Result<()> {
    let (mut ids, mut names, mut digests) = (Vec::new(), Vec::new(), Vec::new());
    for (id, task) in tasks {
        if let Some(name) = task
            .uploads(&task.variables)
            .into_iter()
            .find(|name| !task.files.contains_key(name))
        {
            return Err(Invalid::new(
                "files",
                format!("lacks {name:?}, which a step names: {REMEDY}"),
            )
            .into());
        }
        for (name, digest) in &task.files {
            ids.push(id);
            names.push(name.clone());
            digests.push(digest.clone());
        }
    }
    if ids.is_empty() {
        return Ok(());
    }

    let missing = sqlx::query_scalar!(
        r#"with wanted as (select * from unnest($1::uuid[], $2::text[], $3::text[]) as w (task_id, name, digest)),
           file as (update app_files set uploaded_at = now() where team = $4 and digest = any($3) returning digest),
           pinned as (
               insert into task_apps (task_id, name, digest)
               select task_id, 'file:' || name, digest from wanted join file using (digest) on conflict do nothing
           )
           select name as "name!" from wanted where digest not in (select digest from file) limit 1"#,
        &ids,
        &names,
        &digests,
        team
    );
    match missing.fetch_optional(tx).await? {
        Some(name) => Err(Invalid::new(
            "files",
            format!("{name:?} has not been uploaded, or has expired: {REMEDY}"),
        )
        .into()),
        None => Ok(()),
    }
}

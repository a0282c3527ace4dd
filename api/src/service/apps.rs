//! Uploaded APKs and IPAs. A task is pinned to the files that its names meant when it was
//! submitted.

use std::collections::{BTreeMap, BTreeSet};

use axum::http::StatusCode;
use bytes::Bytes;
use futures::{Stream, StreamExt, stream::BoxStream};
use object_store::{ObjectStoreExt, WriteMultipart, path::Path};
use serde_json::json;
use sha2::{Digest, Sha256};
use sqlx::PgConnection;
use tapfleet_protocol::{
    Action, AppFile, Invalid, Limits, Page, PageQuery, Step, TaskRequest, check_name,
    template::{self, Placeholder},
    worker::Fence,
};
use uuid::Uuid;

use super::{in_use, paging::Limit};
use crate::{
    Api, audit,
    caller::Caller,
    dispatch::Worker,
    error::{Error, Result},
};

/// Both kinds of file are ZIP archives.
const SIGNATURE: &[u8] = b"PK\x03\x04";

pub async fn upload(
    api: &Api,
    caller: &Caller,
    name: &str,
    announced_bytes: usize,
    body: impl Stream<Item = Result<Bytes>> + Unpin,
) -> Result<AppFile> {
    check_name(name).map_err(|fault| fault.under("name"))?;
    check_length(announced_bytes, api.limits.app_bytes)?;
    let object = Uuid::now_v7();
    let mut writer = WriteMultipart::new(api.store.put_multipart(&path(object)).await?);
    let (digest, bytes) = match receive(body, &mut writer, api.limits.app_bytes).await {
        Ok(received) => writer.finish().await.map(|_| received)?,
        Err(error) => return writer.abort().await.map_err(Error::from).and(Err(error)),
    };
    let mut tx = api.db.begin().await?;
    let stored = sqlx::query!(
        r#"with file as (
               insert into app_files (digest, object, bytes) values ($2, $3, $4)
               on conflict (digest) do update set uploaded_at = now() returning digest, object
           )
           insert into apps as a (name, digest, token_id) select $1, digest, $5 from file
           on conflict (name) do update set digest = $2, token_id = $5, uploaded_at = now()
               where $6::jsonb is null or made_within(a.token_id, $6)
           returning uploaded_at, (select object from file) as "object!""#,
        name,
        digest,
        object,
        bytes,
        caller.token_id,
        caller.scope.filter()
    );
    let Some(stored) = stored.fetch_optional(&mut *tx).await? else {
        drop(tx);
        api.store.delete(&path(object)).await?;
        return Err(Error::forbidden(format!(
            "{name} may be installed beyond this token's labels: choose another name"
        )));
    };
    audit::record(
        &mut tx,
        &caller.name,
        "app.uploaded",
        name,
        json!({"digest": digest}),
    )
    .await?;
    tx.commit().await?;
    if stored.object != object {
        api.store.delete(&path(object)).await?;
    }
    Ok(AppFile {
        name: name.to_owned(),
        digest,
        bytes,
        uploaded_at: stored.uploaded_at,
    })
}

/// Gives the digest and the length. Only a few parts are ever in memory.
async fn receive(
    mut body: impl Stream<Item = Result<Bytes>> + Unpin,
    writer: &mut WriteMultipart,
    most: usize,
) -> Result<(String, i64)> {
    let (mut hash, mut start, mut length) = (Sha256::new(), Vec::<u8>::new(), 0);
    while let Some(chunk) = body.next().await.transpose()? {
        length += chunk.len();
        check_length(length, most)?;
        start.extend(chunk.iter().take(SIGNATURE.len() - start.len()));
        hash.update(&chunk);
        writer.wait_for_capacity(2).await?;
        writer.put(chunk);
    }
    if start != SIGNATURE {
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

pub async fn list(api: &Api, query: PageQuery) -> Result<Page<AppFile>> {
    let limit = Limit::new(query.limit);
    let apps = sqlx::query_as!(
        AppFile,
        "select name, digest, bytes, a.uploaded_at from apps a join app_files using (digest) where name > $1 order by name limit $2",
        query.cursor.unwrap_or_default(),
        limit.rows()
    );
    Ok(limit.page(apps.fetch_all(&api.db).await?, |app| app.name.clone()))
}

pub async fn delete(api: &Api, caller: &Caller, name: &str) -> Result<()> {
    let mut tx = api.db.begin().await?;
    let deleted = sqlx::query!(
        "delete from apps where name = $1 and ($2::jsonb is null or made_within(token_id, $2))",
        name,
        caller.scope.filter()
    );
    if deleted.execute(&mut *tx).await?.rows_affected() == 0 {
        return Err(Error::not_found(format!("uploaded app named {name:?}")));
    }
    in_use::check_unused(&mut tx, "app", name).await?;
    audit::record(&mut tx, &caller.name, "app.deleted", name, json!({})).await?;
    Ok(tx.commit().await?)
}

/// Call it in the transaction that stores the tasks.
pub async fn pin(
    tx: &mut PgConnection,
    tasks: impl IntoIterator<Item = (Uuid, &TaskRequest)>,
) -> Result<()> {
    let mut users = BTreeMap::<String, Vec<Uuid>>::new();
    for (task, request) in tasks {
        named_by(request)?
            .into_iter()
            .for_each(|name| users.entry(name).or_default().push(task));
    }
    for (name, tasks) in users {
        let (plain, digest) = name
            .split_once('@')
            .map_or((name.as_str(), None), |(plain, digest)| {
                (plain, Some(digest))
            });
        let pinned = sqlx::query!(
            "with file as (
                 update app_files set uploaded_at = now()
                 where digest = coalesce($4, (select digest from apps where name = $3)) returning digest
             )
             insert into task_apps (task_id, name, digest) select unnest($1::uuid[]), $2, digest from file
             on conflict (task_id, name) do update set digest = excluded.digest",
            &tasks,
            name,
            plain,
            digest
        );
        if pinned.execute(&mut *tx).await?.rows_affected() == 0 {
            let remedy = "upload it with `tapfleet run --app NAME=FILE`, or PUT /v1/apps/NAME";
            return Err(Invalid::new(
                "steps",
                format!("install_app names {name:?}, which has not been uploaded: {remedy}"),
            )
            .into());
        }
    }
    Ok(())
}

/// An action that is sent alone installs what its name means now, and leaves the task's own pins as
/// they are.
pub async fn pin_action(tx: &mut PgConnection, task: Uuid, step: &mut Step) -> Result<()> {
    let Action::InstallApp { app, .. } = &mut step.action else {
        return Ok(());
    };
    let digest = sqlx::query_scalar!("select digest from apps where name = $1", *app)
        .fetch_optional(&mut *tx)
        .await?;
    app.extend(digest.map(|digest| format!("@{digest}")));
    pin(
        tx,
        [(
            task,
            &TaskRequest {
                steps: Some(vec![step.clone()]),
                ..TaskRequest::default()
            },
        )],
    )
    .await
}

fn named_by(request: &TaskRequest) -> Result<BTreeSet<String>> {
    let known = |placeholder: Placeholder<'_>| {
        let value = if let Placeholder::Variable(name) = placeholder {
            request.variables.get(name)
        } else {
            None
        };
        let value = value.filter(|value| value.len() <= 200).cloned();
        value.ok_or_else(|| {
            "install_app can use only the task's own variables, since its file is pinned now"
                .to_owned()
        })
    };
    let names = request.all_steps().filter_map(|step| {
        if let Action::InstallApp { app, .. } = &step.action {
            Some(app)
        } else {
            None
        }
    });
    names
        .map(|name| template::expand(name, known).map_err(|why| Invalid::new("steps", why).into()))
        .collect()
}

/// A file of the task that holds the fence.
pub async fn download(
    api: &Api,
    worker: &Worker,
    fence: Fence,
    digest: &str,
) -> Result<BoxStream<'static, object_store::Result<Bytes>>> {
    let object = sqlx::query_scalar!(
        "select object from leases join task_apps using (task_id) join app_files using (digest)
         where fence = $1 and worker_id = $2 and digest = $3 limit 1",
        fence,
        worker.id,
        digest
    );
    let object = object
        .fetch_optional(&api.db)
        .await?
        .ok_or_else(Error::stale_fence)?;
    Ok(api.store.get(&path(object)).await?.into_stream())
}

/// A file is spared for an hour after its last upload or pin, which also keeps it from a submit
/// that is under way.
pub async fn delete_unused(api: &Api) -> Result<()> {
    let unused = sqlx::query_scalar!(
        "delete from app_files f where uploaded_at < now() - interval '1 hour'
           and not exists (select from apps where digest = f.digest)
           and not exists (select from schedules where strpos(request::text, f.digest) > 0)
           and not exists (select from task_apps join tasks on id = task_id where digest = f.digest and finished_at is null)
         returning object"
    );
    for object in unused.fetch_all(&api.db).await? {
        api.store.delete(&path(object)).await?;
    }
    Ok(())
}

fn path(object: Uuid) -> Path {
    Path::from_iter(["apps", &object.to_string()])
}

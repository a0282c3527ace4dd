//! Uploaded APKs and IPAs. A task is pinned to the files that its names meant when it was
//! submitted.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use futures::Stream;
use object_store::ObjectStoreExt;
use serde_json::json;
use sqlx::PgConnection;
use tapfleet_protocol::{
    Action, AppFile, Invalid, Page, PageQuery, Step, TaskRequest, check_name,
    template::{self, Placeholder},
};
use uuid::Uuid;

use super::{
    in_use,
    paging::Limit,
    uploads::{self, Received},
};
use crate::{
    Api, audit,
    caller::Caller,
    error::{Error, Result},
    scope::Scope,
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
    let Received {
        object,
        digest,
        bytes,
    } = uploads::receive(api, announced_bytes, body, SIGNATURE).await?;
    let mut tx = api.begin().await?;
    let stored = sqlx::query!(
        r#"with file as (
               insert into app_files (team, digest, object, bytes) values ($7, $2, $3, $4)
               on conflict (team, digest) do update set uploaded_at = now() returning digest, object
           )
           insert into apps as a (team, name, digest, token_id) select $7, $1, digest, $5 from file
           on conflict (team, name) do update set digest = $2, token_id = $5, uploaded_at = now()
               where $6::jsonb is null or made_within(a.token_id, $6)
           returning uploaded_at, (select object from file) as "object!""#,
        name,
        digest,
        object,
        bytes,
        caller.token_id,
        caller.scope.filter(),
        caller.team()
    );
    let Some(stored) = stored.fetch_optional(&mut *tx).await? else {
        drop(tx);
        api.store.delete(&uploads::path(object)).await?;
        return Err(Error::forbidden(format!(
            "{name} may be installed beyond this token's labels: choose another name"
        )));
    };
    audit::record(
        &mut tx,
        caller,
        "app.uploaded",
        name,
        json!({"digest": digest}),
    )
    .await?;
    tx.commit().await?;
    if stored.object != object {
        api.store.delete(&uploads::path(object)).await?;
    }
    Ok(AppFile {
        name: name.to_owned(),
        digest,
        bytes,
        uploaded_at: stored.uploaded_at,
    })
}

pub async fn list(api: &Api, scope: &Scope, query: PageQuery) -> Result<Page<AppFile>> {
    let limit = Limit::new(query.limit);
    let apps = sqlx::query_as!(
        AppFile,
        "select name, digest, bytes, a.uploaded_at from apps a join app_files using (team, digest)
         where team = $3 and name > $1 order by name limit $2",
        query.cursor.unwrap_or_default(),
        limit.rows(),
        scope.team()
    );
    Ok(limit.page(apps.fetch_all(&api.db).await?, |app| app.name.clone()))
}

pub async fn delete(api: &Api, caller: &Caller, name: &str) -> Result<()> {
    let mut tx = api.begin().await?;
    let deleted = sqlx::query!(
        "delete from apps where team = $3 and name = $1 and ($2::jsonb is null or made_within(token_id, $2))",
        name,
        caller.scope.filter(),
        caller.team()
    );
    if deleted.execute(&mut *tx).await?.rows_affected() == 0 {
        return Err(Error::not_found(format!("uploaded app named {name:?}")));
    }
    in_use::check_unused(&mut tx, caller.team(), "app", name).await?;
    audit::record(&mut tx, caller, "app.deleted", name, json!({})).await?;
    Ok(tx.commit().await?)
}

/// Call it in the transaction that stores the tasks.
pub async fn pin(
    tx: &mut PgConnection,
    team: &str,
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
                 where team = $5 and digest = coalesce($4, (select digest from apps where team = $5 and name = $3)) returning digest
             )
             insert into task_apps (task_id, name, digest) select unnest($1::uuid[]), $2, digest from file
             on conflict (task_id, name) do update set digest = excluded.digest",
            &tasks,
            name,
            plain,
            digest,
            team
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
pub async fn pin_action(
    tx: &mut PgConnection,
    team: &str,
    task: Uuid,
    step: &mut Step,
) -> Result<()> {
    let Action::InstallApp { app, .. } = &mut step.action else {
        return Ok(());
    };
    let digest = sqlx::query_scalar!(
        "select digest from apps where team = $1 and name = $2",
        team,
        *app
    )
    .fetch_optional(&mut *tx)
    .await?;
    app.extend(digest.map(|digest| format!("@{digest}")));
    pin(
        tx,
        team,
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

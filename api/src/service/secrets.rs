//! Values that tasks may type. No route gives one back: only the claim of a task that names it
//! does.

use std::collections::BTreeMap;

use serde_json::json;
use sqlx::{PgConnection, types::Json};
use tapfleet_protocol::{
    Invalid, Labels, NewSecret, Page, PageQuery, Secret, SecretInfo, SecretScope, TaskRequest,
    privacy::{SecretUse, Site},
    template,
};
use uuid::Uuid;

use super::{in_use, paging::Limit};
use crate::{
    Api, audit,
    caller::Caller,
    error::{Error, Result},
    scope::Scope,
    vault::{Named, Place},
};

const MOST_PLACES: usize = 100;
const PLACE_BYTES: usize = 300;

pub async fn put(api: &Api, caller: &Caller, name: &str, secret: NewSecret) -> Result<()> {
    let NewSecret {
        value,
        tokens,
        labels,
        apps,
        sites,
        fields,
    } = secret;
    if !template::is_name(name) || name.len() > 100 {
        return Err(Invalid::new("name", "must be at most 100 letters, digits, _ and -").into());
    }
    check_length("value", &value.0)?;
    check_places(&apps, &sites, &fields)?;
    let (team, mut tx) = (caller.team(), api.begin().await?);
    sqlx::query!(
        "insert into secrets (name, sealed, tokens, labels, apps, sites, fields, team) values ($1, $2, $3, $4, $5, $6, $7, $8)
         on conflict (team, name) do update
         set sealed = $2, tokens = $3, labels = $4, apps = $5, sites = $6, fields = $7, updated_at = now()",
        name,
        api.vault.seal(Place::Secret(Named { team, name }), &value)?,
        tokens.as_deref(),
        json!(labels),
        &apps,
        &sites,
        &fields,
        team
    )
    .execute(&mut *tx)
    .await?;
    let scope =
        json!({"tokens": tokens, "labels": labels, "apps": apps, "sites": sites, "fields": fields});
    audit::record(&mut tx, caller, "secret.stored", name, scope).await?;
    Ok(tx.commit().await?)
}

/// Its value stays.
pub async fn set_scope(api: &Api, caller: &Caller, name: &str, scope: SecretScope) -> Result<()> {
    caller.require_person(
        "change where a stored secret may go",
        "store it again with its value, or ask an admin who may",
    )?;
    check_places(&scope.apps, &scope.sites, &scope.fields)?;

    let mut tx = api.begin().await?;
    let changed = sqlx::query!(
        "update secrets set tokens = $2, labels = $3, apps = $4, sites = $5, fields = $6 where name = $1 and team = $7",
        name,
        scope.tokens.as_deref(),
        json!(scope.labels),
        &scope.apps,
        &scope.sites,
        &scope.fields,
        caller.team()
    );
    if changed.execute(&mut *tx).await?.rows_affected() == 0 {
        return Err(Error::not_found(format!("secret {name}")));
    }
    audit::record(&mut tx, caller, "secret.scoped", name, json!(scope)).await?;
    Ok(tx.commit().await?)
}

fn check_places(apps: &[String], sites: &[String], fields: &[String]) -> Result<()> {
    for (field, names) in [("apps", apps), ("sites", sites), ("fields", fields)] {
        let is_odd = |name: &String| name.trim().is_empty() || name.len() > PLACE_BYTES;
        if names.len() > MOST_PLACES || names.iter().any(is_odd) {
            let rule = format!("must be at most {MOST_PLACES} names of 1 to {PLACE_BYTES} bytes");
            return Err(Invalid::new(field, rule).into());
        }
    }
    if let Some(site) = sites.iter().find(|site| Site::parse(site).is_none()) {
        let rule = format!(
            "{site:?} is no site: write shop.example, *.shop.example or http://intranet:8080, with no path"
        );
        return Err(Invalid::new("sites", rule).into());
    }
    Ok(())
}

pub fn check_length(field: &str, value: &str) -> Result<()> {
    let too_short = format!(
        "must have at least {} characters, or masking it would hide much else",
        Secret::LEAST_CHARS
    );
    if value.trim().chars().count() < Secret::LEAST_CHARS {
        Err(Invalid::new(field, too_short).into())
    } else {
        Ok(())
    }
}

pub async fn list(api: &Api, scope: &Scope, query: PageQuery) -> Result<Page<SecretInfo>> {
    let limit = Limit::new(query.limit);
    let rows = sqlx::query!(
        r#"select name, tokens, labels as "labels: Json<Labels>", apps, sites, fields, updated_at
           from secrets where team = $3 and name > $1 order by name limit $2"#,
        query.cursor.unwrap_or_default(),
        limit.rows(),
        scope.team()
    );
    let rows = rows.fetch_all(&api.db).await?.into_iter();
    let secrets = rows.map(|row| SecretInfo {
        name: row.name,
        tokens: row.tokens,
        labels: row.labels.0,
        apps: row.apps,
        sites: row.sites,
        fields: row.fields,
        updated_at: row.updated_at,
    });
    Ok(limit.page(secrets.collect(), |secret| secret.name.clone()))
}

pub async fn delete(api: &Api, caller: &Caller, name: &str) -> Result<()> {
    let mut tx = api.begin().await?;
    if sqlx::query!(
        "delete from secrets where team = $1 and name = $2",
        caller.team(),
        name
    )
    .execute(&mut *tx)
    .await?
    .rows_affected()
        == 0
    {
        return Err(Error::not_found(format!("secret {name}")));
    }
    in_use::check_unused(&mut tx, caller.team(), "secret", name).await?;
    audit::record(&mut tx, caller, "secret.deleted", name, json!({})).await?;
    Ok(tx.commit().await?)
}

/// Checks that the caller may use a request's secrets, and gives the admin's labels that they ask
/// of a device.
pub async fn required_labels(
    tx: &mut PgConnection,
    caller: &Caller,
    request: &TaskRequest,
) -> Result<Labels> {
    let mut needed = Labels::new();
    for name in &request.secrets {
        let row = sqlx::query!(
            r#"select tokens, labels as "labels: Json<Labels>" from secrets where team = $1 and name = $2"#,
            caller.team(),
            name
        );
        let unknown = || {
            Invalid::new(
                "secrets",
                format!(
                    "names {name:?}, which is not stored: have an admin store it, in the console's settings or with `tapfleet secrets set`"
                ),
            )
        };
        let row = row.fetch_optional(&mut *tx).await?.ok_or_else(unknown)?;
        if row
            .tokens
            .is_some_and(|tokens| !tokens.contains(&caller.name))
        {
            return Err(Error::forbidden(format!(
                "the secret {name} is not for this token: ask an admin"
            )));
        }
        for (key, value) in row.labels.0 {
            if needed
                .insert(key.clone(), value.clone())
                .is_some_and(|other| other != value)
            {
                return Err(Invalid::new(
                    "secrets",
                    format!("need two values of the label {key}, so no device may have them all"),
                )
                .into());
            }
        }
    }
    Ok(needed)
}

/// Scopes are checked again, since they may have narrowed while the task was queued.
pub async fn release(
    api: &Api,
    tx: &mut PgConnection,
    task: Uuid,
    device: &str,
    names: &[String],
) -> Result<(BTreeMap<String, Secret>, BTreeMap<String, SecretUse>)> {
    if names.is_empty() {
        return Ok(Default::default());
    }
    let rows = sqlx::query!(
        "select s.team, s.name, s.sealed, s.apps, s.sites, s.fields
         from secrets s, devices d, tasks t join tokens k on k.id = t.token_id
         where s.team = t.team and s.name = any($3) and t.id = $1 and d.name = $2 and d.admin_labels @> s.labels
           and (s.tokens is null or k.name = any(s.tokens))",
        task,
        device,
        names
    );
    let rows = rows.fetch_all(tx).await?.into_iter();
    let opened = rows.filter_map(|row| {
        let (team, name) = (&*row.team, &*row.name);
        let secret = api
            .vault
            .open(Place::Secret(Named { team, name }), &row.sealed)?;
        Some((
            (row.name.clone(), secret),
            (
                row.name,
                SecretUse {
                    apps: row.apps,
                    sites: row.sites,
                    fields: row.fields,
                },
            ),
        ))
    });
    Ok(opened.unzip())
}

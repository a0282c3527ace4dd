//! Models that tasks and devices choose by name. Their keys are sealed like secrets.

use serde_json::json;
use sqlx::{PgConnection, types::Json};
use tapfleet_model::{ConfigError, Model, ModelConfig, profile};
use tapfleet_protocol::{
    Invalid, ModelSpec, ModelTest, Page, PageQuery, StoredModel, check_name, worker::Models,
};

use super::paging::Limit;
use crate::{
    Api, audit,
    caller::Caller,
    error::{Error, Result},
    vault::Place,
};

const MANAGE: &str = "manage models, which all teams use";

pub async fn put(
    api: &Api,
    caller: &Caller,
    name: &str,
    mut spec: ModelSpec,
) -> Result<StoredModel> {
    caller.require_fleet_admin(MANAGE)?;
    check_name(name).map_err(|fault| fault.under("name"))?;
    caller.require_person(
        "store a model, which the guard may then ask",
        "ask an admin who may",
    )?;
    let mut tx = api.begin().await?;
    for (field, helper) in [
        ("locator", &spec.locator),
        ("summarizer", &spec.summarizer),
        ("checker", &spec.checker),
    ] {
        check_exists(&mut tx, field, helper.as_deref()).await?;
    }
    // A key never follows its model to another server.
    let server = |spec: &ModelSpec| config(spec.clone()).ok().map(|config| config.base_url);
    if let (None, Some(old)) = (&spec.api_key, load(api, &mut tx, name).await?) {
        let keyed = sqlx::query!(
            "select from models where name = $1 and sealed_key is not null",
            name
        );
        if old.api_key.is_none() && keyed.fetch_optional(&mut *tx).await?.is_some() {
            let remedy =
                "send it again, or give the API the TAPFLEET_SECRET_KEY that it was stored under";
            return Err(Invalid::new(
                "api_key",
                format!("cannot be kept, since it cannot be read: {remedy}"),
            )
            .into());
        }
        let with_old_key = ModelSpec {
            api_key: old.api_key.clone(),
            ..spec.clone()
        };
        spec.api_key = old
            .api_key
            .clone()
            .filter(|_| server(&with_old_key) == server(&old));
    }
    config(spec.clone())?;
    let sealed_key = spec
        .api_key
        .take()
        .map(|key| api.vault.seal(Place::Model(name), &key))
        .transpose()?;
    sqlx::query!(
        "insert into models (name, spec, sealed_key) values ($1, $2, $3) on conflict (name) do update set spec = $2, sealed_key = $3",
        name,
        json!(spec),
        sealed_key
    )
    .execute(&mut *tx)
    .await?;
    audit::record(&mut tx, caller, "model.stored", name, json!(spec)).await?;
    tx.commit().await?;
    Ok(StoredModel {
        name: name.to_owned(),
        has_key: sealed_key.is_some(),
        profile: profile(&spec),
        spec,
    })
}

pub async fn list(api: &Api, query: PageQuery) -> Result<Page<StoredModel>> {
    let limit = Limit::new(query.limit);
    let rows = sqlx::query!(
        r#"select name, spec as "spec: Json<ModelSpec>", sealed_key is not null as "has_key!" from models
           where name > $1 order by name limit $2"#,
        query.cursor.unwrap_or_default(),
        limit.rows()
    );
    let rows = rows.fetch_all(&api.db).await?.into_iter();
    let models = rows.map(|row| StoredModel {
        name: row.name,
        has_key: row.has_key,
        profile: profile(&row.spec),
        spec: row.spec.0,
    });
    Ok(limit.page(models.collect(), |model| model.name.clone()))
}

pub async fn delete(api: &Api, caller: &Caller, name: &str) -> Result<()> {
    caller.require_fleet_admin(MANAGE)?;

    let mut tx = api.begin().await?;
    if sqlx::query!("delete from models where name = $1", name)
        .execute(&mut *tx)
        .await?
        .rows_affected()
        == 0
    {
        return Err(missing(name));
    }
    // After the delete, which has waited for whatever was about to name the model.
    let users = sqlx::query_scalar!(
        r#"select case when team <> $3 then 'the team ' || team else kind || ' ' || name end as "user!" from (
               select null::text collate "C" as team, 'the device' as kind, name from devices where settings->>'model' = $1
               union all select null, 'the model', name from models where $1 in (spec->>'locator', spec->>'summarizer', spec->>'checker')
               union all select team, 'the schedule', name from schedules where request#>'{batch,tasks}' @> $2
               union all select team, 'the task', id::text from tasks where selector_id is not null and request->>'model' = $1
           ) users limit 5"#,
        name,
        json!([{"model": name}]),
        caller.team()
    );
    let users = users.fetch_all(&mut *tx).await?;
    if !users.is_empty() {
        let detail = format!(
            "the model {name} is used by {}: choose another model there first",
            users.join(", ")
        );
        return Err(Error::conflict("in_use", detail));
    }
    audit::record(&mut tx, caller, "model.deleted", name, json!({})).await?;
    Ok(tx.commit().await?)
}

/// The call is made from this replica, which may not reach what a worker reaches.
pub async fn test(api: &Api, caller: &Caller, name: &str, inference: bool) -> Result<ModelTest> {
    caller.require_fleet_admin(MANAGE)?;

    let spec = load(api, &mut *api.db.acquire().await?, name)
        .await?
        .ok_or_else(|| missing(name))?;
    let config = ModelConfig {
        allows_plain_http: api.allows_plain_http,
        ..config(spec)?
    };
    let found = Model::new(config)
        .map_err(Error::internal)?
        .self_check(inference)
        .await;
    Ok(ModelTest {
        ok: found.is_ok(),
        detail: found.unwrap_or_else(|why| why),
    })
}

pub async fn check_exists(tx: &mut PgConnection, field: &str, name: Option<&str>) -> Result<()> {
    let Some(name) = name else { return Ok(()) };
    let found = sqlx::query_scalar!(
        "select name from models where name = $1 for key share",
        name
    )
    .fetch_optional(tx)
    .await?;
    Ok(found.map(drop).ok_or_else(|| {
        Invalid::new(
            field,
            format!("names {name:?}, which is not stored: have an admin store it, or leave it out"),
        )
    })?)
}

/// A model and its helpers, with their keys, for a task's lease.
pub async fn release(api: &Api, tx: &mut PgConnection, name: &str) -> Result<Models<ModelSpec>> {
    let mut models = Models {
        planner: load(api, tx, name).await?,
        ..Models::default()
    };
    let ModelSpec {
        locator,
        summarizer,
        checker,
        ..
    } = models.planner.clone().unwrap_or_default();
    for (helper, name) in [
        (&mut models.locator, locator),
        (&mut models.summarizer, summarizer),
        (&mut models.checker, checker),
    ] {
        if let Some(name) = name {
            *helper = load(api, tx, &name).await?;
        }
    }
    Ok(models)
}

async fn load(api: &Api, tx: &mut PgConnection, name: &str) -> Result<Option<ModelSpec>> {
    let row = sqlx::query!(
        r#"select spec as "spec: Json<ModelSpec>", sealed_key from models where name = $1"#,
        name
    );
    let Some(row) = row.fetch_optional(tx).await? else {
        return Ok(None);
    };
    Ok(Some(ModelSpec {
        api_key: row
            .sealed_key
            .and_then(|sealed| api.vault.open(Place::Model(name), &sealed)),
        ..row.spec.0
    }))
}

/// A worker's variables are no remedy for a stored model, so the faults that name them are put in its own fields' terms.
fn config(spec: ModelSpec) -> Result<ModelConfig> {
    let name = spec
        .model
        .clone()
        .ok_or(Invalid::new("model", "is required"))?;
    let fault = |error: ConfigError| match error {
        ConfigError::BadUrl => Invalid::new(
            "base_url",
            "must be like http://127.0.0.1:8000/v1, with no key or query in it",
        ),
        ConfigError::NoVendor(_) => Invalid::new(
            "base_url",
            format!("is needed, since no vendor is known for {name}"),
        ),
        ConfigError::NoKey { .. } => Invalid::new(
            "api_key",
            format!("is needed, since {name} is reached at its vendor"),
        ),
        other => Invalid::new("model", other.to_string()),
    };
    let config = ModelConfig::resolve(spec, |_| None).map_err(fault)?;
    Ok(config.ok_or(Invalid::new("model", "is required"))?)
}

fn missing(name: &str) -> Error {
    Error::not_found(format!("model {name}"))
}

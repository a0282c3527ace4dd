//! Webhooks. Publishing an audit entry stores its deliveries, and `delivery` sends them.

pub mod delivery;
mod retries;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{from_value, json};
use tapfleet_protocol::{
    Delivery, Invalid, NewWebhook, NumberedPageQuery, Page, PageQuery, Secret, Webhook,
    WebhookRotation, WebhookSecret, check_name, from_wire_name, wire_name,
};

use super::paging::Limit;
use crate::{
    Api, audit,
    caller::Caller,
    error::{Error, Result},
    scope::Scope,
    vault::{Named, Place},
};

const SECRET_PREFIX: &str = "whsec_";
const OVERLAP_S: u32 = 86_400;

pub async fn create(
    api: &Api,
    caller: &Caller,
    NewWebhook { name, url, events }: NewWebhook,
) -> Result<Webhook> {
    check_name(&name).map_err(|fault| fault.under("name"))?;
    api.destinations
        .check(&url)
        .map_err(|why| Invalid::new("url", why))?;
    let (secret, named) = (
        new_secret(),
        Named {
            team: caller.team(),
            name: &name,
        },
    );
    let mut tx = api.begin().await?;
    let created = sqlx::query_scalar!(
        "insert into webhooks (name, sealed_url, events, sealed_secret, team) values ($1, $2, $3, $4, $5)
         on conflict do nothing returning created_at",
        name,
        api.vault
            .seal(Place::WebhookUrl(named), &Secret(url.clone()))?,
        &events.iter().map(wire_name).collect::<Vec<_>>(),
        api.vault.seal(Place::Webhook(named), &secret)?,
        named.team
    );
    let created_at = created
        .fetch_optional(&mut *tx)
        .await?
        .ok_or_else(|| Error::name_taken(&name))?;
    // A chat service's URL is a secret in itself, so the log does not get it.
    audit::record(
        &mut tx,
        caller,
        "webhook.created",
        &name,
        json!({"events": events}),
    )
    .await?;
    tx.commit().await?;
    Ok(Webhook {
        name,
        url,
        events,
        created_at,
        disabled_at: None,
        secret: Some(secret.0),
    })
}

pub async fn list(api: &Api, scope: &Scope, query: PageQuery) -> Result<Page<Webhook>> {
    let (team, limit) = (scope.team(), Limit::new(query.limit));
    let rows = sqlx::query!(
        "select name, url, sealed_url, events, created_at, disabled_at from webhooks where team = $3 and name > $1 order by name limit $2",
        query.cursor.unwrap_or_default(),
        limit.rows(),
        team
    );
    let webhooks = rows.fetch_all(&api.db).await?.into_iter().map(|row| {
        let events = from_value(json!(row.events))?;
        let url = row
            .url
            .or_else(|| {
                open_url(
                    api,
                    Named {
                        team,
                        name: &row.name,
                    },
                    row.sealed_url.as_deref(),
                )
            })
            .unwrap_or_default();
        Ok(Webhook {
            name: row.name,
            url,
            events,
            created_at: row.created_at,
            disabled_at: row.disabled_at,
            secret: None,
        })
    });
    Ok(limit.page(webhooks.collect::<Result<_>>()?, |webhook| {
        webhook.name.clone()
    }))
}

pub async fn delete(api: &Api, caller: &Caller, name: &str) -> Result<()> {
    let mut tx = api.begin().await?;
    if sqlx::query!(
        "delete from webhooks where team = $1 and name = $2",
        caller.team(),
        name
    )
    .execute(&mut *tx)
    .await?
    .rows_affected()
        == 0
    {
        return Err(missing(name));
    }
    audit::record(&mut tx, caller, "webhook.deleted", name, json!({})).await?;
    Ok(tx.commit().await?)
}

pub async fn rotate(
    api: &Api,
    caller: &Caller,
    name: &str,
    WebhookRotation { overlap_s }: WebhookRotation,
) -> Result<WebhookSecret> {
    let (secret, overlap_s) = (new_secret(), overlap_s.unwrap_or(OVERLAP_S));
    let mut tx = api.begin().await?;
    let rotated = sqlx::query!(
        "update webhooks set sealed_secret = $2, sealed_old_secret = sealed_secret, old_secret_until = now() + make_interval(secs => $3)
         where team = $4 and name = $1",
        name,
        api.vault.seal(Place::Webhook(Named { team: caller.team(), name }), &secret)?,
        f64::from(overlap_s),
        caller.team()
    );
    if rotated.execute(&mut *tx).await?.rows_affected() == 0 {
        return Err(missing(name));
    }
    let data = json!({"overlap_s": overlap_s});
    audit::record(&mut tx, caller, "webhook.rotated", name, data).await?;
    tx.commit().await?;
    Ok(WebhookSecret { secret: secret.0 })
}

pub async fn enable(api: &Api, caller: &Caller, name: &str) -> Result<()> {
    let mut tx = api.begin().await?;
    let enabled = sqlx::query!(
        "update webhooks set disabled_at = null where team = $1 and name = $2",
        caller.team(),
        name
    );
    if enabled.execute(&mut *tx).await?.rows_affected() == 0 {
        return Err(missing(name));
    }
    audit::record(&mut tx, caller, "webhook.enabled", name, json!({})).await?;
    Ok(tx.commit().await?)
}

/// The newest first.
pub async fn deliveries(
    api: &Api,
    scope: &Scope,
    name: &str,
    query: NumberedPageQuery,
) -> Result<Page<Delivery>> {
    let known = sqlx::query!(
        "select from webhooks where team = $1 and name = $2",
        scope.team(),
        name
    )
    .fetch_optional(&api.db)
    .await?;
    let limit = known
        .map(|_| Limit::new(query.limit))
        .ok_or_else(|| missing(name))?;
    let rows = sqlx::query!(
        "select id, entry, status, attempts, next_at from deliveries where team = $4 and webhook = $1 and seq < $2 order by seq desc limit $3",
        name,
        query.cursor.unwrap_or(i64::MAX),
        limit.rows(),
        scope.team()
    );
    let deliveries = rows.fetch_all(&api.db).await?.into_iter().map(|row| {
        Ok(Delivery {
            id: row.id,
            entry: from_value(row.entry)?,
            status: from_wire_name(&row.status)?,
            attempts: from_value(row.attempts)?,
            next_attempt_at: row.next_at,
        })
    });
    Ok(limit.page(deliveries.collect::<Result<_>>()?, |delivery| {
        delivery.entry.seq.to_string()
    }))
}

/// Encrypts the URLs that an older version stored in the clear.
pub async fn seal_plain_urls(api: &Api) -> Result<()> {
    let plain = sqlx::query!(
        r#"select team, name, url as "url!", sealed_secret from webhooks where url is not null"#
    );
    let mut plain = plain.fetch_all(&api.db).await?;
    // A replica that was given the wrong key must not lock a URL away under it.
    plain.retain(|row| {
        api.vault
            .open(
                Place::Webhook(Named {
                    team: &row.team,
                    name: &row.name,
                }),
                &row.sealed_secret,
            )
            .is_some()
    });
    for row in &plain {
        let sealed = api.vault.seal(
            Place::WebhookUrl(Named {
                team: &row.team,
                name: &row.name,
            }),
            &Secret(row.url.clone()),
        )?;
        sqlx::query!(
            "update webhooks set url = null, sealed_url = $3 where name = $1 and url = $2",
            row.name,
            row.url,
            sealed
        )
        .execute(&api.db)
        .await?;
    }
    if !plain.is_empty() {
        // The old rows would stay in the table's file, which is too small for autovacuum to visit.
        sqlx::raw_sql("vacuum full webhooks")
            .execute(&api.db)
            .await?;
    }
    Ok(())
}

fn new_secret() -> Secret {
    let key = STANDARD.encode(rand::random::<[u8; 32]>());
    Secret(format!("{SECRET_PREFIX}{key}"))
}

fn open_url(api: &Api, webhook: Named<'_>, sealed: Option<&[u8]>) -> Option<String> {
    api.vault
        .open(Place::WebhookUrl(webhook), sealed?)
        .map(|Secret(url)| url)
}

fn missing(name: &str) -> Error {
    Error::not_found(format!("webhook named {name:?}"))
}

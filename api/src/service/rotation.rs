//! Moves everything that is sealed to the newest key.

use crate::{
    Api,
    error::Result,
    vault::{Named, Place},
};

pub async fn reseal_all(api: &Api) -> Result<()> {
    let rows = sqlx::query!(
        r#"select 'secret' as "kind!", team as "team!", name as "name!", sealed as "sealed!" from secrets
           union all select 'model', '', name, sealed_key from models where sealed_key is not null
           union all select 'webhook', team, name, sealed_secret from webhooks
           union all select 'webhook', team, name, sealed_old_secret from webhooks where old_secret_until > now()
           union all select 'url', team, name, sealed_url from webhooks where sealed_url is not null"#
    );
    for row in rows.fetch_all(&api.db).await? {
        let named = Named {
            team: &row.team,
            name: &row.name,
        };
        let place = match row.kind.as_str() {
            "secret" => Place::Secret(named),
            "model" => Place::Model(&row.name),
            "url" => Place::WebhookUrl(named),
            _ => Place::Webhook(named),
        };
        if let Some(resealed) = api.vault.resealed(place, &row.sealed) {
            // The old bytes have a random nonce, so they are in one of the tables at most, and only
            // if still current.
            let update = sqlx::query!(
                "with secret as (update secrets set sealed = $3 where name = $1 and sealed = $2),
                      model as (update models set sealed_key = $3 where name = $1 and sealed_key = $2),
                      old as (update webhooks set sealed_old_secret = $3 where name = $1 and sealed_old_secret = $2),
                      url as (update webhooks set sealed_url = $3 where name = $1 and sealed_url = $2)
                 update webhooks set sealed_secret = $3 where name = $1 and sealed_secret = $2",
                row.name,
                row.sealed,
                resealed
            );
            update.execute(&api.db).await?;
        } else if api.vault.open(place, &row.sealed).is_none() {
            tracing::warn!(
                "the {place} cannot be read: add the key that it was stored under to TAPFLEET_SECRET_KEY"
            );
        }
    }
    super::hidden::reseal(api).await?;
    super::webhooks::seal_plain_urls(api).await
}

//! Sends deliveries that are due, at least once. A slow receiver holds up only its own.

use std::{collections::HashSet, time::Duration};

use aws_lc_rs::hmac;
use base64::{Engine, engine::general_purpose::STANDARD};
use chrono::Utc;
use futures::{StreamExt, future::join_all, stream::FuturesUnordered};
use serde_json::json;
use sqlx::types::Json;
use tapfleet_protocol::{AuditEntry, DeliveryAttempt, DeliveryStatus, wire_name};
use uuid::Uuid;

use super::{SECRET_PREFIX, open_url, retries};
use crate::{
    Api,
    audit::{self, Actor},
    db::with_timeout,
    error::Result,
    vault::{Named, Place},
};

const TIMEOUT: Duration = Duration::from_secs(15);
const AT_ONCE: i64 = 8;
const INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone, PartialEq, Eq, Hash)]
struct DueWebhook {
    team: String,
    name: String,
}

struct DueDelivery {
    seq: i64,
    id: Uuid,
    entry: Json<AuditEntry>,
    failures: i32,
    url: Option<String>,
    sealed_url: Option<Vec<u8>>,
    sealed_secret: Vec<u8>,
    sealed_old_secret: Option<Vec<u8>>,
}

struct Answer {
    status: u16,
    retry_after: Option<String>,
}

pub async fn forever(api: &Api) {
    let (mut rounds, mut served) = (FuturesUnordered::new(), HashSet::new());
    // Looking for work is raced with the rounds, since none may stand still while it holds a
    // connection.
    let mut polling = Box::pin(due(api));
    loop {
        tokio::select! {
            Some(webhook) = rounds.next() => drop(served.remove(&webhook)),
            webhooks = &mut polling => {
                rounds.extend(webhooks.into_iter().filter(|it| served.insert(it.clone())).map(|it| serve(api, it)));
                polling.set(due(api));
            }
        }
    }
}

async fn due(api: &Api) -> Vec<DueWebhook> {
    tokio::time::sleep(INTERVAL).await;
    let due = sqlx::query_as!(
        DueWebhook,
        "select team, name from webhooks w where exists (select from deliveries where team = w.team and webhook = w.name and next_at <= now())"
    );
    with_timeout(due.fetch_all(&api.db))
        .await
        .unwrap_or_default()
}

async fn serve(api: &Api, due: DueWebhook) -> DueWebhook {
    let webhook = Named {
        team: &due.team,
        name: &due.name,
    };
    while let Ok(deliveries) = claim(api, webhook).await
        && !deliveries.is_empty()
    {
        let sent = join_all(
            deliveries
                .iter()
                .map(|delivery| deliver(api, webhook, delivery)),
        )
        .await;
        sent.into_iter()
            .filter_map(Result::err)
            .for_each(|error| tracing::debug!("an attempt was not logged: {error}"));
    }
    due
}

async fn claim(api: &Api, webhook: Named<'_>) -> Result<Vec<DueDelivery>> {
    let claimed = sqlx::query_as!(
        DueDelivery,
        r#"update deliveries d set next_at = now() + make_interval(secs => $3) from webhooks w
           where not awaits_confirmation() and (w.team, w.name) = ($4, $1) and (d.team, d.webhook) = ($4, $1) and d.seq = any(array(
               select seq from deliveries where team = $4 and webhook = $1 and next_at <= now() order by next_at, seq limit $2 for update skip locked
           ))
           returning d.seq, d.id, d.entry as "entry: Json<AuditEntry>", jsonb_array_length(d.attempts) as "failures!", w.url, w.sealed_url, w.sealed_secret,
               case when w.old_secret_until > now() then w.sealed_old_secret end as sealed_old_secret"#,
        webhook.name,
        AT_ONCE,
        2.0 * TIMEOUT.as_secs_f64(),
        webhook.team
    );
    Ok(with_timeout(claimed.fetch_all(&api.db)).await?)
}

async fn deliver(api: &Api, webhook: Named<'_>, delivery: &DueDelivery) -> Result<()> {
    let (at, answer) = (Utc::now(), post(api, webhook, delivery).await);
    let (code, retry_after, error) = match answer {
        Ok(answer) => (Some(answer.status), answer.retry_after, None),
        Err(error) => (None, None, Some(error)),
    };
    let failures = delivery.failures as usize;
    let pause_s = retries::pause_s(failures, retry_after.as_deref(), Utc::now(), rand::random());
    let (status, pause_s) = match (code, pause_s) {
        (Some(200..300), _) => (DeliveryStatus::Delivered, None),
        (Some(410), _) | (_, None) => (DeliveryStatus::Failed, None),
        (_, pause_s) => (DeliveryStatus::Pending, pause_s),
    };

    let logged = sqlx::query!(
        "update deliveries set status = $3, next_at = now() + make_interval(secs => $4), attempts = attempts || $5
         where team = $6 and webhook = $1 and seq = $2 and status = 'pending'",
        webhook.name,
        delivery.seq,
        wire_name(&status),
        pause_s,
        json!([DeliveryAttempt { at, status: code, error }]),
        webhook.team
    );
    with_timeout(logged.execute(&api.db)).await?;
    if code == Some(410) {
        with_timeout(disable(api, webhook)).await?;
    }
    Ok(())
}

/// What it has yet to deliver fails.
async fn disable(api: &Api, webhook: Named<'_>) -> Result<()> {
    let mut tx = api.begin().await?;
    let disabled = sqlx::query!(
        "with given_up as (update deliveries set status = 'failed', next_at = null where team = $1 and webhook = $2 and next_at is not null)
         update webhooks set disabled_at = now() where team = $1 and name = $2 and disabled_at is null",
        webhook.team,
        webhook.name
    );
    if disabled.execute(&mut *tx).await?.rows_affected() == 1 {
        tracing::warn!("the webhook {webhook} is disabled, since its receiver answered 410");
        audit::record(
            &mut tx,
            Actor::system(webhook.team),
            "webhook.disabled",
            webhook.name,
            json!({}),
        )
        .await?;
    }
    Ok(tx.commit().await?)
}

async fn post(
    api: &Api,
    webhook: Named<'_>,
    delivery: &DueDelivery,
) -> std::result::Result<Answer, String> {
    let open_key = |sealed: &[u8]| {
        let secret = api.vault.open(Place::Webhook(webhook), sealed)?;
        STANDARD.decode(secret.0.strip_prefix(SECRET_PREFIX)?).ok()
    };
    let url = delivery
        .url
        .clone()
        .or_else(|| open_url(api, webhook, delivery.sealed_url.as_deref()));
    let (key, url) = open_key(&delivery.sealed_secret).zip(url).ok_or(
        "its secret cannot be read: give the API the TAPFLEET_SECRET_KEY that it was made under",
    )?;
    let old_key = delivery.sealed_old_secret.as_deref().and_then(open_key);

    let mut body = json!(delivery.entry);
    body["timestamp"] = json!(delivery.entry.at);
    let (id, timestamp, body) = (delivery.id, Utc::now().timestamp(), body.to_string());
    let signatures = [key].into_iter().chain(old_key).map(|key| {
        let key = hmac::Key::new(hmac::HMAC_SHA256, &key);
        let signature = hmac::sign(&key, format!("{id}.{timestamp}.{body}").as_bytes());
        format!("v1,{}", STANDARD.encode(signature))
    });

    let request = api
        .destinations
        .post(&url)?
        .header("content-type", "application/json")
        .header("webhook-id", id.to_string())
        .header("webhook-timestamp", timestamp)
        .header("webhook-signature", Vec::from_iter(signatures).join(" "));
    let reply = request
        .body(body)
        .timeout(TIMEOUT)
        .send()
        .await
        .map_err(|error| {
            anyhow::Error::new(error.without_url())
                .root_cause()
                .to_string()
        })?;
    let retry_after = reply.headers().get("retry-after");
    Ok(Answer {
        status: reply.status().as_u16(),
        retry_after: retry_after.and_then(|it| Some(it.to_str().ok()?.to_owned())),
    })
}

//! Sessions. A browser or a person's command line holds a secret of its own in a token's place, which
//! dies with the token.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde_json::json;
use sqlx::PgConnection;
use tapfleet_protocol::{Role, SignInLink};

use super::callers;
use crate::{
    Api, audit,
    caller::Caller,
    credentials::hash,
    error::{Error, Result},
};

pub const LIFE: Duration = Duration::from_secs(7 * 24 * 3600);
const LINK_LIFE: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Cookie,
    Bearer,
    Link,
}

/// Takes a token's secret, or spends a link's code. Gives the session's secret.
pub async fn begin(api: &Api, secret: &str) -> Result<String> {
    let mut tx = api.begin().await?;
    let linked = sqlx::query_scalar!(
        "delete from sessions where hash = $1 and is_link and expires_at > now() returning token_hash",
        hash(secret)
    );
    let token_hash = linked
        .fetch_optional(&mut *tx)
        .await?
        .unwrap_or_else(|| hash(secret));
    let dead = || {
        Error::unauthorized(
            "the token or the link is unknown, spent, expired or revoked: get a new one",
        )
    };
    let caller = callers::with_hash(&mut *tx, &token_hash)
        .await?
        .ok_or_else(dead)?;
    caller.require(Role::Viewer)?;
    callers::check_rate(api, &caller)?;
    let (session, _) = store(&mut tx, &token_hash, Kind::Cookie, LIFE).await?;
    audit::record(&mut tx, &caller, "session.started", &caller.name, json!({})).await?;
    tx.commit().await?;
    Ok(session)
}

/// It takes the token's own secret, or one session could beget the next for ever.
pub async fn link(api: &Api, caller: &Caller, secret: &str) -> Result<SignInLink> {
    let mut tx = api.begin().await?;
    if callers::with_hash(&mut *tx, &hash(secret)).await?.is_none() {
        return Err(Error::forbidden(
            "only a token can make a link: open the console, and sign in there as you did here",
        ));
    }
    let (code, expires_at) = store(&mut tx, &hash(secret), Kind::Link, LINK_LIFE).await?;
    audit::record(&mut tx, caller, "session.linked", &caller.name, json!({})).await?;
    tx.commit().await?;
    // A browser does not send what follows the #, so the code reaches no proxy's log.
    Ok(SignInLink {
        path: format!("/#/sign-in/{code}"),
        expires_at,
    })
}

pub async fn end(api: &Api, caller: &Caller, session: &str) -> Result<()> {
    let mut tx = api.begin().await?;
    if sqlx::query!("delete from sessions where hash = $1", hash(session))
        .execute(&mut *tx)
        .await?
        .rows_affected()
        > 0
    {
        audit::record(&mut tx, caller, "session.ended", &caller.name, json!({})).await?;
    }
    Ok(tx.commit().await?)
}

pub async fn delete_expired(api: &Api) -> Result<()> {
    Ok(
        sqlx::query!("delete from sessions where expires_at <= now()")
            .execute(&api.db)
            .await
            .map(drop)?,
    )
}

pub(super) async fn store(
    tx: &mut PgConnection,
    token_hash: &[u8],
    kind: Kind,
    life: Duration,
) -> Result<(String, DateTime<Utc>)> {
    let secret = hex::encode(rand::random::<[u8; 24]>());
    let stored = sqlx::query_scalar!(
        "insert into sessions (hash, token_hash, is_link, is_bearer, expires_at) values ($1, $2, $3, $5, now() + make_interval(secs => $4))
         returning expires_at",
        hash(&secret),
        token_hash,
        kind == Kind::Link,
        life.as_secs_f64(),
        kind == Kind::Bearer
    );
    Ok((secret, stored.fetch_one(tx).await?))
}

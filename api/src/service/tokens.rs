//! Bearer tokens. Only their hashes are stored.

use std::{collections::HashMap, sync::Mutex};

use axum::http::StatusCode;
use chrono::Utc;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sqlx::{PgExecutor, PgPool, types::Json};
use tapfleet_protocol::{
    CreatedToken, Invalid, Labels, NewToken, Page, PageQuery, Role, Token, check_labels, check_name, from_wire_name,
    wire_name,
};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::{audit, paging::Limit, sessions};
use crate::{
    Api,
    error::{Error, Result},
    ledger::SYSTEM,
    lock, promptly,
};

/// Whoever sent a request.
#[derive(Clone)]
pub struct Caller {
    pub token_id: Uuid,
    pub name: String,
    pub role: Role,
    pub may_answer: bool,
    pub labels: Labels,
}

/// What a request is sent with.
#[derive(Clone, Copy)]
pub enum Credential<'a> {
    Token(&'a str),
    Session(&'a str),
}

/// For each credential that this replica has accepted, by its hash: what is cancelled when it dies.
#[derive(Default)]
pub struct Deaths(Mutex<HashMap<Vec<u8>, CancellationToken>>);

impl Caller {
    /// The labels that it is limited to, as queries take them.
    pub fn reach(&self) -> Option<Value> {
        (!self.labels.is_empty()).then(|| json!(self.labels))
    }

    pub fn require(&self, needed: Role) -> Result<()> {
        if self.role.includes(needed) {
            return Ok(());
        }
        let detail = format!(
            "this needs the role {}, and the token {} has {}",
            wire_name(&needed),
            self.name,
            wire_name(&self.role)
        );
        Err(Error::forbidden(detail))
    }
}

pub fn generate_secret() -> String {
    format!("tf_{}", hex::encode(rand::random::<[u8; 24]>()))
}

/// Secrets are long and random, so a fast hash without salt is enough, and can be looked up.
pub(super) fn hash(secret: &str) -> Vec<u8> {
    Sha256::digest(secret).to_vec()
}

/// Every request begins with this, so it is also where a Postgres that has fallen silent shows.
pub async fn authenticate(api: &Api, credential: Credential<'_>) -> Result<Option<(Caller, CancellationToken)>> {
    let (Credential::Token(secret) | Credential::Session(secret)) = credential;
    let own_hash = hash(secret);
    let token_hash = match credential {
        Credential::Token(_) => Some(own_hash.clone()),
        Credential::Session(_) => promptly(sessions::token_hash(api, &own_hash)).await?,
    };
    let Some(token_hash) = token_hash else { return Ok(None) };
    let caller = promptly(with_hash(&api.db, &token_hash)).await?;
    Ok(caller.map(|caller| (caller, lock(&api.deaths.0).entry(own_hash).or_default().clone())))
}

pub fn check_rate(api: &Api, caller: &Caller) -> Result<()> {
    api.request_rate.check_key(&caller.token_id).map_err(|_| {
        let most = api.limits.requests_per_s;
        let detail = format!("over the limit of {most} requests a second: slow down, or raise limits.requests_per_s");
        Error::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", detail)
    })
}

pub async fn with_id(db: impl PgExecutor<'_>, id: Uuid) -> Result<Option<Caller>> {
    live(db, Some(id), None).await
}

pub async fn with_hash(db: impl PgExecutor<'_>, hash: &[u8]) -> Result<Option<Caller>> {
    live(db, None, Some(hash)).await
}

async fn live(db: impl PgExecutor<'_>, id: Option<Uuid>, hash: Option<&[u8]>) -> Result<Option<Caller>> {
    let token = sqlx::query!(
        r#"select id, name, role, may_answer, labels as "labels: Json<Labels>" from tokens
           where (id = $1 or hash = $2) and revoked_at is null and coalesce(expires_at > now(), true)"#,
        id,
        hash
    );
    let Some(token) = token.fetch_optional(db).await? else { return Ok(None) };
    let role = from_wire_name(&token.role)?;
    Ok(Some(Caller {
        token_id: token.id,
        name: token.name,
        role,
        may_answer: token.may_answer,
        labels: token.labels.0,
    }))
}

/// Revokes the tokens that have expired, and ends what dead credentials have under way on this replica.
pub async fn sweep(api: &Api) -> Result<()> {
    sqlx::query!(
        "with expired as (update tokens set revoked_at = expires_at where revoked_at is null and expires_at <= now() returning name)
         insert into audit_outbox (actor, type, subject, data) select $1, 'token.expired', name, '{}' from expired",
        SYSTEM
    )
    .execute(&api.db)
    .await?;
    let known: Vec<Vec<u8>> = lock(&api.deaths.0).keys().cloned().collect();
    let dead = sqlx::query_scalar!(
        r#"select known as "hash!" from unnest($1::bytea[]) known
           left join sessions s on s.hash = known and s.expires_at > now()
           where not exists (select from tokens where hash = coalesce(s.token_hash, known) and revoked_at is null)"#,
        &known
    );
    for hash in dead.fetch_all(&api.db).await? {
        lock(&api.deaths.0).remove(&hash).inspect(CancellationToken::cancel);
    }
    Ok(())
}

/// Makes `secret` the token that is named after its role. A new secret replaces the old; a revoked one stays revoked.
pub async fn ensure(db: &PgPool, role: Role, secret: &str) -> sqlx::Result<()> {
    let (mut tx, name) = (db.begin().await?, wire_name(&role));
    // Replicas start together.
    sqlx::query!("lock table tokens in share row exclusive mode").execute(&mut *tx).await?;
    let stored = sqlx::query!(
        "insert into tokens (id, name, role, hash) select $1, $2, $2, $3 where not exists (select from tokens where hash = $3)
         on conflict (name) where revoked_at is null do update set hash = excluded.hash, role = excluded.role, labels = '{}', expires_at = null",
        Uuid::now_v7(),
        name,
        hash(secret)
    );
    if stored.execute(&mut *tx).await?.rows_affected() == 1 {
        audit::record(&mut tx, SYSTEM, "token.created", &name, json!({"role": role})).await?;
    }
    tx.commit().await
}

pub async fn create(api: &Api, caller: &Caller, new: NewToken) -> Result<CreatedToken> {
    let NewToken { name, role, may_answer, labels, expires_at } = new;
    check_name(&name).map_err(|fault| fault.under("name"))?;
    check_labels(&labels, &api.limits)?;
    if !labels.is_empty() && !matches!(role, Role::Viewer | Role::Operator) {
        return Err(Invalid::new("labels", "can limit only a viewer or an operator").into());
    }
    if expires_at.is_some_and(|time| time <= Utc::now()) {
        return Err(Invalid::new("expires_at", "must be still to come").into());
    }
    let (id, token, mut tx) = (Uuid::now_v7(), generate_secret(), api.db.begin().await?);
    let created = sqlx::query!(
        "insert into tokens (id, name, role, hash, may_answer, labels, expires_at) values ($1, $2, $3, $4, $5, $6, $7)
         on conflict do nothing",
        id,
        name,
        wire_name(&role),
        hash(&token),
        may_answer.unwrap_or(true),
        json!(labels),
        expires_at
    );
    if name == SYSTEM || created.execute(&mut *tx).await?.rows_affected() == 0 {
        return Err(Error::name_taken(&name));
    }
    let terms = json!({"role": role, "labels": labels, "expires_at": expires_at});
    audit::record(&mut tx, &caller.name, "token.created", &name, terms).await?;
    tx.commit().await?;
    Ok(CreatedToken { id, name, role, token })
}

pub async fn list(api: &Api, query: PageQuery) -> Result<Page<Token>> {
    let limit = Limit::new(query.limit);
    let tokens = read(api, None, &query.cursor.unwrap_or_default(), limit.rows()).await?;
    Ok(limit.page(tokens, |token| token.name.clone()))
}

pub async fn own(api: &Api, caller: &Caller) -> Result<Token> {
    read(api, Some(caller.token_id), "", 1).await?.pop().ok_or_else(|| Error::unauthorized("the token is revoked"))
}

async fn read(api: &Api, id: Option<Uuid>, after: &str, most: i64) -> Result<Vec<Token>> {
    let rows = sqlx::query!(
        r#"select id, name, role, may_answer, labels as "labels: Json<Labels>", expires_at, created_at from tokens
           where revoked_at is null and ($1::uuid is null or id = $1) and name > $2 order by name limit $3"#,
        id,
        after,
        most
    );
    let tokens = rows.fetch_all(&api.db).await?.into_iter();
    let tokens = tokens.map(|row| {
        Ok(Token {
            id: row.id,
            name: row.name,
            role: from_wire_name(&row.role)?,
            may_answer: row.may_answer,
            labels: row.labels.0,
            expires_at: row.expires_at,
            created_at: row.created_at,
        })
    });
    tokens.collect()
}

pub async fn revoke(api: &Api, caller: &Caller, id: Uuid) -> Result<()> {
    let mut tx = api.db.begin().await?;
    let admins = sqlx::query_scalar!(
        "select id from tokens where role = 'admin' and revoked_at is null and expires_at is null for no key update"
    );
    if admins.fetch_all(&mut *tx).await? == [id] {
        return Err(Error::conflict(
            "last_admin",
            "nobody could manage the fleet without this token: create another admin that never expires first",
        ));
    }
    let revoked = sqlx::query_scalar!(
        "update tokens set revoked_at = now() where id = $1 and revoked_at is null returning name",
        id
    );
    let name = revoked.fetch_optional(&mut *tx).await?.ok_or_else(|| Error::not_found(format!("live token {id}")))?;
    audit::record(&mut tx, &caller.name, "token.revoked", &name, json!({})).await?;
    Ok(tx.commit().await?)
}

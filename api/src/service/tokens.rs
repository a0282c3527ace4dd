//! Bearer tokens. Only their hashes are stored.

use axum::http::StatusCode;
use serde_json::json;
use sha2::{Digest, Sha256};
use sqlx::PgPool;
use tapfleet_protocol::{CreatedToken, NewToken, Page, PageQuery, Role, Token, check_name, from_wire_name, wire_name};
use uuid::Uuid;

use super::{audit, paging::Limit};
use crate::{
    Api,
    error::{Error, Result},
    ledger::SYSTEM,
};

/// Whoever sent a request.
#[derive(Clone)]
pub struct Caller {
    pub token_id: Uuid,
    pub name: String,
    pub role: Role,
    pub may_answer: bool,
}

impl Caller {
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
        Err(Error::new(StatusCode::FORBIDDEN, "forbidden", detail))
    }
}

pub fn generate_secret() -> String {
    format!("tf_{}", hex::encode(rand::random::<[u8; 24]>()))
}

/// Secrets are long and random, so a fast hash without salt is enough, and can be looked up.
fn hash(secret: &str) -> Vec<u8> {
    Sha256::digest(secret).to_vec()
}

pub async fn authenticate(api: &Api, secret: &str) -> Result<Option<Caller>> {
    let token = sqlx::query!(
        "select id, name, role, may_answer from tokens where hash = $1 and revoked_at is null",
        hash(secret)
    );
    let Some(token) = token.fetch_optional(&api.db).await? else { return Ok(None) };
    Ok(Some(Caller {
        token_id: token.id,
        name: token.name,
        role: from_wire_name(&token.role)?,
        may_answer: token.may_answer,
    }))
}

/// Makes `secret` the token that is named after its role. A new secret replaces the old; a revoked one stays revoked.
pub async fn ensure(db: &PgPool, role: Role, secret: &str) -> sqlx::Result<()> {
    let (mut tx, name) = (db.begin().await?, wire_name(&role));
    // Replicas start together.
    sqlx::query!("lock table tokens in share row exclusive mode").execute(&mut *tx).await?;
    let stored = sqlx::query!(
        "insert into tokens (id, name, role, hash) select $1, $2, $2, $3 where not exists (select from tokens where hash = $3)
         on conflict (name) where revoked_at is null do update set hash = excluded.hash, role = excluded.role",
        Uuid::now_v7(),
        name,
        hash(secret)
    );
    if stored.execute(&mut *tx).await?.rows_affected() == 1 {
        audit::record(&mut tx, SYSTEM, "token.created", &name, json!({"role": role})).await?;
    }
    tx.commit().await
}

pub async fn create(api: &Api, caller: &Caller, NewToken { name, role, may_answer }: NewToken) -> Result<CreatedToken> {
    check_name(&name).map_err(|fault| fault.under("name"))?;
    let (id, token, mut tx) = (Uuid::now_v7(), generate_secret(), api.db.begin().await?);
    let created = sqlx::query!(
        "insert into tokens (id, name, role, hash, may_answer) values ($1, $2, $3, $4, $5) on conflict do nothing",
        id,
        name,
        wire_name(&role),
        hash(&token),
        may_answer.unwrap_or(true)
    );
    if name == SYSTEM || created.execute(&mut *tx).await?.rows_affected() == 0 {
        return Err(Error::conflict("name_taken", format!("the name {name} is in use: choose another")));
    }
    audit::record(&mut tx, &caller.name, "token.created", &name, json!({"role": role})).await?;
    tx.commit().await?;
    Ok(CreatedToken { id, name, role, token })
}

pub async fn list(api: &Api, query: PageQuery) -> Result<Page<Token>> {
    let limit = Limit::new(query.limit);
    let rows = sqlx::query!(
        "select id, name, role, may_answer, created_at from tokens where revoked_at is null and name > $1 order by name limit $2",
        query.cursor.unwrap_or_default(),
        limit.rows()
    );
    let tokens = rows.fetch_all(&api.db).await?.into_iter();
    let tokens = tokens.map(|row| {
        Ok(Token {
            id: row.id,
            name: row.name,
            role: from_wire_name(&row.role)?,
            may_answer: row.may_answer,
            created_at: row.created_at,
        })
    });
    Ok(limit.page(tokens.collect::<Result<_>>()?, |token| token.name.clone()))
}

pub async fn revoke(api: &Api, caller: &Caller, id: Uuid) -> Result<()> {
    let mut tx = api.db.begin().await?;
    let admins =
        sqlx::query_scalar!("select id from tokens where role = 'admin' and revoked_at is null for no key update");
    if admins.fetch_all(&mut *tx).await? == [id] {
        return Err(Error::conflict(
            "last_admin",
            "nobody could manage the fleet without this token: create another admin first",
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

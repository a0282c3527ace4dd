//! Makes, lists and revokes bearer tokens. Only their hashes are stored.

use chrono::Utc;
use serde_json::json;
use sqlx::{PgPool, types::Json};
use tapfleet_protocol::{
    CreatedToken, DEFAULT_TEAM, Invalid, Labels, NewToken, Page, Role, TeamPageQuery, Token,
    check_labels, check_name, from_wire_name, wire_name,
};
use uuid::Uuid;

use super::{paging::Limit, teams};
use crate::{
    Api,
    audit::{self, Actor, SYSTEM},
    caller::Caller,
    credentials::{generate_secret, hash},
    error::{Error, Result},
};

/// Makes `secret` the token that is named after its role. A new secret replaces the old; a revoked
/// one stays revoked. Says whether it is live.
pub async fn ensure(db: &PgPool, role: Role, secret: &str) -> sqlx::Result<bool> {
    let (mut tx, name) = (crate::db::begin(db).await?, wire_name(&role));
    // Replicas start together.
    sqlx::query!("lock table tokens in share row exclusive mode")
        .execute(&mut *tx)
        .await?;
    let stored = sqlx::query!(
        "insert into tokens (id, name, role, hash) select $1, $2, $2, $3 where not exists (select from tokens where hash = $3)
         on conflict (team, name) where revoked_at is null do update set hash = excluded.hash, role = excluded.role, labels = '{}', expires_at = null",
        Uuid::now_v7(),
        name,
        hash(secret)
    );
    if stored.execute(&mut *tx).await?.rows_affected() == 1 {
        audit::record(
            &mut tx,
            Actor::system(DEFAULT_TEAM),
            "token.created",
            &name,
            json!({"role": role}),
        )
        .await?;
    }
    let live = sqlx::query!(
        "select from tokens where hash = $1 and revoked_at is null and coalesce(expires_at > now(), true)",
        hash(secret)
    );
    let is_live = live.fetch_optional(&mut *tx).await?.is_some();
    tx.commit().await.map(|()| is_live)
}

pub async fn create(api: &Api, caller: &Caller, new: NewToken) -> Result<CreatedToken> {
    let NewToken {
        name,
        team,
        role,
        may_answer,
        labels,
        expires_at,
    } = new;
    let team = caller.team_to_manage(team.as_deref())?;
    // Devices' names and hardware are the whole fleet's.
    if role == Role::Worker {
        caller.require_fleet_admin("make a worker's token")?;
    }
    check_name(&name).map_err(|fault| fault.under("name"))?;
    check_labels(&labels, &api.limits)?;
    if may_answer != Some(false) {
        caller.require_person(
            "make a token that may",
            "set may_answer to false, or give --no-answer",
        )?;
    }
    if !labels.is_empty() && !matches!(role, Role::Viewer | Role::Operator) {
        return Err(Invalid::new("labels", "can limit only a viewer or an operator").into());
    }
    if expires_at.is_some_and(|time| time <= Utc::now()) {
        return Err(Invalid::new("expires_at", "must be still to come").into());
    }
    let (id, token, mut tx) = (Uuid::now_v7(), generate_secret(), api.begin().await?);
    teams::check_exists(&mut tx, team).await?;
    let created = sqlx::query!(
        "insert into tokens (id, name, role, hash, may_answer, labels, expires_at, team) values ($1, $2, $3, $4, $5, $6, $7, $8)
         on conflict do nothing",
        id,
        name,
        wire_name(&role),
        hash(&token),
        may_answer.unwrap_or(true),
        json!(labels),
        expires_at,
        team
    );
    if name == SYSTEM || created.execute(&mut *tx).await?.rows_affected() == 0 {
        return Err(Error::name_taken(&name));
    }
    let terms = json!({"role": role, "may_answer": may_answer.unwrap_or(true), "labels": labels, "expires_at": expires_at});
    audit::record_in(&mut tx, caller, team, "token.created", &name, terms).await?;
    tx.commit().await?;
    Ok(CreatedToken {
        id,
        name,
        team: team.to_owned(),
        role,
        token,
    })
}

pub async fn list(api: &Api, caller: &Caller, query: TeamPageQuery) -> Result<Page<Token>> {
    let team = caller.team_to_manage(query.team.as_deref())?;
    let limit = Limit::new(query.limit);
    let tokens = read(
        api,
        team,
        None,
        &query.cursor.unwrap_or_default(),
        limit.rows(),
    )
    .await?;
    Ok(limit.page(tokens, |token| token.name.clone()))
}

pub async fn own(api: &Api, caller: &Caller) -> Result<Token> {
    read(api, caller.team(), Some(caller.token_id), "", 1)
        .await?
        .pop()
        .ok_or_else(|| Error::unauthorized("the token is revoked"))
}

async fn read(
    api: &Api,
    team: &str,
    id: Option<Uuid>,
    after: &str,
    most: i64,
) -> Result<Vec<Token>> {
    let rows = sqlx::query!(
        r#"select id, name, role, may_answer, labels as "labels: Json<Labels>", expires_at, created_at from tokens
           where team = $4 and revoked_at is null and ($1::uuid is null or id = $1) and name > $2 order by name limit $3"#,
        id,
        after,
        most,
        team
    );
    let tokens = rows.fetch_all(&api.db).await?.into_iter();
    let tokens = tokens.map(|row| {
        Ok(Token {
            id: row.id,
            name: row.name,
            team: team.to_owned(),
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
    let mut tx = api.begin().await?;
    let admins = sqlx::query_scalar!(
        "select id from tokens where team = $1 and role = 'admin' and revoked_at is null and expires_at is null for no key update",
        DEFAULT_TEAM
    );
    if caller.is_fleet_admin() && admins.fetch_all(&mut *tx).await? == [id] {
        return Err(Error::conflict(
            "last_admin",
            "nobody could manage the fleet without this token: create another admin that never expires first",
        ));
    }
    let revoked = sqlx::query!(
        "update tokens set revoked_at = now() where id = $1 and (team = $2 or $3) and revoked_at is null returning team, name, role",
        id,
        caller.team(),
        caller.is_fleet_admin()
    );
    let token = revoked
        .fetch_optional(&mut *tx)
        .await?
        .ok_or_else(|| Error::not_found(format!("live token {id}")))?;
    if token.role == wire_name(&Role::Worker) {
        caller.require_fleet_admin("revoke a worker's token")?;
    }
    audit::record_in(
        &mut tx,
        caller,
        &token.team,
        "token.revoked",
        &token.name,
        json!({}),
    )
    .await?;
    Ok(tx.commit().await?)
}

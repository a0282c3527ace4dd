//! Finds out whose a token or a session is, and ends what a dead one has under way.

use sqlx::{PgExecutor, types::Json};
use tapfleet_protocol::{Labels, from_wire_name};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{
    Api,
    audit::SYSTEM,
    caller::Caller,
    credentials::hash,
    db::with_timeout,
    error::{Error, Result},
    restore,
    scope::Scope,
    sync::lock,
};

/// What a request is sent with.
#[derive(Clone, Copy)]
pub enum Credential<'a> {
    Token(&'a str),
    Session(&'a str),
}

/// Every request begins with this, so it is also where a Postgres that has fallen silent shows.
pub async fn authenticate(
    api: &Api,
    credential: Credential<'_>,
) -> Result<Option<(Caller, CancellationToken)>> {
    let (Credential::Token(secret) | Credential::Session(secret)) = credential;
    let own_hash = hash(secret);
    let token_hash = match credential {
        Credential::Token(_) => Some(own_hash.clone()),
        Credential::Session(_) => with_timeout(token_hash_of_session(api, &own_hash)).await?,
    };
    let Some(token_hash) = token_hash else {
        return Ok(None);
    };
    let caller = with_timeout(with_hash(&api.db, &token_hash)).await?;
    Ok(caller.map(|caller| {
        (
            caller,
            lock(&api.revocations).entry(own_hash).or_default().clone(),
        )
    }))
}

pub fn check_rate(api: &Api, caller: &Caller) -> Result<()> {
    api.request_rate.check_key(&caller.token_id).map_err(|_| {
        let most = api.limits.requests_per_s;
        let detail = format!(
            "over the limit of {most} requests a second: slow down, or raise limits.requests_per_s"
        );
        Error::too_many("rate_limited", detail)
    })
}

pub async fn with_id(db: impl PgExecutor<'_>, id: Uuid) -> Result<Option<Caller>> {
    live(db, Some(id), None).await
}

pub async fn with_hash(db: impl PgExecutor<'_>, hash: &[u8]) -> Result<Option<Caller>> {
    live(db, None, Some(hash)).await
}

async fn live(
    db: impl PgExecutor<'_>,
    id: Option<Uuid>,
    hash: Option<&[u8]>,
) -> Result<Option<Caller>> {
    let token = sqlx::query!(
        r#"select id, name, role, may_answer, labels as "labels: Json<Labels>", awaits_confirmation() as "is_doubted!" from tokens
           where (id = $1 or hash = $2) and revoked_at is null and coalesce(expires_at > now(), true)"#,
        id,
        hash
    );
    let Some(token) = token.fetch_optional(db).await? else {
        return Ok(None);
    };
    if token.is_doubted {
        return Err(Error::unavailable("restored", restore::STANDING_STILL));
    }
    let role = from_wire_name(&token.role)?;
    Ok(Some(Caller {
        token_id: token.id,
        scope: Scope::new(&token.name, token.labels.0),
        name: token.name,
        role,
        may_answer: token.may_answer,
    }))
}

/// Revokes the tokens that have expired, and ends what dead credentials have under way on this
/// replica.
pub async fn sweep(api: &Api) -> Result<()> {
    sqlx::query!(
        "with expired as (update tokens set revoked_at = expires_at where revoked_at is null and expires_at <= now() returning name)
         insert into audit_outbox (actor, type, subject, data) select $1, 'token.expired', name, '{}' from expired",
        SYSTEM
    )
    .execute(&api.db)
    .await?;
    let known: Vec<Vec<u8>> = lock(&api.revocations).keys().cloned().collect();
    let dead = sqlx::query_scalar!(
        r#"select known as "hash!" from unnest($1::bytea[]) known
           left join sessions s on s.hash = known and s.expires_at > now()
           where not exists (select from tokens where hash = coalesce(s.token_hash, known) and revoked_at is null)"#,
        &known
    );
    for hash in dead.fetch_all(&api.db).await? {
        lock(&api.revocations)
            .remove(&hash)
            .inspect(CancellationToken::cancel);
    }
    Ok(())
}

/// The hash of the token that a live session stands for.
async fn token_hash_of_session(api: &Api, session_hash: &[u8]) -> Result<Option<Vec<u8>>> {
    let found = sqlx::query_scalar!(
        "select token_hash from sessions where hash = $1 and not is_link and expires_at > now()",
        session_hash
    );
    Ok(found.fetch_optional(&api.db).await?)
}

//! Finds out whose a token or a session is, and ends what a dead one has under way.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use futures::future::try_join_all;
use sqlx::{PgExecutor, types::Json};
use tapfleet_batcher::Batcher;
use tapfleet_protocol::{Labels, from_wire_name};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{
    Api,
    audit::SYSTEM,
    caller::Caller,
    db::{column, with_timeout},
    error::{Error, Result},
    restore,
    scope::Scope,
    sync::lock,
};

/// What a request is sent with, by its hash.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Credential {
    /// A token's secret, or the session of a person's command line.
    Bearer(Vec<u8>),
    Cookie(Vec<u8>),
}

/// Requests that arrive together with one credential share a query. Nothing is kept, so a revocation holds at once.
pub struct Authenticator {
    api: Arc<Api>,
    lookups: Batcher<Credential, Option<Caller>, Error>,
}

impl Authenticator {
    pub fn start(api: Arc<Api>) -> Self {
        let shared = api.clone();
        let lookups = Batcher::start(move |credentials| look_up_all(shared.clone(), credentials));
        Self { api, lookups }
    }

    /// Every request begins with this, so it is also where a Postgres that has fallen silent shows.
    pub async fn authenticate(
        &self,
        credential: Credential,
    ) -> Result<Option<(Caller, CancellationToken)>> {
        let caller = self.lookups.run(credential.clone()).await?;
        let (Credential::Bearer(hash) | Credential::Cookie(hash)) = credential;
        let revocation = || lock(&self.api.revocations).entry(hash).or_default().clone();
        Ok(caller.map(|caller| (caller, revocation())))
    }
}

async fn look_up_all(api: Arc<Api>, credentials: Vec<Credential>) -> Result<Vec<Option<Caller>>> {
    let distinct = Vec::from_iter(HashSet::<&Credential>::from_iter(&credentials));
    let callers = try_join_all(column(&distinct, |it| look_up(&api, it)));
    let callers: HashMap<_, _> = distinct
        .iter()
        .copied()
        .zip(with_timeout(callers).await?)
        .collect();
    Ok(column(&credentials, |it| callers[it].clone()))
}

async fn look_up(api: &Api, credential: &Credential) -> Result<Option<Caller>> {
    let (session, is_bearer) = match credential {
        Credential::Bearer(hash) => match with_hash(&api.db, hash).await? {
            Some(caller) => return Ok(Some(caller)),
            None => (hash, true),
        },
        Credential::Cookie(hash) => (hash, false),
    };
    let token = sqlx::query_scalar!(
        "select token_hash from sessions where hash = $1 and is_bearer = $2 and not is_link and expires_at > now()",
        session,
        is_bearer
    );
    match token.fetch_optional(&api.db).await? {
        Some(hash) => with_hash(&api.db, &hash).await,
        None => Ok(None),
    }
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
        r#"select id, team, name, role, may_answer, labels as "labels: Json<Labels>", awaits_confirmation() as "is_doubted!",
               (select max_queued_tasks from teams where name = team) as team_queue_limit
           from tokens where (id = $1 or hash = $2) and revoked_at is null and coalesce(expires_at > now(), true)"#,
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
        scope: Scope::new(&token.team, &token.name, token.labels.0),
        name: token.name,
        role,
        may_answer: token.may_answer,
        team_queue_limit: token
            .team_queue_limit
            .map(|most| most.unsigned_abs() as usize),
    }))
}

/// Revokes the tokens that have expired, and ends what dead credentials have under way on this
/// replica.
pub async fn sweep(api: &Api) -> Result<()> {
    sqlx::query!(
        "with expired as (update tokens set revoked_at = expires_at where revoked_at is null and expires_at <= now() returning team, name)
         insert into audit_outbox (team, actor, type, subject, data) select team, $1, 'token.expired', name, '{}' from expired",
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

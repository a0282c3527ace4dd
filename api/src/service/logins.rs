//! Signs people in through the identity provider.
//!
//! A person has one token in each team, named after their e-mail address. Nobody has its secret: each sign-in gives a
//! session, and makes the person's tokens follow their groups.

use serde_json::json;
use sqlx::PgConnection;
use tapfleet_protocol::{
    Login, LoginMethods, LoginProof, PendingLogin, Role, from_wire_name, wire_name,
};
use uuid::Uuid;

use super::sessions::{self, Kind};
use crate::{
    Api,
    audit::{self, Actor},
    credentials::{generate_secret, hash},
    error::{Error, Result},
    locks::Lock,
    oidc::{Person, Provider},
    restore,
};

/// For so long after their last sign-in, a person's schedules go on.
const TOKEN_DAYS: i32 = 90;
const NAME_BYTES: usize = 254;

pub fn methods(api: &Api) -> LoginMethods {
    LoginMethods {
        oidc: api.provider.is_some(),
    }
}

pub async fn begin(api: &Api) -> Result<PendingLogin> {
    provider(api)?.begin().await.map_err(|error| {
        tracing::warn!("the identity provider cannot be used: {error:#}");
        Error::unavailable(
            "provider_unavailable",
            format!("the identity provider cannot be used: {error}"),
        )
    })
}

/// Gives the session's secret as its `token`.
pub async fn finish(api: &Api, proof: LoginProof, kind: Kind) -> Result<Login> {
    let provider = provider(api)?;
    // Anyone may send this, and each reaches the provider. So all share one token's allowance.
    let busy = |_| Error::too_many("rate_limited", "too many sign-ins at once: try again");
    api.request_rate.check_key(&Uuid::nil()).map_err(busy)?;
    let person = provider
        .finish(proof.code.trim(), &proof.verifier)
        .await
        .map_err(|error| {
            tracing::warn!("a sign-in failed: {error:#}");
            Error::unauthorized(&format!(
                "the identity provider did not confirm the sign-in ({error}): begin again"
            ))
        })?;
    let name = name_of(&person)?;

    let mut tx = api.begin().await?;
    let roles = follow_groups(&mut tx, &person, name).await?;
    let teams = Vec::from_iter(roles.iter().map(|(team, _)| team.clone()));
    let wanted = |(team, _): &(String, Role)| proof.team.as_ref().is_none_or(|it| it == team);
    let Some((team, role)) = roles.into_iter().find(wanted) else {
        tx.commit().await?;
        return Err(no_team(&person, &teams));
    };

    let token_hash = token(&mut tx, &person, Actor { team: &team, name }, role).await?;
    let (secret, expires_at) =
        sessions::store(&mut tx, &token_hash, kind, provider.settings.session).await?;
    audit::record(
        &mut tx,
        Actor { team: &team, name },
        "session.started",
        name,
        json!({"role": role}),
    )
    .await?;
    tx.commit().await?;
    Ok(Login {
        name: name.to_owned(),
        team,
        role,
        teams,
        expires_at,
        token: Some(secret),
    })
}

fn provider(api: &Api) -> Result<&Provider> {
    let unset = || {
        Error::conflict(
            "no_provider",
            "this fleet has no identity provider: use a token, or set oidc_issuer for the API",
        )
    };
    api.provider.as_ref().ok_or_else(unset)
}

/// No other token's name has an `@`, so a person cannot take one over.
fn name_of(person: &Person) -> Result<&str> {
    let is_address =
        |it: &&str| it.contains('@') && it.len() <= NAME_BYTES && !it.contains(char::is_control);
    let unknown = || {
        Error::forbidden(
            "the identity provider gave no confirmed e-mail address: confirm yours there, or have its admin allow the scope email",
        )
    };
    person
        .email
        .as_deref()
        .filter(is_address)
        .ok_or_else(unknown)
}

/// Gives the highest role that the person has in each team. Their tokens get those roles, or are revoked.
async fn follow_groups(
    tx: &mut PgConnection,
    person: &Person,
    name: &str,
) -> Result<Vec<(String, Role)>> {
    Lock::Person.take(tx, name).await?;
    let state = sqlx::query!(
        r#"select awaits_confirmation() as "is_doubted!", exists (select from tokens where name = $1 and person <> $2 and revoked_at is null) as "is_taken!""#,
        name,
        person.id
    );
    let state = state.fetch_one(&mut *tx).await?;
    if state.is_doubted {
        return Err(Error::unavailable("restored", restore::STANDING_STILL));
    }
    if state.is_taken {
        return Err(Error::forbidden(format!(
            "another account has signed in as {name}: if that was you, have an admin revoke its token"
        )));
    }

    let roles = sqlx::query!(
        r#"with roles as (
               select distinct on (t.name) t.name as team, g.role from teams t, jsonb_each_text(t.groups) as g (name, role)
               where g.name = any($3) order by t.name, array_position('{admin,operator,viewer}', g.role)
           ), changed as (
               update tokens k set role = r.role from roles r where person = $1 and name = $2 and revoked_at is null and k.team = r.team
           ), revoked as (
               update tokens set revoked_at = now()
               where person = $1 and revoked_at is null and (name <> $2 or team not in (select team from roles)) returning team, name
           ), logged as (
               insert into audit_outbox (team, actor, type, subject, data) select team, $4, 'token.revoked', name, '{}' from revoked
           )
           select team as "team!", role as "role!" from roles order by team"#,
        person.id,
        name,
        &person.groups,
        audit::SYSTEM
    );
    let roles = roles.fetch_all(tx).await?.into_iter();
    roles
        .map(|row| Ok((row.team, from_wire_name(&row.role)?)))
        .collect()
}

/// Makes or prolongs the person's token in a team, and gives its hash.
async fn token(
    tx: &mut PgConnection,
    person: &Person,
    owner: Actor<'_>,
    role: Role,
) -> Result<Vec<u8>> {
    let stored = sqlx::query_scalar!(
        "insert into tokens (id, team, name, role, hash, person, expires_at) values ($1, $2, $3, $4, $5, $6, now() + make_interval(days => $7))
         on conflict (team, name) where revoked_at is null do update set expires_at = excluded.expires_at returning hash",
        Uuid::now_v7(),
        owner.team,
        owner.name,
        wire_name(&role),
        hash(&generate_secret()),
        person.id,
        TOKEN_DAYS
    );
    Ok(stored.fetch_one(tx).await?)
}

fn no_team(person: &Person, teams: &[String]) -> Error {
    Error::forbidden(match (teams, person.groups.as_slice()) {
        ([], []) => "the identity provider named no group of yours: ask an admin to check oidc_groups_claim and oidc_scopes".to_owned(),
        ([], groups) => format!("none of your groups ({:.500}) belongs to a team: ask an admin to add one", groups.join(", ")),
        (teams, _) => format!("you are not in that team: choose one of {}", teams.join(", ")),
    })
}

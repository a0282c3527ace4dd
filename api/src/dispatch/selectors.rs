//! Keeps track of which devices meet which requirement, so that matching never reads a task that it
//! cannot place.

use serde_json::json;
use sha2::{Digest, Sha256};
use sqlx::PgConnection;
use tapfleet_protocol::Labels;

use crate::{Api, error::Result, locks::Lock, scope::Scope};

/// The selector for those of a team's devices that have these labels, and this name if one is given. It
/// cannot be swept away before the transaction ends.
pub async fn find_or_create(
    tx: &mut PgConnection,
    scope: &Scope,
    device: Option<&str>,
    labels: &Labels,
    admin_labels: &Labels,
) -> Result<i64> {
    let mut labels = json!(labels);
    if let Some(name) = device {
        labels["@name"] = json!(name);
    }
    // A worker can give itself any label, so a secret's scope goes by the admin's alone.
    if !admin_labels.is_empty() {
        labels["@admin"] = json!(admin_labels);
    }
    let (team, token) = (scope.team(), device.map(|_| scope.token()));
    let digest = Sha256::digest(json!([team, token, labels]).to_string()).to_vec();
    let known = sqlx::query_scalar!(
        "select id from selectors where digest = $1 for key share",
        digest
    );
    if let Some(id) = known.fetch_optional(&mut *tx).await? {
        return Ok(id);
    }
    serialize(tx).await?;
    let created = sqlx::query_scalar!(
        "with selector as (
             insert into selectors (labels, digest, team, token) values ($1, $2, $3, $4)
             on conflict (digest) do update set created_at = now() returning id
         ), met as (
             insert into device_selectors (device, selector_id)
             select name, selector.id from devices, selector
             where coalesce(team, $3) = $3 and labels || jsonb_build_object('@name', name, '@admin', admin_labels) @> $1
             on conflict do nothing
         )
         select id from selector",
        labels,
        digest,
        team,
        token
    );
    Ok(created.fetch_one(tx).await?)
}

/// Compares a device with every selector. Call [`serialize`] before changing its labels or its team.
pub async fn refresh_device(tx: &mut PgConnection, name: &str) -> Result<()> {
    sqlx::query!("delete from device_selectors where device = $1", name)
        .execute(&mut *tx)
        .await?;
    sqlx::query!(
        "insert into device_selectors (device, selector_id)
         select d.name, s.id from devices d, selectors s
         where d.name = $1 and coalesce(d.team, s.team) = s.team
           and d.labels || jsonb_build_object('@name', d.name, '@admin', d.admin_labels) @> s.labels",
        name
    )
    .execute(tx)
    .await?;
    Ok(())
}

/// Without this lock, a new selector and a changed device could each miss the other.
pub async fn serialize(tx: &mut PgConnection) -> Result<()> {
    Ok(Lock::Selectors.take(tx, "").await?)
}

pub async fn delete_unused(api: &Api) -> Result<()> {
    let mut tx = api.begin().await?;
    serialize(&mut tx).await?;
    let unused = sqlx::query_scalar!(
        "select id from selectors s
         where created_at < now() - interval '1 minute' and not exists (select from tasks where selector_id = s.id)
         limit 1000 for update skip locked"
    );
    let unused = unused.fetch_all(&mut *tx).await?;
    // Looked at again, since a task may have come between the first read and the lock.
    sqlx::query!(
        "delete from selectors s where id = any($1) and not exists (select from tasks where selector_id = s.id)",
        &unused
    )
    .execute(&mut *tx)
    .await?;
    Ok(tx.commit().await?)
}

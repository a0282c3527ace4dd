//! What a device may still be showing, kept so that its next worker goes on hiding it.

use serde_json::json;
use sqlx::{PgConnection, types::Json};
use tapfleet_protocol::{
    Platform, Secret,
    privacy::{Exposure, Hidden, HiddenUpdate, HiddenValue},
    worker::{DeviceFacts, Fence, Subject},
};
use uuid::Uuid;

use super::{inspection, typed_passwords::without_passwords};
use crate::{
    Api, audit,
    caller::Caller,
    dispatch::{self, Worker},
    error::{Error, Result},
    transitions,
    vault::Place,
};

pub async fn save(api: &Api, worker: &Worker, fence: Fence, update: HiddenUpdate) -> Result<()> {
    let HiddenUpdate {
        hidden: Hidden { values, exposure },
        passwords,
    } = update;
    let mut locked = worker.lock_task(api, fence).await?;
    for HiddenValue { id, name, value } in values {
        // Without a key there are only typed passwords, and the row only says that there was one.
        let sealed = match api.vault.has_key() {
            true => api.vault.seal(Place::Hidden(id), &value)?,
            false => Vec::new(),
        };
        let stored = sqlx::query!(
            "insert into hidden_values as h (id, device, hardware_id, name, labels, sealed)
             select $2, d.name, d.hardware_id, $3::text, coalesce((select labels from secrets where team = l.team and name = $3::text), '{}'), $4
             from leases l join devices d on d.name = l.device where l.fence = $1
             on conflict (id) do update set sealed = $4 where h.device = excluded.device",
            fence,
            id,
            name,
            sealed
        );
        stored.execute(&mut *locked.tx).await?;
    }
    let stored = sqlx::query!(
        "insert into exposures (device, hardware_id, exposure)
         select d.name, d.hardware_id, $2 from leases l join devices d on d.name = l.device where l.fence = $1
         on conflict (device) do update set hardware_id = excluded.hardware_id, exposure = $2, updated_at = now()",
        fence,
        json!(exposure)
    );
    stored.execute(&mut *locked.tx).await?;
    if !passwords.is_empty() {
        redact_request(&mut locked.tx, locked.task.id, &passwords).await?;
    }
    dispatch::commit(api, locked).await
}

/// Takes a person's word that no secret shows on a device whose screen cannot prove it.
///
/// The worker comes first, since it may refuse. If the rest then fails, its successor only hides too much.
pub async fn reveal(api: &Api, caller: &Caller, name: &str) -> Result<()> {
    let asked = sqlx::query_scalar!(r#"select now() as "now!""#)
        .fetch_one(&api.db)
        .await?;
    inspection::read::<()>(api, &caller.scope, name, Subject::Reveal).await?;

    let mut tx = api.begin().await?;
    // A task may have typed a secret in the meantime.
    let forgotten = sqlx::query!(
        "delete from exposures e using devices d
         where d.name = $1 and (e.device = d.name or e.hardware_id = d.hardware_id) and e.updated_at < $2",
        name,
        asked
    );
    forgotten.execute(&mut *tx).await?;
    audit::record(&mut tx, caller, "device.revealed", name, json!({})).await?;
    Ok(tx.commit().await?)
}

/// For the worker that has just attached the device. Any worker can claim any hardware, so under
/// another name a value goes only where its secret could, and to no other team's worker.
pub async fn of_device(api: &Api, name: &str, facts: &DeviceFacts) -> Result<Hidden> {
    let values = sqlx::query!(
        "select h.id, h.name, h.sealed from hidden_values h, devices d join tokens worker on worker.id = d.token_id
         where d.name = $1 and (h.device = $1 or h.hardware_id = $2 and d.admin_labels @> h.labels
             and worker.team in ('default', (select used_by from devices where name = h.device)))
         order by h.id",
        name,
        facts.hardware_id
    );
    let values = values
        .fetch_all(&api.db)
        .await?
        .into_iter()
        .filter_map(|row| {
            Some(HiddenValue {
                id: row.id,
                name: row.name,
                value: api.vault.open(Place::Hidden(row.id), &row.sealed)?,
            })
        });
    // A phone may have another identity on another route. A desktop with another one has started
    // anew.
    let exposure = sqlx::query_scalar!(
        r#"select exposure as "exposure: Json<Exposure>" from exposures
           where hardware_id = $2 or device = $1 and $3 order by updated_at desc limit 1"#,
        name,
        facts.hardware_id,
        matches!(facts.platform, Platform::Android | Platform::Ios)
    );
    let exposure = exposure
        .fetch_optional(&api.db)
        .await?
        .unwrap_or_default()
        .0;
    Ok(Hidden {
        values: values.collect(),
        exposure,
    })
}

/// Moves the values to the newest key.
pub async fn reseal(api: &Api) -> Result<()> {
    for row in sqlx::query!("select id, sealed from hidden_values")
        .fetch_all(&api.db)
        .await?
    {
        let Some(new) = api.vault.resealed(Place::Hidden(row.id), &row.sealed) else {
            continue;
        };
        sqlx::query!(
            "update hidden_values set sealed = $3 where id = $1 and sealed = $2",
            row.id,
            row.sealed,
            new
        )
        .execute(&api.db)
        .await?;
    }
    Ok(())
}

async fn redact_request(tx: &mut PgConnection, task: Uuid, passwords: &[Secret]) -> Result<()> {
    let stored = sqlx::query_scalar!(
        r#"select coalesce(redacted_request, request) as "request!" from tasks where id = $1"#,
        task
    );
    let request =
        without_passwords(stored.fetch_one(&mut *tx).await?, passwords).map_err(Error::internal)?;
    let (title, request) = (transitions::title(&request), json!(request));
    let update = sqlx::query!(
        "update tasks set redacted_request = $2, title = $3 where id = $1",
        task,
        request,
        title
    );
    update.execute(tx).await?;
    Ok(())
}

//! What a device may still be showing, kept so that its next worker goes on hiding it.

use serde_json::{Value, json};
use sqlx::{PgConnection, types::Json};
use tapfleet_protocol::{
    Platform, Secret, TaskRequest,
    privacy::{Exposure, Hidden, HiddenUpdate, HiddenValue},
    template::{self, TYPED_PASSWORD, TYPED_PASSWORD_NAME},
    worker::{DeviceFacts, Fence},
};
use uuid::Uuid;

use crate::{
    Api,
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
    // Without a key there are only typed passwords, and no way to keep them.
    for HiddenValue { id, name, value } in values.into_iter().filter(|_| api.vault.has_key()) {
        let stored = sqlx::query!(
            "insert into hidden_values as h (id, device, hardware_id, name, labels, sealed)
             select $2, d.name, d.hardware_id, $3::text, coalesce((select labels from secrets where name = $3::text), '{}'), $4
             from leases l join devices d on d.name = l.device where l.fence = $1
             on conflict (id) do update set sealed = $4 where h.device = excluded.device",
            fence,
            id,
            name,
            api.vault.seal(Place::Hidden(id), &value)?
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

/// For the worker that has just attached the device. Any worker can claim any hardware, so under
/// another name a value goes only where its secret could.
pub async fn of_device(api: &Api, name: &str, facts: &DeviceFacts) -> Result<Hidden> {
    let values = sqlx::query!(
        "select h.id, h.name, h.sealed from hidden_values h, devices d
         where d.name = $1 and (h.device = $1 or h.hardware_id = $2 and d.admin_labels @> h.labels) order by h.id",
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

/// The request then names a secret in their place, so that to run it again says what is missing.
fn without_passwords(mut request: Value, passwords: &[Secret]) -> serde_json::Result<TaskRequest> {
    for Secret(password) in passwords {
        replace(&mut request, password);
    }
    let mut request: TaskRequest = serde_json::from_value(request)?;
    // A variable is never expanded in turn, and would be typed as it stands.
    request
        .variables
        .retain(|_, value| !value.contains(TYPED_PASSWORD));
    if request.unlisted_secrets().contains(TYPED_PASSWORD_NAME) {
        request.secrets.push(TYPED_PASSWORD_NAME.to_owned());
    }
    Ok(request)
}

fn replace(value: &mut Value, password: &str) {
    match value {
        Value::Array(steps) => steps.iter_mut().for_each(|step| replace(step, password)),
        Value::Object(fields) => {
            let is_typing = fields
                .get("action")
                .is_some_and(|action| action == "input_text");
            for (name, field) in fields {
                match (name.as_str(), field) {
                    ("text", text) if is_typing => replace_in(text, &template::escape(password)),
                    ("goal", goal) => replace_in(goal, &template::escape(password)),
                    ("name" | "purpose" | "expected_outcome", words) => replace_in(words, password),
                    ("variables", Value::Object(all)) => {
                        all.values_mut().for_each(|it| replace_in(it, password))
                    }
                    ("setup" | "steps" | "teardown", steps) => replace(steps, password),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

/// A short password counts only as a whole word, and a placeholder's name is none.
fn replace_in(value: &mut Value, password: &str) {
    let Value::String(text) = value else { return };
    let (is_short, mut redacted, mut done) = (
        password.chars().count() < Secret::LEAST_CHARS,
        String::new(),
        0,
    );
    for (start, _) in text.match_indices(password) {
        let (before, after) = (&text[..start], &text[start + password.len()..]);
        let is_in_word =
            before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
        let unescaped = before.replace("{{{{", "");
        if unescaped.rfind("{{") <= unescaped.rfind("}}") && !(is_short && is_in_word) {
            redacted += &(text[done..start].to_owned() + TYPED_PASSWORD);
            done = start + password.len();
        }
    }
    *text = redacted + &text[done..];
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_password_leaves_every_place_that_a_request_can_have_it_in() {
        let typed = |text: &str| json!({"action": "input_text", "text": text});
        let request = json!({
            "goal": "Sign in with {{password}} or password, and 12 of 123",
            "variables": {"password": "password", "user": "ann"},
            "setup": [{"action": "repeat", "steps": [typed("ann\tpassword\n"), typed("12")]}],
        });
        let request = json!(
            without_passwords(request, &["password", "12"].map(|it| Secret(it.into()))).unwrap()
        );
        let hidden = TYPED_PASSWORD;
        assert_eq!(
            request["goal"],
            format!("Sign in with {{{{password}}}} or {hidden}, and {hidden} of 123")
        );
        assert_eq!(
            request["setup"][0]["steps"][0]["text"],
            format!("ann\t{hidden}\n")
        );
        assert_eq!(request["setup"][0]["steps"][1]["text"], hidden);
        assert_eq!(
            (&request["variables"], &request["secrets"]),
            (&json!({"user": "ann"}), &json!(["typed_password"]))
        );
    }
}

//! Looks at a device through its worker's command stream. A look needs no lease, and nothing of it is stored.

use std::time::Duration;

use axum::http::StatusCode;
use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde_json::json;
use tapfleet_protocol::{
    ScreenshotQuery,
    worker::{Look, PictureSizes, Sight, Subject},
};
use tokio::time::timeout;
use uuid::Uuid;

use super::devices;
use crate::{
    Api,
    error::{Error, Result},
};

const PATIENCE: Duration = Duration::from_secs(45);
/// The worker's stream may be between two connections, so a look is sent until it is answered.
const RESEND: Duration = Duration::from_millis(500);

pub async fn screenshot(api: &Api, device: &str, query: ScreenshotQuery) -> Result<(PictureSizes, Bytes)> {
    match look(api, device, Subject::Screenshot(query)).await? {
        (Sight::Screenshot(sizes), picture) => Ok((sizes, picture)),
        (other, _) => Err(failure(other)),
    }
}

pub async fn list<T: DeserializeOwned>(api: &Api, device: &str, subject: Subject) -> Result<T> {
    match look(api, device, subject).await? {
        (Sight::List, list) => Ok(serde_json::from_slice(&list)?),
        (other, _) => Err(failure(other)),
    }
}

async fn look(api: &Api, device: &str, subject: Subject) -> Result<(Sight, Bytes)> {
    let (replica, id) = (api.bus.replica, Uuid::now_v7());
    let mut answers = api.bus.subscribe(id);
    let answered = async {
        loop {
            let (worker, usual_display) = whereabouts(api, device).await?;
            let display = subject.display().unwrap_or(usual_display);
            let look = Look { replica, id, device: device.to_owned(), display, subject: subject.clone() };
            api.bus.send(worker, json!(look).to_string().into());
            let answer = timeout(RESEND, answers.next()).await.unwrap_or_default();
            if let Some(end) = answer.iter().position(|byte| *byte == b'\n') {
                return Ok((serde_json::from_slice(&answer[..end])?, answer.slice(end + 1..)));
            }
        }
    };
    let silent =
        |_| Error::new(StatusCode::GATEWAY_TIMEOUT, "device_timeout", format!("the worker of {device} did not answer"));
    timeout(PATIENCE, answered).await.map_err(silent)?
}

/// The device's worker, and the display that it works on.
async fn whereabouts(api: &Api, device: &str) -> Result<(Uuid, u32)> {
    let row = sqlx::query!(
        r#"select d.worker_id, attached, coalesce(t.request->>'display', d.settings->>'display', '0')::int as "display!"
           from devices d left join leases l on l.device = d.name left join tasks t on t.id = l.task_id where d.name = $1"#,
        device
    );
    let row = row.fetch_optional(&api.db).await?.ok_or_else(|| devices::missing(device))?;
    row.attached.then_some((row.worker_id, row.display.unsigned_abs())).ok_or_else(|| {
        Error::conflict("device_offline", format!("{device} is offline: plug it in, and start its worker"))
    })
}

fn failure(sight: Sight) -> Error {
    match sight {
        Sight::Refused(why) => Error::new(StatusCode::UNPROCESSABLE_ENTITY, "invalid_request", why),
        Sight::Withheld => {
            Error::conflict("screen_withheld", "the screen may show a secret, and its tree does not say where")
        }
        Sight::Failed(why) => Error::new(StatusCode::BAD_GATEWAY, "device_error", why),
        other => Error::internal(format!("a worker answered a look with {other:?}")),
    }
}

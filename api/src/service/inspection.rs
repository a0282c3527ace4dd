//! Inspects a device through its worker's command stream. An inspection needs no lease, and nothing
//! of it is stored.

use std::{collections::HashMap, time::Duration};

use axum::http::StatusCode;
use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde_json::json;
use tapfleet_protocol::{
    ImageMatch, ImageSearch,
    worker::{Inspection, InspectionReply, PictureSizes, Subject},
};
use tokio::time::{Instant, sleep, timeout};
use uuid::Uuid;

use super::devices;
use crate::{
    Api, bus,
    error::{Error, Result},
    scope::Scope,
};

const TIMEOUT: Duration = Duration::from_secs(45);
/// The worker's stream may be between two connections, so an inspection is sent until it is
/// answered.
const RESEND: Duration = Duration::from_millis(500);
const IMAGE_INTERVAL: Duration = Duration::from_millis(100);

/// For a screenshot, a frame, or their sizes.
pub async fn picture(
    api: &Api,
    scope: &Scope,
    device: &str,
    subject: Subject,
) -> Result<(PictureSizes, Bytes)> {
    into_picture(inspect(api, scope, device, subject).await?)
}

pub async fn read<T: DeserializeOwned>(
    api: &Api,
    scope: &Scope,
    device: &str,
    subject: Subject,
) -> Result<T> {
    match inspect(api, scope, device, subject).await? {
        (InspectionReply::Json, json) => Ok(serde_json::from_slice(&json)?),
        (other, _) => Err(failure(other)),
    }
}

pub async fn find_image(
    api: &Api,
    scope: &Scope,
    device: &str,
    search: ImageSearch,
) -> Result<ImageMatch> {
    let (began, most_time) = (
        Instant::now(),
        Duration::from_millis(search.timeout_ms.unwrap_or(0).into()),
    );
    loop {
        let found: ImageMatch = read(api, scope, device, Subject::Image(search.clone())).await?;
        if found.region.is_some() || began.elapsed() >= most_time || api.stopping.is_cancelled() {
            return Ok(ImageMatch {
                elapsed_ms: began.elapsed().as_millis() as u32,
                ..found
            });
        }
        sleep(IMAGE_INTERVAL).await;
    }
}

/// The device may go to another team while its worker looks, so it is checked afterwards too.
async fn inspect(
    api: &Api,
    scope: &Scope,
    device: &str,
    subject: Subject,
) -> Result<(InspectionReply, Bytes)> {
    scope.check_screen(&api.db, device).await?;
    let answer = ask_worker(api, device, subject).await?;
    scope.check_screen(&api.db, device).await.map(|()| answer)
}

async fn ask_worker(api: &Api, device: &str, subject: Subject) -> Result<(InspectionReply, Bytes)> {
    let (replica, id) = (api.bus.replica, Uuid::now_v7());
    let answered = async {
        let mut asked = HashMap::new();
        loop {
            let (worker, usual_display) = worker_and_display(api, device).await?;
            let answers = asked
                .entry(worker)
                .or_insert_with(|| api.bus.subscribe(answer_topic(worker, id)));
            let display = subject.display().or(usual_display);
            let inspection = Inspection {
                replica,
                id,
                device: device.to_owned(),
                display,
                subject: subject.clone(),
            };
            api.bus.send(worker, json!(inspection).to_string().into());
            let answer = timeout(RESEND, answers.next()).await.unwrap_or_default();
            if let Some(end) = answer.iter().position(|byte| *byte == b'\n') {
                return Ok((
                    serde_json::from_slice(&answer[..end])?,
                    answer.slice(end + 1..),
                ));
            }
        }
    };
    let silent = |_| {
        Error::new(
            StatusCode::GATEWAY_TIMEOUT,
            "device_timeout",
            format!("the worker of {device} did not answer"),
        )
    };
    timeout(TIMEOUT, answered).await.map_err(silent)?
}

/// So that only the worker which was asked can answer.
pub fn answer_topic(worker: Uuid, inspection: Uuid) -> Uuid {
    bus::private_topic(worker, inspection.as_bytes())
}

/// The device's worker, and the display that it works on.
async fn worker_and_display(api: &Api, device: &str) -> Result<(Uuid, Option<u32>)> {
    let row = sqlx::query!(
        r#"select d.worker_id, attached, coalesce(t.request->>'display', d.settings->>'display')::int as display
           from devices d left join leases l on l.device = d.name left join tasks t on t.id = l.task_id where d.name = $1"#,
        device
    );
    let row = row
        .fetch_optional(&api.db)
        .await?
        .ok_or_else(|| devices::missing(device))?;
    row.attached
        .then_some((row.worker_id, row.display.map(i32::unsigned_abs)))
        .ok_or_else(|| {
            Error::conflict(
                "device_offline",
                format!("{device} is offline: plug it in, and start its worker"),
            )
        })
}

fn into_picture(reply: (InspectionReply, Bytes)) -> Result<(PictureSizes, Bytes)> {
    match reply {
        (InspectionReply::Screenshot(sizes), picture) => Ok((sizes, picture)),
        (other, _) => Err(failure(other)),
    }
}

fn failure(reply: InspectionReply) -> Error {
    match reply {
        InspectionReply::Refused(why) => {
            Error::new(StatusCode::UNPROCESSABLE_ENTITY, "invalid_request", why)
        }
        InspectionReply::Withheld => Error::conflict(
            "screen_withheld",
            "the screen may show a secret, and its tree does not say where: once none shows, an admin can say so on the device's page or with `tapfleet devices reveal`",
        ),
        InspectionReply::Failed(why) => Error::new(StatusCode::BAD_GATEWAY, "device_error", why),
        other => Error::internal(format!("a worker answered a look with {other:?}")),
    }
}

//! The command stream, for what cannot wait for a heartbeat: a stop, and a look at a device.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::StreamExt;
use serde_json::json;
use tapfleet_driver::{Device, DriverError};
use tapfleet_protocol::{
    AppList, ElementList, ElementQuery, ScreenshotQuery,
    worker::{Command, Look, Sight, Subject},
};
use tapfleet_screen::{Encoding, Observation, Picture, PictureError};

use crate::{Process, lock};

const RECONNECT_PAUSE: Duration = Duration::from_millis(250);

type Answer = Result<(Sight, Vec<u8>), Sight>;

/// It never returns.
pub async fn obey(process: &Arc<Process>) {
    // The API sends a look again until it is answered.
    let under_way = Arc::new(Mutex::new(HashSet::new()));
    loop {
        if let Ok(mut commands) = process.api.commands().await {
            while let Some(command) = commands.next().await {
                match command {
                    Command::Stop { fence } => process.leases.stop(fence),
                    Command::Look(look) if lock(&under_way).insert(look.id) => {
                        let (process, under_way) = (process.clone(), under_way.clone());
                        tokio::spawn(async move {
                            answer(&process, &look).await;
                            lock(&under_way).remove(&look.id);
                        });
                    }
                    Command::Look(_) => {}
                }
            }
        }
        tokio::time::sleep(RECONNECT_PAUSE).await;
    }
}

async fn answer(process: &Process, look: &Look) {
    let device = lock(&process.bindings).get(&look.device).map(|binding| binding.device.on(look.display));
    let answer = match (&device, &look.subject) {
        (None, _) => Err(failed(format!("{} is not connected to its worker; its reason says why", look.device))),
        (Some(device), Subject::Screenshot(query)) => screenshot(device, *query, process.agent.encoding).await,
        (Some(device), Subject::Elements(query)) => elements(device, query).await,
        (Some(device), Subject::Apps) => apps(device).await,
    };
    let (sight, payload) = answer.unwrap_or_else(|sight| (sight, Vec::new()));
    if let Err(error) = process.api.answer(look, &sight, &payload).await {
        tracing::warn!(device = look.device, "a look could not be answered: {error}");
    }
}

async fn screenshot(device: &Device, query: ScreenshotQuery, usual: Encoding) -> Answer {
    let seen = observe(device).await?;
    let frame = seen
        .picture()
        .ok_or_else(|| if seen.frame.is_refused() { failed(PictureError::Refused) } else { Sight::Withheld })?;
    let encoding = Encoding {
        format: query.format.unwrap_or_default(),
        quality: query.quality.and_then(|quality| quality.try_into().ok()).unwrap_or(usual.quality),
        max_long_edge: query.max_edge.unwrap_or(usual.max_long_edge),
        max_bytes: query.max_bytes.map_or(usual.max_bytes, |bytes| bytes as usize),
        ..usual
    };
    match tokio::task::spawn_blocking(move || Picture::encode(&frame, encoding)).await.map_err(failed)? {
        Ok(picture) => Ok((Sight::Screenshot(picture.sizes), picture.bytes)),
        Err(error @ PictureError::TooLarge { .. }) => Err(Sight::Refused(error.to_string())),
        Err(error) => Err(failed(error)),
    }
}

async fn elements(device: &Device, query: &ElementQuery) -> Answer {
    let seen = observe(device).await?;
    let tree = seen.tree.map_err(failed)?;
    let (items, unusable) = (tree.list(query).into_iter().cloned().collect(), tree.unusable().map(str::to_owned));
    Ok((Sight::List, json!(ElementList { screen: seen.frame.size(), items, unusable }).to_string().into_bytes()))
}

async fn apps(device: &Device) -> Answer {
    let facts = device.check().await.map_err(failed)?;
    Ok((Sight::List, json!(AppList { items: facts.apps, complete: !facts.has_unlisted_apps }).to_string().into_bytes()))
}

async fn observe(device: &Device) -> Result<Observation, Sight> {
    device.observe().await.map_err(|error| match error {
        DriverError::Unsupported(why) => Sight::Refused(why),
        other => failed(other),
    })
}

fn failed(why: impl ToString) -> Sight {
    Sight::Failed(why.to_string())
}

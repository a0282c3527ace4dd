//! Ends a task whose app has crashed, with an archive of what a developer will ask for.

use std::{
    io::{Cursor, Write},
    sync::Arc,
};

use serde_json::json;
use tapfleet_driver::{Crashed, DriverError};
use tapfleet_protocol::{Action, CrashKind, ErrorCode, EventBody};
use tapfleet_screen::{Encoding, Frame, Picture};
use zip::{ZipWriter, result::ZipResult, write::SimpleFileOptions};

use crate::{context::Context, fault::Fault};

const ARCHIVE: &str = "crash.zip";

#[derive(Default)]
pub struct CrashWatch {
    has_crashed: bool,
}

impl CrashWatch {
    /// Fails if an app has crashed. A task reports one crash, and its teardown then runs undisturbed.
    pub async fn check(&mut self, cx: &mut Context<'_>, action: &Action) -> Result<(), Fault> {
        if self.has_crashed {
            return Ok(());
        }
        match cx.env.device.crash().await {
            Ok(Some(crashed)) => {
                self.has_crashed = true;
                Err(report(cx, crashed, action).await?)
            }
            Err(DriverError::Lost(why)) => Err(Fault::Lost(why)),
            Ok(None) | Err(_) => Ok(()),
        }
    }
}

/// Journals the crash, and gives the fault that ends the task.
async fn report(
    cx: &mut Context<'_>,
    mut crashed: Crashed,
    action: &Action,
) -> Result<Fault, Fault> {
    let privacy = &cx.env.device.privacy;
    for text in crashed.crash.stack.iter_mut().chain(&mut crashed.log) {
        *text = privacy.redact(text);
    }
    let action = privacy.redact(&action.to_string());
    let crash = crashed.crash.clone();
    let archive = store_archive(cx, crashed, action.clone()).await;

    let what = match crash.kind {
        CrashKind::Exception => "crashed",
        CrashKind::Native => "crashed in native code",
        CrashKind::NotResponding => "stopped responding",
        CrashKind::Exited => "went away unexpectedly",
    };
    let cause = crash
        .stack
        .first()
        .map(|line| format!(": {line}"))
        .unwrap_or_default();
    let more = archive
        .as_ref()
        .map(|name| format!("; the artifact {name} has more"))
        .unwrap_or_default();
    let message = format!("{} {what} at {action}{cause}{more}", crash.app);

    cx.reporter
        .record(EventBody::Crashed {
            crash,
            action,
            archive,
        })
        .await?;
    Ok(Fault::task(ErrorCode::AppCrashed, message))
}

async fn store_archive(cx: &mut Context<'_>, crashed: Crashed, action: String) -> Option<String> {
    let frame = cx
        .screen
        .observe()
        .await
        .ok()
        .and_then(|seen| seen.picture());
    let encoding = cx.env.settings.encoding;
    let bytes = tokio::task::spawn_blocking(move || archive(&crashed, &action, frame, encoding))
        .await
        .ok()?
        .ok()?;
    cx.env
        .journal
        .store(ARCHIVE, bytes)
        .await
        .then(|| ARCHIVE.to_owned())
}

fn archive(
    Crashed { crash, log }: &Crashed,
    action: &str,
    frame: Option<Arc<Frame>>,
    encoding: Encoding,
) -> ZipResult<Vec<u8>> {
    let summary =
        json!({"app": crash.app, "kind": crash.kind, "action": action, "stack": crash.stack});
    let files = [
        ("crash.json", Some(format!("{summary:#}\n").into_bytes())),
        (
            "screenshot.jpg",
            frame
                .and_then(|frame| Picture::encode(&frame, encoding).ok())
                .map(|picture| picture.bytes),
        ),
        ("device.log", log.clone().map(String::into_bytes)),
    ];
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files
        .iter()
        .filter_map(|(name, bytes)| Some((name, bytes.as_ref()?)))
    {
        zip.start_file(name, SimpleFileOptions::default())?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

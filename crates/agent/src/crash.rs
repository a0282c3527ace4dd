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

use crate::{fault::Fault, stage::Stage};

const ARCHIVE: &str = "crash.zip";

impl Stage<'_> {
    /// Fails if an app has crashed. A task reports one crash, and its teardown then runs undisturbed.
    pub async fn check_for_crash(&mut self, action: &Action) -> Result<(), Fault> {
        if self.has_crashed {
            return Ok(());
        }
        let mut crashed = match self.env.device.crash().await {
            Ok(Some(crashed)) => crashed,
            Err(DriverError::Lost(why)) => return Err(Fault::Lost(why)),
            Ok(None) | Err(_) => return Ok(()),
        };
        self.has_crashed = true;
        crashed
            .crash
            .stack
            .iter_mut()
            .chain(&mut crashed.log)
            .for_each(|text| *text = self.env.device.privacy.redact(text));
        let (crash, action, frame) = (
            crashed.crash.clone(),
            self.env.device.privacy.redact(&action.to_string()),
            self.observer
                .observe()
                .await
                .ok()
                .and_then(|seen| seen.picture()),
        );
        let (under_way, encoding) = (action.clone(), self.env.settings.encoding);
        let archive = match tokio::task::spawn_blocking(move || {
            archive(&crashed, &under_way, frame, encoding)
        })
        .await
        {
            Ok(Ok(bytes)) => self
                .env
                .journal
                .store(ARCHIVE, bytes)
                .await
                .then(|| ARCHIVE.to_owned()),
            _ => None,
        };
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
        self.record(EventBody::Crashed {
            crash,
            action,
            archive,
        })
        .await?;
        Err(Fault::task(ErrorCode::AppCrashed, message))
    }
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

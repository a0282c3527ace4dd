//! Fetches what a task needs from the control plane, under its fence.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, ensure};
use async_trait::async_trait;
use futures::TryStreamExt;
use sha2::{Digest, Sha256};
use tapfleet_agent::{Stopped, Supplies};
use tapfleet_protocol::{Answer, EventBody, Platform};
use tempfile::TempDir;
use tokio::{io::AsyncWriteExt, sync::OnceCell};
use uuid::Uuid;

use crate::{Process, lease::Lease, retry::persist};

pub struct ApiSupplies<'a> {
    pub process: &'a Process,
    pub lease: &'a Lease,
    pub platform: Platform,
    /// Digests, by the names that the task's steps use.
    pub apps: &'a BTreeMap<String, String>,
    pub folder: OnceCell<TempDir>,
}

impl ApiSupplies<'_> {
    async fn download(&self, name: &str) -> anyhow::Result<PathBuf> {
        let digest = self.apps.get(name).context("the task was not submitted with it")?;
        let folder =
            self.folder.get_or_try_init(async || tempfile::Builder::new().prefix("tapfleet-").tempdir()).await?;
        // Appium goes by the extension.
        let path = folder.path().join(if self.platform == Platform::Ios { "app.ipa" } else { "app.apk" });
        let mut chunks = persist(&self.lease.stop, || self.process.api.app(self.lease.fence, digest)).await?;
        let (mut file, mut hash) = (tokio::fs::File::create(&path).await?, Sha256::new());
        while let Some(chunk) = chunks.try_next().await? {
            hash.update(&chunk);
            file.write_all(&chunk).await?;
        }
        file.flush().await?;
        ensure!(hex::encode(hash.finalize()) == *digest, "it is damaged in the object store: upload it again");
        Ok(path)
    }
}

#[async_trait]
impl Supplies for ApiSupplies<'_> {
    async fn answer(&self, question: Uuid) -> Result<Option<Answer>, Stopped> {
        loop {
            let closing = persist(&self.lease.stop, || self.process.api.closing(self.lease.fence, question));
            match closing.await.map_err(|_| Stopped)? {
                Some(EventBody::Resumed { question_id, approve, text, policy }) => {
                    return Ok(Some(Answer { question_id, approve, text, policy }));
                }
                Some(_) => return Ok(None),
                None => {}
            }
        }
    }

    async fn app(&self, name: &str) -> Result<PathBuf, String> {
        self.download(name).await.map_err(|error| format!("the upload {name} cannot be fetched: {error:#}"))
    }
}

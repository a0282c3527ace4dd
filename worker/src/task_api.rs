//! Fetches what a task needs from the control plane, under its fence.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, ensure};
use async_trait::async_trait;
use futures::TryStreamExt;
use sha2::{Digest, Sha256};
use tapfleet_agent::{Stopped, TaskApi};
use tapfleet_protocol::{
    Platform, file_name,
    privacy::HiddenUpdate,
    worker::{Awaited, Instruction, Lesson, LessonSearch, STALE_FENCE},
};
use tempfile::TempDir;
use tokio::{io::AsyncWriteExt, sync::OnceCell};

use crate::{lease::Lease, retry::with_retries, state::WorkerState};

pub struct LeasedApi<'a> {
    pub worker: &'a WorkerState,
    pub lease: &'a Lease,
    pub platform: Platform,
    /// Digests, by the names that the task's steps use.
    pub apps: &'a BTreeMap<String, String>,
    /// The same for the task's `files`.
    pub files: &'a BTreeMap<String, String>,
    pub folder: OnceCell<TempDir>,
}

impl LeasedApi<'_> {
    async fn fetch_app(&self, name: &str) -> anyhow::Result<PathBuf> {
        let pinned = self
            .apps
            .get(name)
            .map(String::as_str)
            .or(name.split_once('@').map(|(_, digest)| digest));
        let digest = pinned.context("the task was not submitted with it")?;
        // Appium goes by the extension.
        let name = if self.platform == Platform::Ios {
            "app.ipa"
        } else {
            "app.apk"
        };
        self.download(digest, self.subfolder("app").await?.join(name))
            .await
    }

    /// A page reads its file only when the form is sent, so one that is there stays untouched.
    async fn fetch_file(&self, name: &str) -> anyhow::Result<PathBuf> {
        let (digest, name) = self
            .files
            .get(name)
            .zip(file_name(name))
            .context("it is not among the task's files")?;
        ensure!(
            digest.chars().all(|digit| digit.is_ascii_hexdigit()),
            "its digest is damaged"
        );
        let path = self
            .subfolder(&digest[..digest.len().min(12)])
            .await?
            .join(name);
        if tokio::fs::try_exists(&path).await? {
            Ok(path)
        } else {
            self.download(digest, path).await
        }
    }

    async fn subfolder(&self, name: &str) -> anyhow::Result<PathBuf> {
        let make = async || tempfile::Builder::new().prefix("tapfleet-").tempdir();
        let path = self.folder.get_or_try_init(make).await?.path().join(name);
        tokio::fs::create_dir_all(&path).await?;
        Ok(path)
    }

    /// Only a whole file gets its name.
    async fn download(&self, digest: &str, path: PathBuf) -> anyhow::Result<PathBuf> {
        let partial = self.subfolder("partial").await?.join("download");
        let mut chunks = with_retries(&self.lease.stop, || {
            self.worker.api.app(self.lease.fence, digest)
        })
        .await?;
        let (mut file, mut hash) = (tokio::fs::File::create(&partial).await?, Sha256::new());
        while let Some(chunk) = chunks.try_next().await? {
            hash.update(&chunk);
            file.write_all(&chunk).await?;
        }
        file.flush().await?;
        ensure!(
            hex::encode(hash.finalize()) == *digest,
            "it is damaged in the object store: upload it again"
        );
        drop(file);
        tokio::fs::rename(partial, &path).await?;
        Ok(path)
    }
}

#[async_trait]
impl TaskApi for LeasedApi<'_> {
    async fn instruction(&self, awaited: Awaited) -> Result<Instruction, Stopped> {
        let (stop, ask) = (&self.lease.stop, || {
            self.worker.api.instruction(self.lease.fence, awaited)
        });
        loop {
            if let Some(instruction) = stop
                .run_until_cancelled(with_retries(stop, ask))
                .await
                .and_then(Result::ok)
                .ok_or(Stopped)?
            {
                self.lease.is_paused.send_replace(false);
                return Ok(instruction);
            }
        }
    }

    async fn save_hidden(&self, update: &HiddenUpdate) -> Result<(), Stopped> {
        let saved = with_retries(&self.lease.stop, || {
            self.worker.api.save_hidden(self.lease.fence, update)
        })
        .await;
        saved.map_err(|error| {
            if error.code() != Some(STALE_FENCE) {
                tracing::warn!(
                    "what the device must hide could not be saved, so the task stops: {error}"
                );
            }
            Stopped
        })
    }

    async fn lessons(&self, search: &LessonSearch) -> Vec<Lesson> {
        let found = self.worker.api.lessons(self.lease.fence, search).await;
        found
            .inspect_err(|error| tracing::warn!("the goal goes on without experience: {error}"))
            .unwrap_or_default()
    }

    async fn app(&self, name: &str) -> Result<PathBuf, String> {
        self.fetch_app(name)
            .await
            .map_err(|error| format!("the upload {name} cannot be fetched: {error:#}"))
    }

    async fn file(&self, name: &str) -> Result<PathBuf, String> {
        self.fetch_file(name)
            .await
            .map_err(|error| format!("the file {name:?} cannot be fetched: {error:#}"))
    }

    async fn folder(&self) -> Result<PathBuf, String> {
        self.subfolder("own")
            .await
            .map_err(|error| format!("the task's folder cannot be made: {error:#}"))
    }
}

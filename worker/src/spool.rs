//! Keeps artifacts on disk until the API has them, so that they outlast an outage of the store and a restart.
//!
//! Workers may share the folder. An upload can be repeated, so it does no harm if two send the same file.

use std::{
    collections::HashSet,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use bytes::Bytes;
use tapfleet_client::WorkerClient;
use tokio::task::spawn_blocking;
use uuid::Uuid;

const MOST_BYTES: u64 = 1 << 30;
const INTERVAL: Duration = Duration::from_secs(2);
/// A file that the API refuses may be that of a worker with another token, which gets this long to send it.
const MOST_AGE: Duration = Duration::from_secs(7 * 86_400);

pub struct Spool {
    folder: PathBuf,
    /// As it was when it was last measured, with what has been added since.
    bytes: AtomicU64,
}

struct Waiting {
    path: PathBuf,
    bytes: u64,
    age: Duration,
}

impl Spool {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            bytes: AtomicU64::new(list(&folder).iter().map(|file| file.bytes).sum()),
            folder,
        }
    }

    /// Gives the file, which the caller may remove once it has uploaded it.
    pub async fn put(&self, task: Uuid, name: &str, bytes: Bytes) -> io::Result<PathBuf> {
        let (folder, length) = (self.folder.clone(), bytes.len() as u64);
        let grown = |held: u64| Some(held + length).filter(|held| *held <= MOST_BYTES);
        let full = |_| {
            io::Error::other(format!(
                "{} holds its {} MiB",
                folder.display(),
                MOST_BYTES >> 20
            ))
        };
        self.bytes
            .try_update(Ordering::Relaxed, Ordering::Relaxed, grown)
            .map_err(full)?;
        let path = folder.join(format!("{task}.{name}"));
        spawn_blocking(move || {
            std::fs::create_dir_all(&folder)?;
            // Only this user can read it, and it has its name only once it is whole.
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&bytes)?;
            file.persist(&path)?;
            Ok(path)
        })
        .await?
    }

    /// Sends what a first try has left behind, the oldest first. It never returns.
    pub async fn drain(&self, api: &WorkerClient) {
        let mut refused = HashSet::new();
        loop {
            let folder = self.folder.clone();
            let waiting = spawn_blocking(move || list(&folder))
                .await
                .unwrap_or_default();
            self.bytes.store(
                waiting.iter().map(|file| file.bytes).sum(),
                Ordering::Relaxed,
            );
            for Waiting { path, age, .. } in waiting.into_iter().filter(|file| file.age >= INTERVAL)
            {
                let sent = if refused.contains(&path) {
                    Ok(false)
                } else {
                    send(api, &path).await
                };
                match sent {
                    Ok(false) if age < MOST_AGE => drop(refused.insert(path)),
                    Ok(_) => drop(tokio::fs::remove_file(path).await),
                    Err(_outage) => break,
                }
            }
            tokio::time::sleep(INTERVAL).await;
        }
    }
}

/// Says whether the API has the file now. An error is one that may pass.
async fn send(api: &WorkerClient, path: &Path) -> tapfleet_client::Result<bool> {
    let named = path
        .file_name()
        .and_then(|name| name.to_str()?.split_once('.'));
    let Some((Ok(task), name)) = named.map(|(task, name)| (task.parse(), name)) else {
        return Ok(false);
    };
    let Ok(bytes) = tokio::fs::read(path).await else {
        return Ok(false);
    };
    match api.upload_late(task, name, bytes.into()).await {
        Err(error) if error.is_transient() => Err(error),
        sent => Ok(sent
            .inspect_err(|error| tracing::warn!(%task, "{name} was refused: {error}"))
            .is_ok()),
    }
}

fn list(folder: &Path) -> Vec<Waiting> {
    let describe = |entry: std::fs::DirEntry| {
        let facts = entry.metadata().ok()?;
        // A clock that was set back must not keep a file waiting.
        Some(Waiting {
            path: entry.path(),
            bytes: facts.len(),
            age: facts.modified().ok()?.elapsed().unwrap_or(INTERVAL),
        })
    };
    let mut files: Vec<Waiting> = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(describe)
        .collect();
    files.sort_by_key(|file| std::cmp::Reverse(file.age));
    files
}

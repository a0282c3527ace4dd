//! The task's own folder, from which `keep` stores files as artifacts.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use tapfleet_protocol::quoted;
use tokio::time::{Instant, sleep};

use crate::{Environment, artifact_names::ArtifactNames, fault::Fault};

/// A file that has stayed the same for this long has been written.
const QUIET: Duration = Duration::from_millis(400);
const MOST_BYTES: u64 = 60 << 20;
/// How browsers and editors name a file while they write it.
const UNFINISHED: [&str; 4] = [".crdownload", ".part", ".download", ".tmp"];

/// By name, with its length and when it was last written.
type Listing = BTreeMap<String, (u64, Option<SystemTime>)>;

#[derive(Default)]
pub struct TaskFolder {
    /// Only a task that keeps a file has one.
    pub path: Option<PathBuf>,
    kept: Listing,
    artifacts: ArtifactNames,
}

impl TaskFolder {
    /// Waits for files that fit the pattern and have not been kept yet, and gives a note on each.
    pub async fn keep(
        &mut self,
        env: Environment<'_>,
        pattern: &str,
        patience: Duration,
    ) -> Result<Vec<String>, Fault> {
        let unlisted = "keep is for scripts: only a task that has it among its steps has a folder";
        let folder = self.path.clone().ok_or_else(|| Fault::step(unlisted))?;

        let mut notes = Vec::new();
        for (name, state) in self.await_files(&folder, pattern, patience).await? {
            let bytes = read(&folder.join(&name), state.0)
                .await
                .map_err(|why| Fault::step(format!("{name} {why}")))?;
            let text = String::from_utf8_lossy(&bytes);
            if env.device.privacy.redact(&text) != text {
                return Err(Fault::step(format!(
                    "{name} holds a secret, so it was not kept"
                )));
            }
            let artifact = self.artifacts.unused("file", &name);
            if !env.journal.store(&artifact, bytes).await {
                return Err(Fault::step(format!(
                    "{name} could not be stored: check the artifact store"
                )));
            }
            notes.push(format!("{} is the artifact {artifact}", quoted(&name)));
            self.kept.insert(name, state);
        }
        Ok(notes)
    }

    async fn await_files(
        &self,
        folder: &Path,
        pattern: &str,
        patience: Duration,
    ) -> Result<Listing, Fault> {
        let (deadline, mut earlier) = (Instant::now() + patience, Listing::new());
        loop {
            let all = list(folder).await.map_err(|error| {
                Fault::step(format!("the task's folder is unreadable: {error}"))
            })?;
            let is_writing = all
                .keys()
                .any(|name| UNFINISHED.iter().any(|ending| name.ends_with(ending)));
            let mut new = all.clone();
            new.retain(|name, state| fits(pattern, name) && self.kept.get(name) != Some(state));
            if !new.is_empty() && new == earlier && !is_writing {
                return Ok(new);
            }

            if Instant::now() >= deadline + QUIET {
                let names: Vec<String> = all.keys().take(10).map(|name| quoted(name)).collect();
                let held = if names.is_empty() {
                    "nothing".to_owned()
                } else {
                    names.join(", ")
                };
                let why = format!(
                    "no new file {} was finished in the task's folder, which has {held}",
                    quoted(pattern)
                );
                return Err(Fault::step(why));
            }
            earlier = new;
            sleep(QUIET).await;
        }
    }
}

/// A link might lead anywhere, so only plain files count. Hidden ones are applications' locks.
async fn list(folder: &Path) -> std::io::Result<Listing> {
    let (mut entries, mut listing) = (tokio::fs::read_dir(folder).await?, Listing::new());
    while let Some(entry) = entries.next_entry().await? {
        if let (Ok(name), Ok(file)) = (entry.file_name().into_string(), entry.metadata().await)
            && file.is_file()
            && !name.starts_with('.')
        {
            listing.insert(name, (file.len(), file.modified().ok()));
        }
    }
    Ok(listing)
}

async fn read(path: &Path, length: u64) -> Result<Vec<u8>, String> {
    if length > MOST_BYTES {
        return Err(format!(
            "is over {} MiB, which is too large to keep",
            MOST_BYTES >> 20
        ));
    }
    tokio::fs::read(path)
        .await
        .map_err(|error| format!("cannot be read: {error}"))
}

fn fits(pattern: &str, name: &str) -> bool {
    let parts: Vec<String> = pattern.split('*').map(regex::escape).collect();
    regex::Regex::new(&format!("(?s)^{}$", parts.join(".*")))
        .is_ok_and(|pattern| pattern.is_match(name))
}

//! The folder of a `tapfleet dev`, through which client commands find it.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::json;
use tapfleet_api::generate_secret;
use tapfleet_local::{private_folder, write_private};
use tapfleet_protocol::Secret;

const ADDRESSES: &str = "dev.json";
const CREDENTIALS: &str = "credentials.json";
const SECRET_KEY: &str = "secret-key.json";
const LOCK: &str = "dev.lock";
/// In the usual data folder: the path of the folder that a `dev` was last started in.
const SIGNPOST: &str = "last-dev";

/// `dev.json`, which exists while the fleet is ready.
#[derive(Serialize, Deserialize)]
pub struct Addresses {
    pub url: String,
    pub token: String,
    pub worker_token: String,
    pub database_url: String,
    pub redis_url: String,
}

/// Made once, and kept from run to run.
#[derive(Serialize, Deserialize)]
pub struct Credentials {
    pub token: String,
    pub worker_token: String,
    pub postgres_password: String,
    pub redis_password: String,
}

/// Held by the one `dev` that uses the folder.
pub struct DevFolder {
    pub path: PathBuf,
    _lock: File,
}

#[derive(Debug, thiserror::Error)]
#[error("another `tapfleet dev` is using {}: stop it, or give this one its own --data-dir", .0.display())]
pub struct FolderInUse(PathBuf);

pub fn usual_data_dir() -> anyhow::Result<PathBuf> {
    dirs::data_dir()
        .map(|data| data.join("tapfleet"))
        .context("this user has no data folder: set TAPFLEET_DATA_DIR")
}

impl DevFolder {
    pub fn take(path: &Path) -> anyhow::Result<Self> {
        private_folder(path)?;
        let lock = File::create(path.join(LOCK))
            .with_context(|| format!("{} cannot be written to", path.display()))?;
        if lock.try_lock().is_err() {
            bail!(FolderInUse(path.to_owned()));
        }
        drop(std::fs::remove_file(path.join(ADDRESSES)));
        Ok(Self {
            path: path.canonicalize()?,
            _lock: lock,
        })
    }

    pub fn credentials(&self) -> anyhow::Result<Credentials> {
        let path = self.path.join(CREDENTIALS);
        if !path.exists() {
            let [token, worker_token, postgres_password, redis_password] =
                std::array::from_fn(|_| generate_secret());
            self.keep(&Credentials {
                token,
                worker_token,
                postgres_password,
                redis_password,
            })?;
        }
        read_json(&path)
    }

    /// Made once. A key that is set comes before it.
    pub fn secret_key(&self) -> anyhow::Result<Secret> {
        let path = self.path.join(SECRET_KEY);
        if !path.exists() {
            write_private(&path, json!(generate_secret()).to_string())?;
        }
        read_json(&path)
    }

    pub fn keep(&self, credentials: &Credentials) -> anyhow::Result<()> {
        write_private(&self.path.join(CREDENTIALS), json!(credentials).to_string())
    }

    pub fn announce(&self, addresses: &Addresses, with_signpost: bool) -> anyhow::Result<()> {
        // Only a convenience: the usual folder may well be read-only where another was chosen.
        if with_signpost
            && let Ok(usual) = usual_data_dir()
            && private_folder(&usual).is_ok()
        {
            drop(write_private(
                &usual.join(SIGNPOST),
                self.path.to_string_lossy().as_bytes(),
            ));
        }
        write_private(
            &self.path.join(ADDRESSES),
            format!("{:#}\n", json!(addresses)),
        )
    }
}

impl Drop for DevFolder {
    fn drop(&mut self) {
        drop(std::fs::remove_file(self.path.join(ADDRESSES)));
    }
}

/// The `dev` in `data_dir`; or, if none is named, the one in the usual folder, or else the one started last.
pub fn find_running(data_dir: Option<PathBuf>) -> Option<Addresses> {
    let running_in = |folder: PathBuf| {
        let addresses = read_json(&folder.join(ADDRESSES)).ok()?;
        File::open(folder.join(LOCK))
            .ok()?
            .try_lock_shared()
            .is_err()
            .then_some(addresses)
    };
    if let Some(named) = data_dir {
        return running_in(named);
    }
    let usual = usual_data_dir().ok()?;
    running_in(usual.clone())
        .or_else(|| running_in(std::fs::read_to_string(usual.join(SIGNPOST)).ok()?.into()))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> anyhow::Result<T> {
    let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
    read().with_context(|| format!("{} cannot be read", path.display()))
}

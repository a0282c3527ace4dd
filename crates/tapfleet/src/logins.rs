//! The sessions that `tapfleet login` has stored, by the URL of their fleet.

use std::{collections::BTreeMap, io::Write, path::Path};

use anyhow::Context;
use chrono::Utc;
use tapfleet_protocol::Login;

const FILE: &str = "logins.json";

/// Its secret. One that has expired is an error, since the API could not say what to do about it.
pub fn token(folder: &Path, url: &str) -> anyhow::Result<Option<String>> {
    let Some(login) = read(folder).remove(key(url)) else {
        return Ok(None);
    };
    anyhow::ensure!(
        login.expires_at > Utc::now(),
        "your session has ended: run `tapfleet login`"
    );
    Ok(login.token)
}

/// Stores a session, or forgets it. Only this user can read the file.
pub fn set(folder: &Path, url: &str, login: Option<Login>) -> anyhow::Result<()> {
    let mut logins = read(folder);
    logins.remove(key(url));
    logins.extend(login.map(|login| (key(url).to_owned(), login)));

    let write = || {
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&serde_json::to_vec(&logins)?)?;
        anyhow::Ok(file.persist(folder.join(FILE)).map(drop)?)
    };
    write().with_context(|| format!("{} cannot be written: check data_dir", folder.display()))
}

/// A file that cannot be read costs only a new sign-in.
fn read(folder: &Path) -> BTreeMap<String, Login> {
    let bytes = std::fs::read(folder.join(FILE)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

fn key(url: &str) -> &str {
    url.trim_end_matches('/')
}

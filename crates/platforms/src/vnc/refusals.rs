//! Keeps a login that has failed from being tried again at once. Servers lock out a host that keeps failing.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use tapfleet_protocol::Secret;

use super::Address;
use crate::lock;

const PAUSE: Duration = Duration::from_secs(600);

static REFUSED: Mutex<Vec<(Attempt, Instant, String)>> = Mutex::new(Vec::new());

/// All that a user can change on our side.
#[derive(Clone, PartialEq, Eq)]
pub struct Attempt {
    address: Address,
    password: Secret,
    certificates: Option<Vec<u8>>,
}

impl Attempt {
    pub async fn new(address: &Address, password: &Secret) -> Self {
        let certificates = match &address.ca_file {
            Some(file) => tokio::fs::read(file).await.ok(),
            None => None,
        };
        Self {
            address: address.clone(),
            password: password.clone(),
            certificates,
        }
    }

    /// Fails as it did last time, if that was lately.
    pub fn check(&self) -> anyhow::Result<()> {
        let mut refused = lock(&REFUSED);
        refused.retain(|(_, at, _)| at.elapsed() < PAUSE);
        let last = refused.iter().find(|(attempt, ..)| attempt == self);
        last.map_or(Ok(()), |(.., why)| Err(anyhow::anyhow!("{why}")))
    }

    /// A connection that only broke is tried again at once.
    pub fn note_failure(&self, error: &anyhow::Error) {
        if !error.is::<std::io::Error>() {
            lock(&REFUSED).push((self.clone(), Instant::now(), format!("{error:#}")));
        }
    }
}

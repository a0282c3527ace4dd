//! Encrypts what must not be readable in the database.

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use sha2::{Digest, Sha256};
use tapfleet_protocol::{DEFAULT_TEAM, Secret};
use uuid::Uuid;

use crate::error::{Error, Result};

/// The first key seals, and any opens.
pub struct Vault(Vec<LessSafeKey>);

/// Where a value is kept. It opens only under the same place, so it cannot be moved to a row of
/// wider scope.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Secret(Named<'a>),
    Model(&'a str),
    Webhook(Named<'a>),
    WebhookUrl(Named<'a>),
    Answer(Uuid),
    Hidden(Uuid),
}

/// A name within its team.
#[derive(Clone, Copy)]
pub struct Named<'a> {
    pub team: &'a str,
    pub name: &'a str,
}

impl std::fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.team {
            DEFAULT_TEAM => f.write_str(self.name),
            team => write!(f, "{team}/{}", self.name),
        }
    }
}

/// Stored values are bound to this text.
impl std::fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Secret(name) => write!(f, "secret {name}"),
            Self::Model(name) => write!(f, "model {name}"),
            Self::Webhook(name) => write!(f, "webhook {name}"),
            Self::WebhookUrl(name) => write!(f, "URL of the webhook {name}"),
            Self::Answer(question) => write!(f, "answer {question}"),
            Self::Hidden(id) => write!(f, "hidden value {id}"),
        }
    }
}

impl Vault {
    pub fn new(keys: &[Secret]) -> Self {
        let keys = keys
            .iter()
            .filter_map(|key| UnboundKey::new(&AES_256_GCM, &Sha256::digest(&key.0)).ok());
        Self(keys.map(LessSafeKey::new).collect())
    }

    pub fn has_key(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn seal(&self, place: Place<'_>, value: &Secret) -> Result<Vec<u8>> {
        let unset = || {
            Error::conflict(
                "no_secret_key",
                "the API has no key for secrets: set TAPFLEET_SECRET_KEY and restart it",
            )
        };
        let (nonce, mut sealed) = (
            rand::random::<[u8; NONCE_LEN]>(),
            value.0.clone().into_bytes(),
        );
        let key = self.0.first().ok_or_else(unset)?;
        key.seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            Aad::from(place.to_string()),
            &mut sealed,
        )
        .map_err(Error::internal)?;
        Ok([&nonce[..], &sealed].concat())
    }

    pub fn open(&self, place: Place<'_>, sealed: &[u8]) -> Option<Secret> {
        self.0.iter().find_map(|key| open(key, place, sealed))
    }

    /// The value under the first key, if it is under another.
    pub fn resealed(&self, place: Place<'_>, sealed: &[u8]) -> Option<Vec<u8>> {
        self.seal(
            place,
            &self
                .0
                .iter()
                .skip(1)
                .find_map(|key| open(key, place, sealed))?,
        )
        .ok()
    }
}

fn open(key: &LessSafeKey, place: Place<'_>, sealed: &[u8]) -> Option<Secret> {
    let (nonce, mut rest) = sealed
        .split_first_chunk()
        .map(|(nonce, rest)| (*nonce, rest.to_vec()))?;
    let plain = key
        .open_in_place(
            Nonce::assume_unique_for_key(nonce),
            Aad::from(place.to_string()),
            &mut rest,
        )
        .ok()?;
    String::from_utf8(plain.to_vec()).ok().map(Secret)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_value_opens_in_its_own_place_alone() {
        let vault = Vault::new(&[
            Secret("a newer key".into()),
            Secret("sixteen characters".into()),
        ]);
        let stored =
            hex::decode("000102030405060708090a0b8b6bb9a7a00a3fde70ade8eec284687f356c0a82")
                .unwrap();
        let secret = |team, name| Place::Secret(Named { team, name });
        assert_eq!(
            vault.open(secret("default", "pin"), &stored),
            Some(Secret("4711".into()))
        );
        assert!(
            [
                secret("default", "pun"),
                secret("qa", "pin"),
                Place::Model("pin")
            ]
            .iter()
            .all(|place| vault.open(*place, &stored).is_none())
        );
    }
}

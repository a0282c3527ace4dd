//! Encrypts what must not be readable in the database.

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use sha2::{Digest, Sha256};
use tapfleet_protocol::Secret;

use crate::error::{Error, Result};

/// The first key seals, and any opens.
pub struct Vault(Vec<LessSafeKey>);

impl Vault {
    pub fn new(keys: &[Secret]) -> Self {
        let keys = keys.iter().filter_map(|key| UnboundKey::new(&AES_256_GCM, &Sha256::digest(&key.0)).ok());
        Self(keys.map(LessSafeKey::new).collect())
    }

    /// It opens only under the same `place`, so a value cannot be moved to a row of wider scope.
    pub fn seal(&self, place: &str, value: &Secret) -> Result<Vec<u8>> {
        let unset = || {
            Error::conflict("no_secret_key", "the API has no key for secrets: set TAPFLEET_SECRET_KEY and restart it")
        };
        let (nonce, mut sealed) = (rand::random::<[u8; NONCE_LEN]>(), value.0.clone().into_bytes());
        let key = self.0.first().ok_or_else(unset)?;
        key.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from(place), &mut sealed)
            .map_err(Error::internal)?;
        Ok([&nonce[..], &sealed].concat())
    }

    pub fn open(&self, place: &str, sealed: &[u8]) -> Option<Secret> {
        self.0.iter().find_map(|key| open(key, place, sealed))
    }

    /// The value under the first key, if it is under another.
    pub fn resealed(&self, place: &str, sealed: &[u8]) -> Option<Vec<u8>> {
        self.seal(place, &self.0.iter().skip(1).find_map(|key| open(key, place, sealed))?).ok()
    }
}

fn open(key: &LessSafeKey, place: &str, sealed: &[u8]) -> Option<Secret> {
    let (nonce, mut rest) = sealed.split_first_chunk().map(|(nonce, rest)| (*nonce, rest.to_vec()))?;
    let plain = key.open_in_place(Nonce::assume_unique_for_key(nonce), Aad::from(place), &mut rest).ok()?;
    String::from_utf8(plain.to_vec()).ok().map(Secret)
}

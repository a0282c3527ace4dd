//! Tells a repeated request from another one under the same key.

use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

/// None without a key, since only a repeat needs it. The key salts it.
pub fn request_hash(key: Option<&str>, request: &impl Serialize) -> Option<Vec<u8>> {
    key.map(|key| Sha256::digest(json!([key, request]).to_string()).to_vec())
}

/// What is stored in a key's place where the request may be a few characters of a password, which
/// the key and the request's hash together would give away.
pub fn key_hash(key: Option<&str>) -> Option<Vec<u8>> {
    key.map(|key| Sha256::digest(key).to_vec())
}

//! Tells a repeated request from another one under the same key.

use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

/// None without a key: only a repeat needs it, and the hash of a few typed characters would give them away.
pub fn request_hash(key: Option<&str>, request: &impl Serialize) -> Option<Vec<u8>> {
    key.map(|_| Sha256::digest(json!(request).to_string()).to_vec())
}

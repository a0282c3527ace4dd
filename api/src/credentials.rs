//! Makes and hashes the secrets of tokens.

use sha2::{Digest, Sha256};

pub fn generate_secret() -> String {
    format!("tf_{}", hex::encode(rand::random::<[u8; 24]>()))
}

/// Secrets are long and random, so a fast hash without salt is enough, and can be looked up.
pub fn hash(secret: &str) -> Vec<u8> {
    Sha256::digest(secret).to_vec()
}

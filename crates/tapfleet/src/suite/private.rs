//! Tells by its name whether a variable may hold a password.

use tapfleet_protocol::loose_name;

const PRIVATE_WORDS: [&str; 7] = [
    "pass",
    "pwd",
    "secret",
    "token",
    "key",
    "credential",
    "auth",
];

pub fn is_private(name: &str) -> bool {
    let loose = loose_name(name);
    PRIVATE_WORDS.iter().any(|word| loose.contains(word))
}

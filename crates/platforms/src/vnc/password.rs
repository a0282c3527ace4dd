//! A server's password: where it comes from, and how it answers a challenge.

use std::path::PathBuf;

use des::{
    Des,
    cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit},
};
use tapfleet_protocol::Secret;

/// With this, every `vncpasswd` scrambles what it stores.
const STORAGE_KEY: [u8; 8] = [23, 82, 107, 6, 35, 78, 88, 7];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    File(PathBuf),
    Variable(String),
}

impl Source {
    /// It is read for each connection, so that a new password needs no restart.
    pub async fn read(&self) -> Result<Secret, String> {
        let (password, place) = match self {
            Self::Variable(name) => (std::env::var(name).ok(), format!("the variable {name}")),
            Self::File(file) => {
                let unreadable = |error| format!("{} cannot be read: {error}", file.display());
                let bytes = tokio::fs::read(file).await.map_err(unreadable)?;
                (in_file(&bytes), file.display().to_string())
            }
        };
        let password = password.filter(|it| !it.is_empty()).map(Secret);
        password.ok_or_else(|| format!("{place} must hold the password, on one line"))
    }
}

/// A line of text, or what `vncpasswd` writes: 8 bytes, and 8 more for a password that only views.
fn in_file(bytes: &[u8]) -> Option<String> {
    let (text, _, is_broken) = encoding_rs::UTF_8.decode(bytes);
    let line = text.trim_ascii();
    if !is_broken && !line.contains(char::is_control) {
        return Some(line.to_owned());
    }

    let stored = *bytes
        .first_chunk::<8>()
        .filter(|_| matches!(bytes.len(), 8 | 16))?;
    let mut block = stored.into();
    cipher(&STORAGE_KEY).decrypt_block(&mut block);
    let password = str::from_utf8(&block).ok()?.trim_end_matches('\0');
    Some(password.to_owned())
}

/// Only the first 8 bytes of the password count.
pub fn answer(Secret(password): &Secret, mut challenge: [u8; 16]) -> [u8; 16] {
    let cipher = cipher(password.as_bytes());
    for half in challenge.as_chunks_mut::<8>().0 {
        cipher.encrypt_block(half.into());
    }
    challenge
}

/// VNC takes the bits of each byte of a key the other way round.
fn cipher(key: &[u8]) -> Des {
    let reversed: [u8; 8] = std::array::from_fn(|at| key.get(at).map_or(0, |it| it.reverse_bits()));
    Des::new(&reversed.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_gives_its_password_however_it_was_saved() {
        let utf16: Vec<u8> = "\u{feff}se cret\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for bytes in [
            &b"se cret"[..],
            b"se cret  \n \n",
            b"\xef\xbb\xbfse cret\r\n\r\n",
            &utf16,
            STORED,
        ] {
            assert_eq!(in_file(bytes).as_deref(), Some("se cret"), "{bytes:?}");
        }
        assert_eq!(in_file(b"two\nlines\n"), None);
    }

    /// From `tigervncpasswd -f`.
    const STORED: &[u8] = b"\x89\x55\x56\xf7\x03\x80\xd7\x32";
}

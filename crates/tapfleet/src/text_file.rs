//! Reads a text file however an editor saved it.

use std::path::Path;

use anyhow::{Context, anyhow};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// The file's text, with plain line feeds. `-` is standard input.
pub fn read(path: &Path) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    let read = match path.to_str() {
        Some("-") => std::io::copy(&mut std::io::stdin(), &mut bytes),
        _ => std::fs::File::open(path).and_then(|mut file| std::io::copy(&mut file, &mut bytes)),
    };
    read.with_context(|| format!("{} cannot be read", path.display()))?;
    decode(&bytes)
        .map_err(|line| anyhow!("{}:{line}: this is neither UTF-8 nor UTF-16: save the file as UTF-8", path.display()))
}

/// The error is the number of the first line that cannot be decoded. Legacy code pages are not guessed at.
pub fn decode(bytes: &[u8]) -> Result<String, usize> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [0, first, ..] if *first != 0 => (UTF_16BE, 0),
        [first, 0, ..] if *first != 0 => (UTF_16LE, 0),
        _ => (UTF_8, 0),
    });
    let (text, is_damaged) = encoding.decode_without_bom_handling(&bytes[mark..]);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let damage = text.find(|c| c == '\0' || (is_damaged && c == char::REPLACEMENT_CHARACTER));
    match damage {
        Some(offset) => Err(line_at(&text, offset)),
        // Old Windows tools end a file with Ctrl+Z.
        None => Ok(text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}').to_owned()),
    }
}

pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unicode_form_gives_the_same_text() {
        let saved = "a: Grüße 🙂\r\nb: 1\r";
        let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<u8>>();
        let marked = format!("\u{feff}{saved}");
        for bytes in [
            saved.into(),
            marked.clone().into_bytes(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
            utf16(saved, u16::to_le_bytes),
            utf16(saved, u16::to_be_bytes),
        ] {
            assert_eq!(decode(&bytes).unwrap(), "a: Grüße 🙂\nb: 1\n");
        }
    }

    #[test]
    fn a_legacy_code_page_is_refused_with_its_line() {
        assert_eq!(decode(b"a: 1\nb: Gr\xfc\xdfe\n"), Err(2));
    }
}

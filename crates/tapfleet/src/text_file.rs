//! Reads a text file however an editor saved it.

use std::path::Path;

use anyhow::anyhow;
use encoding_rs::UTF_8;
use tapfleet_task_file::Unreadable;

/// The file's text, with plain line feeds. `-` is standard input.
pub fn read(path: &Path) -> anyhow::Result<String> {
    text(path).map_err(|Unreadable { line, message }| match line {
        Some(line) => anyhow!("{}:{line}: {message}", path.display()),
        None => anyhow!("{}: {message}", path.display()),
    })
}

/// The same, for a caller that names the file itself.
pub fn text(path: &Path) -> Result<String, Unreadable> {
    let mut bytes = Vec::new();
    let read = match path.to_str() {
        Some("-") => std::io::copy(&mut std::io::stdin(), &mut bytes),
        _ => std::fs::File::open(path).and_then(|mut file| std::io::copy(&mut file, &mut bytes)),
    };
    read.map_err(unreadable)?;

    let remedy = "save it as UTF-8, or if it is a spreadsheet, save it as .xlsx or as CSV UTF-8";
    decode(&bytes).map_err(|line| Unreadable {
        line: Some(line),
        message: format!("this is not text in UTF-8: {remedy}"),
    })
}

pub fn unreadable(error: std::io::Error) -> Unreadable {
    Unreadable {
        line: None,
        message: format!("it cannot be read: {error}"),
    }
}

/// UTF-8, or what a byte order mark says. The error is the number of the first line that cannot be decoded.
pub fn decode(bytes: &[u8]) -> Result<String, usize> {
    let (text, _, is_damaged) = UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let damage = text.find(|c| c == '\0' || (is_damaged && c == char::REPLACEMENT_CHARACTER));
    match damage {
        Some(offset) => Err(line_at(&text, offset)),
        // Old Windows tools end a file with Ctrl+Z.
        None => Ok(text.trim_end_matches('\u{1a}').to_owned()),
    }
}

pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes()
        .take(offset)
        .filter(|byte| *byte == b'\n')
        .count()
        + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unicode_form_gives_the_same_text() {
        let saved = "a: Grüße 🙂\r\nb: 1\r";
        let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| {
            text.encode_utf16().flat_map(order).collect::<Vec<u8>>()
        };
        let marked = format!("\u{feff}{saved}");
        for bytes in [
            saved.into(),
            marked.clone().into_bytes(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
        ] {
            assert_eq!(decode(&bytes).unwrap(), "a: Grüße 🙂\nb: 1\n");
        }
    }

    #[test]
    fn another_encoding_is_refused_with_its_line() {
        assert_eq!(decode(b"a\0:\0"), Err(1));
        assert_eq!(decode(b"a: 1\nb: Gr\xfc\xdfe\n"), Err(2));
    }
}

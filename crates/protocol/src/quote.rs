//! Text from a screen or a user, inside a message or a prompt.

/// In quotes, and escaped so that it stays on its line. Unlike `{:?}`, it keeps the vowel signs of Hindi or Thai.
#[doc(hidden)]
pub fn quoted(text: &str) -> String {
    // `escape_debug` differs from `{:?}` in just that, and in escaping apostrophes.
    let parts: Vec<String> = text
        .split('\'')
        .map(|part| part.escape_debug().to_string())
        .collect();
    format!("\"{}\"", parts.join("'"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_stay_readable_and_nothing_leaves_its_quotes() {
        assert_eq!(quoted("भुगतान करें, ส่ง, it's"), "\"भुगतान करें, ส่ง, it's\"");
        assert_eq!(
            quoted("a\"\n\u{1b}\u{202e}\\"),
            r#""a\"\n\u{1b}\u{202e}\\""#
        );
    }
}

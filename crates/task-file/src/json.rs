//! JSON is read as YAML, which knows its lines, keeps the spelling of its numbers and notices a repeated key.

/// Valid JSON, without the two things in it that YAML lacks: tabs to indent with, and an emoji as two `\u` escapes.
pub fn as_yaml(json: &str) -> String {
    let (mut yaml, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        let (before, escape) = rest.split_at(at);
        let (length, emoji) = escape
            .get(..12)
            .and_then(emoji)
            .map_or((2, None), |emoji| (12, Some(emoji)));
        let Some((written, after)) = escape.split_at_checked(length) else {
            break;
        };
        yaml.extend([before, emoji.as_deref().unwrap_or(written)]);
        rest = after;
    }
    (yaml + rest).replace('\t', " ")
}

fn emoji(escapes: &str) -> Option<String> {
    let text: String = serde_json::from_str(&format!("\"{escapes}\"")).ok()?;
    (text.chars().count() == 1).then_some(text)
}

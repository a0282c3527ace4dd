//! What copying from a page or a chat may have left in a file.

/// A parser's message for a line, and after it what may have caused that, if this line or the one before shows it.
pub fn with_pasting_hint(text: &str, line: usize, message: &str) -> String {
    let mut near = text
        .lines()
        .zip(1..)
        .skip(line.saturating_sub(2))
        .take_while(|(_, number)| *number <= line);
    match near.find_map(|(text, number)| Some((number, leftover(text)?))) {
        Some((number, hint)) => format!("{message} (line {number} {hint})"),
        None => message.to_owned(),
    }
}

fn leftover(line: &str) -> Option<&'static str> {
    let syntax = line
        .split(['"', '\'', '#'])
        .next()
        .unwrap_or_default()
        .replace(' ', "");
    let has_hard_space = syntax.starts_with('\u{a0}')
        || [":\u{a0}", "=\u{a0}", "\u{a0}=", "-\u{a0}"]
            .iter()
            .any(|odd| syntax.contains(odd));
    let fence = line
        .starts_with("```")
        .then_some("is a Markdown code fence: delete it");
    let comment = line
        .trim_start()
        .starts_with("//")
        .then_some("is a comment that JSON does not allow: delete it");
    fence
        .or(comment)
        .or(has_hard_space.then_some("has a no-break space: type a plain one"))
}

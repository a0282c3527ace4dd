//! Mends what the YAML standard forbids and Maestro's reader lets pass. Every line keeps its number.

use saphyr_parser::ScanError;

use crate::json;

/// The text without this error, if Maestro would have read it.
pub fn repaired(text: &str, error: &ScanError) -> Option<String> {
    let lines = text
        .split_inclusive('\n')
        .take(error.marker().line().saturating_sub(1));
    let line_start: usize = lines.map(str::len).sum();
    let (earlier, from_line) = text.split_at(line_start);
    let (column, _) = from_line.char_indices().nth(error.marker().col())?;
    let (before, rest) = from_line.split_at(column);
    // Deeper than whatever is open here. Space at the start of such a line means nothing.
    let indent = || {
        let widths = earlier.lines().chain([before]).map(indent_width);
        " ".repeat(widths.max().unwrap_or(0).min(400) + 1)
    };

    let mended = match error.info() {
        "invalid indentation in quoted scalar" => {
            let (quoted, after) = split_quoted(rest)?;
            [
                before,
                &quoted.replace('\n', &format!("\n{}", indent())),
                after,
            ]
            .concat()
        }
        "invalid indentation" | "invalid indentation in flow construct" => {
            is_in_brackets(earlier).then(|| indent() + from_line)?
        }
        info if info.ends_with("invalid Unicode character escape code") => {
            let (quoted, after) = split_quoted(rest)?;
            [before, &json::as_yaml(quoted), after].concat()
        }
        // An alias with no anchor is its own name there.
        info if info.ends_with("unknown anchor") => {
            let name = rest.strip_prefix('*')?;
            let is_word = name
                .lines()
                .next()?
                .trim_end()
                .chars()
                .all(char::is_alphanumeric);
            is_word.then(|| [before, name].concat())?
        }
        _ if rest.starts_with('#') && before.ends_with(['"', '\'', ']', '}']) => {
            [before, " ", rest].concat()
        }
        _ => [&without_tabs_between(before, rest)?, rest].concat(),
    };
    (mended != from_line).then(|| [earlier, &mended].concat())
}

/// Dashes count, since what follows one is indented by it.
fn indent_width(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '-']).len()
}

fn is_in_brackets(earlier: &str) -> bool {
    earlier.matches(['[', '{']).count() > earlier.matches([']', '}']).count()
}

/// Tabs that part a colon or a dash from its value, or that come before a comment.
fn without_tabs_between(before: &str, rest: &str) -> Option<String> {
    let kept = before.trim_end_matches([' ', '\t']);
    let is_between = kept.ends_with([':', '-']) || rest.starts_with(['#', '\n']);
    is_between.then(|| kept.to_owned() + &" ".repeat(before.len() - kept.len()))
}

/// The quoted text at the start, with its quotes, and what follows.
fn split_quoted(text: &str) -> Option<(&str, &str)> {
    let mut characters = text.char_indices().peekable();
    let (_, quote) = characters
        .next()
        .filter(|(_, it)| matches!(it, '"' | '\''))?;
    while let Some((place, character)) = characters.next() {
        let is_escape = match quote {
            '"' => character == '\\',
            _ => character == quote && characters.peek().is_some_and(|(_, next)| *next == quote),
        };
        if is_escape {
            characters.next();
        } else if character == quote {
            return Some(text.split_at(place + 1));
        }
    }
    None
}

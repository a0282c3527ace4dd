//! Splits JavaScript just far enough to tell code from comments, strings and regular expressions.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    /// A name, a keyword or a number.
    Word(&'a str),
    /// A quoted string, with its escapes as they were written.
    Text(&'a str),
    /// A regular expression, or a piece of a template.
    Literal,
    Mark(char),
}

/// Each token with its offset in the text.
pub(crate) fn tokens(text: &str) -> Vec<(usize, Token<'_>)> {
    let mut tokens: Vec<(usize, Token<'_>)> = Vec::new();
    // For each open brace, whether it began a template's `${`.
    let mut braces = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let offset = text.len() - rest.len();
        let after = &rest[first.len_utf8()..];
        let resumes_template = first == '}' && braces.pop() == Some(true);
        let (token, next) = match first {
            _ if first.is_whitespace() => (None, after),
            '/' if after.starts_with('/') => (None, after.split_once('\n').unwrap_or_default().1),
            '/' if after.starts_with('*') => {
                (None, after[1..].split_once("*/").unwrap_or_default().1)
            }
            '/' if expects_value(tokens.last().map(|last| last.1)) => {
                (Some(Token::Literal), after_regex(after))
            }
            '\'' | '"' => {
                let (inside, next) = split_unescaped(after, |c| c == first || c == '\n');
                (Some(Token::Text(inside)), next)
            }
            _ if first == '`' || resumes_template => {
                let mut previous = ' ';
                let (inside, next) = split_unescaped(after, |c| {
                    c == '`' || (std::mem::replace(&mut previous, c) == '$' && c == '{')
                });
                if after[inside.len()..].starts_with('{') {
                    braces.push(true);
                }
                (Some(Token::Literal), next)
            }
            _ if is_in_word(first) => {
                let (word, next) =
                    rest.split_at(rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()));
                (Some(Token::Word(word)), next)
            }
            _ => {
                if first == '{' {
                    braces.push(false);
                }
                (Some(Token::Mark(first)), after)
            }
        };
        tokens.extend(token.map(|token| (offset, token)));
        rest = next;
    }
    tokens
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// Where a value is due a slash begins a regular expression, and elsewhere it divides.
fn expects_value(previous: Option<Token<'_>>) -> bool {
    match previous {
        None => true,
        Some(Token::Mark(mark)) => !matches!(mark, ')' | ']'),
        Some(Token::Word(word)) => {
            matches!(word, "return" | "typeof" | "case" | "else" | "in" | "of")
        }
        Some(Token::Text(_) | Token::Literal) => false,
    }
}

fn after_regex(text: &str) -> &str {
    let mut is_in_class = false;
    let ends = |c| {
        is_in_class = c == '[' || (is_in_class && c != ']');
        c == '\n' || (c == '/' && !is_in_class)
    };
    split_unescaped(text, ends).1
}

fn split_unescaped(text: &str, mut ends: impl FnMut(char) -> bool) -> (&str, &str) {
    let mut is_escaped = false;
    let is_end = |c| {
        let is_end = !is_escaped && ends(c);
        is_escaped = !is_escaped && c == '\\';
        is_end
    };
    text.split_once(is_end).unwrap_or((text, ""))
}

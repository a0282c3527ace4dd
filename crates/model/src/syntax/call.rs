//! Reads `name(key='value', key=[1, 2])`.

use std::collections::BTreeMap;

pub struct Call<'a> {
    pub name: &'a str,
    arguments: BTreeMap<&'a str, String>,
}

impl<'a> Call<'a> {
    /// The call that the text begins with.
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let broken = || {
            format!(
                "{:?} is not a whole call",
                text.chars().take(80).collect::<String>()
            )
        };
        let (name, mut rest) = text.split_once('(').ok_or_else(broken)?;
        let mut arguments = BTreeMap::new();
        loop {
            rest = rest.trim_start_matches([',', ' ', '\n']);
            if rest.starts_with(')') {
                return Ok(Self {
                    name: name.trim(),
                    arguments,
                });
            }
            let (key, after) = rest
                .split_once('=')
                .filter(|(key, _)| is_key(key))
                .ok_or_else(broken)?;
            let (value, after) = value(after.trim_start()).ok_or_else(broken)?;
            arguments.insert(key.trim(), value);
            rest = after;
        }
    }

    /// The first of these arguments that is there.
    pub fn get(&self, keys: &[&str]) -> Result<&str, String> {
        let found = keys.iter().find_map(|key| self.arguments.get(*key));
        found
            .map(String::as_str)
            .ok_or_else(|| format!("{} needs {}", self.name, keys[0]))
    }
}

fn is_key(key: &str) -> bool {
    !key.trim().is_empty()
        && key
            .trim()
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// A value, and what follows it.
fn value(text: &str) -> Option<(String, &str)> {
    let end = match text.chars().next()? {
        quote @ ('\'' | '"') => return quoted(&text[1..], quote),
        '[' => text.find(']')? + 1,
        '(' => text.find(')')? + 1,
        _ => text.find([',', ')'])?,
    };
    Some((text[..end].to_owned(), &text[end..]))
}

/// Models leave quotes in their text unescaped, so one closes the value only where the call can go on.
fn quoted(text: &str, quote: char) -> Option<(String, &str)> {
    let ends_call = |rest: &str| {
        rest.strip_prefix(')').is_some_and(|rest| {
            rest.trim_start_matches(' ')
                .chars()
                .next()
                .is_none_or(|next| "\r\n<`".contains(next))
        })
    };
    let has_next = |rest: &str| {
        rest.strip_prefix(',')
            .and_then(|rest| rest.split_once('='))
            .is_some_and(|(key, _)| is_key(key))
    };
    let (mut value, mut characters) = (String::new(), text.char_indices());
    loop {
        match characters.next()? {
            (_, '\\') => match characters.next()?.1 {
                'n' => value.push('\n'),
                escaped @ ('\'' | '"' | '\\') => value.push(escaped),
                other => value.extend(['\\', other]),
            },
            (at, found)
                if found == quote
                    && (ends_call(text[at + 1..].trim_start())
                        || has_next(text[at + 1..].trim_start())) =>
            {
                return Some((value, &text[at + 1..]));
            }
            (_, other) => value.push(other),
        }
    }
}

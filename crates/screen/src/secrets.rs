//! Finds secrets in text, however an app or a message has written them.

use std::{collections::HashMap, ops::Range};

use percent_encoding::percent_decode_str;
use tapfleet_protocol::{
    Secret, quoted,
    template::{Placeholder, TYPED_PASSWORD_NAME},
};

/// Fewer letters and digits than this stand in ordinary text by chance.
const UNMISTAKABLE: usize = 8;
/// A field that holds this much of a secret in a row holds that secret, with a character lost or cut off.
const TELLING: usize = 5;

type Start = [char; Secret::LEAST_CHARS];

/// Any number of values. They are indexed by their first letters, so a text costs about the same however many there are.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    names: HashMap<String, String>,
    /// Those with too few letters and digits are under `None`, and are found only as they are.
    spellings: HashMap<Option<Start>, Vec<Spelling>>,
}

#[derive(Clone, Debug)]
struct Spelling {
    value: Secret,
    /// Its letters and digits, in lower case.
    letters: Vec<char>,
}

/// A letter or digit of a text in lower case, and where it stands.
struct Letter {
    lower: char,
    at: Range<usize>,
}

/// Whether a short value counts inside a longer word or number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Embedded {
    /// To hide "admin" in "administrator" would spoil the text, and tell the secret to whoever knows the word.
    Stays,
    /// In a field, it may have been typed next to what was there.
    Counts,
}

impl Secrets {
    /// Says whether the value is new. One that is known only takes the name.
    pub fn add(&mut self, name: &str, secret: &Secret) -> bool {
        if secret.0.is_empty()
            || self
                .names
                .insert(secret.0.clone(), name.to_owned())
                .is_some()
        {
            return false;
        }
        // A message that quotes a line break has an `n` in its place.
        let mut forms = vec![
            lower_letters(&secret.0),
            lower_letters(&quoted(&secret.0)),
            lower_letters(&format!("{:?}", secret.0)),
        ];
        forms.dedup();
        for letters in forms {
            let start = letters.first_chunk().copied();
            self.spellings.entry(start).or_default().push(Spelling {
                value: secret.clone(),
                letters,
            });
        }
        true
    }

    pub fn remove(&mut self, secret: &Secret) {
        self.names.remove(&secret.0);
        self.spellings
            .values_mut()
            .for_each(|alike| alike.retain(|spelling| spelling.value != *secret));
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn contains(&self, secret: &Secret) -> bool {
        self.names.contains_key(&secret.0)
    }

    /// Each with its name.
    pub(crate) fn values(&self) -> impl Iterator<Item = (&str, &str)> {
        self.names.iter().map(|(value, name)| (&**value, &**name))
    }

    /// The text with each secret's name in its place.
    pub fn redact(&self, text: &str) -> String {
        self.redact_except(text, |_| false)
    }

    pub fn redact_except(&self, text: &str, may_stay: impl Fn(&Secret) -> bool) -> String {
        self.replace(text, Embedded::Stays, may_stay)
    }

    pub(crate) fn replace(
        &self,
        text: &str,
        embedded: Embedded,
        may_stay: impl Fn(&Secret) -> bool,
    ) -> String {
        let (mut redacted, mut done) = (String::new(), 0);
        for (span, secret) in self
            .find(text, embedded)
            .into_iter()
            .filter(|(_, secret)| !may_stay(secret))
        {
            if span.start >= done {
                redacted += &text[done..span.start];
                redacted += &mark(self.name(secret));
            }
            done = done.max(span.end);
        }
        redacted + &text[done..]
    }

    /// The name of the secret that a field holds, if the field has formatted or damaged it.
    pub(crate) fn altered_in(&self, content: &str) -> Option<&str> {
        let held = lower_letters(content);
        let is_there = |Spelling { value, letters }: &&Spelling| {
            let shares_a_run = || {
                letters
                    .windows(TELLING)
                    .any(|run| held.windows(TELLING).any(|own| own == run))
            };
            let is_all = held == *letters && held.len() >= Secret::LEAST_CHARS;
            (is_all || (held.len() <= letters.len() * 2 && shares_a_run()))
                && !content.contains(&value.0)
        };
        let found = self
            .spellings
            .values()
            .flatten()
            .filter(is_there)
            .map(|spelling| self.name(&spelling.value));
        found.min()
    }

    /// Where the secrets stand, in order, and the longest first.
    pub(crate) fn find(&self, text: &str, embedded: Embedded) -> Vec<(Range<usize>, &Secret)> {
        let mut found = Vec::new();
        if self.is_empty() {
            return found;
        }
        for Spelling { value, .. } in self.spellings.get(&None).into_iter().flatten() {
            found.extend(
                text.match_indices(&value.0)
                    .map(|(start, it)| (start..start + it.len(), value)),
            );
        }
        // An address that a form has made holds its values percent-encoded.
        let decoded = text.contains('%').then(|| letters(percent_decoded(text)));
        for letters in [letters(characters(text))].into_iter().chain(decoded) {
            for (index, first) in letters.windows(Secret::LEAST_CHARS).enumerate() {
                let alike = self
                    .spellings
                    .get(&Some(std::array::from_fn(|place| first[place].lower)));
                for spelling in alike.into_iter().flatten() {
                    let span = spelling.at_start_of(&letters, index, text, embedded);
                    found.extend(span.map(|span| (span, &spelling.value)));
                }
            }
        }
        found.retain(|(span, _)| !self.is_in_a_name(text, span));
        found.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
        found
    }

    fn name(&self, secret: &Secret) -> &str {
        self.names.get(&secret.0).map_or("", |name| name)
    }

    /// A secret's placeholder and its mark stay, even if they spell a value.
    fn is_in_a_name(&self, text: &str, span: &Range<usize>) -> bool {
        let before = &text[..span.start];
        let Some(start) = before.rfind("{{").max(before.rfind('[')) else {
            return false;
        };
        if !text[start..].starts_with("{{secret.") && !text[start..].starts_with(Secret::MARK) {
            return false;
        }
        let names = self
            .names
            .values()
            .map(String::as_str)
            .chain([TYPED_PASSWORD_NAME]);
        let mut forms = names.flat_map(|name| [Placeholder::Secret(name).to_string(), mark(name)]);
        forms.any(|form| text[start..].starts_with(&form) && span.end <= start + form.len())
    }
}

impl Spelling {
    /// Its place in the text, if it begins at the letter with this index.
    fn at_start_of(
        &self,
        all: &[Letter],
        index: usize,
        text: &str,
        embedded: Embedded,
    ) -> Option<Range<usize>> {
        let letters = &all[index..];
        let shared = self
            .letters
            .iter()
            .zip(letters)
            .take_while(|(own, there)| **own == there.lower)
            .count();
        let (start, end) = (
            letters.first()?.at.start,
            letters.get(shared.checked_sub(1)?)?.at.end,
        );
        let (before, found, after) = (&text[..start], &text[start..end], &text[end..]);
        let (value, is_sign) = (&self.value.0, |c: char| !c.is_alphanumeric());
        let is_there = match (shared == self.letters.len(), shared >= UNMISTAKABLE) {
            (true, true) => true,
            (true, false) => {
                let around = &all[index.saturating_sub(1)..all.len().min(index + shared + 1)];
                let is_edge = |pair: &&[Letter]| {
                    pair[0].at.end == pair[1].at.start
                        && (pair[1].at.start == start || pair[0].at.end == end)
                };
                let mut edges = around.windows(2).filter(is_edge).peekable();
                let is_word = edges.peek().is_none();
                let is_embedded =
                    edges.any(|pair| pair[0].lower.is_numeric() == pair[1].lower.is_numeric());
                let is_as_written = found == value.trim_matches(is_sign);
                (is_as_written
                    && (!is_embedded || embedded == Embedded::Counts || !found.is_ascii()))
                    || (is_word && !is_another_number(found))
            }
            // What is too long for a label or a message is cut short.
            (false, true) => {
                let mut signs = after.chars().take_while(|c| is_sign(*c));
                after.chars().all(is_sign)
                    || after.starts_with("...")
                    || signs.any(|c| c == '…' || c == '"')
            }
            (false, false) => false,
        };
        let head = &value[..value.len() - value.trim_start_matches(is_sign).len()];
        let tail = &value[value.trim_end_matches(is_sign).len()..];
        let widened = before.strip_suffix(head).unwrap_or(before).len()
            ..text.len() - after.strip_prefix(tail).unwrap_or(after).len();
        is_there.then_some(widened)
    }
}

/// $12.99 and 12:99 are not the PIN 1299, and to hide them would tell it to whoever knows the price.
fn is_another_number(text: &str) -> bool {
    text.contains(['.', ',', ':']) && !text.contains(char::is_alphabetic)
}

type Placed = (Range<usize>, char);

fn characters(text: &str) -> impl Iterator<Item = Placed> {
    text.char_indices()
        .map(|(at, c)| (at..at + c.len_utf8(), c))
}

/// The characters of a text, with one for each `%40` or `%C3%BC`.
fn percent_decoded(text: &str) -> impl Iterator<Item = Placed> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let escaped = (1..=4).find_map(|bytes| {
            let escapes = text
                .get(at..at + 3 * bytes)
                .filter(|escapes| escapes.starts_with('%'))?;
            let decoded = percent_decode_str(escapes)
                .decode_utf8()
                .ok()
                .filter(|decoded| decoded.len() == bytes)?;
            Some((escapes.len(), decoded.chars().next()?))
        });
        let (length, character) =
            escaped.or_else(|| text[at..].chars().next().map(|c| (c.len_utf8(), c)))?;
        at += length;
        Some((at - length..at, character))
    })
}

fn letters(characters: impl Iterator<Item = Placed>) -> Vec<Letter> {
    let own = characters.filter(|(_, c)| c.is_alphanumeric());
    own.flat_map(|(at, c)| {
        c.to_lowercase().map(move |lower| Letter {
            lower,
            at: at.clone(),
        })
    })
    .collect()
}

fn lower_letters(text: &str) -> Vec<char> {
    letters(characters(text))
        .into_iter()
        .map(|letter| letter.lower)
        .collect()
}

pub(crate) fn mark(name: &str) -> String {
    format!("{}{name}]", Secret::MARK)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn knowing(secrets: &[(&str, &str)]) -> Secrets {
        let mut known = Secrets::default();
        secrets
            .iter()
            .for_each(|(name, value)| assert!(known.add(name, &Secret((*value).into()))));
        known
    }

    #[test]
    fn only_the_secret_goes_however_it_is_written() {
        let known = knowing(&[
            ("short", "hunter"),
            ("long", "hunter-2-Zebra!"),
            ("pin", "1299"),
            ("mail", "jörg@example.com"),
            ("signs", "$%&/"),
            ("lines", "first\nsecond"),
        ]);
        for (text, expected) in [
            (
                "a hunter-2-Zebra!, a hunter",
                "a [secret long], a [secret short]",
            ),
            ("Hello\nHUNTER 2 ZEBRA?", "Hello\n[secret long]?"),
            ("PIN 12 99, or x1299", "PIN [secret pin], or x[secret pin]"),
            (
                "Pay $12.99 by 12:99, or 512 990",
                "Pay $12.99 by 12:99, or 512 990",
            ),
            (
                "text \"Hello, hunter-2-Ze\" shows",
                "text \"Hello, [secret long]\" shows",
            ),
            ("hunter-2-Zeb…", "[secret long]…"),
            ("a$%&/b", "a[secret signs]b"),
            (r#""first\nsecond""#, r#""[secret lines]""#),
            (
                "?p=hunter%2D2%2DZebra&q=%20hunter",
                "?p=[secret long]&q=%20[secret short]",
            ),
            (
                "?e=j%C3%B6rg%40example.com&n=100%",
                "?e=[secret mail]&n=100%",
            ),
            (
                "Order 112995 for the headhunter",
                "Order 112995 for the headhunter",
            ),
            ("nothing", "nothing"),
        ] {
            assert_eq!(known.redact(text), expected);
            assert_eq!(known.redact(expected), expected);
        }
    }

    #[test]
    fn no_number_of_later_values_pushes_one_out() {
        let mut known = knowing(&[("pin", "4711")]);
        (0..5_000)
            .for_each(|code| assert!(known.add("code", &Secret(format!("one-time {code:04}")))));
        assert_eq!(
            known.redact("4711, one-time 0000"),
            "[secret pin], [secret code]"
        );
    }

    #[test]
    fn a_placeholder_outlives_a_value_that_is_its_own_name() {
        let known = knowing(&[
            ("password", "Password!"),
            ("odd", "ab{{secret.password}}cd"),
        ]);
        for kept in [
            "Sign in with {{secret.password}}.",
            "{{secret.typed_password}}",
            "[secret password]",
        ] {
            assert_eq!(known.redact(kept), kept);
        }
        assert_eq!(
            known.redact("{{secret.Password!}}"),
            "{{secret.[secret password]}}"
        );
        assert_eq!(known.redact("ab{{secret.password}}cd"), "[secret odd]");
    }
}

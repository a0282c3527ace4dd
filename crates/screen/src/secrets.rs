//! Finds secrets in text, however an app or a message has written them.

use std::{collections::HashMap, ops::Range};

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

impl Secrets {
    /// Says whether the value is new. One that is known only takes the name.
    pub fn add(&mut self, name: &str, secret: &Secret) -> bool {
        if secret.0.is_empty() || self.names.insert(secret.0.clone(), name.to_owned()).is_some() {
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
            self.spellings.entry(start).or_default().push(Spelling { value: secret.clone(), letters });
        }
        true
    }

    pub fn remove(&mut self, secret: &Secret) {
        self.names.remove(&secret.0);
        self.spellings.values_mut().for_each(|alike| alike.retain(|spelling| spelling.value != *secret));
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn contains(&self, secret: &Secret) -> bool {
        self.names.contains_key(&secret.0)
    }

    /// The text with each secret's name in its place.
    pub fn redact(&self, text: &str) -> String {
        self.redact_except(text, |_| false)
    }

    pub fn redact_except(&self, text: &str, may_stay: impl Fn(&Secret) -> bool) -> String {
        let (mut redacted, mut done) = (String::new(), 0);
        for (span, secret) in self.find(text).into_iter().filter(|(_, secret)| !may_stay(secret)) {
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
            let shares_a_run = || letters.windows(TELLING).any(|run| held.windows(TELLING).any(|own| own == run));
            let is_all = held == *letters && held.len() >= Secret::LEAST_CHARS;
            (is_all || (held.len() <= letters.len() * 2 && shares_a_run())) && !content.contains(&value.0)
        };
        let found = self.spellings.values().flatten().filter(is_there).map(|spelling| self.name(&spelling.value));
        found.min()
    }

    /// Where the secrets stand, in order, and the longest first.
    pub(crate) fn find(&self, text: &str) -> Vec<(Range<usize>, &Secret)> {
        let mut found = Vec::new();
        for Spelling { value, .. } in self.spellings.get(&None).into_iter().flatten() {
            found.extend(text.match_indices(&value.0).map(|(start, it)| (start..start + it.len(), value)));
        }
        let letters = if self.is_empty() { Vec::new() } else { letters(text) };
        for (index, first) in letters.windows(Secret::LEAST_CHARS).enumerate() {
            let alike = self.spellings.get(&Some(std::array::from_fn(|place| first[place].lower)));
            for spelling in alike.into_iter().flatten() {
                found.extend(spelling.at_start_of(&letters[index..], text).map(|span| (span, &spelling.value)));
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
        let Some(start) = before.rfind("{{").max(before.rfind('[')) else { return false };
        if !text[start..].starts_with("{{secret.") && !text[start..].starts_with(Secret::MARK) {
            return false;
        }
        let names = self.names.values().map(String::as_str).chain([TYPED_PASSWORD_NAME]);
        let mut forms = names.flat_map(|name| [Placeholder::Secret(name).to_string(), mark(name)]);
        forms.any(|form| text[start..].starts_with(&form) && span.end <= start + form.len())
    }
}

impl Spelling {
    /// Its place in the text, if it begins at the first of these letters.
    fn at_start_of(&self, letters: &[Letter], text: &str) -> Option<Range<usize>> {
        let shared = self.letters.iter().zip(letters).take_while(|(own, there)| **own == there.lower).count();
        let (start, end) = (letters.first()?.at.start, letters.get(shared.checked_sub(1)?)?.at.end);
        let (before, found, after) = (&text[..start], &text[start..end], &text[end..]);
        let (value, is_sign) = (&self.value.0, |c: char| !c.is_alphanumeric());
        let is_there = match (shared == self.letters.len(), shared >= UNMISTAKABLE) {
            (true, true) => true,
            (true, false) => {
                let is_word = !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
                found == value.trim_matches(is_sign) || (is_word && !is_another_number(found))
            }
            // What is too long for a label or a message is cut short.
            (false, true) => {
                let mut signs = after.chars().take_while(|c| is_sign(*c));
                after.chars().all(is_sign) || after.starts_with("...") || signs.any(|c| c == '…' || c == '"')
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

fn letters(text: &str) -> Vec<Letter> {
    let own = text.char_indices().filter(|(_, c)| c.is_alphanumeric());
    own.flat_map(|(at, c)| c.to_lowercase().map(move |lower| Letter { lower, at: at..at + c.len_utf8() })).collect()
}

fn lower_letters(text: &str) -> Vec<char> {
    letters(text).into_iter().map(|letter| letter.lower).collect()
}

pub(crate) fn mark(name: &str) -> String {
    format!("{}{name}]", Secret::MARK)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn knowing(secrets: &[(&str, &str)]) -> Secrets {
        let mut known = Secrets::default();
        secrets.iter().for_each(|(name, value)| assert!(known.add(name, &Secret((*value).into()))));
        known
    }

    #[test]
    fn only_the_secret_goes_however_it_is_written() {
        let known = knowing(&[
            ("short", "hunter"),
            ("long", "hunter-2-Zebra!"),
            ("pin", "1299"),
            ("signs", "$%&/"),
            ("lines", "first\nsecond"),
        ]);
        for (text, expected) in [
            ("a hunter-2-Zebra!, a hunter", "a [secret long], a [secret short]"),
            ("Hello\nHUNTER 2 ZEBRA?", "Hello\n[secret long]?"),
            ("PIN 12 99, or x1299", "PIN [secret pin], or x[secret pin]"),
            ("Pay $12.99 by 12:99, or 512 990", "Pay $12.99 by 12:99, or 512 990"),
            ("text \"Hello, hunter-2-Ze\" shows", "text \"Hello, [secret long]\" shows"),
            ("hunter-2-Zeb…", "[secret long]…"),
            ("a$%&/b", "a[secret signs]b"),
            (r#""first\nsecond""#, r#""[secret lines]""#),
            ("nothing", "nothing"),
        ] {
            assert_eq!(known.redact(text), expected);
            assert_eq!(known.redact(expected), expected);
        }
    }

    #[test]
    fn no_number_of_later_values_pushes_one_out() {
        let mut known = knowing(&[("pin", "4711")]);
        (0..5_000).for_each(|code| assert!(known.add("code", &Secret(format!("one-time {code:04}")))));
        assert_eq!(known.redact("4711, one-time 0000"), "[secret pin], [secret code]");
    }

    #[test]
    fn a_placeholder_outlives_a_value_that_is_its_own_name() {
        let known = knowing(&[("password", "Password!"), ("odd", "ab{{secret.password}}cd")]);
        for kept in ["Sign in with {{secret.password}}.", "{{secret.typed_password}}", "[secret password]"] {
            assert_eq!(known.redact(kept), kept);
        }
        assert_eq!(known.redact("{{secret.Password!}}"), "{{secret.[secret password]}}");
        assert_eq!(known.redact("ab{{secret.password}}cd"), "[secret odd]");
    }
}

//! How a target's words are compared with an element's.

use regex::Regex;
use tapfleet_protocol::{Match, Target};
use unicode_normalization::UnicodeNormalization;

/// Text without the differences that nobody sees: letter case, composed accents, and kinds of space, dash and quote.
pub fn fold(text: &str) -> String {
    let plain = |c: char| match c {
        '\u{2010}'..='\u{2013}' => '-',
        '‘' | '’' | 'ʼ' => '\'',
        '“' | '”' => '"',
        other => other,
    };
    let lowered: String = text
        .chars()
        .filter(|c| !is_invisible(*c))
        .nfc()
        .map(plain)
        .flat_map(char::to_lowercase)
        .collect();
    lowered.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Soft hyphens, marks of direction, joiners, variation selectors, and the stand-in for an embedded picture.
fn is_invisible(c: char) -> bool {
    matches!(
        c,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{feff}' | '\u{fffc}'
    ) || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
        || matches!(c, '\u{fe00}'..='\u{fe0f}')
}

/// An id as words: `com.app:id/btnBottomSend` is `btn bottom send`.
pub fn id_words(id: &str) -> String {
    let characters: Vec<char> = short_id(id).chars().collect();
    let mut spaced = String::new();
    for (index, &c) in characters.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| characters[before]);
        let ends_acronym = characters
            .get(index + 1)
            .is_some_and(|next| next.is_lowercase());
        if c.is_uppercase() && before.is_some_and(|before| !before.is_uppercase() || ends_acronym) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
    }
    fold(&spaced)
}

pub fn short_id(id: &str) -> &str {
    id.split_once(":id/").map_or(id, |(_, name)| name)
}

pub enum Pattern {
    Exact(String),
    Contains(String),
    Regex(Regex),
}

impl Pattern {
    pub fn new(text: &str, matching: Match) -> Result<Self, regex::Error> {
        Ok(match matching {
            Match::Exact => Self::Exact(fold(text)),
            Match::Contains => Self::Contains(fold(text)),
            Match::Regex => Self::Regex(Target::regex(text)?),
        })
    }

    /// Nothing matches a text that is not there, and an empty pattern, as an empty variable gives, matches nothing.
    pub fn matches(&self, text: &str) -> bool {
        !text.trim().is_empty()
            && match self {
                Self::Exact(wanted) => fold(text) == *wanted,
                Self::Contains(wanted) => !wanted.is_empty() && fold(text).contains(wanted),
                Self::Regex(regex) => regex.is_match(text.trim()),
            }
    }

    /// Compares whole words, so that `end` does not find `btnSend`.
    pub fn matches_words_of(&self, id: &str) -> bool {
        let words = id_words(id);
        match self {
            Self::Contains(wanted) => {
                !wanted.is_empty() && format!(" {words} ").contains(&format!(" {wanted} "))
            }
            _ => self.matches(&words) || self.matches(short_id(id)),
        }
    }

    pub fn matches_id(&self, id: &str) -> bool {
        self.matches(id) || self.matches(short_id(id))
    }
}

/// Its letters and digits alone, in lower case.
pub fn bare(text: &str) -> String {
    text.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

//! The words by which an element tells what it does.
//!
//! Each list has a line for each language. A phrase counts as whole words, so `pay` is not in "display"; in scripts
//! that do not set words apart, it counts anywhere. `stem*` takes any ending, and `=label` must be the whole label.

use std::sync::LazyLock;

use tapfleet_protocol::Element;
use tapfleet_screen::{fold, id_words};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

macro_rules! lists {
    ($($name:ident: $file:literal),* $(,)?) => {
        $(pub static $name: LazyLock<Words> = LazyLock::new(|| Words::listed(include_str!($file)));)*
    };
}

lists! {
    IRREVERSIBLE: "irreversible.txt",
    LOOKALIKES: "lookalikes.txt",
    DOUBTFUL: "doubtful.txt",
    CONFIRMING: "confirming.txt",
    HARMLESS: "harmless.txt",
    DECLINING: "declining.txt",
    SEARCH: "search.txt",
    MESSAGE: "message.txt",
    AGREEING: "agreeing.txt",
    TERMS: "terms.txt",
    SIGN_UP: "sign_up.txt",
    CAPTCHA: "captcha.txt",
    CREDENTIAL: "credential.txt",
}

pub struct Words(Vec<Phrase>);

struct Phrase {
    written: String,
    /// As it stands in a [`Label`], with a space at each end that must be the end of a word.
    sought: String,
    is_whole_label: bool,
}

/// Text as it is compared: its words in lower case, each between two spaces.
#[derive(Clone)]
pub struct Label(String);

impl Words {
    pub fn new<'a>(phrases: impl IntoIterator<Item = &'a str>) -> Self {
        let phrase = |written: &str| {
            let (Label(spaced), is_whole_label) = (Label::new(written), written.starts_with('='));
            let sought = match written.ends_with('*') {
                _ if written.contains(is_unspaced) && !is_whole_label => spaced.trim(),
                true => spaced.trim_end(),
                false => &spaced,
            };
            Phrase {
                written: written.trim_matches(['=', '*']).to_owned(),
                sought: sought.to_owned(),
                is_whole_label,
            }
        };
        Self(
            phrases
                .into_iter()
                .map(phrase)
                .filter(|phrase| !phrase.sought.trim().is_empty())
                .collect(),
        )
    }

    fn listed(text: &str) -> Self {
        let lines = text
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| line.split_once(": "));
        Self::new(lines.flat_map(|(_language, phrases)| phrases.split(", ")))
    }

    /// The first phrase that the label has.
    pub fn find(&self, Label(label): &Label) -> Option<&str> {
        let is_in = |it: &&Phrase| {
            if it.is_whole_label {
                *label == it.sought
            } else {
                label.contains(&it.sought)
            }
        };
        self.0
            .iter()
            .find(is_in)
            .map(|phrase| phrase.written.as_str())
    }

    /// The first phrase that the element's text, description or id has.
    pub fn said_by(&self, element: &Element) -> Option<&str> {
        [&element.text, &element.description, &id_words(&element.id)]
            .iter()
            .find_map(|it| self.find(&Label::new(it)))
    }
}

impl Label {
    pub fn new(text: &str) -> Self {
        let folded = fold(&text.nfkc().collect::<String>());
        let plain: String = folded.chars().filter_map(usual_spelling).collect();
        let words = plain
            .split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c))
            .filter(|it| !it.is_empty());
        // Arabic writes its article as a part of the word.
        let words: Vec<&str> = words
            .map(|word| word.strip_prefix("ال").unwrap_or(word))
            .collect();
        Self(format!(" {} ", words.join(" ")))
    }

    pub fn without(self, words: &Words) -> Self {
        Self(
            words
                .0
                .iter()
                .fold(self.0, |label, phrase| label.replace(&phrase.sought, " ")),
        )
    }

    /// Where words are not set apart, two characters count as one.
    pub fn word_count(&self) -> usize {
        self.0.split_whitespace().count() + self.0.chars().filter(|c| is_unspaced(*c)).count() / 2
    }
}

/// One form for letters that are written in several, and none for marks that are often left out.
fn usual_spelling(letter: char) -> Option<char> {
    match letter {
        // Turkish capitals lose the difference between its two i's.
        'ı' => Some('i'),
        'ş' => Some('ș'),
        'ё' => Some('е'),
        'أ' | 'إ' | 'آ' => Some('ا'),
        'ی' | 'ى' => Some('ي'),
        'ک' => Some('ك'),
        '\u{901}' => Some('\u{902}'),
        // The dot of a Turkish İ, soft hyphens and joiners, Arabic vowels and stretching, and the Indic nukta.
        '\u{307}'
        | '\u{ad}'
        | '\u{200c}'
        | '\u{200d}'
        | '\u{640}'
        | '\u{64b}'..='\u{652}'
        | '\u{93c}' => None,
        other => Some(other),
    }
}

/// Thai, Japanese and Chinese have no spaces, and Korean joins its endings to the word.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// Whether a question, a label or a name such as `newPassword` speaks of a password.
pub fn names_password(text: &str) -> bool {
    [text, &id_words(text)]
        .iter()
        .any(|text| CREDENTIAL.find(&Label::new(text)).is_some())
}

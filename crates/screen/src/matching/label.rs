//! Whether a label is the one that was asked for, as a person would read the two.

use tapfleet_protocol::Element;

use crate::words::{fold, id_words, short_id};

/// Words of an id that say what kind of thing it is, or where, and not what it does.
const WIDGET_WORDS: &str = "action bottom btn button fab ib ic icon image img item iv label menu nav tab text toolbar top tv txt view";
const FIELD_WORDS: &str = "box edit et field input";
/// A line that ends in one of these, or the one before a line that begins with one of those, is not a whole phrase.
const LEADING_ON: &str = "a an and cannot can't don't dont for kein keine ne never nicht no non not não of or pas the to не";
const FOLLOWING_ON: &str = "all and as for from in of or out to up with without";

/// How a label fits, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Same,
    /// But for an ellipsis or a colon at its end, or a break inside a word.
    Alike,
    /// It is one line of a label that merges several, as Flutter's "Orders\nTab 2 of 3" does.
    Line,
}

pub struct Label {
    folded: String,
}

impl Label {
    pub fn new(text: &str) -> Self {
        Self { folded: fold(text) }
    }

    pub fn fit(&self, label: &str) -> Option<Fit> {
        if self.folded.is_empty() || !self.may_be_in(label) {
            return None;
        }
        let is_alike = |label: &str| stem(&fold(label)) == stem(&self.folded);
        let is_broken = label.contains('\n');
        if fold(label) == self.folded {
            Some(Fit::Same)
        } else if is_alike(label)
            || (is_broken && unbroken(label).iter().any(|label| is_alike(label)))
        {
            Some(Fit::Alike)
        } else {
            (is_broken && phrases(label).iter().any(|phrase| is_alike(phrase))).then_some(Fit::Line)
        }
    }

    /// Whether the text has it as whole words: "Paid" is in "Paid today", and not in "Unpaid".
    pub fn is_in(&self, text: &str) -> bool {
        let (wanted, text) = (stem(&self.folded), fold(text));
        let joins = |a: Option<char>, b: Option<char>| {
            a.is_some_and(is_in_word) && b.is_some_and(is_in_word)
        };
        !wanted.is_empty()
            && text.match_indices(wanted).any(|(start, _)| {
                !joins(text[..start].chars().next_back(), wanted.chars().next())
                    && !joins(
                        wanted.chars().next_back(),
                        text[start + wanted.len()..].chars().next(),
                    )
            })
    }

    /// "Send" is all that `btnBottomSend` says. "Save" is not all that `btn_save_as` says.
    pub fn is_id_of(&self, element: &Element) -> bool {
        if self.folded.is_empty() || !self.may_be_in(&element.id) {
            return false;
        }
        let is_filler = |word: &str| {
            is_among(WIDGET_WORDS, word) || (element.editable && is_among(FIELD_WORDS, word))
        };
        let words = format!(" {} ", id_words(&element.id));
        let around = words.split_once(&format!(" {} ", self.folded));
        around.is_some_and(|(before, after)| {
            before
                .split_whitespace()
                .chain(after.split_whitespace())
                .all(is_filler)
        }) || fold(short_id(&element.id)) == self.folded
    }

    /// Rules most of a screen's labels out without folding them.
    fn may_be_in(&self, label: &str) -> bool {
        let word = self
            .folded
            .split(|c: char| !c.is_ascii_alphanumeric())
            .next()
            .unwrap_or_default()
            .as_bytes();
        let is_plain = label.is_ascii() && !label.contains('\n') && !word.is_empty();
        !is_plain
            || label
                .as_bytes()
                .windows(word.len())
                .any(|part| part.eq_ignore_ascii_case(word))
    }
}

/// Without an ellipsis or a colon at its end, unless that is all of it.
fn stem(folded: &str) -> &str {
    let stem = ["…", "...", "⋯", ":", "："]
        .iter()
        .find_map(|ending| folded.strip_suffix(ending))
        .map(str::trim_end);
    stem.filter(|stem| !stem.is_empty()).unwrap_or(folded)
}

/// A field's label without the mark that says whether it must be filled in, if it has one.
pub fn without_required_mark(label: &str) -> Option<&str> {
    let label = label.trim().trim_end_matches(':').trim_end();
    let marks = ["*", "(required)", "(Required)", "(optional)", "(Optional)"];
    let unmarked = marks.iter().find_map(|mark| label.strip_suffix(mark));
    unmarked.or(label.strip_prefix('*'))
}

/// The label as it reads if its lines break inside words: at a hyphen, or in a script that has no spaces.
fn unbroken(label: &str) -> [String; 3] {
    let mut joined = String::new();
    for line in label.lines() {
        let is_spaced = |c: Option<char>| c.is_some_and(|c| is_in_word(c) || c.is_ascii());
        if is_spaced(joined.chars().next_back()) && is_spaced(line.chars().next()) {
            joined.push(' ');
        }
        joined += line;
    }
    [joined, label.replace("-\n", ""), label.replace("-\n", "-")]
}

/// The lines of a label, with those that only wrap put together again: "Don't\nallow" has no line "allow".
fn phrases(label: &str) -> Vec<String> {
    let mut phrases: Vec<String> = Vec::new();
    for line in label.lines().map(str::trim).filter(|line| !line.is_empty()) {
        match phrases.last_mut() {
            Some(last) if runs_on(last, line) => *last += &format!(" {line}"),
            _ => phrases.push(line.to_owned()),
        }
    }
    phrases
}

/// Whether the words say that `next` is the rest of `line`.
pub fn runs_on(line: &str, next: &str) -> bool {
    let last = fold(line.split_whitespace().next_back().unwrap_or_default());
    let first = next
        .split_whitespace()
        .next()
        .unwrap_or_default()
        .trim_end_matches(['.', ',', '?', '!', '…']);
    // A lone capital is an avatar's initial, and no article.
    (is_among(LEADING_ON, &last) && line.len() > 1)
        || last.ends_with(['-', ',', '&', '不'])
        || is_among(FOLLOWING_ON, &fold(first))
        || (!first.is_empty() && first.chars().all(char::is_lowercase))
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// Thai, Chinese and Japanese do not mark where a word ends.
fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() && !matches!(c, '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{9fff}')
}

//! What a line says, and which of its words are sure. Each line is read at two sizes, since a misreading seldom
//! survives a change of size, while Tesseract's own confidence is often high for one.

use std::ops::Range;

use tapfleet_screen::fold;

use crate::{
    ink::{Ink, LEAD, Page},
    tesseract::Word,
};

/// The heights of a capital in the two readings, in pixels.
pub const SIZES: [u32; 2] = [24, 33];
/// What a word that both readings have needs in the better one, and a number in each.
const AGREED: f32 = 60.0;
/// A word of letters wins over another reading if it has this confidence, and the other has less than `AGREED`.
const CLEAR: f32 = 90.0;
/// Below this on average, the guesses say nothing of what the line says.
const LEGIBLE: f32 = 45.0;

#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub words: Vec<Read>,
    /// The whole line by each reading.
    pub guesses: Vec<String>,
    pub is_legible: bool,
}

#[derive(Clone, Debug)]
pub struct Read {
    pub text: String,
    /// From the left of the line, in the screen's pixels.
    pub columns: Range<i32>,
    pub is_sure: bool,
}

impl Reading {
    pub fn of_sign(sign: &str, ink: &Ink) -> Self {
        Self {
            words: vec![Read {
                text: sign.to_owned(),
                columns: 0..ink.picture.width() as i32 - 2,
                is_sure: true,
            }],
            guesses: vec![sign.to_owned()],
            is_legible: true,
        }
    }

    pub fn of(mut both: [Vec<Word>; 2]) -> Self {
        both.sort_by(|a, b| mean_confidence(b).total_cmp(&mean_confidence(a)));
        let [better, other] = &both;
        let mut words: Vec<Read> = better
            .iter()
            .map(|word| Read {
                text: word.text.clone(),
                columns: word.columns.clone(),
                is_sure: is_borne_out(word, other) && !is_ambiguous(&word.text),
            })
            .collect();
        // A sign or a digit that only one reading has may be there all the same.
        let is_lost =
            |word: &&Word| word.confidence >= AGREED && overlapping(word, better).next().is_none();
        words.extend(other.iter().filter(is_lost).map(|word| Read {
            text: word.text.clone(),
            columns: word.columns.clone(),
            is_sure: false,
        }));
        words.sort_by_key(|word| word.columns.start);

        Self {
            words,
            guesses: both
                .iter()
                .map(|words| joined(words.iter().map(|it| &*it.text)))
                .collect(),
            is_legible: mean_confidence(better) >= LEGIBLE,
        }
    }
}

/// Takes the lead off a page's words, and gives their columns in the line.
pub fn in_line(page: &Page, mut words: Vec<Word>) -> Vec<Word> {
    if page.has_lead {
        let Some(rest) = words.first().and_then(|it| it.text.strip_prefix(LEAD)) else {
            words.retain(|word| word.columns.end > page.left as i32);
            words.iter_mut().for_each(|word| word.confidence = 0.0);
            return placed(page, words);
        };
        words[0].text = rest.to_owned();
        words.retain(|word| !word.text.is_empty());
        if let [word] = &mut words[..]
            && page.is_narrow
            && let Some(character) = one_character(&word.text)
        {
            word.text = character.into();
        }
    }
    placed(page, words)
}

/// Where it cannot tell two forms of a character apart, Tesseract gives either, or both as in "Cc".
fn one_character(text: &str) -> Option<char> {
    let plain = |c: char| if c == 'O' || c == 'o' { '0' } else { c };
    let first = plain(text.chars().next()?);
    // Two ones are as narrow as one letter.
    let is_one =
        !"1lIi".contains(first) && text.chars().all(|c| plain(c).eq_ignore_ascii_case(&first));
    is_one.then_some(first)
}

fn placed(page: &Page, words: Vec<Word>) -> Vec<Word> {
    let column = |x: i32| (((x - page.left as i32) as f32 / page.scale) as i32 - 1).max(0);
    let place = |word: Word| Word {
        columns: column(word.columns.start)..column(word.columns.end) + 1,
        ..word
    };
    words.into_iter().map(place).collect()
}

/// Tesseract puts spaces into Chinese and Japanese too.
pub fn joined<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let is_unspaced = |c: Option<char>| matches!(c, Some('\u{2e80}'..='\u{9fff}'));
    words.fold(String::new(), |line, word| {
        let is_close = line.is_empty()
            || (is_unspaced(line.chars().next_back()) && is_unspaced(word.chars().next()));
        line + if is_close { "" } else { " " } + word
    })
}

fn is_borne_out(word: &Word, other: &[Word]) -> bool {
    let same = |it: &&Word| fold(&it.text) == fold(&word.text);
    match overlapping(word, other).find(same) {
        // Tesseract wavers between a lone 0 and an O, and the shape decides that later.
        Some(twin) if word.text.contains(char::is_numeric) && word.text != "0" => {
            word.confidence.min(twin.confidence) >= AGREED
        }
        Some(twin) => word.confidence.max(twin.confidence) >= AGREED,
        None => {
            word.confidence >= CLEAR
                && word.text.chars().count() > 2
                && word.text.chars().all(char::is_alphabetic)
                && overlapping(word, other).all(|it| it.confidence < AGREED)
        }
    }
}

/// In a code, an l is as likely a 1, and an O a 0.
fn is_ambiguous(word: &str) -> bool {
    let pairs = || word.chars().zip(word.chars().skip(1));
    let is_mixed = |(a, b): (char, char)| a.is_ascii_digit() && "lIO".contains(b);
    let is_address = word.len() == 2 && pairs().any(|(a, b)| a.is_ascii_uppercase() && b == 'l');
    is_address || pairs().any(|(a, b)| is_mixed((a, b)) || is_mixed((b, a)))
}

fn overlapping<'a>(word: &'a Word, others: &'a [Word]) -> impl Iterator<Item = &'a Word> {
    let Range { start, end } = word.columns;
    others
        .iter()
        .filter(move |it| it.columns.start < end && start < it.columns.end)
}

fn mean_confidence(words: &[Word]) -> f32 {
    let length = |word: &Word| word.text.chars().count() as f32;
    let weighted: f32 = words.iter().map(|it| it.confidence * length(it)).sum();
    weighted / words.iter().map(length).sum::<f32>().max(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Words of equal width, each with its confidence.
    fn line(words: &[(&str, f32)]) -> Vec<Word> {
        let word = |(&(text, confidence), at): (&(&str, f32), i32)| Word {
            text: text.into(),
            columns: at * 50..at * 50 + 40,
            confidence,
        };
        words.iter().zip(0..).map(word).collect()
    }

    #[test]
    fn a_number_is_sure_only_if_both_readings_have_it() {
        let one = line(&[("Total", 96.0), ("48", 96.0), ("EUR", 40.0), ("due", 80.0)]);
        let other = line(&[
            ("Tota1", 30.0),
            ("43", 20.0),
            ("EUR", 50.0),
            ("due", 20.0),
            ("7", 70.0),
        ]);
        let words = Reading::of([other, one]).words;
        let sure: Vec<(&str, bool)> = words.iter().map(|it| (&*it.text, it.is_sure)).collect();
        assert_eq!(
            sure,
            [
                ("Total", true),
                ("48", false),
                ("EUR", false),
                ("due", true),
                ("7", false)
            ]
        );
    }
}

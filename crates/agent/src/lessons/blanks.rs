//! Takes a run's values out of a text, in whatever letter case and punctuation it repeats them.

use std::{collections::HashSet, ops::Range};

use serde_json::Value;

pub const BLANK: &str = "…";

/// One word of a longer value is too often a label too, so it takes two in a row, or a digit.
#[derive(Default)]
pub struct Blanks {
    words: HashSet<String>,
    pairs: HashSet<(String, String)>,
}

impl Blanks {
    pub fn add(&mut self, value: &str) {
        let words: Vec<String> = words(value).into_iter().map(|(_, word)| word).collect();
        for (first, second) in words.iter().zip(words.iter().skip(1)) {
            self.pairs.insert((first.clone(), second.clone()));
        }
        let is_alone = words.len() == 1;
        let telling = words.into_iter().filter(|it| is_alone || has_digit(it));
        self.words.extend(telling);
    }

    pub fn add_all_in(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.add(text),
            Value::Number(number) => self.add(&number.to_string()),
            Value::Array(items) => items.iter().for_each(|it| self.add_all_in(it)),
            Value::Object(fields) => fields.values().for_each(|it| self.add_all_in(it)),
            Value::Bool(_) | Value::Null => {}
        }
    }

    pub fn label(&self, text: &str) -> String {
        self.without(text, |word| self.words.contains(word))
    }

    /// A goal or a purpose may also hold a number that was only seen.
    pub fn sentence(&self, text: &str) -> String {
        self.without(text, |word| self.words.contains(word) || has_digit(word))
    }

    fn without(&self, text: &str, is_value: impl Fn(&str) -> bool) -> String {
        let words = words(text);
        let starts_pair = |at: usize| match &words[at..] {
            [(_, first), (_, second), ..] => self.pairs.contains(&(first.clone(), second.clone())),
            _ => false,
        };

        let (mut rest, mut kept, mut was_blank) = (0, String::new(), false);
        for (at, (place, word)) in words.iter().enumerate() {
            let is_blank = is_value(word) || starts_pair(at) || (at > 0 && starts_pair(at - 1));
            match (is_blank, was_blank) {
                (true, true) => {}
                (true, false) => kept.extend([&text[rest..place.start], BLANK]),
                (false, _) => kept += &text[rest..place.end],
            }
            (rest, was_blank) = (place.end, is_blank);
        }
        kept + &text[rest..]
    }
}

/// Each with its place, in lower case. In a script that runs its words together, each character counts as one.
fn words(text: &str) -> Vec<(Range<usize>, String)> {
    let stands_alone = |it: char| matches!(it, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{d7af}');
    let (mut words, mut is_open) = (Vec::<(Range<usize>, String)>::new(), false);
    for (at, character) in text.char_indices() {
        let (end, is_part) = (at + character.len_utf8(), character.is_alphanumeric());
        let joins = is_part && !stands_alone(character);
        match words.last_mut().filter(|_| is_open && joins) {
            Some((place, word)) => {
                place.end = end;
                word.extend(character.to_lowercase());
            }
            None if is_part => words.push((at..end, character.to_lowercase().collect())),
            None => {}
        }
        is_open = joins;
    }
    words
}

fn has_digit(word: &str) -> bool {
    word.chars().any(char::is_numeric)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_goes_in_any_form_and_a_label_that_shares_a_word_with_it_stays() {
        let mut blanks = Blanks::default();
        blanks
            .add_all_in(&json!({"rows": ["Save the date", "Ann", "ann@example.com", "张三", 42]}));
        for (text, expected) in [
            ("Note: SAVE THE DATE!", "Note: …!"),
            ("Reply to Ann (Ann@Example.com)", "Reply to …)"),
            ("the date, in part", "…, in part"),
            ("给张三发消息", "给…发消息"),
            ("42 items", "… items"),
            ("Save", "Save"),
            ("Annual plan 7", "Annual plan 7"),
        ] {
            assert_eq!(blanks.label(text), expected);
        }
        assert_eq!(blanks.sentence("pay 12.50 now"), "pay … now");
    }
}

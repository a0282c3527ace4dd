//! YAML takes the `#12` of `Order #12` for a comment, and would drop it without a word.

use std::collections::HashMap;

use saphyr_parser::Marker;

/// Each ` #` that does not look like a comment, by the line and the column at which the text before it ends.
pub struct Doubts(HashMap<(usize, usize), char>);

impl Doubts {
    pub fn of(text: &str) -> Self {
        let mut doubts = HashMap::new();
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| line.contains('#')) {
            let (chars, mut end): (Vec<char>, _) = (line.chars().collect(), 0);
            for (column, c) in chars
                .iter()
                .enumerate()
                .filter(|(_, c)| !matches!(c, ' ' | '\t'))
            {
                // A comment has a space after its #, and does not begin with a number.
                let first = match &chars[column + 1..] {
                    _ if *c != '#' || column == end => None,
                    [] => Some('#'),
                    [' ', rest @ ..] if begins_with_number(rest) => rest
                        .iter()
                        .find(|c| c.is_alphabetic())
                        .or(rest.first())
                        .copied(),
                    [first, ..] => Some(*first).filter(|first| !first.is_whitespace()),
                };
                doubts.extend(first.map(|first| ((number, end), first)));
                end = column + 1;
            }
        }
        Self(doubts)
    }

    /// A character of what would be dropped `gap` characters after `end`. It is a letter if that may be a comment.
    pub fn after(&self, end: Marker, gap: usize) -> Option<char> {
        self.0.get(&(end.line(), end.col() + gap)).copied()
    }
}

fn begins_with_number(text: &[char]) -> bool {
    text.first().is_some_and(char::is_ascii_digit)
        && !text
            .iter()
            .take_while(|c| **c != ' ')
            .any(|c| c.is_alphabetic())
}

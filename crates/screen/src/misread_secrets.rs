//! Finds secrets in what OCR has read, which may be a letter or two off.

use std::collections::HashMap;

use tapfleet_protocol::Element;

use crate::{
    Secrets,
    misreading::{outline, rough_places, roughly_holds},
};

/// A shorter secret stands inside other words by chance.
const UNMISTAKABLE: usize = 8;
/// So much of a secret tells it, where a field cuts the rest off.
const TELLING: usize = 5;
/// For a longer secret, it takes too long to compare each row of words by itself.
const LONG: usize = 32;

/// One reading of an element.
struct Reading<'a> {
    element: &'a Element,
    whole: Vec<char>,
}

/// The name of the secret that each element may show all or a part of, by the element's number.
pub fn find<'a>(drawn: &[&Element], secrets: &'a Secrets) -> HashMap<u32, &'a str> {
    let mut found = HashMap::new();
    if drawn.is_empty() {
        return found;
    }
    let readings: Vec<Reading<'_>> = drawn
        .iter()
        .flat_map(|element| {
            texts(element).iter().map(|text| Reading {
                element,
                whole: outline(text),
            })
        })
        .collect();
    let words = [words(drawn, <[_]>::first), words(drawn, <[_]>::last)];

    for (value, name) in secrets.values() {
        let secret = outline(value);
        let in_one = readings.iter().filter(|it| shares_much(it, &secret));
        let in_a_row = words.iter().flat_map(|words| spelling(words, &secret));
        let numbers = in_one.map(|it| it.element.number).chain(in_a_row);
        found.extend(numbers.map(|number| (number, name)));
    }
    found
}

/// Whether the element shows all of `typed`, to the letter. A lookalike is worth hiding, but does not tell where it is.
pub fn shows_whole(element: &Element, typed: &str) -> bool {
    let typed = typed.trim();
    (element.role == "textbox" || typed.chars().count() >= UNMISTAKABLE)
        && texts(element).iter().any(|text| text.contains(typed))
}

fn texts(element: &Element) -> &[String] {
    match &element.details.guesses[..] {
        [] => std::slice::from_ref(&element.text),
        guesses => guesses,
    }
}

/// The screen's words by one of OCR's readings, each with its element.
fn words<'a>(
    drawn: &[&'a Element],
    choose: fn(&[String]) -> Option<&String>,
) -> Vec<(&'a Element, Vec<char>)> {
    let of = |element: &'a Element| {
        let text = choose(texts(element)).map_or("", String::as_str);
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '|');
        words.map(move |word| (element, outline(word)))
    };
    let all = drawn.iter().copied().flat_map(of);
    all.filter(|(_, word)| !word.is_empty()).collect()
}

fn shares_much(Reading { element, whole }: &Reading<'_>, secret: &[char]) -> bool {
    let is_field = element.role == "textbox";
    let holds_it = secret.len() >= if is_field { TELLING - 1 } else { UNMISTAKABLE }
        && roughly_holds(whole, secret, secret.len() / 4);
    let is_a_piece = whole.len() >= if is_field { TELLING } else { UNMISTAKABLE }
        && roughly_holds(secret, whole, whole.len() / 6);
    let has_a_piece = || {
        let mut pieces = secret.windows(UNMISTAKABLE + 2);
        pieces.any(|piece| roughly_holds(whole, piece, 1))
    };
    holds_it || is_a_piece || has_a_piece()
}

/// The elements of each row of words that spells the secret. It may wrap, or have a box for each character.
fn spelling(words: &[(&Element, Vec<char>)], secret: &[char]) -> Vec<u32> {
    let errors = secret.len() / 4;
    if secret.len() > LONG {
        let (owners, letters): (Vec<u32>, Vec<char>) = words
            .iter()
            .flat_map(|(element, word)| word.iter().map(|letter| (element.number, *letter)))
            .unzip();
        let places = rough_places(&letters, secret, errors).into_iter();
        return places.flatten().map(|at| owners[at]).collect();
    }

    let mut numbers = Vec::new();
    for start in 0..words.len() {
        let mut spelt = Vec::new();
        for (end, (element, word)) in words.iter().enumerate().skip(start) {
            spelt.extend(word);
            if spelt.len() > secret.len() + errors {
                break;
            }
            let row = || words[start..=end].iter().map(|(element, _)| element);
            // The keys of a keypad come near to many a PIN.
            let is_exact = element.number != words[start].0.number
                && secret.len() < UNMISTAKABLE
                && row().all(|it| it.details.guesses.is_empty());
            if roughly_holds(&spelt, secret, if is_exact { 0 } else { errors }) {
                numbers.extend(row().map(|it| it.number));
            }
        }
    }
    numbers
}

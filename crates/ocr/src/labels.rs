//! Makes elements of the lines that were read. A box around a line gives its role.

use tapfleet_protocol::{Details, Element, Rect};
use tapfleet_screen::{Drawn, runs_on};

use crate::{
    borders::{Outline, holds},
    layout::{Layout, Text},
    reading::{Read, Reading, joined},
};

/// Of a lone ring's width to its height. A 0 is narrower than an O, and between these two it depends on the font.
const ZERO: f32 = 0.72;
const LETTER_O: f32 = 0.88;
/// In a smaller number, both readings may take a 3 for a 2. A word has its other letters to tell.
const SMALLEST_DIGIT: u32 = 8;

/// What a key may have on it. Any other sign is an icon.
const SIGNS: &str = "+-*/=%().,#?<>";

struct Label {
    role: &'static str,
    bounds: Rect,
    /// Of its last line.
    text: Text,
    /// A word that is in doubt is absent.
    words: Vec<(Option<String>, Rect)>,
    guesses: Vec<String>,
    is_legible: bool,
}

pub fn elements(layout: Layout, readings: Vec<Reading>) -> Drawn {
    let lines = layout.texts.iter().zip(readings);
    let mut labels: Vec<Label> = lines
        .map(|(text, reading)| Label::new(*text, reading))
        .collect();
    labels = unwrapped(labels);
    let empty_fields = give_roles(&mut labels, &layout);
    doubt_lone_characters(&mut labels);

    let is_illegible = |it: &&Label| !it.is_legible && !it.is_sure() && !it.is_icon();
    let illegible = labels.iter().filter(is_illegible).map(|it| it.bounds);
    let illegible = illegible.chain(layout.clutter).collect();
    let fields = empty_fields
        .into_iter()
        .map(|bounds| element("textbox", bounds));
    let elements = labels.into_iter().map(Label::into_element).chain(fields);
    Drawn {
        elements: in_reading_order(elements.collect()),
        illegible,
    }
}

impl Label {
    fn new(
        text: Text,
        Reading {
            words,
            guesses,
            is_legible,
        }: Reading,
    ) -> Self {
        let count = words.len();
        // A toolbar is read as a row of signs.
        let is_plain = |word: &Read| {
            word.is_sure
                && word
                    .text
                    .chars()
                    .all(|c| c.is_alphanumeric() || SIGNS.contains(c))
        };
        let is_symbols = text.is_symbol || (text.is_spaced && !words.iter().all(is_plain));
        let placed = words.into_iter().enumerate().map(|(index, word)| {
            let bounds = Rect {
                x: text.bounds.x + word.columns.start,
                width: word.columns.len().max(1) as u32,
                ..text.bounds
            };
            let is_whole = !is_symbols && !text.is_stacked && (!text.is_cut || index + 1 < count);
            let is_blurred = text.ascent < SMALLEST_DIGIT && word.text.contains(char::is_numeric);
            let bounds = bounds.intersection(text.bounds).unwrap_or(text.bounds);
            (
                (word.is_sure && is_whole && !is_blurred).then_some(word.text),
                bounds,
            )
        });
        let mut words: Vec<_> = placed.collect();
        if words.is_empty() {
            words.push((None, text.bounds));
        }
        Self {
            role: "text",
            bounds: text.bounds,
            text,
            words,
            guesses,
            is_legible: is_legible && !text.is_stacked,
        }
    }

    fn is_sure(&self) -> bool {
        self.words.iter().all(|(word, _)| word.is_some())
    }

    /// Nothing of it was read, and no part of it has room for a word.
    fn is_icon(&self) -> bool {
        let is_small = self.text.is_spaced || self.text.bounds.height < 4;
        let Rect { width, height, .. } = self.text.bounds;
        self.words.iter().all(|(word, _)| word.is_none()) && (width < height * 2 || is_small)
    }

    fn lone_character(&self) -> Option<char> {
        let [(Some(word), _)] = &self.words[..] else {
            return None;
        };
        word.parse().ok()
    }

    fn wraps_into(&self, next: &Self) -> bool {
        let (own, below) = (self.text.bounds, next.text.bounds);
        let size = self.text.ascent.max(next.text.ascent);
        let is_aligned = own.x.abs_diff(below.x) <= size / 2
            || own.center().x.abs_diff(below.center().x) <= size / 2;
        let is_next = (0..=size as i32).contains(&(below.y - own.bottom() + 1))
            && self.text.ascent.min(next.text.ascent) * 3 >= size * 2;
        let guesses = self.guesses.first().zip(next.guesses.first());
        is_aligned
            && is_next
            && !self.is_icon()
            && !next.is_icon()
            && guesses.is_some_and(|(line, rest)| runs_on(line, rest))
    }

    fn into_element(self) -> Element {
        let said =
            |(word, _): &(Option<String>, Rect)| word.clone().unwrap_or(Drawn::DOUBT.to_owned());
        let words: Vec<(String, Rect)> = self.words.iter().map(|it| (said(it), it.1)).collect();
        let text = match self.is_icon() {
            true => String::new(),
            false => joined(words.iter().map(|(word, _)| word.as_str())),
        };
        let guesses = match self.is_sure() {
            true => Vec::new(),
            false if self.guesses.is_empty() => vec![String::new()],
            false => self.guesses,
        };
        Element {
            text,
            details: Details {
                words,
                guesses,
                ..Details::default()
            },
            ..element(self.role, self.bounds)
        }
    }
}

/// A field is not `editable`, since nothing tells whether it takes a password, or is a field at all.
fn element(role: &str, bounds: Rect) -> Element {
    Element {
        role: role.to_owned(),
        bounds,
        clickable: role != "text",
        enabled: true,
        from_pixels: true,
        ..Element::default()
    }
}

/// Joins the lines of a label that wraps, so that "Don't" above "allow" has no label "allow".
fn unwrapped(lines: Vec<Label>) -> Vec<Label> {
    let mut labels: Vec<Label> = Vec::new();
    for line in lines {
        let Some(start) = labels.iter_mut().rfind(|it| it.wraps_into(&line)) else {
            labels.push(line);
            continue;
        };
        for (guess, rest) in start.guesses.iter_mut().zip(line.guesses.iter().cycle()) {
            *guess = format!("{guess} {rest}");
        }
        start.bounds = start.bounds.union(line.bounds);
        start.text = line.text;
        start.is_legible &= line.is_legible;
        start.words.extend(line.words);
    }
    labels
}

/// A box with one label in its middle is a button, and one with a label at its side is a field. Gives the empty fields.
fn give_roles(labels: &mut [Label], layout: &Layout) -> Vec<Rect> {
    let mut empty = Vec::new();
    for &Outline { bounds, is_stroked } in &layout.outlines {
        let has_box = layout
            .outlines
            .iter()
            .any(|it| it.bounds != bounds && holds(bounds, it.bounds));
        if has_box
            || layout
                .clutter
                .iter()
                .any(|it| it.intersection(bounds).is_some())
        {
            continue;
        }
        let has_arrow = layout.arrows.iter().any(|arrow| holds(bounds, *arrow));
        let is_field = is_stroked && !has_arrow && bounds.width * 2 >= bounds.height * 5;
        let mut inside: Vec<&mut Label> = labels
            .iter_mut()
            .filter(|it| holds(bounds, it.bounds))
            .collect();
        if inside.iter().any(|it| !it.is_icon()) {
            inside.retain(|it| !it.is_icon());
        }
        match &mut inside[..] {
            [] if is_field && (16..=160).contains(&bounds.height) => empty.push(bounds),
            [label] if !label.text.is_symbol => {
                let (middle, own) = (bounds.center(), label.bounds.center());
                let is_level = middle.y.abs_diff(own.y) * 4 <= bounds.height;
                let is_central = middle.x.abs_diff(own.x) <= (bounds.width / 16).max(4);
                let is_snug = bounds.height <= label.bounds.height.max(16) * 6;
                label.role = match is_level && is_snug {
                    true if is_central || has_arrow => "button",
                    true if is_field => "textbox",
                    _ => continue,
                };
                label.bounds = bounds;
            }
            _ => {}
        }
    }
    empty
}

/// An icon is read as C, x or @ with all confidence. So a lone character counts only on a key, or in a keypad.
fn doubt_lone_characters(labels: &mut [Label]) {
    let is_digit = |it: &&Label| {
        it.lone_character()
            .is_some_and(|c| ('1'..='9').contains(&c))
    };
    let digits: Vec<Rect> = labels
        .iter()
        .filter(is_digit)
        .map(|it| it.text.bounds)
        .collect();
    for label in labels {
        let Some(character) = label.lone_character() else {
            continue;
        };
        let own = label.text.bounds;
        let is_in_line = |digit: &&Rect| {
            let (a, b) = (digit.center(), own.center());
            a.x.abs_diff(b.x).min(a.y.abs_diff(b.y)) * 2 <= digit.height
        };
        let is_in_keypad = digits.iter().filter(is_in_line).count() >= 2;
        let is_key = label.role != "text" || is_in_keypad;
        let shape = own.width as f32 / own.height as f32;
        label.words[0].0 = match character {
            '0' if shape < ZERO || (shape < LETTER_O && digits.len() >= 3) => Some('0'),
            '0' => (shape >= LETTER_O && is_key).then_some('O'),
            // These are one bar in most fonts.
            'I' | 'l' | '|' => None,
            '1' => (shape >= 0.3).then_some('1'),
            '2'..='9' => Some(character),
            _ if character.is_alphanumeric() => is_key.then_some(character),
            _ => (is_key && label.role != "textbox" && SIGNS.contains(character))
                .then_some(character),
        }
        .map(String::from);
    }
}

/// Row by row, though the tops in a row differ.
fn in_reading_order(mut elements: Vec<Element>) -> Vec<Element> {
    elements.sort_by_key(|it| it.bounds.center().y);
    let mut rest = &mut elements[..];
    while let Some(first) = rest.first().map(|it| it.bounds) {
        let reach = first.center().y + first.height.clamp(12, 40) as i32 / 2;
        let count = rest.partition_point(|it| it.bounds.center().y <= reach);
        let (row, later) = rest.split_at_mut(count);
        row.sort_by_key(|it| it.bounds.x);
        rest = later;
    }
    elements
}

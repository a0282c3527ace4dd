//! Whether an action pays, deletes, sends or posts, as far as the words on the screen tell.

use std::sync::LazyLock;

use regex::Regex;
use tapfleet_protocol::{Action, ActionClass, Button, Chord, Element, Harm, Key, Point, quoted};
use tapfleet_screen::{Tree, id_words};

use super::pressed;
use crate::words::{self, Label, Words};

/// A longer text is prose, in which a word proves little.
const MOST_WORDS_OF_A_COMMAND: usize = 8;
/// An Android dialog is not marked as one: it is all that the tree has.
const MOST_LABELS_OF_A_DIALOG: usize = 8;

static MONEY: LazyLock<Regex> = LazyLock::new(|| {
    let unit = r"\p{Sc}|元|円|원|\b(USD|EUR|GBP|CHF|INR|CNY|JPY|BRL|Rs|Rp|zł|kr|TL|руб)\b";
    Regex::new(&format!(r"({unit})\.?\s?\d|\d\s?({unit})")).expect("the pattern is valid")
});

/// From the least to the most. The text says why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    None,
    /// Its words are in no list. It is reviewed if a model can do that.
    Unlisted,
    /// Words cannot decide. It is held unless a review clears it.
    Unclear(String),
    Irreversible(String),
}

/// Where a gesture begins and ends.
pub type Stroke = (Point, Point);

pub struct Screen<'a> {
    pub tree: Option<&'a Tree>,
    /// The user's own irreversible words.
    pub more_words: &'a Words,
}

impl Screen<'_> {
    /// OCR may misread an icon, so it only adds to what the platform's tree says.
    pub fn risk(&self, action: &Action, stroke: Option<Stroke>) -> Risk {
        let risk = self.of_action(action, stroke);
        let Some(read) = self.tree.filter(|tree| tree.drawn().next().is_some()) else {
            return risk;
        };

        let own = read.without_drawn();
        let unread = Screen {
            tree: Some(&own),
            more_words: self.more_words,
        };
        match unread.of_action(action, stroke) {
            // An unusable tree is unclear about everything.
            Risk::Unclear(_) if own.unusable().is_some() => risk,
            by_tree => risk.max(by_tree),
        }
    }

    fn of_action(&self, action: &Action, stroke: Option<Stroke>) -> Risk {
        let facts = action.facts();
        match facts.harm {
            Harm::Loses(what) => Risk::Irreversible(format!("{what} is lost")),
            Harm::MayLose(what) => Risk::Unclear(format!("{what} may be lost")),
            Harm::Unknown => Risk::Unlisted,
            Harm::None if facts.class == ActionClass::Press => self.of_press(action, stroke),
            Harm::None => Risk::None,
        }
    }

    fn of_press(&self, action: &Action, stroke: Option<Stroke>) -> Risk {
        let is_vertical = |(from, to): Stroke| from.y.abs_diff(to.y) > from.x.abs_diff(to.x);
        match (action, stroke) {
            (
                Action::Tap {
                    button: Button::Right,
                    ..
                },
                _,
            ) => Risk::None,
            (Action::Swipe { .. }, Some(stroke)) if is_vertical(stroke) => Risk::None,
            // A row may be swiped away, or a file dropped on a bin.
            (Action::Swipe { .. }, Some((from, _))) => self.touching(from).max(Risk::Unlisted),
            (Action::Drag { .. }, Some((from, to))) => self
                .touching(from)
                .max(self.touching(to))
                .max(Risk::Unlisted),
            (Action::InputText { .. } | Action::PressKey { .. }, _) => {
                let touched = stroke.map(|(at, _)| at);
                touched
                    .map_or(Risk::None, |at| self.touching(at))
                    .max(self.keying(action, touched))
            }
            (Action::Set { value, .. }, Some((at, _))) => {
                self.touching(at).max(self.choosing(value, at))
            }
            (_, Some((at, _))) => self.touching(at),
            (_, None) => Risk::None,
        }
    }

    /// A select may act on its option at once, and a list may take typing as commands.
    fn choosing(&self, value: &str, point: Point) -> Risk {
        let control = self.tree.and_then(|tree| pressed::under(tree, point));
        match (
            control.map(|control| control.role.as_str()),
            self.irreversible_word(value),
        ) {
            (Some("textbox"), _) => Risk::None,
            (_, Some(word)) => Risk::Unclear(format!("its option says {}", quoted(word))),
            (Some("cell"), _) => Risk::Unlisted,
            _ => Risk::None,
        }
    }

    fn touching(&self, point: Point) -> Risk {
        let Some(tree) = self.tree else {
            return unreadable();
        };
        match pressed::under(tree, point) {
            Some(element) if element.editable => Risk::None,
            _ => {
                let parts = pressed::at(tree, point);
                let by_words = self.pressing(tree, &parts);
                let read = parts.iter().filter(|it| it.from_pixels);
                read.map(|it| drawn(it, &by_words))
                    .fold(by_words.clone(), Risk::max)
            }
        }
    }

    /// `parts` are those of one control.
    fn pressing(&self, tree: &Tree, parts: &[&Element]) -> Risk {
        let named: Vec<(&Element, &str)> = parts
            .iter()
            .filter_map(|part| Some((*part, label(part)?)))
            .collect();
        let has_words = named
            .iter()
            .any(|(_, text)| text.contains(char::is_alphabetic));
        if has_words && named.iter().all(|(_, text)| is_harmless(text)) {
            return Risk::None;
        }
        if has_words
            && named
                .iter()
                .all(|(_, text)| words::DECLINING.find(&Label::new(text)).is_some())
        {
            return Risk::Unlisted;
        }
        if let Some(risk) = self.by_irreversible_words(parts, has_words) {
            return risk;
        }

        let saying = |list: &Words| {
            named.iter().find_map(|(part, text)| {
                Some(format!(
                    "{part} says {}",
                    quoted(list.find(&command(text)?)?)
                ))
            })
        };
        match parts {
            _ if is_choice(parts) => Risk::Unlisted,
            [first, ..] if saying(&words::CONFIRMING).is_some() => self.confirming(tree, first),
            // The last digit of a PIN may be what pays, and a cross may remove a row.
            [first, ..] if is_keypad_key(parts) => {
                let has_price = captions(tree, first).any(|(_, text)| MONEY.is_match(text));
                if has_price || named.iter().any(|(_, text)| *text == "×") {
                    Risk::Unlisted
                } else {
                    Risk::None
                }
            }
            _ if has_words => saying(&words::DOUBTFUL).map_or(Risk::Unlisted, Risk::Unclear),
            [first, ..] if named.iter().any(|(_, text)| MONEY.is_match(text)) => {
                Risk::Unclear(format!("{first} is a price"))
            }
            _ if parts
                .iter()
                .any(|part| id_words(&part.id).split(' ').any(is_harmless)) =>
            {
                Risk::Unlisted
            }
            _ => Risk::Unclear("what it touches has no label".to_owned()),
        }
    }

    /// Such a word decides where it is the control's command. In prose, a tooltip or an id it is only a hint.
    fn by_irreversible_words(&self, parts: &[&Element], has_words: bool) -> Option<Risk> {
        let is_button = parts.iter().any(|part| part.role == "button");
        let of_part = |part: &Element| {
            let saying = |text: &str, decides: bool| {
                let why = format!("{part} says {}", quoted(self.irreversible_word(text)?));
                Some(if decides && !is_choice(parts) {
                    Risk::Irreversible(why)
                } else {
                    Risk::Unclear(why)
                })
            };
            let own =
                label(part).and_then(|text| saying(text, is_button || command(text).is_some()));
            own.max(saying(&part.description, false))
                .max(saying(&id_words(&part.id), !has_words))
        };
        parts.iter().filter_map(|part| of_part(part)).max()
    }

    /// "OK" does whatever the text beside it proposes.
    fn confirming(&self, tree: &Tree, button: &Element) -> Risk {
        let is_in_dialog = tree.ancestors(button).any(|outer| outer.role == "dialog")
            || pressed::surroundings(tree, Some(button))
                .filter_map(label)
                .count()
                <= MOST_LABELS_OF_A_DIALOG;
        let of_caption = |(caption, text): (&Element, &str)| {
            let why = format!("it confirms {caption}");
            match self.irreversible_word(text) {
                Some(_) if is_in_dialog => Risk::Irreversible(why),
                Some(_) => Risk::Unclear(why),
                None if MONEY.is_match(text)
                    || (is_in_dialog && text.contains(['?', '？', '؟'])) =>
                {
                    Risk::Unclear(why)
                }
                None => Risk::Unlisted,
            }
        };
        captions(tree, button)
            .map(of_caption)
            .max()
            .unwrap_or(Risk::Unlisted)
    }

    fn keying(&self, action: &Action, touched: Option<Point>) -> Risk {
        let focus = self.tree.and_then(|tree| {
            touched
                .and_then(|at| pressed::under(tree, at))
                .or(tree.focus())
        });
        let is_in_field = focus.is_some_and(|focus| focus.editable);
        if pressed::is_submitting(action, focus) {
            return self
                .tree
                .filter(|tree| tree.unusable().is_none())
                .map_or_else(unreadable, |it| self.entering(it, focus));
        }
        let Action::PressKey { keys, .. } = action else {
            return Risk::None;
        };
        let Ok(chord) = Chord::parse(keys) else {
            return Risk::None;
        };
        match chord.keys() {
            [.., Key::Delete] | [Key::Meta, Key::Backspace] if !is_in_field => {
                Risk::Unclear("that key deletes what is selected".to_owned())
            }
            [
                Key::Control | Key::Meta,
                Key::Character('a' | 'c' | 'f' | 'l' | 'v' | 'z'),
            ] => Risk::None,
            [Key::Character(_)] | [Key::Shift, Key::Character(_)] if is_in_field => Risk::None,
            // Any other may be an application's shortcut.
            [.., Key::Character(_) | Key::Function(_)] => Risk::Unlisted,
            _ => Risk::None,
        }
    }

    fn entering(&self, tree: &Tree, focus: Option<&Element>) -> Risk {
        if let Some(parts) = pressed::focused_control(tree, focus) {
            return self.pressing(tree, &parts);
        }
        if focus.is_some_and(|field| words::SEARCH.said_by(field).is_some()) {
            return Risk::Unlisted;
        }
        let of_control = |control: &Element| {
            let names = [
                control.text.as_str(),
                &control.description,
                &id_words(&control.id),
            ]
            .map(str::to_owned);
            match names
                .iter()
                .filter(|name| command(name).is_some())
                .find_map(|name| self.irreversible_word(name))
            {
                Some(word) => {
                    let why = format!("Enter may press {control}, which says {}", quoted(word));
                    // In a field of several lines, it may as well begin the next.
                    let has_lines = focus
                        .is_some_and(|field| field.bounds.height > control.bounds.height * 3 / 2);
                    if has_lines {
                        Risk::Unclear(why)
                    } else {
                        Risk::Irreversible(why)
                    }
                }
                None if words::CONFIRMING.said_by(control).is_some() => {
                    self.confirming(tree, control)
                }
                None => Risk::Unlisted,
            }
        };
        let of_field = focus.filter(|field| words::MESSAGE.said_by(field).is_some());
        let of_field =
            of_field.map(|field| Risk::Unclear(format!("Enter may send what {field} holds")));
        pressed::form(tree, focus)
            .into_iter()
            .map(of_control)
            .chain(of_field)
            .max()
            .unwrap_or(Risk::Unlisted)
    }

    fn irreversible_word(&self, text: &str) -> Option<&str> {
        let label = Label::new(text);
        self.more_words
            .find(&label)
            .or_else(|| words::IRREVERSIBLE.find(&label.without(&words::LOOKALIKES)))
    }
}

/// The least risk of a label that OCR has read. It may have missed an icon beside it, or the question that it answers.
fn drawn(element: &Element, by_words: &Risk) -> Risk {
    match element.details.guesses.is_empty() {
        true if *by_words == Risk::None => Risk::Unlisted,
        true => Risk::Unclear(format!("only its pixels tell what {element} does")),
        false => Risk::Unclear(format!("OCR is not sure of {element}")),
    }
}

fn unreadable() -> Risk {
    Risk::Unclear("the screen has no elements to tell what it does".to_owned())
}

/// Its text, or else its description, which beside a text is often a tooltip.
fn label(element: &Element) -> Option<&str> {
    let (text, description) = (element.text.trim(), element.description.trim());
    let is_symbol = !text.contains(char::is_alphanumeric) && !description.is_empty();
    Some(if is_symbol { description } else { text }).filter(|label| !label.is_empty())
}

/// The text, if it is short enough to say what a control does.
fn command(text: &str) -> Option<Label> {
    Some(Label::new(text)).filter(|label| label.word_count() <= MOST_WORDS_OF_A_COMMAND)
}

/// The texts in a control's dialog or window that belong to no control.
fn captions<'a>(
    tree: &'a Tree,
    control: &'a Element,
) -> impl Iterator<Item = (&'a Element, &'a str)> {
    let is_caption = |it: &&Element| {
        !it.clickable && !it.editable && !tree.ancestors(it).any(|outer| outer.role == "button")
    };
    pressed::surroundings(tree, Some(control))
        .filter(is_caption)
        .filter_map(|it| Some((it, label(it)?)))
}

/// A switch, a box or a tab only chooses, whatever it is called. GTK marks some plain buttons as checkable.
fn is_choice(parts: &[&Element]) -> bool {
    parts
        .iter()
        .any(|part| (part.checked.is_some() && part.role != "button") || part.role == "tab")
}

fn is_keypad_key(parts: &[&Element]) -> bool {
    let text: String = parts.iter().map(|part| part.text.trim()).collect();
    !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_numeric() || " .,:+-−*×/÷=()%±√".contains(c))
}

fn is_harmless(text: &str) -> bool {
    let label = Label::new(text);
    words::HARMLESS.find(&label).is_some()
        || (label.word_count() <= 2 && words::SEARCH.find(&label).is_some())
}

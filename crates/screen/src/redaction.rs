//! Finds the secrets, passwords and card numbers on a screen. The tree keeps its true text, for the matcher and the guard.

use std::collections::HashSet;

use tapfleet_protocol::{Element, Rect, Secret};

use crate::{
    Secrets, Tree, misread_secrets,
    secrets::{Embedded, mark},
};

/// What a screen has that must not leave the worker.
#[derive(Debug, Default)]
pub struct Redaction {
    /// What a picture of it must not show.
    pub areas: Vec<Rect>,
    pub has_secret: bool,
    pub has_card: bool,
    pub has_password_field: bool,
}

impl Redaction {
    /// Also gives each element that shows a secret its copy without it.
    pub fn apply(tree: &mut Tree, secrets: &Secrets) -> Self {
        let (mut redaction, mut telling, spelt) =
            (Self::default(), Vec::new(), spelt_out(tree, secrets));
        let misread = misread_secrets::find(&tree.drawn().collect::<Vec<_>>(), secrets);
        for element in tree.elements_mut() {
            element.without_secrets = match misread.get(&element.number) {
                Some(name) => Some(Element {
                    text: mark(name),
                    ..element.clone()
                }),
                None => without_secrets(element, secrets, spelt.contains(&element.number)),
            }
            .map(Box::new);
            let has_secret = element.without_secrets.is_some();
            let own = [&element.text, &element.value].into_iter();
            let has_card = own
                .chain(&element.details.guesses)
                .any(|it| has_card_number(it));
            if element.bounds.area() > 0 && (has_secret || has_card || element.password) {
                redaction.has_secret |= has_secret;
                redaction.has_card |= has_card;
                redaction.has_password_field |= element.password;
                telling.push(element.number);
            }
        }
        let telling: Vec<&Element> = telling
            .into_iter()
            .filter_map(|number| tree.get(number))
            .collect();
        // A container that repeats its children's text need not be hidden for them.
        let containers: HashSet<u32> = telling
            .iter()
            .flat_map(|inner| tree.ancestors(inner))
            .map(|outer| outer.number)
            .collect();
        // Its suggestions repeat the word that is being typed.
        let is_typed = telling
            .iter()
            .any(|it| it.editable && it.focused && !it.password);
        let keyboard = tree.keyboard().filter(|_| is_typed).map(|it| it.bounds);
        let own = telling
            .into_iter()
            .filter(|element| element.editable || !containers.contains(&element.number));
        Self {
            areas: own.map(|element| element.bounds).chain(keyboard).collect(),
            ..redaction
        }
    }
}

impl Tree {
    /// Where a secret could be without OCR knowing it: all that it is not sure of, and whatever is too short to tell.
    #[doc(hidden)]
    pub fn unsure_areas(&self) -> Vec<Rect> {
        let is_unsure = |it: &&Element| {
            !it.details.guesses.is_empty() || it.text.chars().count() < Secret::LEAST_CHARS
        };
        let unsure = self.drawn().filter(is_unsure).map(|it| it.bounds);
        unsure.chain(self.illegible.iter().copied()).collect()
    }

    /// Whether OCR has read all of this text, in a label that is hidden for a secret.
    #[doc(hidden)]
    pub fn draws_secret(&self, Secret(typed): &Secret) -> bool {
        self.drawn()
            .any(|it| it.without_secrets.is_some() && misread_secrets::shows_whole(it, typed))
    }

    /// For a screen whose picture is withheld: its drawn labels can still be found, but no message quotes them.
    #[doc(hidden)]
    pub fn withhold_drawn(&mut self) {
        let is_open = |it: &&mut Element| it.from_pixels && it.without_secrets.is_none();
        for element in self.elements_mut().iter_mut().filter(is_open) {
            element.without_secrets = Some(Box::new(Element {
                text: String::new(),
                ..element.clone()
            }));
        }
    }

    /// The tree as it may leave the worker. Its numbers are the same.
    #[doc(hidden)]
    #[must_use]
    pub fn redacted(&self) -> Self {
        let mut tree = self.clone();
        for element in tree.elements_mut() {
            if let Some(Element {
                text,
                value,
                description,
                id,
                ..
            }) = element.without_secrets.take().map(|it| *it)
            {
                (element.text, element.value, element.description, element.id) =
                    (text, value, description, id);
                element.details.words.clear();
                element.details.guesses.clear();
            }
        }
        tree
    }
}

fn without_secrets(element: &Element, secrets: &Secrets, is_spelt: bool) -> Option<Element> {
    if secrets.is_empty() {
        return None;
    }
    let embedded = if element.editable {
        Embedded::Counts
    } else {
        Embedded::Stays
    };
    let own = [
        &element.text,
        &element.value,
        &element.description,
        &element.id,
    ];
    let [mut text, mut value, description, id] =
        own.map(|text| secrets.replace(text, embedded, |_| false));
    if is_spelt {
        (text, value) = (String::new(), mark("part"));
    } else if let Some(name) = element
        .editable
        .then(|| secrets.altered_in(&element.value))
        .flatten()
    {
        value = mark(name);
    }
    (own != [&text, &value, &description, &id]).then(|| Element {
        text,
        value,
        description,
        id,
        ..element.clone()
    })
}

/// The elements that show a secret with one character each, as the boxes for a code do.
fn spelt_out(tree: &Tree, secrets: &Secrets) -> HashSet<u32> {
    let (mut spelt, mut boxes) = (String::new(), Vec::new());
    for element in tree.visible() {
        let shown = if element.editable {
            &element.value
        } else {
            &element.text
        };
        if shown.chars().take(2).count() == 1 {
            boxes.push((spelt.len(), element.number));
            spelt += shown;
        }
    }
    let spans = secrets.find(&spelt, Embedded::Counts);
    boxes
        .into_iter()
        .filter(|(at, _)| spans.iter().any(|(span, _)| span.contains(at)))
        .map(|(_, it)| it)
        .collect()
}

/// 13 to 19 digits, in groups or not, that pass Luhn's check.
fn has_card_number(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit() && !" -\u{a0}".contains(c))
        .any(|run| {
            let groups: Vec<&str> = run
                .split(|c: char| !c.is_ascii_digit())
                .filter(|group| !group.is_empty())
                .collect();
            let spans = (0..groups.len()).flat_map(|first| {
                (first + 1..=groups.len().min(first + 5)).map(move |end| first..end)
            });
            spans.map(|span| groups[span].concat()).any(|digits| {
                let weigh =
                    |(place, digit): (usize, u8)| u32::from(digit - b'0') * (1 + place as u32 % 2);
                let sum: u32 = digits
                    .bytes()
                    .rev()
                    .enumerate()
                    .map(weigh)
                    .map(|value| value / 10 + value % 10)
                    .sum();
                (13..=19).contains(&digits.len())
                    && sum.is_multiple_of(10)
                    && !digits.starts_with(['0', '1'])
            })
        })
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::Size;

    use super::*;
    use crate::Node;

    #[test]
    fn passwords_cards_and_secrets_are_hidden_where_they_stand() {
        let node = |x: i32, text: &str, value: &str, password: bool| {
            let bounds = Rect {
                x,
                y: 0,
                width: 1,
                height: 1,
            };
            let element = Element {
                text: text.into(),
                value: value.into(),
                editable: !value.is_empty(),
                password,
                bounds,
                ..Element::default()
            };
            Node {
                element,
                children: vec![],
            }
        };
        let children = vec![
            node(1, "Hello, hunter", "", false),
            node(2, "PIN", "", true),
            node(3, "Visa 4242 4242 4242 4242 12 28", "", false),
            node(4, "Order 4242 4242 4242 4243", "", false),
            node(5, "", "huner-2-Zebra", false),
        ];
        let children = children
            .into_iter()
            .chain("hunter".chars().map(|c| node(6, "", &c.to_string(), false)))
            .collect();
        let page = Node {
            children,
            ..node(0, "Hello, hunter PIN", "", false)
        };
        let (mut tree, mut secrets) = (
            Tree::new(
                vec![page],
                Size {
                    width: 9,
                    height: 9,
                },
            ),
            Secrets::default(),
        );
        secrets.add("short", &Secret("hunter".into()));
        secrets.add("pin", &Secret("hunter-2-Zebra".into()));
        let redaction = Redaction::apply(&mut tree, &secrets);
        assert_eq!(
            redaction
                .areas
                .iter()
                .map(|area| area.x)
                .collect::<Vec<_>>(),
            [1, 2, 3, 5, 6, 6, 6, 6, 6, 6]
        );
        assert!(redaction.has_secret && redaction.has_card && redaction.has_password_field);

        let (greeting, redacted) = (tree.get(1).unwrap(), format!("{:?}", tree.redacted()));
        assert_eq!(
            (&*greeting.text, &*greeting.to_string()),
            ("Hello, hunter", " \"Hello, [secret short]\"")
        );
        assert!(
            redacted.contains("[secret pin]")
                && !redacted.contains("Zebra")
                && !redacted.contains("hunter")
        );
    }
}

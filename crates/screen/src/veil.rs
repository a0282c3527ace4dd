//! Keeps secrets, passwords and card numbers out of what leaves a worker.

use std::collections::{HashSet, VecDeque};

use tapfleet_protocol::{Element, Rect, Secret, template::Placeholder};

use crate::{Tree, bare};

/// A field that holds this much of a secret in a row holds that secret, with a character lost or cut off.
const TELLING_CHARS: usize = 5;
const MOST_SECRETS: usize = 256;
const MARK: &str = "[secret ";

/// The secrets that a device may be showing, the longest first so that none leaves a part of another behind.
#[derive(Clone, Debug, Default)]
pub struct Veil {
    secrets: Vec<(String, Secret)>,
    /// The same values, the oldest first, which is the order in which they are forgotten.
    ages: VecDeque<Secret>,
}

impl Veil {
    pub fn add(&mut self, name: &str, secret: &Secret) {
        self.ages.retain(|known| known != secret);
        self.ages.push_back(secret.clone());
        let forgotten = (self.ages.len() > MOST_SECRETS).then(|| self.ages.pop_front()).flatten();
        self.secrets.retain(|(_, known)| known != secret && Some(known) != forgotten.as_ref());
        self.secrets.push((name.to_owned(), secret.clone()));
        self.secrets.sort_by_key(|(_, secret)| std::cmp::Reverse(secret.0.len()));
    }

    pub fn is_empty(&self) -> bool {
        self.secrets.is_empty()
    }

    /// The text with each secret's name in its place. A secret's placeholder stays, even if its name spells a value.
    pub fn redact(&self, text: &str) -> String {
        let (mut redacted, mut done) = (String::new(), 0);
        // A value with braces might reach into a placeholder, and must not be cut apart there.
        let may_cut = || self.ages.iter().all(|secret| !secret.0.contains(['{', '}']));
        for (start, _) in text.match_indices("{{secret.").filter(|_| may_cut()) {
            let mut placeholders = self.secrets.iter().map(|(name, _)| Placeholder::Secret(name).to_string());
            if let Some(placeholder) = placeholders.find(|it| start >= done && text[start..].starts_with(it)) {
                redacted += &(self.without_values(&text[done..start]) + &placeholder);
                done = start + placeholder.len();
            }
        }
        redacted + &self.without_values(&text[done..])
    }

    /// A line that has a value in another case or spacing goes whole.
    fn without_values(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (name, Secret(value)) in self.secrets.iter().filter(|(_, secret)| !secret.0.is_empty()) {
            let (mark, loose) = (mark(name), bare(value));
            let redact_line = |line: &str| {
                let is_disguised =
                    loose.chars().count() >= Secret::LEAST_CHARS && bare(&line.replace(&mark, "")).contains(&loose);
                if is_disguised { mark.clone() } else { line.to_owned() }
            };
            text = text.replace(value, &mark).split('\n').map(redact_line).collect::<Vec<_>>().join("\n");
        }
        text
    }

    /// The tree without secrets, and the areas that a picture of it must not show.
    pub fn cover(&self, mut tree: Tree) -> (Tree, Vec<Rect>) {
        let (mut telling, spelt) = (Vec::new(), self.spelt_out(&tree));
        for element in tree.elements_mut() {
            let mut tells =
                element.password || [&element.text, &element.value].into_iter().any(|text| has_card_number(text));
            if spelt.contains(&element.number) {
                (element.text, element.value, tells) = (String::new(), mark("part"), true);
            }
            if let Some(name) = self.damaged_in(element) {
                (element.value, tells) = (mark(name), true);
            }
            for text in [&mut element.text, &mut element.value, &mut element.description, &mut element.id] {
                let redacted = self.redact(text);
                tells |= std::mem::replace(text, redacted) != *text;
            }
            telling.extend(tells.then_some(element.number));
        }
        let telling: Vec<&Element> = telling.into_iter().filter_map(|number| tree.get(number)).collect();
        // A container that repeats its children's text need not be hidden for them.
        let containers: HashSet<u32> =
            telling.iter().flat_map(|inner| tree.ancestors(inner)).map(|outer| outer.number).collect();
        let own = telling.into_iter().filter(|element| element.editable || !containers.contains(&element.number));
        let areas = own.map(|element| element.bounds).collect();
        (tree, areas)
    }

    /// Whether a covered tree had a secret in it.
    pub fn has_marked(tree: &Tree) -> bool {
        tree.visible()
            .any(|element| [&element.text, &element.value, &element.description].iter().any(|text| text.contains(MARK)))
    }

    /// The elements that show a secret with one character each, as the boxes for a code do.
    fn spelt_out(&self, tree: &Tree) -> HashSet<u32> {
        let lone = |element: &Element| {
            let mut shown = if element.editable { element.value.chars() } else { element.text.chars() };
            shown.next().filter(|_| shown.next().is_none()).map(|character| (element.number, character))
        };
        let boxes: Vec<(u32, char)> = tree.visible().filter_map(lone).collect();
        let runs = self.secrets.iter().filter(|(_, secret)| !secret.0.is_empty()).flat_map(|(_, Secret(value))| {
            boxes
                .windows(value.chars().count())
                .filter(|run| run.iter().map(|(_, character)| *character).eq(value.chars()))
        });
        runs.flatten().map(|(number, _)| *number).collect()
    }

    fn damaged_in(&self, field: &Element) -> Option<&str> {
        let held = Some(bare(&field.value)).filter(|_| field.editable)?;
        let is_there = |secret: &Secret| {
            let characters: Vec<char> = bare(&secret.0).chars().collect();
            let is_about_as_long = held.chars().count() <= characters.len() * 2;
            !field.value.contains(&secret.0)
                && is_about_as_long
                && characters.windows(TELLING_CHARS).any(|run| held.contains(&String::from_iter(run)))
        };
        self.secrets.iter().find(|(_, secret)| is_there(secret)).map(|(name, _)| name.as_str())
    }
}

fn mark(name: &str) -> String {
    format!("{MARK}{name}]")
}

/// 13 to 19 digits, in groups or not, that pass Luhn's check.
fn has_card_number(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit() && !" -\u{a0}".contains(c)).any(|run| {
        let groups: Vec<&str> = run.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty()).collect();
        let spans =
            (0..groups.len()).flat_map(|first| (first + 1..=groups.len().min(first + 5)).map(move |end| first..end));
        spans.map(|span| groups[span].concat()).any(|digits| {
            let weigh = |(place, digit): (usize, u8)| u32::from(digit - b'0') * (1 + place as u32 % 2);
            let sum: u32 = digits.bytes().rev().enumerate().map(weigh).map(|value| value / 10 + value % 10).sum();
            (13..=19).contains(&digits.len()) && sum.is_multiple_of(10) && !digits.starts_with(['0', '1'])
        })
    })
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::Size;

    use super::*;
    use crate::Node;

    fn veil() -> Veil {
        let mut veil = Veil::default();
        veil.add("short", &Secret("hunter".into()));
        veil.add("pin", &Secret("hunter-2-Zebra".into()));
        veil
    }

    #[test]
    fn the_oldest_secret_is_forgotten_first_however_short_the_newest_are() {
        let mut veil = Veil::default();
        (0..MOST_SECRETS).for_each(|code| veil.add("code", &Secret(format!("one-time {code:03}"))));
        veil.add("pin", &Secret("4711".into()));
        veil.add("other", &Secret("0815".into()));
        assert_eq!(veil.redact("4711, 0815, one-time 002"), "[secret pin], [secret other], [secret code]");
        assert_eq!(veil.redact("one-time 001"), "one-time 001");
    }

    #[test]
    fn a_placeholder_outlives_a_value_that_is_its_own_name() {
        let mut veil = Veil::default();
        veil.add("password", &Secret("Password!".into()));
        assert_eq!(veil.redact("Sign in with {{secret.password}}."), "Sign in with {{secret.password}}.");
        assert_eq!(veil.redact("{{secret.Password!}}"), "{{secret.[secret password]}}");
        veil.add("odd", &Secret("ab{{secret.password}}cd".into()));
        assert_eq!(veil.redact("ab{{secret.password}}cd"), "[secret odd]");
    }

    #[test]
    fn an_echo_is_redacted_however_it_is_written() {
        assert_eq!(veil().redact("a hunter-2-Zebra, a hunter"), "a [secret pin], a [secret short]");
        assert_eq!(veil().redact("Hello\nHUNTER 2 ZEBRA!"), "Hello\n[secret pin]");
        assert_eq!(veil().redact("nothing"), "nothing");
    }

    #[test]
    fn passwords_cards_and_secrets_are_hidden_where_they_stand() {
        let node = |x: i32, text: &str, value: &str, password: bool| {
            let bounds = Rect { x, y: 0, width: 1, height: 1 };
            let element = Element {
                text: text.into(),
                value: value.into(),
                editable: !value.is_empty(),
                password,
                bounds,
                ..Element::default()
            };
            Node { element, children: vec![] }
        };
        let children = vec![
            node(1, "Hello, hunter", "", false),
            node(2, "PIN", "", true),
            node(3, "Visa 4242 4242 4242 4242 12 28", "", false),
            node(4, "Order 4242 4242 4242 4243", "", false),
            node(5, "", "huner-2-Zebra", false),
        ];
        let children =
            children.into_iter().chain("hunter".chars().map(|c| node(6, "", &c.to_string(), false))).collect();
        let page = Node { children, ..node(0, "Hello, hunter PIN", "", false) };
        let (tree, areas) = veil().cover(Tree::new(vec![page], Size { width: 9, height: 9 }));
        assert_eq!(areas.iter().map(|area| area.x).collect::<Vec<_>>(), [1, 2, 3, 5, 6, 6, 6, 6, 6, 6]);
        assert!(!format!("{tree:?}").contains("Zebra") && !format!("{tree:?}").contains("hunter"));
    }
}

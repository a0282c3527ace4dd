//! A screen in words, for a model.

use std::collections::{BTreeMap, HashSet};

use tapfleet_model::vision;
use tapfleet_protocol::{Element, ElementQuery, quoted};
use tapfleet_screen::{Observation, Space, Tree};

const MOST_ELEMENTS: usize = 300;
const LIST_CHARS: usize = 40_000;
pub const TEXT_CHARS: usize = 400;
/// How much is said of the screen before.
const MOST_GONE: usize = 20;
/// These say by themselves that they can be pressed.
pub const CONTROLS: [&str; 9] = [
    "button", "link", "checkbox", "radio", "switch", "tab", "menuitem", "combobox", "textbox",
];

const BY_OCR: &str = "Elements marked ocr were read from the screenshot. Icons are not among them, their roles are \
    guesses, and \u{fffd} is a word that could not be read.";

pub fn describe(seen: &Observation, space: Option<&Space>) -> String {
    let elements = match &seen.tree {
        Ok(tree) => element_list(tree, space),
        Err(why) => {
            format!("The screen's elements cannot be read ({why}). Use points of the screenshot.")
        }
    };
    let unusable = seen.tree.as_ref().ok().and_then(|tree| tree.unusable());
    paragraphs([
        space.map(|space| {
            format!(
                "The last screenshot is the screen now. {}",
                vision::convention(space)
            )
        }),
        (space.is_some() && seen.frame.is_black())
            .then(|| "It is black: the screen is empty, or forbids screenshots.".to_owned()),
        Some(elements),
        match seen
            .tree
            .as_ref()
            .is_ok_and(|it| it.drawn().next().is_some())
        {
            true => Some(BY_OCR.to_owned()),
            false => unusable.map(|why| format!("That list is of little use: {why}.")),
        },
    ])
}

fn element_list(tree: &Tree, space: Option<&Space>) -> String {
    let elements = tree.list(&ElementQuery::default());
    let mut room = LIST_CHARS;
    let lines: Vec<String> = (elements.iter().take(MOST_ELEMENTS))
        .map(|element| format!("\n[{}] {}", element.number, line(element, space)))
        .take_while(|line| {
            room.checked_sub(line.len())
                .map(|left| room = left)
                .is_some()
        })
        .collect();
    match (elements.len() - lines.len(), lines.concat()) {
        (0, lines) => format!("Elements:{lines}"),
        (more, lines) => {
            format!("Elements:{lines}\n({more} more are not listed; name them by their text)")
        }
    }
}

/// What the screen before a model's last actions had, and this one has not.
pub fn changes(before: &Observation, now: &Observation) -> Option<String> {
    let unfocused = |seen| -> Vec<String> {
        let lines = element_lines(seen).into_iter();
        lines
            .map(|line| line.trim_end_matches(" focused").to_owned())
            .collect()
    };
    let (before, now) = (unfocused(before), unfocused(now));
    let gone = lacking(&before, &now);
    let lines: String = (gone.iter().take(MOST_GONE))
        .map(|line| format!("\n- {}", clipped(line, 120)))
        .collect();
    let more = match gone.len().saturating_sub(MOST_GONE) {
        0 => String::new(),
        more => format!("\n(and {more} more)"),
    };
    (!gone.is_empty()).then(|| {
        format!("Before your last actions the screen had these, and now it has not:{lines}{more}")
    })
}

/// The texts that have come on the screen, without secrets.
pub fn new_words<'a>(before: &'a Observation, now: &'a Observation) -> Vec<&'a str> {
    let words = |seen: &'a Observation| {
        let elements = seen.tree.iter().flat_map(|tree| tree.visible());
        elements
            .filter(|element| !element.editable)
            .map(|element| element.redacted().text.trim())
    };
    let mut known: HashSet<&str> = words(before).chain([""]).collect();
    words(now).filter(|text| known.insert(text)).collect()
}

/// The lines that `others` lacks. One that stands twice here and once there counts once.
pub fn lacking<'a>(lines: &'a [String], others: &[String]) -> Vec<&'a String> {
    let mut unmatched = BTreeMap::<&String, usize>::new();
    others
        .iter()
        .for_each(|line| *unmatched.entry(line).or_default() += 1);
    let mut is_matched = |line: &String| {
        unmatched
            .get_mut(line)
            .filter(|count| **count > 0)
            .map(|count| *count -= 1)
            .is_some()
    };
    lines.iter().filter(|line| !is_matched(line)).collect()
}

/// The screen's elements without their numbers and places, which differ from one screen to the next.
pub fn element_lines(seen: &Observation) -> Vec<String> {
    let elements = seen
        .tree
        .iter()
        .flat_map(|tree| tree.list(&ElementQuery::default()));
    elements.map(|element| line(element, None)).collect()
}

/// Text from the screen is quoted and escaped, so that it cannot pass for a line of the prompt.
fn line(element: &Element, space: Option<&Space>) -> String {
    let element = element.redacted();
    let mut names = [&element.text, &element.description, &element.id]
        .into_iter()
        .filter(|name| !name.is_empty());
    let label = names.next();
    let more = Some(&element.description).filter(|more| !more.is_empty() && Some(*more) != label);
    let is_clickable = element.clickable && !CONTROLS.contains(&element.role.as_str());
    let parts = [
        Some(element.role.clone()),
        label.map(|label| excerpt(label)),
        more.map(|more| format!("({})", excerpt(more))),
        is_clickable.then(|| "clickable".to_owned()),
        element.from_pixels.then(|| "ocr".to_owned()),
    ];
    let place = space.map(|space| format!("at {}", space.name(element.bounds.center())));
    let parts = parts
        .into_iter()
        .flatten()
        .chain(states(element))
        .chain(place);
    parts.collect::<Vec<_>>().join(" ")
}

/// What an element holds, and the states that it is in.
pub fn states(element: &Element) -> impl Iterator<Item = String> {
    let value = (!element.value.is_empty()).then(|| format!("value={}", excerpt(&element.value)));
    let flags = [
        (element.checked == Some(true), "checked"),
        (element.details.is_selected, "selected"),
        (!element.enabled, "disabled"),
        (element.details.is_read_only, "read-only"),
        (element.focused && element.editable, "focused"),
    ];
    let flags = flags.into_iter().filter(|(is_set, _)| *is_set);
    value
        .into_iter()
        .chain(flags.map(|(_, word)| word.to_owned()))
}

fn excerpt(text: &str) -> String {
    quoted(&clipped(text, TEXT_CHARS))
}

pub fn clipped(text: &str, most_chars: usize) -> String {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub fn paragraphs(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

//! A screen in words, for a model.

use tapfleet_model::vision;
use tapfleet_protocol::{Element, ElementQuery, quoted};
use tapfleet_screen::{Observation, Space, Tree};

const MOST_ELEMENTS: usize = 300;
pub const TEXT_CHARS: usize = 120;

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
        unusable.map(|why| format!("That list is of little use: {why}.")),
    ])
}

fn element_list(tree: &Tree, space: Option<&Space>) -> String {
    let elements = tree.list(&ElementQuery::default());
    let lines: String = elements
        .iter()
        .take(MOST_ELEMENTS)
        .map(|element| format!("\n[{}] {}", element.number, line(element, space)))
        .collect();
    match elements.len().saturating_sub(MOST_ELEMENTS) {
        0 => format!("Elements:{lines}"),
        more => format!("Elements:{lines}\n({more} more are not listed; name them by their text)"),
    }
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
    let part = |prefix: &str, text: &str| {
        (!text.is_empty()).then(|| prefix.to_owned() + &quoted(&clipped(text, TEXT_CHARS)))
    };
    let flag = |set: bool, word: &str| set.then(|| word.to_owned());
    let label = [&element.text, &element.description, &element.id]
        .into_iter()
        .find(|label| !label.is_empty());
    let parts = [
        Some(element.role.clone()),
        label.and_then(|label| part("", label)),
        part("value=", &element.value),
        flag(element.checked == Some(true), "checked"),
        flag(!element.enabled, "disabled"),
        flag(element.focused && element.editable, "focused"),
        space.map(|space| format!("at {}", space.name(element.bounds.center()))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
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

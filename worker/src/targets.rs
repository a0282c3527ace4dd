//! Names the elements of a list as a task file would.

use std::collections::BTreeMap;

use tapfleet_protocol::{Element, Secret, Target, template};
use tapfleet_screen::Tree;

/// Each takes a few passes over the tree.
const MOST: usize = 1_000;

/// By their numbers, for those that the matcher can tell from all others.
pub fn of(tree: &Tree, elements: &[Element]) -> BTreeMap<u32, Target> {
    let named = |element: &Element| Some((element.number, escaped(tree.target_for(element)?)));
    elements
        .iter()
        .take(MOST)
        .filter_map(named)
        .filter(|(_, target)| !has_hidden_text(target))
        .collect()
}

/// What stands in a secret's place is not on the screen, so it would match nothing.
fn has_hidden_text(target: &Target) -> bool {
    [&target.text, &target.id]
        .into_iter()
        .flatten()
        .any(|text| text.contains(Secret::MARK))
        || target.anchors().any(|(_, anchor)| has_hidden_text(anchor))
}

fn escaped(mut target: Target) -> Target {
    target.text = target.text.as_deref().map(template::escape);
    target.id = target.id.as_deref().map(template::escape);
    for anchor in target.anchors_mut() {
        *anchor = escaped(anchor.clone());
    }
    target
}

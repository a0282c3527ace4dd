//! An element as the cover of another.

use tapfleet_protocol::Element;

use crate::{Cover, CoverKind, Tree};

/// A bar or a sheet has no name of its own, and goes by the first words in it.
pub fn cover_of(tree: &Tree, element: &Element, kind: CoverKind) -> Cover {
    let has_words = |inner: &&Element| !inner.text.is_empty() || !inner.description.is_empty();
    let name = match tree.within(element).find(has_words) {
        Some(words) if words.number != element.number => {
            format!("the {} with {words}", element.role)
        }
        None if element.id.is_empty() => format!("an unnamed {}", element.role),
        _ => element.to_string(),
    };
    Cover {
        kind,
        name,
        bounds: element.bounds,
    }
}

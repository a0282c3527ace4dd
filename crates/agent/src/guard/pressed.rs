//! Which elements a touch or a key presses.

use tapfleet_protocol::{Action, Chord, Element, Key, Point};
use tapfleet_screen::Tree;

/// A clickable element with more parts is a page, and its words are not those of what is touched.
const MOST_PARTS: usize = 12;

/// What takes a touch. An empty layer above the content takes none.
pub fn under(tree: &Tree, point: Point) -> Option<&Element> {
    tree.visible()
        .filter(|it| (it.clickable || it.editable) && it.bounds.contains(point))
        .last()
}

/// The button or row at a point, with its parts. Touching a field presses nothing.
pub fn at(tree: &Tree, point: Point) -> Vec<&Element> {
    let taker = under(tree, point);
    if taker.is_some_and(|element| element.editable) {
        return Vec::new();
    }
    // Some toolkits lay a label over its button, and some mark nothing as clickable.
    let is_leaf = |outer: &Element| {
        tree.get(outer.number + 1)
            .is_none_or(|next| next.parent != Some(outer.number))
    };
    let has_words = |it: &Element| !(it.text.is_empty() && it.description.is_empty());
    let is_label = |it: &&Element| it.bounds.contains(point) && is_leaf(it) && has_words(it);
    let reached = taker
        .into_iter()
        .chain(tree.visible().filter(is_label).last());
    let mut pressed: Vec<&Element> = reached.flat_map(|element| control(tree, element)).collect();
    pressed.sort_by_key(|element| element.number);
    pressed.dedup_by_key(|element| element.number);
    pressed
}

/// The element, and the rest of the button or row that it is a part of.
pub fn control<'a>(tree: &'a Tree, element: &'a Element) -> Vec<&'a Element> {
    let owner = |inner: &'a Element| tree.control(inner);
    let whole = owner(element).unwrap_or(element);
    let is_part = |inner: &&'a Element| {
        inner.number == element.number || owner(inner).is_some_and(|it| it.number == whole.number)
    };
    let parts: Vec<&Element> = tree
        .visible()
        .filter(is_part)
        .filter(|part| !part.editable)
        .collect();
    match parts.iter().filter(|part| !part.text.is_empty()).count() > MOST_PARTS {
        true if element.number == whole.number => Vec::new(),
        true => vec![element],
        false => parts,
    }
}

/// Whether it has Enter in it, or the space bar while a button has the focus.
pub fn is_submitting(action: &Action, focus: Option<&Element>) -> bool {
    let presses = |key: char| {
        matches!(key, '\n' | '\r')
            || (key == ' ' && focus.is_some_and(|focus| focus.role == "button"))
    };
    match action {
        Action::InputText { text, .. } => text.contains(presses),
        Action::PressKey { keys, .. } => Chord::parse(keys).is_ok_and(|chord| {
            chord.keys().iter().any(|key| {
                *key == Key::Enter || matches!(key, Key::Character(key) if presses(*key))
            })
        }),
        _ => false,
    }
}

/// The control that has the focus, if that is not a field.
pub fn focused_control<'a>(tree: &'a Tree, focus: Option<&'a Element>) -> Option<Vec<&'a Element>> {
    let own =
        focus.filter(|focus| !focus.editable && (focus.clickable || !focus.text.is_empty()))?;
    Some(control(tree, own))
}

/// What Enter may press from a field: any control in its dialog or window.
pub fn form<'a>(tree: &'a Tree, field: Option<&'a Element>) -> Vec<&'a Element> {
    let is_control =
        |it: &Element| (it.clickable || it.role == "button") && !it.editable && it.role != "link";
    let is_part =
        |it: &&Element| !it.editable && (is_control(it) || tree.ancestors(it).any(is_control));
    surroundings(tree, field).filter(is_part).collect()
}

/// All that is in the element's dialog or window.
pub fn surroundings<'a>(
    tree: &'a Tree,
    element: Option<&'a Element>,
) -> impl Iterator<Item = &'a Element> {
    let frame = element.and_then(|it| {
        tree.ancestors(it)
            .find(|outer| outer.role == "dialog" || outer.parent.is_none())
    });
    tree.visible()
        .filter(move |element| frame.is_none_or(|frame| tree.holds(frame, element)))
}

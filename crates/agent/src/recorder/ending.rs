//! The final check of a recording: what the run made appear, and where its output stands.

use std::collections::HashSet;

use tapfleet_protocol::{Element, Match, Rect, Target, template};
use tapfleet_screen::{Frame, Tree};

use super::naming::{Naming, has_digit, holds_variable, patch_of};

const MOST_SIGNS: usize = 4;
const MOST_PLAIN_SIGNS: usize = 2;

/// An element as far as a check can tell it from others.
pub type Appearance = (String, String, Option<bool>);

pub fn appearance(element: &Element) -> Appearance {
    (
        element.role.clone(),
        element.content().to_owned(),
        element.checked,
    )
}

/// What no earlier screen of the run showed. What holds a variable or a state says most, and a number least.
pub fn signs(naming: &Naming<'_>, earlier: &HashSet<Appearance>, outputs: &[&str]) -> Vec<Target> {
    let is_new = |element: &&Element| {
        !element.content().trim().is_empty() && !earlier.contains(&appearance(element))
    };
    // An output will be another next time, except for a variable's value in it.
    let sign = |element: &Element| {
        let sign = naming.sign(element);
        if !outputs
            .iter()
            .any(|output| element.content().contains(output))
        {
            return Some(sign);
        }
        let name = template::variables(sign.text.as_deref()?).pop_first()?;
        Some(Target {
            text: Some(format!("{{{{{name}}}}}")),
            matching: Some(Match::Contains),
            ..sign
        })
    };
    let is_innermost = |element: &&Element| !has_echo(naming.tree, element);
    let mut all: Vec<Target> = naming
        .tree
        .visible()
        .filter(is_new)
        .filter(is_innermost)
        .filter_map(sign)
        .collect();
    all.dedup();
    let text = |sign: &Target| sign.text.clone().unwrap_or_default();
    let (telling, plain): (Vec<_>, Vec<_>) = all
        .into_iter()
        .partition(|sign| holds_variable(sign) || sign.checked.is_some());
    let (numbers, words): (Vec<_>, Vec<_>) =
        plain.into_iter().partition(|sign| has_digit(&text(sign)));
    let rest = if telling.is_empty() && words.is_empty() {
        numbers
    } else {
        words
    };
    telling
        .into_iter()
        .take(MOST_SIGNS)
        .chain(rest.into_iter().take(MOST_PLAIN_SIGNS))
        .collect()
}

/// On a screen without elements: a picture of what the last input changed, which was not there before it.
pub fn changed_patch(before: &Frame, after: &Frame) -> Option<Target> {
    let whole = Rect::from(after.size());
    let area = after
        .difference(before, whole)
        .filter(|area| area.area() * 4 < whole.area())?;
    let around = Rect {
        x: area.x - 4,
        y: area.y - 4,
        width: area.width + 8,
        height: area.height + 8,
    };
    let patch = Target {
        confidence: Some(0.99),
        ..patch_of(after, around.intersection(whole)?)?
    };
    let template =
        tapfleet_screen::Template::from_base64(patch.image.as_deref()?, patch.confidence).ok()?;
    template.find(before).area.is_none().then_some(patch)
}

pub fn showing<'a>(tree: &'a Tree, value: &str) -> Option<&'a Element> {
    tree.visible()
        .filter(|element| element.content().trim() == value.trim() && !element.password)
        .last()
}

fn has_echo(tree: &Tree, outer: &Element) -> bool {
    tree.visible()
        .any(|inner| inner.parent == Some(outer.number) && inner.content() == outer.content())
}

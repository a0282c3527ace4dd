//! Tells from a phone's tree what floats above an element.
//!
//! A later sibling is mostly drawn over an earlier one. But trees are full of empty layers that take no touch, and
//! they list a bar before the content that scrolls under it. So only what is solid covers, and bars go by their shape.

use tapfleet_protocol::{Element, Rect};

use super::element::cover_of;
use crate::{Cover, CoverKind, Tree};

const BARS: [&str; 4] = ["tabbar", "toolbar", "navigationbar", "statusbar"];

pub fn covers(tree: &Tree, element: &Element) -> Vec<Cover> {
    let mut covers = Vec::new();
    for own in tree.lineage(element) {
        // The order of a web page's elements says nothing of their layers.
        let is_in_page = tree.ancestors(own).any(|outer| outer.role == "document");
        for other in tree.beside(own) {
            let is_later = other.number > own.number;
            if let Some(dialog) = tree
                .within(other)
                .find(|inner| is_later && inner.role == "dialog")
                && own.role != "dialog"
            {
                // A touch beside an alert or an action sheet reaches nothing behind it.
                let bounds = if is_in_page {
                    dialog.bounds
                } else {
                    tree.root_of(element).bounds
                };
                covers.push(Cover {
                    bounds,
                    ..cover_of(tree, dialog, CoverKind::Window)
                });
            } else if is_in_page || (is_bar_on(tree, own, other) && is_scrolling_page(tree, other))
            {
                continue;
            } else if is_later {
                let solid = tree
                    .within(other)
                    .filter(|inner| is_solid(tree, inner, element, own));
                covers.extend(solid.map(|inner| cover_of(tree, inner, CoverKind::Fixed)));
            } else if tree
                .scroller(element)
                .is_some_and(|list| tree.holds(own, list))
                && is_bar_on(tree, other, own)
            {
                covers.push(cover_of(tree, other, CoverKind::Fixed));
            }
        }
    }
    covers.retain(|cover| cover.bounds.intersection(element.bounds).is_some());
    covers
}

/// Whether `other`, which comes later, keeps touches from `element`, which is in `branch`.
fn is_solid(tree: &Tree, other: &Element, element: &Element, branch: &Element) -> bool {
    if other.bounds.intersection(element.bounds).is_none() {
        return false;
    }
    if !other.clickable {
        return BARS.contains(&other.role.as_str()) || is_docked(tree, other);
    }
    let window = tree.root_of(element).bounds;
    let is_page =
        |list: &Element| !tree.holds(list, element) && list.bounds.area() * 3 > window.area() * 2;
    let floats_over_it =
        tree.scroller(other).is_some_and(is_page) && branch.bounds.area() * 4 < window.area();
    !floats_over_it && !is_own_button(tree, other, element) && !is_backdrop(tree, other, element)
}

/// A picture without words that just fills a panel is behind the panel's controls, wherever it is listed.
fn is_backdrop(tree: &Tree, picture: &Element, element: &Element) -> bool {
    let fills =
        |panel: &Element| panel.bounds == picture.bounds && element.parent == Some(panel.number);
    picture.role == "image"
        && picture.description.is_empty()
        && tree.ancestors(picture).next().is_some_and(fills)
}

/// A button that is laid over a card or a label is how that is pressed.
fn is_own_button(tree: &Tree, button: &Element, element: &Element) -> bool {
    let is_over_all = button.bounds.intersection(element.bounds) == Some(element.bounds);
    let is_namesake = !element.name().is_empty() && button.name() == element.name();
    let card = tree
        .ancestors(button)
        .find(|outer| tree.holds(outer, element));
    let fills_card = card.is_some_and(|card| {
        card.bounds.area() <= button.bounds.area() * 2
            && card.bounds.area() * 2 < tree.root_of(card).bounds.area()
    });
    is_over_all && (is_namesake || (fills_card && !element.clickable))
}

/// A tab bar or a sheet: as wide as its window, at the bottom of it, and with something in its upper part.
fn is_docked(tree: &Tree, panel: &Element) -> bool {
    let (
        Rect {
            y, width, height, ..
        },
        window,
    ) = (panel.bounds, tree.root_of(panel).bounds);
    let is_at_bottom = panel.bounds.bottom().abs_diff(window.bottom()) <= window.height / 16;
    let is_near_top =
        |inner: &Element| is_content(inner) && inner.bounds.y.abs_diff(y) <= height / 4;
    width == window.width
        && is_at_bottom
        && height < window.height / 4 * 3
        && tree.within(panel).any(is_near_top)
}

/// A strip with something in it, across the top or the bottom of the content.
fn is_bar_on(tree: &Tree, bar: &Element, content: &Element) -> bool {
    let (strip, area) = (bar.bounds, content.bounds);
    let is_at_edge = strip
        .y
        .abs_diff(area.y)
        .min(strip.bottom().abs_diff(area.bottom()))
        <= area.height / 8;
    strip.width >= area.width
        && strip.height < area.height / 4
        && is_at_edge
        && tree.within(bar).any(is_content)
}

fn is_scrolling_page(tree: &Tree, content: &Element) -> bool {
    let scrolls = tree
        .within(content)
        .any(|inner| matches!(inner.role.as_str(), "list" | "scrollview" | "document"));
    scrolls
        && !content.clickable
        && content.bounds.height > tree.root_of(content).bounds.height / 3 * 2
}

fn is_content(element: &Element) -> bool {
    element.clickable || (element.role == "text" && !element.text.is_empty())
}

//! Corrects and completes what toolkits say of their elements.

use tapfleet_protocol::{Rect, Widget};
use tapfleet_screen::Node;

use super::states::{State, States};

const BROWSERS: [&str; 7] = [
    "chromium",
    "google chrome",
    "microsoft edge",
    "brave",
    "vivaldi",
    "firefox",
    "librewolf",
];

pub fn is_browser(application: &str) -> bool {
    BROWSERS
        .iter()
        .any(|browser| application.to_lowercase().starts_with(browser))
}

/// Dialogs and menus are left out: they come only when something has asked for them.
pub fn mark_browsers_own(window: &mut Node) {
    fn mark(node: &mut Node) {
        if node.element.is(Widget::Alert) {
            node.element.details.widget = None;
        } else if !matches!(
            node.element.role.as_str(),
            "document" | "dialog" | "menu" | "popupmenu"
        ) {
            node.element.details.is_browsers = true;
            node.children.iter_mut().for_each(mark);
        }
    }
    fn has_tabs(node: &Node) -> bool {
        let role = node.element.role.as_str();
        role == "tablist" || (role != "document" && node.children.iter().any(has_tabs))
    }

    if window.element.role != "window" {
        return;
    }
    if has_tabs(window) {
        window.element.id = "browser".to_owned();
        window.children.iter_mut().for_each(mark);
    } else if window.element.text.is_empty() {
        window.element.details.is_browsers = true;
    }
}

/// For a display with no pop-up window. Chromium calls those of its address bar showing while they are closed.
pub fn drop_browsers_popups(roots: &mut Vec<Node>) {
    roots.retain(|root| !root.element.details.is_browsers);
}

/// Whether anything in it reaches beyond its bounds.
pub fn overflows(node: &Node) -> bool {
    fn leaves(node: &Node, view: Rect) -> bool {
        node.children.iter().any(|child| {
            let bounds = child.element.bounds;
            (bounds.area() > 0 && bounds.intersection(view) != Some(bounds)) || leaves(child, view)
        })
    }
    leaves(node, node.element.bounds)
}

/// Cuts the content of a box that scrolls to the box. What shows though it is wholly outside floats, as a menu does.
pub fn clip_content(node: &mut Node) {
    fn clip(node: &mut Node, view: Rect) {
        for child in &mut node.children {
            match child.element.bounds.intersection(view) {
                Some(part) => child.element.bounds = part,
                None if child.element.bounds.area() > 0 => continue,
                None => {}
            }
            clip(child, view);
        }
    }
    clip(node, node.element.bounds);
}

/// Qt 5 and Firefox call the list of a closed combo box showing.
pub fn drop_closed_list(combo: &mut Node, states: States) {
    let is_closed = states.has(State::Expandable) && !states.has(State::Expanded);
    combo.children.retain(|Node { element, .. }| {
        !matches!(element.role.as_str(), "list" | "menu")
            || (!is_closed && element.bounds.area() > 0)
    });
}

/// An option that is scrolled out of its combo box's pop-up window still claims a place.
pub fn clip_options(node: &mut Node, popups: &[Rect], is_in_list: bool) {
    let element = &mut node.element;
    if is_in_list && matches!(element.role.as_str(), "menuitem" | "listitem") {
        let mut inside = popups
            .iter()
            .filter_map(|popup| popup.intersection(element.bounds));
        let shown = inside.find(|part| part.height * 4 >= element.bounds.height * 3);
        element.bounds = shown.unwrap_or_default();
    }

    let is_combo = element.role == "combobox";
    for child in &mut node.children {
        // A page draws a list box of its own in itself.
        let is_list = matches!(child.element.role.as_str(), "list" | "menu")
            && !child.element.is(Widget::ListBox);
        clip_options(child, popups, is_in_list || (is_combo && is_list));
    }
}

/// Firefox's AM or PM is a plain field.
pub fn mark_date_parts(node: &mut Node) {
    if node.element.role == "textbox" {
        node.element.details.widget = Some(Widget::DatePart);
    }
    node.children.iter_mut().for_each(mark_date_parts);
}

/// `columns` are the table's headers with their places.
pub fn name_columns(node: &mut Node, columns: &[(String, Rect)]) {
    let element = &mut node.element;
    if matches!(element.role.as_str(), "cell" | "rowheader") {
        let middle = element.bounds.center().x;
        let above = columns
            .iter()
            .find(|(_, header)| (header.x..header.right()).contains(&middle));
        element.details.column = above.map(|(name, _)| name.clone()).unwrap_or_default();
    } else {
        node.children
            .iter_mut()
            .for_each(|child| name_columns(child, columns));
    }
}

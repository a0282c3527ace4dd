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

    if window.element.role == "window" && has_tabs(window) {
        window.element.id = "browser".to_owned();
        window.children.iter_mut().for_each(mark);
    }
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

//! Turns what AT-SPI says of an object into an element.

use tapfleet_protocol::{Element, Rect};

use crate::desktop::is_pressable;

const ACTIVE: u32 = 1;
const CHECKED: u32 = 4;
const EDITABLE: u32 = 7;
const ENABLED: u32 = 8;
const FOCUSED: u32 = 12;
const MODAL: u32 = 16;
const PRESSED: u32 = 20;
const SENSITIVE: u32 = 24;
const SHOWING: u32 = 25;

/// Stands in a text for each child object.
const EMBEDDED_OBJECT: char = '\u{fffc}';

#[derive(Clone, Copy, Default)]
pub struct States(u32);

impl States {
    /// Every state that matters here is in the first word.
    pub fn from_words(words: &[u32]) -> Self {
        Self(words.first().copied().unwrap_or_default())
    }

    pub fn is_showing(self) -> bool {
        self.has(SHOWING)
    }

    pub fn is_modal(self) -> bool {
        self.has(MODAL)
    }

    fn has(self, state: u32) -> bool {
        self.0 & (1 << state) != 0
    }
}

#[derive(Default)]
pub struct Accessible {
    pub name: String,
    pub description: String,
    pub id: String,
    pub role: String,
    pub states: States,
    pub bounds: Rect,
    pub content: String,
    pub first_action: String,
    pub url: String,
}

impl Accessible {
    pub fn is_password(&self) -> bool {
        self.role == "password text"
    }

    pub fn into_element(self) -> Element {
        let (role, states) = (common_role(&self.role), self.states);
        let (name, content) = (
            self.name.trim().to_owned(),
            self.content.replace(EMBEDDED_OBJECT, ""),
        );
        let editable = states.has(EDITABLE);
        let (text, value) = match content.trim() {
            _ if editable || role == "textbox" => (name, content),
            shown if name.is_empty() || name == shown => (shown.to_owned(), String::new()),
            shown => (name, shown.to_owned()),
        };
        let checkable = matches!(role.as_str(), "checkbox" | "radio" | "switch")
            || matches!(
                self.role.as_str(),
                "toggle button" | "check menu item" | "radio menu item"
            );
        Element {
            clickable: editable
                || is_pressable_role(&self.role)
                || matches!(self.first_action.as_str(), "click" | "press" | "jump"),
            enabled: states.has(ENABLED) || states.has(SENSITIVE),
            focused: states.has(FOCUSED) || states.has(ACTIVE),
            checked: checkable.then_some(states.has(CHECKED) || states.has(PRESSED)),
            password: self.is_password(),
            description: self.description,
            id: self.id,
            url: self.url,
            bounds: self.bounds,
            editable,
            role,
            text,
            value,
            ..Element::default()
        }
    }
}

pub fn is_pressable_role(role: &str) -> bool {
    is_pressable(&common_role(role))
}

/// The name that the role has on every platform.
fn common_role(role: &str) -> String {
    let common = match role {
        "push button" | "toggle button" | "push button menu" => "button",
        "text" | "entry" | "password text" | "spin button" => "textbox",
        "label" | "static" | "paragraph" => "text",
        "radio button" => "radio",
        "check menu item" | "radio menu item" => "menuitem",
        "page tab" => "tab",
        "page tab list" => "tablist",
        "list box" => "list",
        "table cell" => "cell",
        "table row" => "row",
        "frame" => "window",
        "alert" | "file chooser" => "dialog",
        "icon" => "image",
        "document web" | "document frame" => "document",
        "scroll pane" => "scrollview",
        "filler" | "panel" | "section" => "group",
        other => other,
    };
    common.replace(' ', "")
}

//! Turns what AT-SPI says of an object into an element.

use std::collections::HashMap;

use tapfleet_protocol::{Details, Element, Range, Rect, Widget};

use super::states::{State, States};
use crate::desktop::is_pressable;

/// Stands in a text for each child object.
pub const EMBEDDED_OBJECT: char = '\u{fffc}';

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
    pub is_web: bool,
    pub takes_text: bool,
    pub has_value: bool,
    /// Those of a web page's element.
    pub attributes: HashMap<String, String>,
    /// Where a slider or a spin button stands.
    pub number: Option<f64>,
    pub range: Option<Range>,
    /// A combo box's option.
    pub chosen: Option<String>,
}

impl Accessible {
    pub fn is_password(&self) -> bool {
        self.role == "password text"
    }

    pub fn into_element(self) -> Element {
        let (role, states) = (self.common_role(), self.states);
        let editable = self.is_editable(&role);
        let (text, value) = self.text_and_value(&role, editable);
        let checkable = matches!(role.as_str(), "checkbox" | "radio" | "switch")
            || matches!(
                self.role.as_str(),
                "toggle button" | "check menu item" | "radio menu item"
            );
        let is_read_only = role == "textbox" && !editable && states.has(State::ReadOnly);
        let id = match self.id.as_str() {
            _ if self.is_sheet_cell() => self.name.clone(),
            "" => self.attribute("id").to_owned(),
            id => id.to_owned(),
        };

        Element {
            clickable: editable
                || is_pressable(&role)
                || matches!(self.first_action.as_str(), "click" | "press" | "jump"),
            // Chromium calls a read-only field disabled, though a tap on it may open a calendar.
            enabled: states.is_enabled() || (is_read_only && states.has(State::Focusable)),
            focused: states.has(State::Focused) || states.has(State::Active),
            checked: checkable.then_some(states.has(State::Checked) || states.has(State::Pressed)),
            password: self.is_password(),
            details: Details {
                widget: self.widget(),
                is_selected: states.has(State::Selected),
                is_multiline: states.has(State::MultiLine),
                is_mixed: states.has(State::Indeterminate),
                is_read_only,
                hint: self.attribute("placeholder").to_owned(),
                range: self.range,
                ..Details::default()
            },
            description: self.description,
            url: self.url,
            bounds: self.bounds,
            id,
            editable,
            role,
            text,
            value,
            ..Element::default()
        }
    }

    fn attribute(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }

    fn common_role(&self) -> String {
        match (self.role.as_str(), self.attribute("text-input-type")) {
            // Firefox's field for a time.
            ("panel", "time") => "dateeditor".to_owned(),
            (role, _) => common_role(role),
        }
    }

    fn widget(&self) -> Option<Widget> {
        Some(match self.role.as_str() {
            "alert" | "notification" => Widget::Alert,
            "file chooser" => Widget::FileDialog,
            "list box" => Widget::ListBox,
            "spin button" if self.is_web && self.attribute("text-input-type").is_empty() => {
                Widget::DatePart
            }
            "spin button" => Widget::Spinner,
            _ => return None,
        })
    }

    /// It is named after its address, such as `B2`.
    fn is_sheet_cell(&self) -> bool {
        self.role == "table cell" && self.has_value && !self.is_web
    }

    /// Keys go to a grid's editor, and to a date's parts. Qt does not mark its spin boxes.
    fn is_editable(&self, role: &str) -> bool {
        let takes_no_keys = matches!(
            role,
            "cell" | "table" | "documentspreadsheet" | "dateeditor"
        );
        let is_spin_box = self.role == "spin button" && self.takes_text && !self.is_web;
        (self.states.has(State::Editable) && !takes_no_keys) || is_spin_box
    }

    fn text_and_value(&self, role: &str, editable: bool) -> (String, String) {
        let (name, content) = (
            self.name.trim().to_owned(),
            self.content.replace(EMBEDDED_OBJECT, ""),
        );
        // Browsers keep single precision.
        let number = || {
            self.number
                .map(|number| (number as f32).to_string())
                .unwrap_or_default()
        };
        match (role, content.trim()) {
            ("slider", _) => (name, number()),
            ("dateeditor", _) => (name, String::new()),
            ("textbox", "") if self.widget() == Some(Widget::DatePart) => {
                match self.attribute("valuetext") {
                    // Chromium pads a number that has been entered.
                    "0" | "" => (name, String::new()),
                    words if words.chars().count() > 2 => (name, number()),
                    shown => (name, shown.to_owned()),
                }
            }
            _ if editable || role == "textbox" => (name, content),
            // GTK and Qt name a combo box after its option.
            ("combobox", _) if !self.is_web => {
                match self.chosen.clone().filter(|it| !it.is_empty()) {
                    Some(chosen) if chosen != name => (name, chosen),
                    _ => (String::new(), name),
                }
            }
            // A page's own select may add its option to its name.
            ("combobox", shown) => {
                let given = [
                    self.chosen.as_deref().unwrap_or_default(),
                    shown,
                    self.attribute("valuetext"),
                ];
                let value = given
                    .into_iter()
                    .find(|it| !it.is_empty())
                    .unwrap_or_default();
                let own = name
                    .strip_suffix(value)
                    .filter(|rest| rest.is_empty() || rest.ends_with(' '));
                let is_native = self.attribute("xml-roles").is_empty();
                (
                    own.filter(|_| !is_native)
                        .unwrap_or(&name)
                        .trim()
                        .to_owned(),
                    value.to_owned(),
                )
            }
            (_, shown) if self.is_sheet_cell() || name.is_empty() || name == shown => {
                (shown.to_owned(), String::new())
            }
            (_, shown) => (name, shown.to_owned()),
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
        "table column header" => "columnheader",
        "table row header" => "rowheader",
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

//! An XCUITest element as an element.

use tapfleet_protocol::{Details, Element, Range, Rect, Widget};

use super::Attributes;

const PRESSABLE: [&str; 10] = [
    "button", "cell", "link", "switch", "checkbox", "radio", "tab", "slider", "menuitem",
    "combobox",
];

pub fn element(node: &Attributes) -> Element {
    let kind = node.tag.trim_start_matches("XCUIElementType");
    let (role, [name, label, value, placeholder]) = (
        role(kind),
        ["name", "label", "value", "placeholderValue"].map(|key| node.text(key)),
    );
    let (editable, checkable) = (
        role == "textbox",
        matches!(role.as_str(), "switch" | "checkbox"),
    );
    let number = |key: &str| node.text(key).parse().unwrap_or(0.0_f64).round();
    let bounds = Rect {
        x: number("x") as i32,
        y: number("y") as i32,
        width: number("width") as u32,
        height: number("height") as u32,
    };
    Element {
        // The application's label is its name, which is nowhere on the screen.
        text: if kind == "Application" {
            ""
        } else if label.is_empty() {
            placeholder
        } else {
            label
        }
        .to_owned(),
        // An empty field gives its placeholder as its value.
        value: if checkable || value == placeholder || (value == label && !editable) {
            ""
        } else {
            value
        }
        .to_owned(),
        // The name is the identifier, or else the label again.
        id: if name == label { "" } else { name }.to_owned(),
        bounds: if node.is_not("visible") {
            Rect::default()
        } else {
            bounds
        },
        // Cross-platform toolkits make their buttons of plain views.
        clickable: editable
            || PRESSABLE.contains(&role.as_str())
            || (kind == "Other" && node.is("accessible")),
        editable,
        enabled: !node.is_not("enabled"),
        password: kind == "SecureTextField",
        checked: checkable.then_some(value == "1"),
        details: Details {
            widget: match kind {
                "PickerWheel" => Some(Widget::PickerWheel),
                "Alert" => Some(Widget::Alert),
                _ => None,
            },
            // WebDriverAgent gives a selected button the value 1, and newer ones list its traits.
            is_selected: node.text("traits").contains("Selected")
                || (kind == "Button" && value == "1"),
            hint: placeholder.to_owned(),
            is_multiline: kind == "TextView",
            range: Range::new(0.0, 100.0).filter(|_| kind == "Slider" && value.ends_with('%')),
            ..Details::default()
        },
        role,
        ..Element::default()
    }
}

fn role(kind: &str) -> String {
    let common = match kind {
        "TextField" | "SecureTextField" | "SearchField" | "TextView" => "textbox",
        "StaticText" => "text",
        "Icon" | "Key" => "button",
        "Toggle" => "switch",
        "RadioButton" => "radio",
        "Table" | "CollectionView" => "list",
        "Alert" | "Sheet" => "dialog",
        "PickerWheel" => "combobox",
        "WebView" => "document",
        "Other" => "group",
        other => other,
    };
    common.to_lowercase()
}

//! The window as XCUITest's XML, which also lists what is scrolled out of sight.

use crate::{
    Fault, Phone,
    page::{Area, Kind, Widget},
    phone::Overlay,
    webdriver::{attribute, dirtied},
};

pub fn xml(phone: &mut Phone) -> String {
    let (mut window, name) = (phone.window(), phone.front().unwrap_or(" "));
    let keyboard = window.children.pop_if(|last| last.kind == Kind::Keyboard);
    let application = format!(r#"name="{name}" label="{name}""#);
    // What is wholly under the keyboard is not visible. The keyboard has a window of its own.
    let open = Area {
        height: keyboard
            .as_ref()
            .map_or(window.area.height, |keyboard| keyboard.area.y),
        ..window.area
    };
    let mut shown = element(&window, open);
    shown.extend(keyboard.map(|keys| {
        tag(
            "XCUIElementTypeWindow",
            "",
            window.area,
            true,
            &element(&keys, window.area),
        )
    }));
    if matches!(
        phone.overlay,
        Some(Overlay::Permission | Overlay::FullControl)
    ) {
        shown = tag("XCUIElementTypeAlert", "", window.area, true, &shown);
    }
    let root = tag(
        "XCUIElementTypeApplication",
        &application,
        window.area,
        true,
        &shown,
    );
    let xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{root}");
    if phone.take_fault(Fault::DirtyTree) {
        dirtied(&xml)
    } else {
        xml
    }
}

pub fn element_type(widget: &Widget) -> &'static str {
    match widget.kind {
        Kind::Window => "XCUIElementTypeWindow",
        Kind::List => "XCUIElementTypeTable",
        Kind::Title | Kind::Text => "XCUIElementTypeStaticText",
        Kind::Button | Kind::Floating | Kind::Action => "XCUIElementTypeButton",
        Kind::TabBar => "XCUIElementTypeTabBar",
        Kind::Keyboard => "XCUIElementTypeKeyboard",
        Kind::Key => "XCUIElementTypeKey",
        Kind::Row => "XCUIElementTypeCell",
        Kind::Icon => "XCUIElementTypeIcon",
        Kind::Switch(_) => "XCUIElementTypeSwitch",
        Kind::Slider(_) => "XCUIElementTypeSlider",
        Kind::Picker => "XCUIElementTypePickerWheel",
        Kind::Field => "XCUIElementTypeTextField",
        Kind::Password => "XCUIElementTypeSecureTextField",
        Kind::Spinner => "XCUIElementTypeActivityIndicator",
        Kind::Canvas | Kind::Drawing | Kind::Sheet | Kind::Video => "XCUIElementTypeOther",
    }
}

fn element(widget: &Widget, viewport: Area) -> String {
    let inner = if widget.kind == Kind::List {
        widget.area.clipped(viewport).unwrap_or_default()
    } else {
        viewport
    };
    let children = widget
        .children
        .iter()
        .filter(|child| child.kind != Kind::Drawing);
    let mut children: String = children.map(|child| element(child, inner)).collect();
    // SwiftUI's switch spans its row, and holds another that has no label.
    if let Kind::Switch(on) = widget.kind {
        let (knob, value) = (widget.knob(), format!(r#"value="{}""#, u8::from(on)));
        children += &tag(
            element_type(widget),
            &value,
            knob,
            knob.clipped(viewport).is_some(),
            "",
        );
    }
    let (text, none) = (widget.text.clone(), String::new());
    let (label, value, placeholder) = match widget.kind {
        _ if widget.is_field() && widget.value.is_empty() => (none, text.clone(), text),
        _ if widget.is_field() => (none, widget.shown_value(), text),
        Kind::Switch(on) => (text, u8::from(on).to_string(), none),
        Kind::Button if widget.is_selected => (text, "1".to_owned(), none),
        Kind::Slider(value) => (text, format!("{value}%"), none),
        Kind::Picker => (none.clone(), text, none),
        Kind::Title | Kind::Text => (text.clone(), text, none),
        _ => (text, none.clone(), none),
    };
    let name = if widget.id.is_empty() || widget.id.contains(':') {
        label.clone()
    } else {
        widget.id.clone()
    };
    let texts = [
        ("name", name),
        ("label", label),
        ("value", value),
        ("placeholderValue", placeholder),
    ];
    let texts = texts.iter().filter(|(_, text)| !text.is_empty());
    let texts: Vec<String> = texts
        .map(|(name, text)| format!(r#"{name}="{}""#, attribute(text)))
        .collect();
    tag(
        element_type(widget),
        &texts.join(" "),
        widget.area,
        widget.area.clipped(viewport).is_some(),
        &children,
    )
}

fn tag(
    kind: &str,
    texts: &str,
    Area {
        x,
        y,
        width,
        height,
    }: Area,
    visible: bool,
    children: &str,
) -> String {
    format!(
        "<{kind} type=\"{kind}\" {texts} enabled=\"true\" visible=\"{visible}\" x=\"{x:.0}\" y=\"{y:.0}\" \
         width=\"{width:.0}\" height=\"{height:.0}\">\n{children}</{kind}>\n"
    )
}

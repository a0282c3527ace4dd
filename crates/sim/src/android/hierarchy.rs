//! The windows as XML, in each tool's own way.

use super::views::{self, View, Window};
use crate::{
    Fault, Phone,
    page::Kind,
    webdriver::{attribute, dirtied},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    /// `uiautomator dump`: every tag is `node`.
    Dump,
    /// The same, but with hints on every version, a slider's value, and two dots for each emoji.
    Helper,
    /// UiAutomator2: every tag is its class, and a toast is listed with no bounds.
    Appium,
}

pub fn xml(phone: &mut Phone, flavour: Flavour, has_all_windows: bool) -> String {
    let has_hints = flavour != Flavour::Dump || phone.spec.api_level >= 34;
    let (windows, rotation) = (
        views::windows(phone, has_all_windows),
        phone.quarter_turns(),
    );
    let hierarchy =
        |nodes: String| format!("<hierarchy rotation=\"{rotation}\">{nodes}</hierarchy>");
    let nodes = |window: &Window| node(&window.root, flavour, has_hints);

    let root = if flavour == Flavour::Dump && has_all_windows {
        let wrapped = |(window, layer): (&Window, u8)| {
            let (bounds, kind) = (bounds(&window.root), window.kind);
            let inner = hierarchy(nodes(window));
            format!(
                r#"<window bounds="{bounds}" id="{}" layer="{layer}" type="{kind}">{inner}</window>"#,
                layer + 40
            )
        };
        let windows: String = windows.iter().zip((0..9).rev()).map(wrapped).collect();
        format!(r#"<displays><display id="0">{windows}</display></displays>"#)
    } else {
        let toast = phone.toast().filter(|_| flavour == Flavour::Appium);
        let toast = toast.map(|text| format!(r#"<android.widget.Toast class="android.widget.Toast" text="{text}" displayed="true"/>"#));
        hierarchy(windows.iter().map(nodes).chain(toast).collect())
    };

    let xml = format!("<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>{root}");
    if phone.take_fault(Fault::DirtyTree) {
        dirtied(&xml)
    } else {
        xml
    }
}

fn node(view: &View, flavour: Flavour, has_hints: bool) -> String {
    let text = match (view.kind, flavour) {
        (Kind::Slider(value), Flavour::Appium | Flavour::Helper) => format!("{value}.0"),
        (_, Flavour::Helper) => view.text.replace(|c: char| c.len_utf16() == 2, ".."),
        _ => view.text.clone(),
    };
    let attributes = [
        ("text", text),
        ("resource-id", view.id.clone()),
        ("class", view.class.to_owned()),
        ("package", view.package.to_owned()),
        (
            "checkable",
            matches!(view.kind, Kind::Switch(_)).to_string(),
        ),
        ("checked", (view.kind == Kind::Switch(true)).to_string()),
        ("clickable", view.is_clickable.to_string()),
        ("enabled", "true".to_owned()),
        ("focused", view.is_focused.to_string()),
        ("scrollable", (view.kind == Kind::List).to_string()),
        ("password", (view.kind == Kind::Password).to_string()),
        ("selected", view.is_selected.to_string()),
        ("bounds", bounds(view)),
        ("hint", view.hint.clone()),
    ];
    let is_given = |(name, value): &&(&str, String)| {
        (flavour != Flavour::Appium || !value.is_empty()) && (has_hints || *name != "hint")
    };
    let attributes = attributes.iter().filter(is_given);
    let attributes: String = attributes
        .map(|(name, value)| format!(" {name}=\"{}\"", attribute(value)))
        .collect();

    let children: String = view
        .children
        .iter()
        .map(|child| node(child, flavour, has_hints))
        .collect();
    let tag = if flavour == Flavour::Appium {
        view.class
    } else {
        "node"
    };
    format!("<{tag}{attributes}>{children}</{tag}>")
}

fn bounds(
    View {
        bounds: [left, top, right, bottom],
        ..
    }: &View,
) -> String {
    format!("[{left},{top}][{right},{bottom}]")
}

//! The window as Android's XML, which leaves out what is scrolled out of sight and clips the rest. The keyboard is
//! another window, and so is not in it.

use crate::{
    Fault, Phone,
    page::{Area, Kind, Widget},
    webdriver::{attribute, dirtied},
};

pub const HOME_SCREEN: &str = "com.android.launcher3";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    /// `uiautomator dump`: every tag is `node`.
    Dump,
    /// UiAutomator2: every tag is its class.
    Appium,
}

struct Writer {
    flavour: Flavour,
    package: &'static str,
    density: f64,
    misplaces_buttons: bool,
    has_hints: bool,
}

pub fn xml(phone: &mut Phone, flavour: Flavour) -> String {
    let misplaces_buttons = phone.take_fault(Fault::EmptyBounds);
    let writer = Writer {
        flavour,
        misplaces_buttons,
        has_hints: flavour == Flavour::Appium || phone.spec.api_level >= 34,
        package: phone.front_id().unwrap_or(HOME_SCREEN),
        density: phone.density(),
    };
    let (window, rotation) = (phone.window(), u8::from(phone.is_sideways));
    let nodes = writer.node(&window, window.area);
    let xml = format!(
        "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation=\"{rotation}\">{nodes}</hierarchy>"
    );
    if phone.take_fault(Fault::DirtyTree) {
        dirtied(&xml)
    } else {
        xml
    }
}

impl Writer {
    fn node(&self, widget: &Widget, viewport: Area) -> String {
        let Some(area) = widget
            .area
            .clipped(viewport)
            .filter(|_| !matches!(widget.kind, Kind::Drawing | Kind::Keyboard))
        else {
            return String::new();
        };
        let class = match widget.kind {
            Kind::Window | Kind::TabBar | Kind::Sheet => "android.widget.FrameLayout",
            Kind::List => "androidx.recyclerview.widget.RecyclerView",
            Kind::Title | Kind::Text | Kind::Icon => "android.widget.TextView",
            Kind::Button => "android.widget.Button",
            Kind::Row => "android.widget.LinearLayout",
            Kind::Switch(_) => "android.widget.Switch",
            Kind::Field | Kind::Password => "android.widget.EditText",
            Kind::Slider(_) => "android.widget.SeekBar",
            Kind::Picker => "android.widget.Spinner",
            Kind::Floating => "android.widget.ImageButton",
            Kind::Canvas | Kind::Drawing | Kind::Keyboard | Kind::Key => "android.view.View",
        };
        let density = if self.misplaces_buttons && widget.kind == Kind::Button {
            0.0
        } else {
            self.density
        };
        let [left, top, right, bottom] =
            [area.x, area.y, area.x + area.width, area.y + area.height]
                .map(|at| (at * density).round());
        let id = if widget.id.is_empty() || widget.id.contains(':') {
            widget.id.clone()
        } else {
            format!("{}:id/{}", self.package, widget.id)
        };
        let attributes = [
            // An empty field gives its hint as its text.
            (
                "text",
                match widget.kind {
                    // Only Appium's server tells where a slider stands.
                    Kind::Slider(value) if self.flavour == Flavour::Appium => format!("{value}.0"),
                    Kind::Slider(_) | Kind::Picker => String::new(),
                    _ if widget.value.is_empty() => widget.text.clone(),
                    _ => widget.shown_value(),
                },
            ),
            ("resource-id", id),
            ("class", class.to_owned()),
            ("package", self.package.to_owned()),
            (
                "checkable",
                matches!(widget.kind, Kind::Switch(_)).to_string(),
            ),
            ("checked", (widget.kind == Kind::Switch(true)).to_string()),
            ("clickable", widget.is_clickable().to_string()),
            ("enabled", "true".to_owned()),
            ("focused", widget.focused.to_string()),
            ("scrollable", (widget.kind == Kind::List).to_string()),
            ("password", (widget.kind == Kind::Password).to_string()),
            ("bounds", format!("[{left},{top}][{right},{bottom}]")),
            (
                "hint",
                if widget.is_field() {
                    widget.text.clone()
                } else {
                    String::new()
                },
            ),
        ];
        let given = attributes
            .iter()
            .filter(|(_, value)| self.flavour == Flavour::Dump || !value.is_empty());
        let given = given.filter(|(name, _)| self.has_hints || *name != "hint");
        let attributes: String = given
            .map(|(name, value)| format!(" {name}=\"{}\"", attribute(value)))
            .collect();
        let chosen = (widget.kind == Kind::Picker).then(|| Widget {
            kind: Kind::Text,
            id: "android:id/text1".to_owned(),
            ..widget.clone()
        });
        let children: String = widget
            .children
            .iter()
            .chain(&chosen)
            .map(|child| self.node(child, area))
            .collect();
        let tag = if self.flavour == Flavour::Dump {
            "node"
        } else {
            class
        };
        format!("<{tag}{attributes}>{children}</{tag}>")
    }
}

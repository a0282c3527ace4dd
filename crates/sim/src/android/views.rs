//! The windows as Android's accessibility gives them: without what is scrolled out of sight, and the rest clipped.

use crate::{
    Fault, Phone,
    page::{Area, Kind, STATUS_BAR, Widget},
};

pub const HOME_SCREEN: &str = "com.android.launcher3";
const SYSTEM_UI: &str = "com.android.systemui";

pub struct View {
    pub class: &'static str,
    /// An empty field gives its hint as its text.
    pub text: String,
    pub hint: String,
    pub id: String,
    pub package: &'static str,
    /// Left, top, right and bottom, in the pixels of input.
    pub bounds: [f64; 4],
    pub kind: Kind,
    pub is_clickable: bool,
    pub is_focused: bool,
    pub is_selected: bool,
    pub children: Vec<View>,
}

pub struct Window {
    pub kind: &'static str,
    pub root: View,
}

struct Reader {
    package: &'static str,
    density: f64,
    misplaces_buttons: bool,
    /// What is wholly below this counts as out of sight.
    covered_from: f64,
}

/// The window of the app, or with `all` every window, the topmost first.
///
/// Only for a client that asks for all does Android work out that the keyboard hides a view, and leave that out.
pub fn windows(phone: &mut Phone, all: bool) -> Vec<Window> {
    let (mut app, screen) = (phone.window(), phone.screen());
    let keyboard = app
        .children
        .pop_if(|last| last.kind == Kind::Keyboard)
        .filter(|_| all);
    let covered_from = keyboard
        .as_ref()
        .map_or(f64::MAX, |keyboard| keyboard.area.y);
    let misplaces_buttons = phone.take_fault(Fault::EmptyBounds);
    let window = |kind, package, widget: &Widget, covered_from| {
        let reader = Reader {
            package,
            density: phone.density(),
            misplaces_buttons,
            covered_from,
        };
        reader
            .view(widget, screen)
            .map(|root| Window { kind, root })
    };

    let holding = |id: &str, area: Area, children: Vec<Widget>| Widget {
        area,
        children,
        ..Widget::new(Kind::Window, id, "")
    };
    let bar = Area {
        height: STATUS_BAR,
        ..screen
    };
    let clock = Widget {
        area: Area { width: 60.0, ..bar },
        ..Widget::new(Kind::Text, "clock", "9:41")
    };
    let bar = Some(holding("status_bar", bar, vec![clock])).filter(|_| all);
    let keyboard = keyboard.map(|keys| {
        holding(
            "",
            keys.area,
            vec![holding("android:id/inputArea", keys.area, keys.children)],
        )
    });
    let package = if phone.shows_notifications() {
        SYSTEM_UI
    } else {
        phone.front_id().unwrap_or(HOME_SCREEN)
    };
    [
        bar.and_then(|bar| window("TYPE_SYSTEM", SYSTEM_UI, &bar, f64::MAX)),
        keyboard.and_then(|keys| {
            window(
                "TYPE_INPUT_METHOD",
                "com.android.inputmethod.latin",
                &keys,
                f64::MAX,
            )
        }),
        window("TYPE_APPLICATION", package, &app, covered_from),
    ]
    .into_iter()
    .flatten()
    .collect()
}

impl View {
    /// It, and all inside it.
    pub fn flattened(&self) -> Vec<&View> {
        [self]
            .into_iter()
            .chain(self.children.iter().flat_map(View::flattened))
            .collect()
    }
}

impl Reader {
    fn view(&self, widget: &Widget, viewport: Area) -> Option<View> {
        let area = widget.area.clipped(viewport);
        let area =
            area.filter(|area| widget.kind != Kind::Drawing && area.y < self.covered_from)?;
        let density = if self.misplaces_buttons && widget.kind == Kind::Button {
            0.0
        } else {
            self.density
        };
        let chosen = (widget.kind == Kind::Picker).then(|| Widget {
            kind: Kind::Text,
            id: "android:id/text1".to_owned(),
            ..widget.clone()
        });

        Some(View {
            class: class(widget.kind),
            text: match widget.kind {
                Kind::Slider(_) | Kind::Picker => String::new(),
                _ if widget.value.is_empty() => widget.text.clone(),
                _ => widget.shown_value(),
            },
            hint: if widget.is_field() {
                widget.text.clone()
            } else {
                String::new()
            },
            id: match widget.id.is_empty() || widget.id.contains(':') {
                true => widget.id.clone(),
                false => format!("{}:id/{}", self.package, widget.id),
            },
            package: self.package,
            bounds: [area.x, area.y, area.x + area.width, area.y + area.height]
                .map(|at| (at * density).round()),
            kind: widget.kind,
            is_clickable: widget.is_clickable(),
            is_focused: widget.focused,
            is_selected: widget.is_selected,
            children: widget
                .children
                .iter()
                .chain(&chosen)
                .filter_map(|child| self.view(child, area))
                .collect(),
        })
    }
}

pub fn class(kind: Kind) -> &'static str {
    match kind {
        Kind::Window | Kind::TabBar | Kind::Sheet => "android.widget.FrameLayout",
        Kind::List => "androidx.recyclerview.widget.RecyclerView",
        Kind::Title | Kind::Text | Kind::Icon => "android.widget.TextView",
        Kind::Button => "android.widget.Button",
        Kind::Row => "android.widget.LinearLayout",
        Kind::Switch(_) => "android.widget.Switch",
        Kind::Field | Kind::Password => "android.widget.EditText",
        Kind::Slider(_) => "android.widget.SeekBar",
        Kind::Picker => "android.widget.Spinner",
        Kind::Floating | Kind::Action => "android.widget.ImageButton",
        Kind::Spinner => "android.widget.ProgressBar",
        Kind::Canvas | Kind::Drawing | Kind::Keyboard | Kind::Key | Kind::Video => {
            "android.view.View"
        }
    }
}

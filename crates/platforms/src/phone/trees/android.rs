//! An Android view as an element. Both of Android's formats have the same attributes.

use tapfleet_protocol::{Details, Element, Rect};
use tapfleet_screen::{fold, id_words};

use super::Attributes;

/// By how a class's name ends, the more particular first.
const ROLES: [(&str, &[&str]); 13] = [
    (
        "textbox",
        &["EditText", "AutoCompleteTextView", "SearchAutoComplete"],
    ),
    ("radio", &["RadioButton"]),
    (
        "switch",
        &["Switch", "SwitchCompat", "SwitchMaterial", "ToggleButton"],
    ),
    ("checkbox", &["CheckBox", "CheckedTextView"]),
    ("button", &["Button"]),
    ("text", &["TextView"]),
    ("image", &["ImageView", "Image"]),
    ("list", &["RecyclerView", "ListView", "GridView"]),
    ("scrollview", &["ScrollView", "ViewPager"]),
    ("slider", &["SeekBar"]),
    ("progressbar", &["ProgressBar"]),
    ("combobox", &["Spinner"]),
    ("document", &["WebView"]),
];

pub fn element(view: &Attributes) -> Element {
    let class = Some(view.text("class"))
        .filter(|class| !class.is_empty())
        .unwrap_or(&view.tag);
    let role = ROLES
        .iter()
        .find(|(_, endings)| endings.iter().any(|ending| class.ends_with(ending)));
    let role = role.map_or(
        if view.is("scrollable") {
            "scrollview"
        } else {
            "group"
        },
        |(role, _)| role,
    );
    let (shown, hint, editable) = (view.text("text"), view.text("hint"), role == "textbox");
    // An empty field gives its hint as its text.
    let hint = if editable && shows_hint(view) {
        shown
    } else {
        hint
    };
    let (text, value) = if editable {
        (hint, if shown == hint { "" } else { shown })
    } else {
        // Appium gives a slider's position as its text.
        if role == "slider" {
            ("", shown)
        } else {
            (shown, "")
        }
    };
    Element {
        role: role.to_owned(),
        text: text.to_owned(),
        value: value.to_owned(),
        description: view.text("content-desc").to_owned(),
        id: view.text("resource-id").to_owned(),
        bounds: bounds(view.text("bounds"))
            .filter(|_| !view.is_not("displayed"))
            .unwrap_or_default(),
        clickable: editable
            || view.is("clickable")
            || view.is("long-clickable")
            || view.is("checkable"),
        editable,
        enabled: !view.is_not("enabled"),
        focused: view.is("focused"),
        password: view.is("password"),
        checked: view.is("checkable").then(|| view.is("checked")),
        details: Details {
            is_selected: view.is("selected"),
            is_multiline: view.is("multiline"),
            ..Details::default()
        },
        ..Element::default()
    }
}

pub fn is_field_class(class: &str) -> bool {
    let (_, endings) = ROLES[0];
    endings.iter().any(|ending| class.ends_with(ending))
}

/// The helper's tree has two dots for each emoji. `whole` has the true texts, with their places.
pub fn with_whole_texts(mut element: Element, whole: &[(Rect, String)]) -> Element {
    let middle = element.bounds.center();
    for (_, text) in whole.iter().filter(|(place, _)| place.contains(middle)) {
        let dotted = text.replace(|c: char| c.len_utf16() == 2, "..");
        let own = [
            &mut element.text,
            &mut element.value,
            &mut element.description,
        ];
        own.into_iter()
            .filter(|own| **own == dotted)
            .for_each(|own| own.clone_from(text));
    }
    element
}

/// Older dumps have no `hint`. There a text that names its field is taken for one, as "Email" is in `emailEdit`.
///
/// The phone itself is asked for the hint of the field that has the focus.
fn shows_hint(field: &Attributes) -> bool {
    if field.has("showing-hint") || field.has("hint") || field.is("focused") {
        return field.is("showing-hint");
    }
    let (shown, id) = (
        fold(field.text("text")),
        id_words(field.text("resource-id")),
    );
    let is_described = shown == fold(field.text("content-desc")) && !field.is("password");
    shown.contains(char::is_alphabetic)
        && (is_described || format!(" {id} ").contains(&format!(" {shown} ")))
}

/// `[left,top][right,bottom]`. Views that are scrolled away can have their corners the wrong way round.
pub fn bounds(text: &str) -> Option<Rect> {
    let mut numbers = text
        .split(['[', ']', ','])
        .filter(|part| !part.is_empty())
        .map(|part| part.trim().parse::<i32>().ok());
    let (x, y, right, bottom) = (
        numbers.next()??,
        numbers.next()??,
        numbers.next()??,
        numbers.next()??,
    );
    (x < right && y < bottom).then(|| Rect {
        x,
        y,
        width: right.abs_diff(x),
        height: bottom.abs_diff(y),
    })
}

//! Elements from the accessibility API, through xa11y.
//!
//! Each call makes its own provider, since one keeps every element that it has seen.

use std::collections::BTreeSet;

use tapfleet_protocol::{Element, Rect};
use tapfleet_screen::Node;
use xa11y_core::{ElementData, Provider, Role, ShellSurfaceKind, Toggled};
use xa11y_macos::MacOSProvider;

use crate::{
    Result,
    desktop::{MOST_DEPTH, MOST_ELEMENTS, is_pressable},
    native::{AppWindow, host::cannot},
};

pub fn elements(shown: &[AppWindow]) -> Result<Vec<Node>> {
    let provider = MacOSProvider::new().map_err(cannot("read elements"))?;
    let (mut roots, mut seen, front) = (
        Vec::new(),
        BTreeSet::new(),
        shown.last().and_then(|window| window.pid),
    );
    for process in shown
        .iter()
        .rev()
        .filter_map(|window| window.pid)
        .filter(|process| seen.insert(*process))
    {
        match windows_of(&provider, process) {
            Ok(windows) => roots.extend(
                windows
                    .into_iter()
                    .filter(|window| window.states.minimized != Some(true)),
            ),
            // Leaving out the application in front would make its elements seem gone. Others may hang unnoticed.
            Err(error) if Some(process) == front => {
                return Err(cannot("read the application in front")(error));
            }
            Err(_) => {}
        }
    }
    let bars = provider
        .list_shell_surfaces()
        .unwrap_or_default()
        .into_iter();
    roots.extend(
        bars.filter(|(kind, _)| *kind != ShellSurfaceKind::Desktop)
            .map(|(_, bar)| bar),
    );
    let mut budget = MOST_ELEMENTS;
    Ok(roots
        .into_iter()
        .filter_map(|root| node(&provider, root, 0, &mut budget))
        .collect())
}

pub fn activate(window: &AppWindow) -> Result<()> {
    let raise = || {
        let provider = MacOSProvider::new()?;
        let windows = windows_of(&provider, window.pid.unwrap_or_default())?;
        let own = windows
            .iter()
            .find(|own| own.name.as_ref() == Some(&window.title))
            .or(windows.first());
        own.map(|own| provider.activate(own)).transpose()
    };
    let raising = "bring the application to the front";
    raise()
        .map_err(cannot(raising))?
        .ok_or("it runs without a window: terminate it first")
        .map_err(cannot(raising))
}

fn windows_of(provider: &MacOSProvider, process: u32) -> xa11y_core::Result<Vec<ElementData>> {
    provider.app_windows(&provider.app_by_pid(process)?)
}

fn node(
    provider: &MacOSProvider,
    own: ElementData,
    depth: usize,
    budget: &mut usize,
) -> Option<Node> {
    *budget = budget.checked_sub(1)?;
    let element = element(&own);
    // A menu that is closed has its items, but no size.
    if depth > MOST_DEPTH || (own.role == Role::Menu && element.bounds.area() == 0) {
        return None;
    }
    let children = provider
        .get_children(Some(&own))
        .unwrap_or_default()
        .into_iter();
    Some(Node {
        element,
        children: children
            .filter_map(|child| node(provider, child, depth + 1, budget))
            .collect(),
    })
}

fn element(own: &ElementData) -> Element {
    let is = |kind: &str| {
        ["ax_role", "ax_subrole"]
            .iter()
            .any(|key| own.raw.get(*key).is_some_and(|raw| raw == kind))
    };
    let role = if is("AXScrollArea") {
        "scrollview".to_owned()
    } else {
        common_role(own.role)
    };
    let (name, content) = (
        own.name.clone().unwrap_or_default(),
        own.value.clone().unwrap_or_default(),
    );
    // A label's words are its value.
    let is_label = own.role == Role::StaticText && (name.is_empty() || name == content);
    let (text, value) = if is_label {
        (content, String::new())
    } else {
        (name, content)
    };
    let bounds = own.bounds.map(|own| Rect {
        x: own.x,
        y: own.y,
        width: own.width,
        height: own.height,
    });
    Element {
        clickable: own.states.editable
            || is_pressable(&role)
            || own.actions.iter().any(|action| action == "press"),
        editable: own.states.editable,
        enabled: own.states.enabled,
        focused: own.states.focused,
        checked: own.states.checked.map(|state| state == Toggled::On),
        password: is("AXSecureTextField"),
        description: own.description.clone().unwrap_or_default(),
        id: own.stable_id.clone().unwrap_or_default(),
        bounds: bounds.unwrap_or_default(),
        role,
        text,
        value,
        ..Element::default()
    }
}

/// The name that the role has on every platform.
fn common_role(role: Role) -> String {
    let common = match role {
        Role::TextField | Role::TextArea | Role::SpinButton => "textbox",
        Role::StaticText => "text",
        Role::RadioButton => "radio",
        Role::TabGroup => "tablist",
        Role::TableCell => "cell",
        Role::TableRow => "row",
        Role::Alert => "dialog",
        Role::WebArea => "document",
        Role::Unknown | Role::SplitGroup => "group",
        other => other.to_snake_case(),
    };
    common.replace('_', "")
}

//! What the element trees of all desktops have in common.

/// Bounds for a spreadsheet's million cells, and for a tree that contains itself.
pub const MOST_ELEMENTS: usize = 20_000;
pub const MOST_DEPTH: usize = 128;

pub fn is_pressable(role: &str) -> bool {
    let pressable = [
        "button", "checkbox", "radio", "switch", "link", "menu", "menuitem", "tab", "listitem",
        "combobox", "cell", "slider",
    ];
    pressable.contains(&role)
}

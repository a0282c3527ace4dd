use serde_json::{Value, json};
use tapfleet_protocol::{ElementFilter, ElementQuery, Size};

use super::{Purpose::*, words::id_words, *};
use crate::Node;

/// A leaf of 100x20 pixels at a column and a row.
fn leaf(role: &str, text: &str, column: i32, row: i32) -> Node {
    let element = Element {
        role: role.into(),
        text: text.into(),
        bounds: Rect { x: column * 100, y: row * 20, width: 100, height: 20 },
        clickable: matches!(role, "button" | "checkbox" | "textbox" | "row"),
        editable: role == "textbox",
        enabled: true,
        ..Element::default()
    };
    Node { element, children: vec![] }
}

fn with(mut node: Node, change: impl FnOnce(&mut Element)) -> Node {
    change(&mut node.element);
    node
}

fn parent(node: Node, children: Vec<Node>) -> Node {
    Node { children, ..with(node, |element| element.bounds.width = 400) }
}

fn screen() -> Tree {
    let roots = vec![
        leaf("text", "Wi-Fi", 0, 0),
        parent(leaf("row", "Wi-Fi", 0, 1), vec![leaf("text", "Wi-Fi", 1, 1)]),
        with(leaf("button", "", 0, 2), |e| e.id = "com.app:id/btnBottomSend".into()),
        with(leaf("button", "", 0, 3), |e| e.description = "Search".into()),
        leaf("button", "Search history", 0, 4),
        with(leaf("button", "Save", 0, 5), |e| e.enabled = false),
        leaf("button", "Save as", 0, 6),
        with(leaf("text", "Unpaid", 0, 7), |e| e.id = "paid".into()),
        with(leaf("button", "Ghost", 0, 8), |e| e.bounds.height = 0),
        leaf("button", "Far away", 0, 900),
        parent(leaf("group", "Tea", 0, 10), vec![leaf("button", "Add", 1, 10)]),
        parent(leaf("group", "Milk", 0, 11), vec![leaf("button", "Add", 1, 11)]),
        leaf("button", "Name", 0, 12),
        leaf("textbox", "", 3, 12),
        with(leaf("textbox", "Name", 1, 12), |e| e.value = "Zoe\u{308}".into()),
        with(leaf("checkbox", "Option", 0, 13), |e| e.checked = Some(false)),
        with(leaf("checkbox", "Option", 0, 14), |e| e.checked = Some(true)),
        parent(with(leaf("button", "", 0, 15), |e| e.enabled = false), vec![leaf("text", "Pay", 1, 15)]),
        with(leaf("textbox", "PIN", 0, 16), |e| (e.password, e.value) = (true, "1234".into())),
    ];
    Tree::new(roots, Size { width: 400, height: 400 })
}

/// The column and the row of what was found, or the miss.
fn find(target: Value, purpose: Purpose) -> Result<(i32, i32), String> {
    let target: Target = serde_json::from_value(target).unwrap();
    screen()
        .find(&target, purpose)
        .map(|found| (found.bounds.x / 100, found.bounds.y / 20))
        .map_err(|miss| miss.to_string())
}

#[test]
fn targets_find_their_element() {
    for (target, purpose, expected) in [
        (json!({"text": " wi-fi"}), Input, (1, 1)),
        (json!({"text": "Wi-Fi"}), Look, (0, 0)),
        (json!({"text": "send"}), Input, (0, 2)),
        (json!({"text": "Bottom Send"}), Input, (0, 2)),
        (json!({"id": "btnbottomsend"}), Check, (0, 2)),
        (json!({"id": "com.app:id/btnBottomSend"}), Check, (0, 2)),
        (json!({"text": "search"}), Input, (0, 3)),
        (json!({"text": "history"}), Input, (0, 4)),
        (json!({"text": "Save"}), Check, (0, 5)),
        (json!({"text": "Save", "enabled": true}), Input, (0, 6)),
        (json!({"text": "paid", "match": "contains"}), Check, (0, 7)),
        (json!({"text": "^un.*d$", "match": "regex"}), Check, (0, 7)),
        (json!({"text": "Add"}), Input, (1, 10)),
        (json!({"text": "Add", "index": 1}), Input, (1, 11)),
        (json!({"text": "Add", "within": {"text": "Milk"}}), Input, (1, 11)),
        (json!({"text": "Add", "below": {"text": "Tea"}}), Input, (1, 11)),
        (json!({"text": "Name"}), Input, (0, 12)),
        (json!({"text": "Name"}), Typing, (1, 12)),
        (json!({"text": "ZOË"}), Check, (1, 12)),
        (json!({"role": "Text Box", "right_of": {"text": "Name", "role": "button"}}), Typing, (1, 12)),
        (json!({"text": "Option", "checked": true}), Check, (0, 14)),
        (json!({"x": 150, "y": 25}), Look, (1, 1)),
        (json!({"element": 2}), Input, (1, 1)),
    ] {
        assert_eq!(find(target.clone(), purpose), Ok(expected), "{target} for {purpose:?}");
    }
}

#[test]
fn misses_say_why() {
    for (target, purpose, expected) in [
        (json!({"text": "Paid"}), Check, r#"no element matches "Paid""#),
        (json!({"text": "Serch"}), Input, r#"nearest: button "Search", button "Search history""#),
        (json!({"text": "end"}), Input, "no element matches"),
        (json!({"text": ""}), Input, "no element matches"),
        (json!({"text": "Ghost"}), Input, "no element matches"),
        (json!({"text": "Far away"}), Check, "no element matches"),
        (json!({"text": "1234"}), Check, "no element matches"),
        (json!({"text": "Save"}), Input, r#""Save" is disabled"#),
        (json!({"text": "Pay"}), Input, r#""Pay" is disabled"#),
        (json!({"text": "Add", "index": 2}), Input, "past the last of 2 matches"),
        (json!({"text": "Add", "within": {"text": "Coffee"}}), Input, r#"no element matches "Coffee""#),
        (json!({"element": 999}), Input, "no element matches element 999"),
    ] {
        let miss = find(target.clone(), purpose).unwrap_err();
        assert!(miss.contains(expected), "{target} for {purpose:?}: {miss}");
    }
}

#[test]
fn ids_split_at_case_changes_and_separators() {
    assert_eq!(id_words("com.app:id/btnBottomSend"), "btn bottom send");
    assert_eq!(id_words("open_URLField-2"), "open url field 2");
}

#[test]
fn lists_filter_by_keyword_and_kind() {
    let count = |keyword: &str, filter: ElementFilter| {
        screen()
            .list(&ElementQuery { keyword: Some(keyword.into()), filter: Some(filter), ..ElementQuery::default() })
            .len()
    };
    assert_eq!(count("WI-FI", ElementFilter::Useful), 3);
    assert_eq!(count("WI-FI", ElementFilter::Clickable), 1);
    assert_eq!((count("ghost", ElementFilter::Useful), count("ghost", ElementFilter::All)), (0, 1));
}

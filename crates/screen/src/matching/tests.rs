use tapfleet_protocol::Rect;

use serde_json::{Value, json};
use tapfleet_protocol::{ElementFilter, ElementQuery, Size};

use super::{Purpose::*, *};
use crate::{Node, id_words};

/// A leaf of 100x20 pixels at a column and a row.
fn leaf(role: &str, text: &str, column: i32, row: i32) -> Node {
    let element = Element {
        role: role.into(),
        text: text.into(),
        bounds: Rect {
            x: column * 100,
            y: row * 20,
            width: 100,
            height: 20,
        },
        clickable: matches!(role, "button" | "checkbox" | "textbox" | "row"),
        editable: role == "textbox",
        enabled: true,
        ..Element::default()
    };
    Node {
        element,
        children: vec![],
    }
}

fn with(mut node: Node, change: impl FnOnce(&mut Element)) -> Node {
    change(&mut node.element);
    node
}

fn parent(node: Node, children: Vec<Node>) -> Node {
    Node {
        children,
        ..with(node, |element| element.bounds.width = 400)
    }
}

fn screen() -> Tree {
    let roots = vec![
        leaf("text", "Wi-Fi", 0, 0),
        parent(
            leaf("row", "Wi-Fi", 0, 1),
            vec![leaf("text", "Wi-Fi", 1, 1)],
        ),
        with(leaf("button", "", 0, 2), |e| {
            e.id = "com.app:id/btnBottomSend".into()
        }),
        with(leaf("button", "", 0, 3), |e| {
            e.description = "Search".into()
        }),
        leaf("button", "Search history", 0, 4),
        with(leaf("button", "Save", 0, 5), |e| e.enabled = false),
        leaf("button", "Save as", 0, 6),
        with(leaf("text", "Unpaid", 0, 7), |e| e.id = "paid".into()),
        with(leaf("button", "Ghost", 0, 8), |e| e.bounds.height = 0),
        leaf("button", "Far away", 0, 900),
        parent(
            leaf("group", "Tea", 0, 10),
            vec![leaf("button", "Add", 1, 10)],
        ),
        parent(
            leaf("group", "Milk", 0, 11),
            vec![leaf("button", "Add", 1, 11)],
        ),
        leaf("button", "Name", 0, 12),
        leaf("textbox", "", 3, 12),
        with(leaf("textbox", "Name", 1, 12), |e| {
            e.value = "Zoe\u{308}".into()
        }),
        with(leaf("checkbox", "Option", 0, 13), |e| {
            e.checked = Some(false)
        }),
        with(leaf("checkbox", "Option", 0, 14), |e| {
            e.checked = Some(true)
        }),
        parent(
            with(leaf("button", "", 0, 15), |e| e.enabled = false),
            vec![leaf("text", "Pay", 1, 15)],
        ),
        with(leaf("textbox", "PIN", 0, 16), |e| {
            (e.password, e.value) = (true, "1234".into())
        }),
    ];
    Tree::new(
        roots,
        Size {
            width: 400,
            height: 400,
        },
    )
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
        (
            json!({"text": "history", "match": "contains"}),
            Input,
            (0, 4),
        ),
        (json!({"text": "history"}), Read, (0, 4)),
        (json!({"text": "Save"}), Check, (0, 5)),
        (json!({"text": "paid", "match": "contains"}), Check, (0, 7)),
        (json!({"text": "^un.*d$", "match": "regex"}), Check, (0, 7)),
        (json!({"text": "Add"}), Check, (1, 10)),
        (json!({"text": "Add", "index": 0}), Input, (1, 10)),
        (json!({"text": "Add", "index": 1}), Input, (1, 11)),
        (
            json!({"text": "Add", "within": {"text": "Milk"}}),
            Input,
            (1, 11),
        ),
        (
            json!({"text": "Add", "below": {"text": "Tea"}}),
            Input,
            (1, 11),
        ),
        (json!({"text": "Name"}), Input, (0, 12)),
        (json!({"text": "Name"}), Typing, (1, 12)),
        (json!({"text": "ZOË"}), Check, (1, 12)),
        (
            json!({"role": "Text Box", "right_of": {"text": "Name", "role": "button"}}),
            Typing,
            (1, 12),
        ),
        (json!({"text": "Option", "checked": true}), Check, (0, 14)),
        (json!({"x": 150, "y": 25}), Look, (1, 1)),
        (json!({"element": 2}), Input, (1, 1)),
    ] {
        assert_eq!(
            find(target.clone(), purpose),
            Ok(expected),
            "{target} for {purpose:?}"
        );
    }
}

#[test]
fn of_labels_that_differ_only_in_case_the_one_as_written_is_pressed() {
    let keys = vec![leaf("button", "C", 0, 0), leaf("button", "c", 1, 0)];
    let tree = Tree::new(
        keys,
        Size {
            width: 400,
            height: 400,
        },
    );
    for (text, matching) in [("c", None), ("C", None), ("c", Some(Match::Exact))] {
        let target = Target {
            matching,
            ..Target::text(text)
        };
        assert_eq!(tree.find(&target, Input).unwrap().text, text);
    }
    let part = Target {
        matching: Some(Match::Contains),
        ..Target::text("c")
    };
    assert_eq!(tree.find(&part, Input).unwrap().text, "C");
}

#[test]
fn misses_say_why() {
    for (target, purpose, expected) in [
        (
            json!({"text": "Paid"}),
            Check,
            r#"no element matches "Paid""#,
        ),
        (
            json!({"text": "Serch"}),
            Input,
            r#"nearest: button "Search", button "Search history""#,
        ),
        (
            json!({"text": "Save", "enabled": true}),
            Input,
            r#"`match: contains` would take button "Save as""#,
        ),
        (json!({"text": "end"}), Input, "no element matches"),
        (json!({"text": ""}), Input, "no element matches"),
        (json!({"text": "Ghost"}), Input, "no element matches"),
        (json!({"text": "Far away"}), Check, "no element matches"),
        (json!({"text": "1234"}), Check, "no element matches"),
        (json!({"text": "Save"}), Input, r#""Save" is disabled"#),
        (json!({"text": "Pay"}), Input, r#""Pay" is disabled"#),
        (
            json!({"text": "Add"}),
            Input,
            r#"2 elements match "Add" equally well"#,
        ),
        (
            json!({"text": "Add", "index": 2}),
            Input,
            "past the last of 2 matches",
        ),
        (
            json!({"text": "Add", "within": {"text": "Coffee"}}),
            Input,
            r#"no element matches "Coffee""#,
        ),
        (
            json!({"element": 999}),
            Input,
            "no element matches element 999",
        ),
    ] {
        let miss = find(target.clone(), purpose).unwrap_err();
        assert!(miss.contains(expected), "{target} for {purpose:?}: {miss}");
    }
}

/// Whether a target finds the one element of a screen.
fn takes(node: Node, text: &str, purpose: Purpose) -> bool {
    Tree::new(
        vec![node],
        Size {
            width: 400,
            height: 400,
        },
    )
    .find(&Target::text(text), purpose)
    .is_ok()
}

#[test]
fn a_label_is_taken_whole_as_a_person_reads_it() {
    let same = [
        ("Save", "SAVE…"),
        ("Save as…", "Save As..."),
        ("Name", "Name :"),
        ("Sign in", "\u{2066}Sign\u{a0}in\u{2069}"),
        ("Zahlungsart", "Zahlungs\u{ad}art"),
        ("Zahlungsart", "Zahlungs-\nart"),
        ("Don't allow", "Don’t\nallow"),
        ("保存设置", "保存\n设置"),
        ("Orders", "Orders\nTab 2 of 3"),
        ("Ann", "A\nAnn\nann@example.com"),
        ("...", "..."),
    ];
    let other = [
        ("Save", "Save as"),
        ("Save", "Unsaved"),
        ("Save", "Save\nAs…"),
        ("OK", "Bookmarks"),
        ("Allow", "Don't allow"),
        ("Allow", "Don't\nallow"),
        ("Allow", "DON’T\nALLOW"),
        ("Delete", "Delete\naccount"),
        ("Row 3", "Row 30"),
        ("12", "1\n2"),
        (":", "…"),
    ];
    for (cases, expected) in [(same, true), (other, false)] {
        for (text, label) in cases {
            for purpose in [Input, Typing, Check, Look] {
                assert_eq!(
                    takes(leaf("button", label, 0, 0), text, purpose),
                    expected,
                    "{text:?} in {label:?}"
                );
            }
        }
    }
}

#[test]
fn an_id_stands_in_only_for_a_missing_label_and_only_whole() {
    for (text, id, label, expected) in [
        ("Save", "app:id/btn_save", "", true),
        ("Save", "app:id/btn_save_as", "", false),
        ("Save", "app:id/save", "Discard", false),
        (
            "Allow",
            "android:id/permission_allow_foreground_only_button",
            "While using the app",
            false,
        ),
        ("Allow", "dont_allow_button", "", false),
    ] {
        assert_eq!(
            takes(
                with(leaf("button", label, 0, 0), |e| e.id = id.into()),
                text,
                Input
            ),
            expected,
            "{id}"
        );
    }
}

#[test]
fn words_are_absent_only_if_no_label_has_them() {
    for (text, label, shows) in [
        ("Hello", "Hello, Ann", true),
        ("你好", "你好小明", true),
        ("Paid", "Unpaid", false),
    ] {
        assert_eq!(
            takes(leaf("text", label, 0, 0), text, Absence),
            shows,
            "{text} in {label}"
        );
    }
}

#[test]
fn a_rival_does_not_get_the_input_or_the_read() {
    let field = || {
        with(leaf("textbox", "City", 0, 0), |e| {
            (e.value, e.focused) = ("Oslo".into(), true)
        })
    };
    let disabled = with(leaf("button", "Pay", 0, 1), |e| e.enabled = false);
    for (roots, text, purpose, expected) in [
        (
            vec![field(), leaf("text", "Oslo", 0, 1)],
            "Oslo",
            Input,
            "text",
        ),
        (
            vec![field(), leaf("row", "Oslo, Norway", 0, 1)],
            "Oslo",
            Input,
            r#"would take row "Oslo, Norway""#,
        ),
        (
            vec![field(), leaf("row", "Oslo", 0, 1)],
            "Oslo",
            Typing,
            "textbox",
        ),
        (
            vec![
                leaf("text", "Orders", 0, 0),
                leaf("button", "Orders\nTab 2 of 3", 0, 1),
            ],
            "Orders",
            Input,
            "button",
        ),
        (
            vec![leaf("text", "Pay", 0, 0), disabled],
            "Pay",
            Input,
            "is disabled",
        ),
        (
            vec![
                leaf("text", "Total off: 3", 0, 0),
                leaf("text", "Total: 40", 0, 1),
            ],
            "Total",
            Read,
            "or an index",
        ),
    ] {
        let tree = Tree::new(
            roots,
            Size {
                width: 400,
                height: 400,
            },
        );
        let found = tree
            .find(&Target::text(text), purpose)
            .map_or_else(|miss| miss.to_string(), |it| it.role.clone());
        assert!(
            format!("{found};").contains(&format!("{expected};")),
            "{text}: {found}"
        );
    }
}

#[test]
fn an_elements_target_takes_that_element_and_no_namesake() {
    let roots = vec![
        leaf("button", "Delete all", 0, 0),
        leaf("text", "delete all", 0, 1),
        leaf("text", "Tea", 0, 2),
        leaf("button", "Add", 1, 2),
        leaf("button", "Add", 2, 2),
    ];
    let tree = Tree::new(
        roots,
        Size {
            width: 400,
            height: 400,
        },
    );
    let targets: Vec<String> = tree
        .visible()
        .map(|element| tree.target_for(element).unwrap().to_string())
        .collect();
    let expected = [
        r#""Delete all""#,
        r#"text "delete all""#,
        r#""Tea""#,
        r#"button "Add" right of text "Tea""#,
        r#"button "Add" [1]"#,
    ];
    assert_eq!(targets, expected);
}

#[test]
fn a_cell_is_singled_out_by_its_own_row_though_that_caption_stands_elsewhere_too() {
    let row = |key: &str, value: &str, at: i32| {
        let cells = vec![leaf("cell", key, 0, at), leaf("cell", value, 2, at)];
        parent(
            with(leaf("row", "", 0, at), |it| it.clickable = false),
            cells,
        )
    };
    let rows = vec![row("Size", "Large", 1), row("Colour", "Red", 2)];
    let roots = vec![
        leaf("cell", "Colour", 0, 0),
        parent(leaf("table", "", 0, 1), rows),
    ];
    let tree = Tree::new(
        roots,
        Size {
            width: 400,
            height: 400,
        },
    );
    let red = tree.find(&Target::text("Red"), Look).unwrap();
    let cell = Target {
        role: Some("cell".into()),
        ..Target::default()
    };
    assert_eq!(
        tree.singled_out(red, cell, Look).unwrap().to_string(),
        r#"cell right of cell "Colour" within table"#
    );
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
            .list(&ElementQuery {
                keyword: Some(keyword.into()),
                filter: Some(filter),
                ..ElementQuery::default()
            })
            .len()
    };
    assert_eq!(count("WI-FI", ElementFilter::Useful), 3);
    assert_eq!(count("WI-FI", ElementFilter::Clickable), 1);
    assert_eq!(
        (
            count("ghost", ElementFilter::Useful),
            count("ghost", ElementFilter::All)
        ),
        (0, 1)
    );
}

/// The rows, counted from the top, of what a target finds. The first is the one that a step takes.
fn rows_of(target: Value) -> Vec<i32> {
    let (tree, target) = (screen(), serde_json::from_value(target).unwrap());
    let found = tree.find_all(&target, Check).unwrap_or_default();
    found.iter().map(|element| element.bounds.y / 20).collect()
}

#[test]
fn a_target_is_placed_on_any_side_of_its_anchor_or_around_it() {
    for (target, rows) in [
        (
            json!({"text": "Add", "above": {"text": "Name", "role": "button"}}),
            vec![11, 10],
        ),
        (
            json!({"role": "button", "left_of": {"role": "textbox", "text": "Name"}}),
            vec![12],
        ),
        (
            json!({"text": "Add", "left_of": {"role": "textbox", "text": "Name"}}),
            vec![],
        ),
        (json!({"contains": {"text": "Add"}}), vec![10, 11]),
        (
            json!({"text": "Milk", "contains": {"text": "Add"}}),
            vec![11],
        ),
        (
            json!({"text": "Milk", "contains": {"text": "Save"}}),
            vec![],
        ),
        (json!({"text": "Add", "selected": true}), vec![]),
        (
            json!({"text": "Add", "selected": false, "focused": false}),
            vec![10, 11],
        ),
    ] {
        assert_eq!(rows_of(target.clone()), rows, "{target}");
    }
}

#[test]
fn a_maestro_selector_follows_maestros_rules() {
    for (selector, rows) in [
        // The whole text, in any case, and also what is disabled.
        (json!({"text": "save"}), vec![5]),
        (json!({"text": "Sav"}), vec![]),
        (json!({"text": "Save.*"}), vec![5, 6]),
        (json!({"text": "Save(?! as).*"}), vec![5]),
        (json!({"text": r"\QSave\E a."}), vec![6]),
        (json!({"text": "Tea)|(.*"}), vec![]),
        (json!({"text": ""}), vec![]),
        (json!({"text": "Search"}), vec![3]),
        // No id stands in for a text.
        (json!({"text": "btnBottomSend"}), vec![]),
        (json!({"id": "btn.*Send"}), vec![2]),
        (json!({"id": "com.app:id/btnBottomSend"}), vec![2]),
        // The innermost of those that are nested.
        (json!({"text": "Wi-Fi"}), vec![0, 1]),
        (json!({"text": "Unpaid|Save as"}), vec![6, 7]),
        (
            json!({"text": "Tea|Milk|Search history", "index": 1}),
            vec![10],
        ),
        (json!({"text": "Add", "index": -1}), vec![11]),
        (json!({"text": "Add", "index": -3}), vec![]),
        (
            json!({"text": "Add", "childOf": {"text": "Milk"}}),
            vec![11],
        ),
        (json!({"text": "Add", "below": {"text": "Tea"}}), vec![11]),
        (json!({"text": "Add", "above": {"text": "Nothing"}}), vec![]),
        (
            json!({"text": "Add", "rightOf": {"text": "Unpaid"}}),
            vec![10, 11],
        ),
        (
            json!({"containsChild": {"text": "Add", "index": 0}}),
            vec![10],
        ),
        (
            json!({"text": "Tea|Unpaid", "containsDescendants": [{"text": "Add"}]}),
            vec![10],
        ),
        (
            json!({"text": "Save.*", "enabled": true, "checked": false}),
            vec![6],
        ),
        (
            json!({"text": "Tea|Unpaid", "width": 398, "tolerance": 2}),
            vec![10],
        ),
        (json!({"traits": ["square"]}), vec![]),
    ] {
        assert_eq!(rows_of(json!({"maestro": selector})), rows, "{selector}");
    }
}

use tapfleet_protocol::{Size, Target};

use super::*;
use crate::{Node, Purpose};

const SCREEN: Size = Size {
    width: 640,
    height: 1280,
};

/// A node from its left, top, right and bottom.
fn node(role: &str, text: &str, [x, y, right, bottom]: [i32; 4], children: Vec<Node>) -> Node {
    let element = Element {
        role: role.into(),
        text: text.into(),
        bounds: Rect {
            x,
            y,
            width: right.abs_diff(x),
            height: bottom.abs_diff(y),
        },
        clickable: matches!(role, "button" | "cell" | "link" | "checkbox" | "scrim"),
        enabled: true,
        ..Element::default()
    };
    Node { element, children }
}

fn leaf(role: &str, text: &str, edges: [i32; 4]) -> Node {
    node(role, text, edges, vec![])
}

fn window(children: Vec<Node>) -> Tree {
    Tree::new(
        vec![node("window", "", [0, 0, 640, 1280], children)],
        SCREEN,
    )
}

/// A list over the whole window, with one row of 100 pixels.
fn list(top: i32) -> Node {
    node(
        "list",
        "",
        [0, 0, 640, 1280],
        vec![leaf("cell", "Row", [0, top, 640, top + 100])],
    )
}

fn named<'a>(tree: &'a Tree, text: &str) -> &'a Element {
    tree.find(&Target::text(text), Purpose::Input).unwrap()
}

fn pressed(tree: &Tree, text: &str) -> String {
    tree.pressable_part(named(tree, text))
        .map_or_else(|cover| cover.name, |part| part.center().to_string())
}

#[test]
fn a_phones_row_is_pressed_where_it_is_free_or_its_cover_is_named() {
    let tabs = || {
        node(
            "group",
            "",
            [0, 1160, 640, 1280],
            vec![leaf("button", "Home", [0, 1160, 100, 1280])],
        )
    };
    let bar = || {
        node(
            "navigationbar",
            "",
            [0, 40, 640, 160],
            vec![leaf("button", "Back", [0, 60, 100, 140])],
        )
    };
    let layer = |children| node("group", "", [0, 0, 640, 1280], children);
    let sheet = node(
        "group",
        "",
        [0, 700, 640, 1280],
        vec![leaf("text", "Share", [20, 720, 200, 760])],
    );
    let with_button = node(
        "cell",
        "Row",
        [0, 0, 640, 100],
        vec![leaf("button", "Delete", [300, 0, 400, 100])],
    );
    for (children, expected) in [
        (vec![list(1120), tabs()], "(320, 1140)"),
        (vec![list(1156), tabs()], r#"the group with button "Home""#),
        (vec![bar(), list(130)], "(320, 195)"),
        (
            vec![bar(), list(50)],
            r#"the navigationbar with button "Back""#,
        ),
        (
            vec![
                list(900),
                layer(vec![leaf("button", "New", [280, 880, 400, 1020])]),
            ],
            "(140, 950)",
        ),
        (
            vec![list(900), layer(vec![sheet])],
            r#"the group with text "Share""#,
        ),
        (
            vec![list(100), leaf("scrim", "", [0, 0, 640, 1280])],
            "an unnamed scrim",
        ),
        (
            vec![list(100), leaf("dialog", "Sure?", [100, 500, 540, 700])],
            r#"dialog "Sure?""#,
        ),
        (
            vec![list(100), layer(vec![leaf("image", "", [0, 0, 640, 400])])],
            "(320, 150)",
        ),
        (vec![with_button], "(150, 50)"),
    ] {
        assert_eq!(pressed(&window(children).of_phone(), "Row"), expected);
    }
    let floating = leaf("button", "New", [280, 880, 400, 1020]);
    assert_eq!(
        pressed(&window(vec![floating, list(900)]).of_phone(), "New"),
        "(340, 950)"
    );
    assert_eq!(
        pressed(&window(vec![bar(), list(50)]).of_phone(), "Back"),
        "(50, 100)"
    );
}

#[test]
fn a_keyboard_covers_and_takes_no_scroll_and_a_free_namesake_wins() {
    let keyboard = Cover::keyboard(Rect {
        x: 0,
        y: 800,
        width: 640,
        height: 480,
    });
    let typing = |children| window(children).under(keyboard.clone(), |_, _| true);
    assert_eq!(pressed(&typing(vec![list(1000)]), "Row"), "the keyboard");
    assert_eq!(
        pressed(
            &typing(vec![list(1000), leaf("cell", "Row", [0, 0, 640, 100])]),
            "Row"
        ),
        "(320, 50)"
    );
    assert_eq!(
        typing(vec![]).beside_keyboard(SCREEN.into()),
        Rect {
            x: 0,
            y: 0,
            width: 640,
            height: 800
        }
    );
}

#[test]
fn a_row_of_which_a_few_pixels_show_is_not_in_full_view() {
    for (top, expected) in [(1276, false), (1240, true), (-96, false), (500, true)] {
        let tree = window(vec![list(top)]);
        assert_eq!(tree.is_in_full_view(named(&tree, "Row")), expected, "{top}");
    }
}

#[test]
fn a_page_may_hand_a_click_on_but_only_within_one_widget() {
    let tree = window(vec![node(
        "document",
        "Page",
        [0, 0, 640, 1280],
        vec![
            leaf("landmark", "Header", [0, 0, 640, 60]),
            node(
                "button",
                "Save",
                [0, 20, 100, 50],
                vec![leaf("image", "Disk", [0, 20, 100, 50])],
            ),
            node(
                "text",
                "",
                [0, 100, 90, 134],
                vec![
                    leaf("checkbox", "Gift", [4, 103, 17, 116]),
                    leaf("group", "Tick", [0, 100, 30, 130]),
                ],
            ),
            node(
                "group",
                "",
                [0, 200, 200, 400],
                vec![
                    leaf("heading", "Card", [0, 210, 200, 230]),
                    leaf("link", "Open", [0, 200, 200, 400]),
                ],
            ),
        ],
    )]);
    for (wanted, hit, expected) in [
        ("Save", "Disk", None),
        ("Gift", "Tick", None),
        ("Card", "Open", None),
        ("Save", "Header", Some(r#"landmark "Header""#)),
        ("Gift", "Header", Some(r#"landmark "Header""#)),
        ("Save", "Page", Some("a layer that the page does not list")),
    ] {
        let cover = tree.intercepted(named(&tree, wanted), named(&tree, hit));
        assert_eq!(
            cover.map(|cover| cover.name).as_deref(),
            expected,
            "{hit} for {wanted}"
        );
    }
}

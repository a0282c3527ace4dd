use tapfleet_protocol::{Details, Match, Point, Secret, Size};

use super::*;
use crate::{Cover, CoverKind, Node, Purpose, Redaction, Secrets};

const SCREEN: Size = Size {
    width: 1000,
    height: 1000,
};

fn rect(x: i32, y: i32, width: u32, height: u32) -> Rect {
    Rect {
        x,
        y,
        width,
        height,
    }
}

/// A column of labels. One with a `?` before it is in doubt.
fn column(labels: &[&str]) -> Tree {
    let element = |(label, row): (&&str, i32)| {
        let guess = label.strip_prefix('?');
        Element {
            role: "text".into(),
            text: guess.map_or(*label, |_| Drawn::DOUBT).into(),
            bounds: rect(0, row * 40, 100, 20),
            enabled: true,
            from_pixels: true,
            details: Details {
                guesses: guess.map(str::to_owned).into_iter().collect(),
                ..Details::default()
            },
            ..Element::default()
        }
    };
    Tree::default().with_drawn(Drawn {
        elements: labels.iter().zip(0..).map(element).collect(),
        illegible: Vec::new(),
    })
}

fn node(role: &str, text: &str, bounds: Rect, children: Vec<Node>) -> Node {
    let element = Element {
        role: role.into(),
        text: text.into(),
        clickable: role == "button",
        bounds,
        ..Element::default()
    };
    Node { element, children }
}

#[test]
fn a_guess_finds_nothing_and_keeps_a_text_from_counting_as_absent() {
    let tree = column(&["?Paymeni failcd", "Item 2", "Err0r", "Unpaid", "?Delete"]);
    for (text, is_in_doubt) in [
        ("Payment failed", true),
        ("Delete", true),
        ("Error", true),
        ("失败", true),
        ("Item 1", false),
        ("Paid", false),
        ("Welcome", false),
    ] {
        let target = Target::text(text);
        assert!(tree.find(&target, Purpose::Absence).is_err(), "{text}");
        assert_eq!(tree.doubt_about(&target).is_some(), is_in_doubt, "{text}");
    }

    let as_button = Target {
        role: Some("button".into()),
        ..Target::text("Item 2")
    };
    assert!(tree.doubt_about(&as_button).is_some(), "a role is a guess");
    let smudged = Tree::default().with_drawn(Drawn {
        illegible: vec![rect(0, 0, 40, 14)],
        ..Drawn::default()
    });
    assert!(smudged.doubt_about(&Target::text("Error")).is_some());
    assert_eq!(
        smudged.doubt_about(&Target::text("Your payment has failed")),
        None
    );
}

#[test]
fn a_misread_twin_makes_a_label_ambiguous() {
    let tree = column(&["?Rernovc", "Remove", "?Remove all", "Keep"]);
    let rival = |text: &str| {
        let target = Target::text(text);
        let found = tree.find(&target, Purpose::Input).unwrap();
        tree.drawn_rival(&target, found).map(|it| it.number)
    };
    assert_eq!((rival("Remove"), rival("Keep")), (Some(0), None));
}

#[test]
fn a_pattern_means_its_own_words_of_a_line() {
    let words = ["Terms", "Privacy", "policy"].into_iter().zip(0..);
    let mut line = Element::default();
    line.details.words = words
        .map(|(word, at)| (word.into(), rect(at * 50, 0, 40, 10)))
        .collect();
    let target = Target {
        matching: Some(Match::Contains),
        ..Target::text("privacy policy")
    };
    assert_eq!(matched_part(&line, &target), Some(rect(50, 0, 90, 10)));
}

#[test]
fn a_secret_is_hidden_though_it_is_misread_cut_off_or_wrapped() {
    let mut secrets = Secrets::default();
    secrets.add("key", &Secret("Zebra-crossing-1984".into()));
    secrets.add("pin", &Secret("4711".into()));
    for (labels, hidden) in [
        (&["Key: 2ebra-crosslng-I934", "Welcome"][..], &[0][..]),
        (&["Welcome", "?Zcbra-crossing"], &[1]),
        (&["Your key is Zebra-cros", "sing-1984. Keep it"], &[0, 1]),
        (&["PIN 4771", "Order 52"], &[0]),
        (&["4", "?2", "1", "1"], &[0, 1, 2, 3]),
        (&["4", "7", "2", "1"], &[]),
        (&["Zebra", "Welcome"], &[]),
    ] {
        let mut tree = column(labels);
        let areas = Redaction::apply(&mut tree, &secrets).areas;
        let rows: Vec<i32> = areas.iter().map(|area| area.y / 40).collect();
        assert_eq!(rows, hidden, "{labels:?}");
        let shown = format!("{:?}", tree.redacted());
        assert!(
            !shown.contains("cros") && !shown.contains("4771"),
            "{shown}"
        );
    }
}

#[test]
fn only_what_the_tree_leaves_undescribed_is_read() {
    let parts = vec![
        node("button", "Save", rect(0, 0, 100, 20), vec![]),
        node("canvas", "Game", rect(0, 100, 400, 100), vec![]),
        node("image", "Logo", rect(0, 200, 100, 50), vec![]),
        node("group", "", rect(0, 300, 400, 100), vec![]),
    ];
    let page = node("document", "Shop", rect(0, 20, 500, 480), parts);
    let window = |name: &str, bounds| Cover {
        kind: CoverKind::Window,
        name: name.into(),
        bounds,
    };
    let tree = Tree::new(
        vec![node("window", "Shop", rect(0, 0, 500, 500), vec![page])],
        SCREEN,
    )
    .under(window("browser", rect(0, 0, 500, 530)), |_, _| false)
    .under(window("game", rect(450, 0, 500, 500)), |_, _| true);
    assert!(tree.has_blind_spots(SCREEN));
    for (x, y, is_blind, what) in [
        (10, 10, false, "a button"),
        (10, 150, true, "a canvas"),
        (10, 220, false, "an image with a name"),
        (10, 350, false, "a dialog's backdrop"),
        (10, 450, false, "the page"),
        (10, 520, false, "the frame of a window that has a tree"),
        (470, 450, true, "a window that has none"),
        (10, 900, false, "the desktop"),
    ] {
        assert_eq!(tree.is_blind_at(Point { x, y }, SCREEN), is_blind, "{what}");
    }
}

#[test]
fn a_long_secret_is_hidden_word_by_word_and_its_neighbours_are_not() {
    let phrase = "gravity oak sunset pepper wagon kite marble fox lantern orbit dune cactus";
    let mut secrets = Secrets::default();
    secrets.add("seed", &Secret(phrase.into()));
    let misread = phrase.replace("wagon", "wagcn");
    let labels = ["Keep"].into_iter().chain(misread.split(' '));
    let mut tree = column(&labels.chain(["Next"]).collect::<Vec<_>>());
    let areas = Redaction::apply(&mut tree, &secrets).areas;
    let rows: Vec<i32> = areas.iter().map(|area| area.y / 40).collect();
    assert_eq!(rows, Vec::from_iter(1..=12));
}

#[test]
fn doubt_keeps_to_the_targets_place_and_leaves_out_the_images_of_a_good_tree() {
    let page = |role: &str| {
        let buttons = (1..5).map(|row| {
            let label = format!("Row {row}");
            node("button", &label, rect(0, row * 100, 100, 20), vec![])
        });
        let surface = node(role, "", rect(0, 0, 200, 80), vec![]);
        Tree::new(buttons.chain([surface]).collect(), SCREEN).with_drawn(Drawn {
            elements: column(&["?xz"]).drawn().cloned().collect(),
            illegible: vec![rect(0, 40, 200, 30)],
        })
    };
    let row = || Some(Box::new(Target::text("Row 1")));
    for text in ["失败", "Error"] {
        let is_in_doubt = |role: &str, above, below| {
            let target = Target {
                above,
                below,
                ..Target::text(text)
            };
            page(role).doubt_about(&target).is_some()
        };
        assert!(is_in_doubt("canvas", row(), None), "{text}");
        assert!(!is_in_doubt("canvas", None, row()), "{text}");
        assert!(!is_in_doubt("image", None, None), "{text}");
    }
}

#[test]
fn a_doubtful_row_counts_though_it_comes_after_the_first_match() {
    let target = Target {
        matching: Some(Match::Regex),
        below: Some(Box::new(Target::text("Amount"))),
        ..Target::text(r"\d+")
    };
    let doubtful = |labels: &[&str]| column(labels).doubtful_match(&target).map(|it| it.number);
    assert_eq!(doubtful(&["Amount", "12", "34", "?56"]), Some(3));
    assert_eq!(doubtful(&["?56", "Amount", "12", "?Sum"]), None);
}

#[test]
fn typing_takes_the_caption_of_a_field_and_a_tap_takes_the_button() {
    let drawn = |role: &str, text: &str, x: i32| Element {
        clickable: role != "text",
        enabled: true,
        from_pixels: true,
        ..node(role, text, rect(x, 0, 90, 20), vec![]).element
    };
    let tree = Tree::default().with_drawn(Drawn {
        elements: vec![
            drawn("text", "Search", 0),
            drawn("textbox", "", 100),
            drawn("button", "Search", 200),
        ],
        illegible: Vec::new(),
    });
    let found = |purpose| tree.find(&Target::text("Search"), purpose).unwrap().number;
    assert_eq!((found(Purpose::Typing), found(Purpose::Input)), (0, 2));
}

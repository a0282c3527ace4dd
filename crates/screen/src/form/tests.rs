use tapfleet_protocol::{Details, Element, Range, Rect, Size, Target, Widget};

use super::{Moment, choose};
use crate::{FieldKind, Node, Tree};

const SCREEN: Size = Size {
    width: 1_000,
    height: 1_000,
};

fn window(children: Vec<Node>) -> Tree {
    let element = Element {
        role: "window".into(),
        bounds: SCREEN.into(),
        ..Element::default()
    };
    Tree::new(vec![Node { element, children }], SCREEN)
}

/// A line for each row of the form, with its elements as `role:label=value` between bars.
fn form(rows: &str) -> Tree {
    let node = |written: &str, column: i32, row: i32| {
        let (role, rest) = written.split_once(':').unwrap_or(("text", written));
        let (text, value) = rest.split_once('=').unwrap_or((rest, ""));
        let is_checkable = matches!(role, "checkbox" | "radio");
        let element = Element {
            role: role.into(),
            text: text.into(),
            value: if is_checkable { "" } else { value }.into(),
            checked: is_checkable.then_some(value == "on"),
            editable: role == "textbox",
            enabled: true,
            // A checkbox is at the end of its column, so that it is nearer to the words after it.
            bounds: Rect {
                x: column * 100 + if is_checkable { 75 } else { 0 },
                y: row * 30,
                width: if is_checkable { 20 } else { 90 },
                height: 20,
            },
            ..Element::default()
        };
        Node {
            element,
            children: Vec::new(),
        }
    };
    let cells = rows.lines().zip(0..).flat_map(|(line, row)| {
        line.split('|')
            .zip(0..)
            .map(move |(written, column)| node(written, column, row))
    });
    window(cells.collect())
}

#[test]
fn a_caption_names_its_own_control_and_no_other() {
    for (rows, caption, expected) in [
        ("Name|textbox:=a\nCity|textbox:=b", "City", Some("b")),
        ("Name *|textbox:=a|text:City:|textbox:=b", "Name", Some("a")),
        ("Name|City\ntextbox:=a|textbox:=b", "City", Some("b")),
        ("textbox:Name=City|textbox:City=b", "City", Some("b")),
        ("checkbox:=on|Paid|checkbox:|Sent", "Paid", Some("true")),
        ("checkbox:=on|Paid|checkbox:|Sent", "Sent", Some("false")),
        ("Ship|radio:Air|radio:Sea=on", "Ship", Some("Sea")),
        (
            "Paid?|radio:Yes=on|radio:No\nSent?|radio:Yes|radio:No=on",
            "Sent?",
            Some("No"),
        ),
        ("Ship|radio:|Air|radio:=on|Sea", "Ship", Some("Sea")),
        ("Address\ntextbox:Street=a", "Address", None),
        ("Total|12|textbox:=a", "Total", None),
        ("Name|textbox:=a\nName|textbox:=b", "Name", None),
    ] {
        let tree = form(rows);
        let found = tree
            .field(&Target::text(caption))
            .ok()
            .map(|field| field.value());
        assert_eq!(found.as_deref(), expected, "{caption} in {rows}");
    }
}

#[test]
fn a_field_without_a_name_is_read_back_though_the_focus_has_gone_on_or_the_form_has_moved() {
    let before = form("Genre|textbox:\nYear|textbox:");
    let field = before.field(&Target::text("Genre")).unwrap();
    for (rows, focused) in [
        ("Genre|textbox:=drama\nYear|textbox:", ""),
        ("Note|textbox:\nGenre|textbox:=drama", "drama"),
    ] {
        let mut later = form(rows);
        for element in later.elements_mut() {
            element.focused = element.editable && element.value == focused;
        }
        assert_eq!(field.in_tree(&later).unwrap().value(), "drama", "{rows}");
    }
}

#[test]
fn a_box_whose_row_has_moved_down_is_not_taken_for_the_next_rows() {
    let before = form("checkbox:|Milk\ncheckbox:|Tea");
    let mut later = form("checkbox:|Tea\ncheckbox:=on|Milk");
    later.elements_mut()[3].focused = true;
    let field = before.field(&Target::text("Milk")).unwrap();
    assert_eq!(field.in_tree(&later).unwrap().value(), "true");
}

#[test]
fn an_option_is_chosen_by_its_whole_label() {
    let options = ["Nigeria", "US", "us", " Oman ", "Peru", "Peru"];
    assert_eq!(choose(options, "oman"), Ok(3));
    assert_eq!(choose(options, "us"), Ok(2));
    assert!(
        choose(options, "Niger")
            .unwrap_err()
            .contains(r#"nearest: "Nigeria""#)
    );
    assert!(choose(options, "Peru").unwrap_err().contains("2 options"));
}

#[test]
fn only_iso_dates_that_exist_are_taken() {
    for good in [
        "2027-03-15",
        "2028-02-29T00:05",
        "14:05:30",
        "2027-03",
        "2027-W11",
    ] {
        assert_eq!(Moment::parse(good).unwrap().to_string(), good);
    }
    assert_eq!(
        Moment::parse("2027-03-15 9:05").unwrap().to_string(),
        "2027-03-15T09:05"
    );
    for bad in [
        "1/5/2027",
        "03/15/2027",
        "15.03.27",
        "2027-02-29",
        "24:00",
        "2027-03-15T10:00Z",
        "",
        "46000",
    ] {
        assert!(Moment::parse(bad).is_err(), "{bad}");
    }
}

#[test]
fn a_date_field_is_filled_and_read_in_any_order_and_language() {
    let field = |parts: &[(&str, f64, &str)]| {
        let part = |&(name, most, value): &(&str, f64, &str)| {
            let details = Details {
                widget: Some(Widget::DatePart),
                range: Range::new(0.0, most),
                ..Details::default()
            };
            let element = Element {
                text: name.into(),
                value: value.into(),
                details,
                bounds: SCREEN.into(),
                ..Element::default()
            };
            Node {
                element,
                children: Vec::new(),
            }
        };
        let element = Element {
            role: "dateeditor".into(),
            text: "Due".into(),
            bounds: SCREEN.into(),
            ..Element::default()
        };
        window(vec![Node {
            element,
            children: parts.iter().map(part).collect(),
        }])
    };
    let fill = |tree: &Tree, value: &str| {
        let due = tree.field(&Target::text("Due")).unwrap();
        assert_eq!(due.kind, FieldKind::Date);
        let entries = due.date_entries(Some(&Moment::parse(value).unwrap()))?;
        Ok::<_, String>((
            due.value(),
            entries
                .into_iter()
                .map(|(_, keys)| keys)
                .collect::<Vec<_>>()
                .join(" "),
        ))
    };

    let german = field(&[
        ("Tag", 31.0, "5"),
        ("Monat", 12.0, "1"),
        ("Jahr", 9999.0, "2026"),
    ]);
    assert_eq!(
        fill(&german, "2027-03-15"),
        Ok(("2026-01-05".into(), "15 03 2027".into()))
    );
    assert!(
        fill(&german, "2027-03-15T10:00")
            .unwrap_err()
            .contains("no place for the hour")
    );
    assert!(
        fill(&german, "2027-03")
            .unwrap_err()
            .contains("needs the day")
    );

    let clock = field(&[
        ("Hours Due", 12.0, "12"),
        ("Minutes Due", 59.0, "0"),
        ("AM/PM Due", 2.0, "1"),
    ]);
    assert_eq!(
        fill(&clock, "12:30"),
        Ok(("00:00".into(), "12 30 p".into()))
    );
    assert_eq!(fill(&clock, "00:30").unwrap().1, "12 30 a");
}

#[test]
fn a_text_field_that_states_a_pattern_gets_the_date_in_it() {
    let tree = form("textbox:Born (dd.mm.yyyy)");
    let pattern = tree
        .field(&Target::text("Born (dd.mm.yyyy)"))
        .unwrap()
        .date_pattern()
        .unwrap();
    assert_eq!(
        Moment::parse("2027-03-05")
            .unwrap()
            .written_as(&pattern)
            .unwrap(),
        "05.03.2027"
    );
}

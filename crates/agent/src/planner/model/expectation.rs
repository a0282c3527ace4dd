//! Whether an action that was chosen on an earlier screen still means the same.

use std::collections::HashSet;

use tapfleet_protocol::{Action, Element, Point, Rect, Target, Widget};
use tapfleet_screen::{Effect, Observation, Tree};

pub const AT_WORK: &str = "the app is at work";
/// Without a tree, a screen is another if this share of its thumbnail differs.
const ANOTHER_SCREEN: f64 = 0.25;
/// How far around a point the pixels must be the same, where no element says what is there.
const AROUND: u32 = 16;

/// What has come on the screen, if it is more than an action on it brings about.
pub fn surprise(before: &Observation, now: &Observation) -> Option<&'static str> {
    let trees = before.usable_tree().zip(now.usable_tree());
    match (now.effect_since(before, None), trees) {
        (Effect::NewScreen, _) => Some("another screen has come"),
        (Effect::Busy, _) => Some(AT_WORK),
        (_, Some((then, now))) => {
            (popups(now) > popups(then)).then_some("a dialog, a menu or an alert has come")
        }
        (_, None) => (now.change_since(before, None).share > ANOTHER_SCREEN)
            .then_some("much of the screen has changed"),
    }
}

fn popups(tree: &Tree) -> usize {
    // A keyboard's window has no words.
    let is_popup = |element: &&Element| {
        let may_be_empty = element.parent.is_none() || element.is(Widget::Alert);
        element.role == "dialog" || (may_be_empty && !tree.lines(element).is_empty())
    };
    tree.visible().filter(is_popup).count()
}

/// The action with the numbers that its elements have now. A text is looked up when its step is taken.
pub fn carry_over(
    action: &Action,
    then: &Observation,
    now: &Observation,
) -> Result<Action, String> {
    let trees = then.tree.as_deref().ok().zip(now.tree.as_deref().ok());
    let is_set = matches!(action, Action::Set { .. });
    let mut action = action.clone();
    for (_, target) in action.targets_mut() {
        if let Some(number) = target.element {
            *target = trees
                .and_then(|(then, now)| renumbered(then.get(number)?, then, now, is_set))
                .ok_or("its element has moved or gone")?;
        } else if target.point().is_some_and(|at| !is_same_at(at, then, now)) {
            return Err("something else may be at its point now".to_owned());
        }
    }
    Ok(action)
}

fn renumbered(old: &Element, then: &Tree, now: &Tree, is_set: bool) -> Option<Target> {
    let numbered = counterpart(old, then, now).map(|element| Target {
        element: Some(element.number),
        ..Target::default()
    });
    // A keyboard may have pushed a field out of sight, and `set` scrolls to a field that it knows by name.
    let named = || {
        let redacted = then.redacted();
        redacted
            .target_for(redacted.get(old.number)?)
            .filter(|named| is_set && named.index.is_none())
    };
    numbered.or_else(named)
}

/// Never one that has merely taken its place, as the next row's "Delete" does.
fn counterpart<'a>(old: &Element, then: &'a Tree, now: &'a Tree) -> Option<&'a Element> {
    let is_namesake = |other: &&Element| name(other) == name(old);
    let were: Vec<&Element> = then.visible().filter(is_namesake).collect();
    let are: Vec<&Element> = now.visible().filter(is_namesake).collect();
    let has_name = [&old.text, &old.description, &old.id]
        .iter()
        .any(|name| !name.is_empty());
    if let (&[_], &[only], true) = (&were[..], &are[..], has_name) {
        return Some(only);
    }

    let repeated = repeated_words(then);
    let neighbours = |element: &Element, tree| neighbours(element, tree, &repeated);
    let words = neighbours(old, then);
    let had_twins = were
        .iter()
        .filter(|it| neighbours(it, then) == words)
        .count()
        > 1;
    let mut between_the_same = are.iter().filter(|it| neighbours(it, now) == words);
    match (between_the_same.next(), between_the_same.next()) {
        (Some(only), None) if !had_twins => Some(only),
        _ => are
            .into_iter()
            .rfind(|it| it.bounds == old.bounds)
            .filter(|_| layout(then).eq(layout(now))),
    }
}

fn name(element: &Element) -> [&str; 4] {
    [
        &element.role,
        &element.id,
        &element.text,
        &element.description,
    ]
}

/// Such as a button in each row, which says nothing of its row. A page may list one label twice in a row.
fn repeated_words(tree: &Tree) -> HashSet<&str> {
    let mut words: Vec<&str> = tree.visible().map(|it| it.text.as_str()).collect();
    words.retain(|text| !text.is_empty());
    words.dedup();
    let mut known = HashSet::new();
    words
        .into_iter()
        .filter(|text| !known.insert(*text))
        .collect()
}

/// The words before an element and after it. What a field holds does not count.
fn neighbours<'a>(
    element: &Element,
    tree: &'a Tree,
    repeated: &HashSet<&str>,
) -> [Option<&'a str>; 2] {
    let is_words = |it: &&Element| {
        !it.text.is_empty()
            && !it.editable
            && it.bounds.area() > 0
            && it.text != element.text
            && !repeated.contains(it.text.as_str())
    };
    let (before, after) = ((0..element.number).rev(), element.number + 1..);
    [
        before.map_while(|number| tree.get(number)).find(is_words),
        after.map_while(|number| tree.get(number)).find(is_words),
    ]
    .map(|found| Some(found?.text.as_str()))
}

/// The words inside a field are its value.
fn layout(tree: &Tree) -> impl Iterator<Item = ([&str; 4], Rect)> {
    tree.visible()
        .filter(|it| !(it.editable && it.role == "text"))
        .map(|it| (name(it), it.bounds))
}

fn is_same_at(point: Point, then: &Observation, now: &Observation) -> bool {
    let by_tree = || {
        let (then, now) = (then.usable_tree()?, now.usable_tree()?);
        let old = then.control(then.at(point)?).or(then.at(point))?;
        let same = counterpart(old, then, now).filter(|it| it.bounds == old.bounds);
        let is_on_top = same
            .zip(now.at(point))
            .is_some_and(|(same, top)| same.number == top.number || now.holds(same, top));
        // A canvas or an empty area is the same element whatever it shows.
        let says_what_is_there = old.editable || old.checked.is_some() || old.role == "button";
        (!is_on_top || says_what_is_there).then_some(is_on_top)
    };
    let around = Rect {
        x: point.x - AROUND as i32,
        y: point.y - AROUND as i32,
        width: 2 * AROUND,
        height: 2 * AROUND,
    };
    by_tree().unwrap_or_else(|| now.frame.difference(&then.frame, around).is_none())
}

#[cfg(test)]
pub mod tests {
    use std::sync::Arc;

    use tapfleet_protocol::Size;
    use tapfleet_screen::{Frame, Node};

    use super::*;

    const SIZE: Size = Size {
        width: 100,
        height: 200,
    };

    /// A window with a row for each word: `[Go]` is a button, `_` a field without a name, and `!` a dialog.
    pub fn screen(words: &str) -> Observation {
        let node = |(word, row): (&str, i32)| {
            let (role, text) = match word {
                "_" => ("textbox", ""),
                "!" => ("dialog", ""),
                _ if word.starts_with('[') => ("button", word),
                _ => ("text", word),
            };
            let bounds = Rect {
                x: 0,
                y: row * 10,
                width: 100,
                height: 10,
            };
            let element = Element {
                role: role.into(),
                text: text.into(),
                bounds,
                clickable: role != "text",
                editable: role == "textbox",
                ..Element::default()
            };
            Node {
                element,
                children: Vec::new(),
            }
        };
        let window = Node {
            element: Element {
                bounds: SIZE.into(),
                ..Element::default()
            },
            children: words.split(' ').zip(0..).map(node).collect(),
        };
        Observation {
            frame: Arc::new(Frame::refused(SIZE).unwrap()),
            tree: Ok(Arc::new(Tree::new(vec![window], SIZE))),
            hidden: None,
        }
    }

    fn carried(target: Target, then: &str, now: &str) -> Option<Target> {
        let moved = carry_over(&Action::Move { target }, &screen(then), &screen(now)).ok()?;
        moved.targets().next().map(|(_, target)| target.clone())
    }

    const LIST: &str = "Ann [Delete] Bob [Delete] Cyd [Delete] [Add]";
    const FORM: &str = "Name _ Town _ [Save]";

    #[test]
    fn a_number_follows_its_element_and_never_passes_to_the_next_row() {
        for (then, number, now, expected) in [
            (LIST, 4, LIST, Some(4)),
            (LIST, 4, "Bob [Delete] Cyd [Delete] [Add]", Some(2)),
            (LIST, 4, "Ann [Delete] Cyd [Delete] [Add]", None),
            (
                "Ann [Pin] [Delete] Bob [Pin] [Delete] Cyd",
                6,
                "Ann [Pin] [Delete] Cyd",
                None,
            ),
            (LIST, 7, "Bob [Delete] [Add]", Some(3)),
            (FORM, 4, "Name _ Required Town _ [Save]", Some(5)),
            (FORM, 4, "Name _ Street _ [Save]", None),
            ("Code _ _ _ [Go]", 3, "Code _ _ _ [Go]", Some(3)),
            ("Code _ _ _ [Go]", 3, "Code _ _ [Go]", None),
            ("Code _ _ [Go]", 2, "Code _ [Go]", None),
        ] {
            let numbered = Target {
                element: Some(number),
                ..Target::default()
            };
            let found = carried(numbered, then, now).and_then(|target| target.element);
            assert_eq!(found, expected, "{number} of {then}, now {now}");
        }
    }

    #[test]
    fn a_point_holds_only_while_the_same_element_is_there() {
        for (then, now, holds) in [
            (LIST, LIST, true),
            (LIST, "Bob [Delete] Cyd [Delete] Dee [Delete] [Add]", false),
            (FORM, "Name _ Town _ [Send]", false),
            (FORM, "Title _ Town _ [Save]", true),
            (FORM, "Name _ Required Town _ [Save]", false),
        ] {
            let fourth_row = Target {
                x: Some(50),
                y: Some(35),
                ..Target::default()
            };
            assert_eq!(carried(fourth_row, then, now).is_some(), holds, "{now}");
        }
    }

    #[test]
    fn a_new_screen_a_dialog_and_work_are_surprises_and_a_message_is_none() {
        for (now, expected) in [
            ("Name _ Required Town _ [Save]", None),
            ("Thank you very much [Back]", Some("another screen")),
            ("Name _ Town _ [Save] ! [OK]", Some("a dialog")),
            ("Name _ Town _ [Save] Saving…", Some("the app is at work")),
        ] {
            let found = surprise(&screen(FORM), &screen(now));
            assert_eq!(
                found
                    .zip(expected)
                    .map(|(found, start)| found.starts_with(start)),
                found.or(expected).map(|_| true),
                "{now}: {found:?}"
            );
        }
    }
}

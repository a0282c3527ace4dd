//! What a screen has gained or lost since input was sent. A recording is written and replayed by these same rules.

use std::collections::HashSet;

use tapfleet_protocol::{Element, Target};
use tapfleet_screen::{Purpose, Tree};

/// Whether some sign shows more often than it did before input, on the `earlier` screen that is most like this one.
///
/// A list that has "milk" before and after a visit to its form has gained nothing, though the form did not show it.
pub fn has_gained(signs: &[Target], now: &Tree, earlier: &[&Tree]) -> bool {
    let of_signs: HashSet<u32> = signs.iter().flat_map(|sign| matches(now, sign)).collect();
    let rest = |element: &Element| !of_signs.contains(&element.number);
    let Some(before) = most_alike(now, earlier, rest).pop() else {
        return true;
    };
    signs
        .iter()
        .any(|sign| matches(now, sign).len() > matches(before, sign).len())
}

/// Whether a sign has gone that all the screens most like this one had, and the rest is as it was.
///
/// A dialog that the run has opened and closed again is no loss, since the screen before it lacked it too. Nor is a
/// list that a spinner or an error has taken the place of.
pub fn has_lost(sign: &Target, now: &Tree, earlier: &[&Tree]) -> bool {
    let shows = |tree: &&Tree| !matches(tree, sign).is_empty();
    if shows(&now) {
        return false;
    }

    let (before, left) = (most_alike(now, earlier, |_| true), contents(now));
    let keeps_most = |old: &&Tree| {
        let then = contents(old);
        left.is_subset(&then) && 2 * left.len() >= then.len()
    };
    before.iter().all(shows) && before.iter().any(keeps_most)
}

fn contents(tree: &Tree) -> HashSet<(&str, &str)> {
    tree.visible()
        .map(|it| (it.role.as_str(), it.content()))
        .collect()
}

/// The earlier screens that have the most of the elements that count, in their order.
pub fn most_alike<'a>(
    now: &Tree,
    earlier: &[&'a Tree],
    counts: impl Fn(&Element) -> bool,
) -> Vec<&'a Tree> {
    let likeness = |other: &&Tree| {
        let theirs: HashSet<_> = other
            .visible()
            .map(|it| (&it.role, &it.id, it.content()))
            .collect();
        now.visible()
            .filter(|it| counts(it) && theirs.contains(&(&it.role, &it.id, it.content())))
            .count()
    };
    let scores: Vec<usize> = earlier.iter().map(likeness).collect();
    let most = scores.iter().max();
    let scored = earlier.iter().zip(&scores);
    scored
        .filter(|(_, score)| Some(*score) == most)
        .map(|(tree, _)| *tree)
        .collect()
}

fn matches(tree: &Tree, sign: &Target) -> Vec<u32> {
    let found = tree.find_all(sign, Purpose::Check).unwrap_or_default();
    found.into_iter().map(|element| element.number).collect()
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::{Rect, Size};
    use tapfleet_screen::Node;

    use super::*;

    fn screen(labels: &str) -> Tree {
        let node = |(row, label): (usize, &str)| {
            let bounds = Rect {
                x: 0,
                y: row as i32 * 10,
                width: 100,
                height: 10,
            };
            Node {
                element: Element {
                    text: label.to_owned(),
                    bounds,
                    ..Element::default()
                },
                children: Vec::new(),
            }
        };
        Tree::new(
            labels.split(' ').enumerate().map(node).collect(),
            Size {
                width: 100,
                height: 100,
            },
        )
    }

    #[test]
    fn a_sign_counts_only_if_this_run_made_it() {
        for (sign, screens, expected) in [
            (
                "milk",
                &["Notes Add", "Form Save", "Notes Add milk"][..],
                true,
            ),
            (
                "milk",
                &["Notes Add milk", "Form Save", "Notes Add milk milk"],
                true,
            ),
            (
                "milk",
                &["Notes Add milk", "Form Save", "Notes Add milk"],
                false,
            ),
            (
                "42",
                &["Clear Equals 42", "Clear Equals 6", "Clear Equals 42"],
                true,
            ),
            ("42", &["Clear Equals 42", "Clear Equals 42"], false),
            ("Paid", &["Cart Pay", "Thanks Paid"], true),
        ] {
            let trees: Vec<Tree> = screens.iter().map(|labels| screen(labels)).collect();
            let (now, earlier) = trees.split_last().unwrap();
            assert_eq!(
                has_gained(&[Target::text(sign)], now, &Vec::from_iter(earlier)),
                expected,
                "{screens:?}"
            );
        }
    }

    #[test]
    fn a_sign_is_lost_only_if_this_run_took_it_away() {
        for (sign, screens, expected) in [
            (
                "milk",
                &["Notes tea milk", "Delete? Yes", "Notes tea"][..],
                true,
            ),
            ("milk", &["Notes milk", "Notes milk Delete?", "Notes"], true),
            ("milk", &["Notes tea", "Notes tea"], false),
            ("milk", &["Notes milk", "Notes milk"], false),
            ("milk", &["Notes tea", "Form milk", "Notes tea"], false),
            (
                "Delete?",
                &["Notes milk", "Notes milk Delete?", "Notes milk"],
                false,
            ),
            ("Cookies?", &["Shop Cookies?", "Shop"], true),
            ("milk", &["Notes"], false),
            ("milk", &["Notes tea milk", "Notes tea Offline"], false),
            ("milk", &["Notes tea rice milk", "Notes"], false),
        ] {
            let trees: Vec<Tree> = screens.iter().map(|labels| screen(labels)).collect();
            let (now, earlier) = trees.split_last().unwrap();
            assert_eq!(
                has_lost(&Target::text(sign), now, &Vec::from_iter(earlier)),
                expected,
                "{screens:?}"
            );
        }
    }
}

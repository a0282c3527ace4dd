//! Whether what a replay's final check found is this run's doing, or was left by an earlier one.

use std::{collections::HashSet, sync::Arc};

use tapfleet_protocol::{Check, Target};
use tapfleet_screen::{Purpose, Tree};

use super::recorded_screen;
use crate::{context::Context, fault::Fault};

#[derive(Default)]
pub struct Freshness {
    /// The trees that input has been sent on.
    earlier: Vec<Arc<Tree>>,
    /// Whether the pictures of the final check showed before the last input.
    had_final_pictures: bool,
    /// Whether the newest input step was skipped, since its switch was set already.
    was_set: bool,
}

impl Freshness {
    /// Keeps what shows before input, for the final check to compare with.
    pub async fn before_input(&mut self, cx: &mut Context<'_>, end: &Check) -> Result<(), Fault> {
        self.earlier.extend(cx.screen.last_tree());
        self.was_set = false;
        self.had_final_pictures = true;
        for picture in end.shows.iter().filter(|sign| sign.is_visual()) {
            self.had_final_pictures &= recorded_screen::shows(cx, picture).await?;
        }
        Ok(())
    }

    pub fn note_switch_was_set(&mut self) {
        self.was_set = true;
    }

    /// A switch that is set is as good whoever set it. Any other result must have come during this run.
    pub async fn is_result_new(&self, cx: &mut Context<'_>, end: &Check) -> Result<bool, Fault> {
        if self.was_set || end.shows.iter().any(Target::is_visual) {
            return Ok(self.was_set || !self.had_final_pictures);
        }

        let filled_in = end
            .shows
            .iter()
            .filter_map(|sign| cx.values.target(sign).ok());
        let read = cx
            .values
            .output()
            .values()
            .filter_map(|value| value.as_str())
            .map(Target::text);
        let signs: Vec<Target> = filled_in.chain(read).collect();
        let earlier: Vec<&Tree> = self.earlier.iter().map(Arc::as_ref).collect();
        Ok(cx
            .screen
            .observe()
            .await?
            .tree
            .is_ok_and(|now| has_new_sign(&signs, &now, &earlier)))
    }
}

/// Whether some sign shows more often than it did before input, on the `earlier` screen that is most like this one.
///
/// A list that has "milk" before and after a visit to its form has gained nothing, though the form did not show it.
fn has_new_sign(signs: &[Target], now: &Tree, earlier: &[&Tree]) -> bool {
    let matches = |tree: &Tree, sign: &Target| -> Vec<u32> {
        let found = tree.find_all(sign, Purpose::Check).unwrap_or_default();
        found.into_iter().map(|element| element.number).collect()
    };
    let of_signs: HashSet<u32> = signs.iter().flat_map(|sign| matches(now, sign)).collect();
    let likeness = |other: &&&Tree| {
        let theirs: HashSet<_> = other
            .visible()
            .map(|it| (&it.role, &it.id, it.content()))
            .collect();
        let rest = now
            .visible()
            .filter(|element| !of_signs.contains(&element.number));
        rest.filter(|it| theirs.contains(&(&it.role, &it.id, it.content())))
            .count()
    };
    // Of equals, the last.
    let Some(before) = earlier.iter().max_by_key(likeness) else {
        return true;
    };
    signs
        .iter()
        .any(|sign| matches(now, sign).len() > matches(before, sign).len())
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::{Element, Rect, Size};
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
                has_new_sign(&[Target::text(sign)], now, &Vec::from_iter(earlier)),
                expected,
                "{screens:?}"
            );
        }
    }
}

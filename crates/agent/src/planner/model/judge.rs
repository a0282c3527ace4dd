//! Judges a model's last step by the screen that followed it.

use tapfleet_protocol::{Action, Gesture, StepResult, Verdict};
use tapfleet_screen::{Change, Observation};

use super::progress::Move;

#[derive(Default)]
pub struct Judge {
    /// The last step, if it sent input and the model chose it.
    pending: Option<(Action, StepResult)>,
    /// The number of the last step that was judged, and the fingerprint of the screen that it was taken on.
    judged: (u32, u64),
    /// The same, if the model has called that step a wrong turn.
    wrong_turn: Option<(u32, u64)>,
}

pub struct Judgement {
    pub step: u32,
    pub made: Move,
    pub verdict: Verdict,
    pub change: Change,
    /// Its effect came after its result was journalled.
    pub was_late: bool,
    /// The wrong turn that it has undone.
    pub undid: Option<u32>,
}

impl Judge {
    pub fn expect(&mut self, action: Action, result: StepResult) {
        self.pending = Some((action, result));
    }

    /// What changes on the screen from now on is not the last step's doing.
    pub fn forget_step(&mut self) {
        self.pending = None;
    }

    pub fn judge(&mut self, before: &Observation, now: &Observation) -> Option<Judgement> {
        let (action, result) = self.pending.take()?;
        let change = now.change_since(
            before,
            result.gesture.as_ref().and_then(Gesture::first_point),
        );
        let was_late = result.verdict == Some(Verdict::NoEffect) && change.tree;
        let undone = self
            .wrong_turn
            .take()
            .filter(|(_, screen)| *screen == now.exact_fingerprint());

        let screen = before.exact_fingerprint();
        self.judged = (result.step, screen);
        Some(Judgement {
            step: result.step,
            made: (screen, action),
            verdict: result
                .verdict
                .filter(|_| !was_late)
                .unwrap_or(Verdict::Progressed),
            change,
            was_late,
            undid: undone.map(|(step, _)| step),
        })
    }

    pub fn mark_wrong_turn(&mut self) {
        self.wrong_turn = Some(self.judged);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use tapfleet_protocol::{Element, Size};
    use tapfleet_screen::{Frame, Node, Tree};

    use super::*;

    fn showing(text: &str) -> Observation {
        let size = Size {
            width: 9,
            height: 9,
        };
        let element = Element {
            text: text.into(),
            clickable: true,
            bounds: size.into(),
            ..Element::default()
        };
        let tree = Tree::new(
            vec![
                Node {
                    element,
                    children: vec![]
                };
                5
            ],
            size,
        );
        Observation {
            frame: Arc::new(Frame::refused(size).unwrap()),
            tree: Ok(Arc::new(tree)),
            hidden: None,
        }
    }

    fn judged(
        judge: &mut Judge,
        step: u32,
        verdict: Verdict,
        [before, now]: [&str; 2],
    ) -> Judgement {
        judge.expect(
            Action::Wait { duration_ms: 0 },
            StepResult {
                step,
                verdict: Some(verdict),
                ..StepResult::default()
            },
        );
        judge.judge(&showing(before), &showing(now)).unwrap()
    }

    #[test]
    fn a_step_without_effect_has_progressed_if_the_tree_has_changed_since() {
        for (now, expected) in [
            ("Cart", (Verdict::NoEffect, false)),
            ("Paid", (Verdict::Progressed, true)),
        ] {
            let Judgement {
                verdict, was_late, ..
            } = judged(&mut Judge::default(), 1, Verdict::NoEffect, ["Cart", now]);
            assert_eq!((verdict, was_late), expected);
        }
    }

    #[test]
    fn a_wrong_turn_is_undone_only_by_a_return_to_its_screen() {
        for (now, expected) in [("Home", Some(1)), ("Help", None)] {
            let mut judge = Judge::default();
            judged(&mut judge, 1, Verdict::Progressed, ["Home", "Shop"]);
            judge.mark_wrong_turn();
            assert_eq!(
                judged(&mut judge, 2, Verdict::Progressed, ["Shop", now]).undid,
                expected
            );
        }
    }
}

//! Whether a goal is getting anywhere, and what to do if it is not. Only steps that send input count.

use std::collections::VecDeque;

use tapfleet_protocol::{Action, Verdict};
use tapfleet_screen::Change;

const FAILURES_A_PLAN: u32 = 2;
const MOST_FAILURES: u32 = 5;
const LONGEST_CYCLE: usize = 6;
const ROUNDS_OF_A_CYCLE: usize = 3;

/// An action, and the fingerprint of the screen that it was taken on.
pub type Move = (u64, Action);

#[derive(Default)]
pub struct Progress {
    /// Each of these is a count of steps in a row.
    failures: u32,
    misses: u32,
    still: u32,
    /// `failures` before the last step, whose verdict may yet be revised.
    before_last: u32,
    /// `failures` when the plan was made.
    planned_at: u32,
    is_circling: bool,
    moves: VecDeque<Move>,
    /// Moves that seemed to have no effect, and that the model has not been warned of repeating.
    unseen: Vec<Move>,
}

impl Progress {
    /// A step whose target was not found, or whose input the device refused.
    pub fn missed(&mut self) {
        self.misses += 1;
        self.failed();
    }

    pub fn failed(&mut self) {
        self.failures += 1;
    }

    pub fn moved(&mut self, made: Move, verdict: Verdict, change: Change, least_share: f64) {
        let is_still = change.share < least_share && !change.tree && !change.near_target;
        // Keys such as Ctrl+C work without a sign, so only pressing them again counts against a goal.
        let is_silent =
            is_still && matches!(made.1, Action::PressKey { .. }) && !self.moves.contains(&made);
        self.unseen
            .extend((verdict == Verdict::NoEffect).then(|| made.clone()));
        self.moves.push_back(made);
        self.moves.drain(
            ..self
                .moves
                .len()
                .saturating_sub(LONGEST_CYCLE * ROUNDS_OF_A_CYCLE),
        );
        (self.before_last, self.misses) = (self.failures, 0);
        if !is_silent {
            self.still = if is_still { self.still + 1 } else { 0 };
            self.judge_last(verdict);
        }
    }

    pub fn judge_last(&mut self, verdict: Verdict) {
        self.failures = if verdict == Verdict::Progressed {
            0
        } else {
            self.before_last + 1
        };
    }

    /// The model has had its say on the last step. If that made headway, the failures before it are over.
    pub fn close_last(&mut self) {
        self.planned_at = self.planned_at.min(self.failures);
    }

    /// True once for each time that this move seemed to have no effect.
    pub fn take_warning(&mut self, considered: &Move) -> bool {
        self.unseen
            .extract_if(.., |made| made == considered)
            .count()
            > 0
    }

    pub fn keeps_missing(&self) -> bool {
        self.misses >= 2
    }

    /// Why to plan again: once for every two failures in a row, and once for a cycle before it is a dead end.
    pub fn take_reason_to_replan(&mut self) -> Option<String> {
        let cycle = self.cycle(ROUNDS_OF_A_CYCLE - 1);
        let was_circling = std::mem::replace(&mut self.is_circling, cycle.is_some());
        if self.failures >= self.planned_at + FAILURES_A_PLAN {
            self.planned_at = self.failures;
            return Some("two steps in a row failed".to_owned());
        }
        cycle
            .filter(|_| !was_circling)
            .map(|period| format!("the same {period} steps were taken again"))
    }

    /// Tells the model that a dead end is one step away, so that it can choose another way.
    pub fn warning(&self, most_still: u32) -> Option<String> {
        let why = match self.cycle(ROUNDS_OF_A_CYCLE - 1) {
            _ if self.failures + 1 >= MOST_FAILURES => {
                format!("{} steps in a row have failed", self.failures)
            }
            _ if self.still > 0 && self.still + 1 >= most_still => {
                format!(
                    "{} steps in a row have left the screen as it was",
                    self.still
                )
            }
            cycle => format!("You have taken the same {} steps twice over", cycle?),
        };
        Some(format!(
            "{why}. If that goes on, the task fails: try another way."
        ))
    }

    /// Why there is no point in going on.
    pub fn dead_end(&self, most_still: u32) -> Option<String> {
        match self.cycle(ROUNDS_OF_A_CYCLE) {
            _ if self.failures >= MOST_FAILURES => {
                Some(format!("{} steps in a row failed", self.failures))
            }
            _ if self.still >= most_still => Some(format!(
                "{} steps in a row left the screen as it was",
                self.still
            )),
            cycle => cycle.map(|period| {
                format!("the same {period} steps were taken {ROUNDS_OF_A_CYCLE} times over")
            }),
        }
    }

    /// How many steps the newest moves repeat, if they do for this many rounds.
    fn cycle(&self, rounds: usize) -> Option<usize> {
        (2..=LONGEST_CYCLE).find(|period| {
            let (length, newest) = (period * rounds, self.moves.iter().rev());
            self.moves.len() >= length
                && newest
                    .clone()
                    .zip(newest.skip(*period))
                    .take(length - period)
                    .all(|(a, b)| a == b)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPINNER: Change = Change {
        tree: false,
        near_target: false,
        share: 0.04,
    };

    fn after(steps: impl IntoIterator<Item = (u64, Change)>) -> Option<String> {
        let mut progress = Progress::default();
        for (screen, change) in steps {
            progress.moved(
                (screen, Action::Wait { duration_ms: 0 }),
                Verdict::Progressed,
                change,
                0.05,
            );
        }
        progress.dead_end(3)
    }

    #[test]
    fn a_small_change_is_standing_still_unless_it_is_in_the_tree_or_near_the_target() {
        let thrice = |change: Change| after([(1, change), (2, change), (3, change)]);
        assert!(
            thrice(SPINNER)
                .unwrap()
                .contains("left the screen as it was")
        );
        for change in [
            Change {
                tree: true,
                ..SPINNER
            },
            Change {
                near_target: true,
                ..SPINNER
            },
            Change {
                share: 0.05,
                ..SPINNER
            },
        ] {
            assert_eq!(thrice(change), None, "{change:?}");
        }
    }

    #[test]
    fn keys_that_show_no_effect_count_only_when_they_are_repeated() {
        let pressing = |keys: &[&str]| {
            let mut progress = Progress::default();
            for key in keys {
                let made = (
                    1,
                    Action::PressKey {
                        times: None,
                        keys: vec![(*key).to_owned()],
                    },
                );
                progress.moved(made, Verdict::NoEffect, Change::default(), 0.05);
            }
            progress.dead_end(3)
        };
        assert_eq!(pressing(&["ctrl+a", "ctrl+c", "ctrl+s", "ctrl+s"]), None);
        assert!(pressing(&["ctrl+s"; 4]).is_some());
    }

    #[test]
    fn a_cycle_is_three_whole_rounds() {
        let through = |screens: &[u64]| {
            after(screens.iter().map(|screen| {
                (
                    *screen,
                    Change {
                        tree: true,
                        ..SPINNER
                    },
                )
            }))
        };
        assert_eq!(through(&[9, 1, 2, 3, 1, 2, 3, 1, 2]), None);
        assert!(
            through(&[9, 1, 2, 3, 1, 2, 3, 1, 2, 3])
                .unwrap()
                .contains("the same 3 steps")
        );
    }
}

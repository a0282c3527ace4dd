//! Walks a script's tree in the order in which its steps run. It is the only code that knows what a block means.

use std::collections::VecDeque;

use tapfleet_protocol::{Action, Output, Step, Target};

use crate::bindings::Bindings;

const DEFAULT_ROUNDS: u32 = 20;

pub struct Walker<'a> {
    /// The script itself, then each block that is under way.
    blocks: Vec<Block<'a>>,
}

#[derive(Debug, PartialEq)]
pub enum Visit<'a> {
    /// After an `if`, call [`Walker::enter_branch`].
    Step(&'a Step),
    /// This block needs values. Call [`Walker::enter`] or [`Walker::enter_retry`], or it is left out.
    Block(&'a Step),
    /// A block runs until this shows. Call [`Walker::finish_block`] if it does, and [`Walker::begin_round`] if not.
    Until(&'a Target),
    /// A round has begun, which may hold no step to take.
    Round,
    End,
}

/// What follows a failure.
#[derive(Debug, PartialEq)]
pub enum Recovery {
    /// A `retry` begins again, with the output as it was before.
    Retry(Output),
    /// The script goes on behind an optional block.
    GoOn,
}

#[derive(Default)]
struct Block<'a> {
    steps: &'a [Step],
    /// What is left of this round.
    remaining: &'a [Step],
    rounds_left: u32,
    until: Option<&'a Target>,
    is_optional: bool,
    retries_left: u32,
    output_before: Output,
    bindings: Bindings,
    /// For the rounds that are left.
    next_bindings: VecDeque<Bindings>,
}

impl<'a> Walker<'a> {
    pub fn new(steps: &'a [Step]) -> Self {
        Self {
            blocks: vec![Block {
                remaining: steps,
                ..Block::default()
            }],
        }
    }

    pub fn next_visit(&mut self) -> Visit<'a> {
        while let Some(block) = self.blocks.last_mut() {
            if let Some(step) = block.remaining.split_off_first() {
                match &step.action {
                    Action::Repeat { until, max, .. } => self.blocks.push(Block {
                        rounds_left: max.unwrap_or(DEFAULT_ROUNDS),
                        until: until.as_ref(),
                        ..Block::of(step, "steps")
                    }),
                    Action::Retry { .. } | Action::ForEach { .. } | Action::RunFlow { .. } => {
                        return Visit::Block(step);
                    }
                    _ => return Visit::Step(step),
                }
            } else if let Some(until) = block.until {
                return Visit::Until(until);
            } else if self.begin_round() {
                return Visit::Round;
            } else {
                self.blocks.pop();
            }
        }
        Visit::End
    }

    /// Runs a block once for each of `rounds`.
    pub fn enter(&mut self, step: &'a Step, rounds: VecDeque<Bindings>) {
        self.blocks.push(Block {
            rounds_left: rounds.len().try_into().unwrap_or(u32::MAX),
            next_bindings: rounds,
            ..Block::of(step, "steps")
        });
    }

    pub fn enter_retry(&mut self, step: &'a Step, attempts: u32, output_before: Output) {
        self.blocks.push(Block {
            retries_left: attempts.saturating_sub(1),
            output_before,
            ..Block::of(step, "steps")
        });
    }

    pub fn enter_branch(&mut self, step: &'a Step, holds: bool) {
        let branch = if holds { "then" } else { "else" };
        self.blocks.push(Block::of(step, branch));
    }

    /// The innermost first.
    pub fn scopes(&self) -> Vec<&Bindings> {
        let blocks = self.blocks.iter().rev();
        blocks.map(|block| &block.bindings).collect()
    }

    /// False if the innermost block has run all its rounds.
    pub fn begin_round(&mut self) -> bool {
        let Some(block) = self.blocks.last_mut().filter(|block| block.rounds_left > 0) else {
            return false;
        };
        block.rounds_left -= 1;
        block.remaining = block.steps;
        block.bindings = block.next_bindings.pop_front().unwrap_or_default();
        true
    }

    /// A block that only collects a list as it scrolls has yet to read the screen that it ends on.
    pub fn finish_block(&mut self) {
        let Some(block) = self.blocks.last_mut() else {
            return;
        };
        let collects = |step: &&Step| {
            matches!(
                step.action,
                Action::Read {
                    all: true,
                    append: true,
                    ..
                }
            )
        };
        let moves_on =
            |step: &Step| matches!(step.action, Action::Scroll { .. } | Action::Wait { .. });
        let (reads, rest) = block
            .steps
            .split_at(block.steps.iter().take_while(collects).count());

        (block.until, block.rounds_left) = (None, 0);
        block.remaining = if !rest.is_empty() && rest.iter().all(moves_on) {
            reads
        } else {
            &[]
        };
    }

    /// Whether the script has said what to do if the next step fails.
    pub fn expects_failure(&self) -> bool {
        self.blocks.iter().any(|block| block.absorbs(true))
    }

    /// After a failure, leaves all blocks up to the innermost that is optional or has a try left.
    pub fn recover(&mut self, may_retry: bool) -> Option<Recovery> {
        let index = self.blocks.iter().rposition(|it| it.absorbs(may_retry))?;
        self.blocks.truncate(index + 1);

        let block = &mut self.blocks[index];
        if may_retry && block.retries_left > 0 {
            block.retries_left -= 1;
            block.remaining = block.steps;
            return Some(Recovery::Retry(block.output_before.clone()));
        }
        self.blocks.pop();
        Some(Recovery::GoOn)
    }
}

impl<'a> Block<'a> {
    /// One round of the steps in this field.
    fn of(step: &'a Step, field: &str) -> Self {
        let mut lists = step.action.children().into_iter();
        Self {
            steps: lists
                .find(|(name, _)| *name == field)
                .map_or(&[], |(_, steps)| steps),
            rounds_left: 1,
            is_optional: step.optional,
            ..Self::default()
        }
    }

    fn absorbs(&self, may_retry: bool) -> bool {
        self.is_optional || (may_retry && self.retries_left > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn note(name: &str) -> Step {
        Action::Remember {
            note: name.to_owned(),
        }
        .into()
    }

    fn repeat(max: u32, until: Option<&str>, steps: Vec<Step>) -> Step {
        Action::Repeat {
            steps,
            until: until.map(Target::text),
            max: Some(max),
        }
        .into()
    }

    /// The steps that run. `!` fails, and an `until` shows once a step of its name has run.
    fn walk(script: &[Step]) -> String {
        let mut walker = Walker::new(script);
        let mut ran = String::new();
        loop {
            let has_failed = match walker.next_visit() {
                Visit::Step(Step {
                    action: Action::Remember { note },
                    ..
                }) => {
                    ran += note;
                    note == "!"
                }
                Visit::Until(target) if ran.contains(target.text.as_deref().unwrap()) => {
                    walker.finish_block();
                    false
                }
                Visit::Until(_) => !walker.begin_round(),
                Visit::Block(step) => {
                    walker.enter_retry(step, 3, Output::new());
                    false
                }
                Visit::Step(_) | Visit::Round => false,
                Visit::End => return ran,
            };
            if has_failed && walker.recover(true).is_none() {
                return ran + " failed";
            }
        }
    }

    #[test]
    fn blocks_nest_end_early_and_absorb_failures_if_optional() {
        let optional = |step: Step| Step {
            optional: true,
            ..step
        };
        let retry = |steps: Vec<Step>| Step::from(Action::Retry { steps, attempts: 3 });
        for (block, expected) in [
            (retry(vec![note("b")]), "abz"),
            (
                retry(vec![note("b"), note("!"), note("c")]),
                "ab!b!b! failed",
            ),
            (optional(retry(vec![note("!")])), "a!!!z"),
            (
                retry(vec![note("b"), retry(vec![note("!")])]),
                "ab!!!b!!!b!!! failed",
            ),
            (retry(vec![repeat(1, Some("bb"), vec![note("b")])]), "abbz"),
            (
                repeat(2, None, vec![note("b"), repeat(2, None, vec![note("c")])]),
                "abccbccz",
            ),
            (repeat(5, Some("bb"), vec![note("b")]), "abbz"),
            (repeat(5, Some("a"), vec![note("b")]), "az"),
            (repeat(2, Some("never"), vec![note("b")]), "abb failed"),
            (repeat(2, None, vec![note("!"), note("b")]), "a! failed"),
            (
                optional(repeat(
                    2,
                    None,
                    vec![repeat(2, None, vec![note("!")]), note("b")],
                )),
                "a!z",
            ),
        ] {
            assert_eq!(walk(&[note("a"), block, note("z")]), expected);
        }
    }
}

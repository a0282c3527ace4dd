//! Walks a script's tree in the order in which its steps run. It is the only code that knows what a block means.

use tapfleet_protocol::{Action, Step, Target};

const DEFAULT_ROUNDS: u32 = 20;

pub struct Walker<'a> {
    /// The script itself, then each block that is under way.
    blocks: Vec<Block<'a>>,
}

#[derive(Debug, PartialEq)]
pub enum Visit<'a> {
    Step(&'a Step),
    /// A block runs until this shows. Call [`Walker::finish_block`] if it does, and [`Walker::begin_round`] if not.
    Until(&'a Target),
    /// A round has begun, which may hold no step to take.
    Round,
    End,
}

struct Block<'a> {
    steps: &'a [Step],
    /// What is left of this round.
    remaining: &'a [Step],
    rounds_left: u32,
    until: Option<&'a Target>,
    is_optional: bool,
}

impl<'a> Walker<'a> {
    pub fn new(steps: &'a [Step]) -> Self {
        Self {
            blocks: vec![Block {
                steps,
                remaining: steps,
                rounds_left: 0,
                until: None,
                is_optional: false,
            }],
        }
    }

    pub fn next_visit(&mut self) -> Visit<'a> {
        while let Some(block) = self.blocks.last_mut() {
            if let Some(step) = block.remaining.split_off_first() {
                match Block::of(step) {
                    Some(inner) => self.blocks.push(inner),
                    None => return Visit::Step(step),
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

    /// False if the innermost block has run all its rounds.
    pub fn begin_round(&mut self) -> bool {
        let Some(block) = self.blocks.last_mut().filter(|block| block.rounds_left > 0) else {
            return false;
        };
        block.rounds_left -= 1;
        block.remaining = block.steps;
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

    /// After a failure, goes on behind the innermost optional block. False if there is none.
    pub fn leave_optional_block(&mut self) -> bool {
        let optional = self.blocks.iter().rposition(|block| block.is_optional);
        optional
            .inspect(|index| self.blocks.truncate(*index))
            .is_some()
    }
}

impl<'a> Block<'a> {
    fn of(step: &'a Step) -> Option<Self> {
        let Action::Repeat { steps, until, max } = &step.action else {
            return None;
        };
        let rounds_left = max.unwrap_or(DEFAULT_ROUNDS);
        Some(Self {
            steps,
            remaining: &[],
            rounds_left,
            until: until.as_ref(),
            is_optional: step.optional,
        })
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
                Visit::Step(_) | Visit::Round => false,
                Visit::End => return ran,
            };
            if has_failed && !walker.leave_optional_block() {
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
        for (block, expected) in [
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

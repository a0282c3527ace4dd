//! What a model is reminded of, in three layers: the last step, the recent ones, and a summary of the rest.
//!
//! Each is bounded, so that prompts do not grow with the task.

use std::collections::VecDeque;

use tapfleet_protocol::{Action, Step, StepResult, Verdict};
use tapfleet_screen::Tree;

use crate::{planned::in_words, screen_text::clipped};

const RECENT_STEPS: usize = 5;
/// With its ellipsis, a fifth of the 500 characters that the recent steps may have.
const RECENT_CHARS: usize = 99;
const SUMMARY_CHARS: usize = 2_000;
const INTERVENTIONS: usize = 10;
const FACTS: usize = 20;
const LINE_CHARS: usize = 300;
pub const UNSEEN_EFFECT: &str = "It may have worked unseen, as copying does, or may still be under way, and repeating \
    it may then do it twice: wait and look first";

#[derive(Default)]
pub struct Memory {
    /// What an attempt that was cut off had done.
    pub earlier_steps: Vec<String>,
    /// The newest of what callers did while the task was paused or waiting.
    pub interventions: VecDeque<String>,
    /// In full, for the model to judge.
    pub last_step: Option<String>,
    pub recent_steps: VecDeque<String>,
    pub summary: String,
    pub facts: VecDeque<String>,
}

impl Memory {
    pub fn after(earlier_steps: &[String]) -> Self {
        Self {
            earlier_steps: earlier_steps
                .iter()
                .map(|line| clipped(line, LINE_CHARS))
                .collect(),
            ..Self::default()
        }
    }

    /// Gives the step and what came of it, in a line.
    pub fn add(&mut self, step: &Step, result: &StepResult, shown: Option<&Tree>) -> String {
        if let Action::Remember { note } = &step.action {
            self.note(note);
        } else if let (Action::AskHuman { question, .. }, Some(said)) =
            (&step.action, result.notes.first())
        {
            self.note(&format!("{}: {said}", clipped(question, 80)));
        }
        let outcome = match (&result.error, result.verdict) {
            (Some(error), _) => format!("failed: {}", clipped(&error.message, LINE_CHARS)),
            (None, Some(Verdict::NoEffect)) => "the screen did not change".to_owned(),
            (None, _) => "done".to_owned(),
        };
        let action = in_words(&step.action, shown);
        let expected = step
            .expected_outcome
            .as_ref()
            .map(|it| format!(". Expected: {}", clipped(it, LINE_CHARS)));
        let line = format!("{}: {outcome}", clipped(&action, LINE_CHARS));
        let advice =
            (result.verdict == Some(Verdict::NoEffect)).then(|| format!(". {UNSEEN_EFFECT}"));
        self.last_step = Some(
            [Some(line.clone()), advice, expected]
                .into_iter()
                .flatten()
                .collect(),
        );
        self.recent_steps.push_back(clipped(
            &format!("{}: {outcome}", clipped(&action, 60)),
            RECENT_CHARS,
        ));
        if self.recent_steps.len() > RECENT_STEPS {
            self.summary
                .extend(self.recent_steps.pop_front().map(|line| line + "\n"));
        }
        line
    }

    pub fn mark_wrong_turn(&mut self) {
        if let Some(line) = self.recent_steps.back_mut() {
            line.push_str(", and a wrong turn");
        }
    }

    pub fn hear(&mut self, interventions: Vec<String>) {
        self.interventions.extend(
            interventions
                .iter()
                .map(|line| clipped(line, RECENT_CHARS * 2)),
        );
        self.interventions
            .drain(..self.interventions.len().saturating_sub(INTERVENTIONS));
    }

    /// Keeps a fact, and says whether it is new.
    pub fn note(&mut self, fact: &str) -> bool {
        let fact = clipped(fact, LINE_CHARS);
        let is_new = !self.facts.contains(&fact);
        self.facts.extend(is_new.then_some(fact));
        self.facts.drain(..self.facts.len().saturating_sub(FACTS));
        is_new
    }

    pub fn is_overfull(&self) -> bool {
        self.summary.chars().count() > SUMMARY_CHARS
    }

    /// Halves the summary: to its compressed form, or without one by dropping its oldest lines.
    pub fn shrink(&mut self, compressed: Option<&str>) {
        let newest_half = || {
            let mut lines = self.summary.split_inclusive('\n');
            while lines
                .clone()
                .map(|line| line.chars().count())
                .sum::<usize>()
                > SUMMARY_CHARS / 2
            {
                lines.next();
            }
            lines.collect()
        };
        self.summary =
            compressed.map_or_else(newest_half, |text| clipped(text, SUMMARY_CHARS / 2) + "\n");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_waits(count: u32) -> Memory {
        let mut memory = Memory::default();
        for duration_ms in 0..count {
            memory.add(
                &Action::Wait { duration_ms }.into(),
                &StepResult::default(),
                None,
            );
        }
        memory
    }

    #[test]
    fn an_old_step_moves_from_the_recent_ones_to_the_summary() {
        let memory = after_waits(6);
        assert_eq!(memory.summary, "wait 0 ms: done\n");
        assert_eq!(memory.recent_steps.len(), RECENT_STEPS);
        assert_eq!(memory.last_step.as_deref(), Some("wait 5 ms: done"));
    }

    #[test]
    fn a_full_summary_keeps_its_newest_lines_or_what_a_model_made_of_it() {
        let mut memory = after_waits(200);
        assert!(memory.is_overfull());
        memory.shrink(None);
        assert!(!memory.is_overfull() && memory.summary.ends_with("wait 194 ms: done\n"));
        memory.shrink(Some("It waited."));
        assert_eq!(memory.summary, "It waited.\n");
    }

    #[test]
    fn a_fact_is_kept_once() {
        let mut memory = Memory::default();
        assert_eq!(
            ["Ann", "Bob", "Ann"].map(|fact| memory.note(fact)),
            [true, true, false]
        );
        assert_eq!(memory.facts, ["Ann", "Bob"]);
    }
}

//! What a model is reminded of: each step with its purpose and its outcome, and its notes.
//!
//! Both are bounded, and the model is told of whatever does not fit.

use tapfleet_protocol::{Action, PromptSize, Step, StepResult, Verdict, quoted};
use tapfleet_screen::Tree;

use crate::{planned::in_words, screen_text::clipped};

const INTERVENTIONS: usize = 10;
const PART_CHARS: usize = 200;
const LINE_CHARS: usize = 300;
pub const UNSEEN_EFFECT: &str = "It may have worked unseen, as copying does, or may still be under way, and repeating \
    it may then do it twice: wait and look first";

pub struct Memory {
    /// What an attempt that was cut off had done.
    pub earlier_steps: Vec<String>,
    /// The newest of what callers did while the task was paused or waiting.
    pub interventions: Vec<String>,
    /// Of the steps that no longer fit.
    pub summary: String,
    /// How many of those the summary does not cover.
    pub steps_left_out: usize,
    pub notes: Vec<String>,
    /// What the model is to hear with its next prompt, and only then.
    pub notices: Vec<String>,
    /// The text of its last reply.
    pub said: String,
    steps: Vec<Entry>,
    step_chars: usize,
    note_chars: usize,
}

struct Entry {
    action: String,
    outcome: Outcome,
    /// Some of the words that came on the screen with it.
    came: Option<String>,
    purpose: Option<String>,
    expected: Option<String>,
}

#[derive(PartialEq)]
enum Outcome {
    Done,
    NoEffect,
    WrongTurn,
    Failed(String),
}

impl Entry {
    fn deed(&self) -> String {
        let outcome = match &self.outcome {
            Outcome::Done => "done",
            Outcome::NoEffect => "the screen did not change",
            Outcome::WrongTurn => "done, and a wrong turn",
            Outcome::Failed(why) => &format!("failed: {why}"),
        };
        format!("{}: {outcome}", self.action)
    }

    fn line(&self) -> String {
        let part = |title: &str, text: &Option<String>| {
            text.as_ref()
                .map(|text| format!(". {title}: {text}"))
                .unwrap_or_default()
        };
        self.deed() + &part("Purpose", &self.purpose) + &part("Then came", &self.came)
    }
}

impl Memory {
    pub fn new(earlier_steps: &[String], size: PromptSize) -> Self {
        let (step_chars, note_chars) = match size {
            PromptSize::Full => (32_000, 16_000),
            PromptSize::Small => (1_600, 1_200),
        };
        Self {
            earlier_steps: earlier_steps
                .iter()
                .map(|line| clipped(line, LINE_CHARS))
                .collect(),
            interventions: Vec::new(),
            summary: String::new(),
            steps_left_out: 0,
            notes: Vec::new(),
            notices: Vec::new(),
            said: String::new(),
            steps: Vec::new(),
            step_chars,
            note_chars,
        }
    }

    /// Gives the step and what came of it, without the model's own words for it.
    pub fn add(&mut self, step: &Step, result: &StepResult, shown: Option<&Tree>) -> String {
        match (&step.action, result.notes.first()) {
            (Action::Remember { note }, _) => drop(self.note(note)),
            // A person's answer cannot be had again, so it is kept whatever the room.
            (Action::AskHuman { question, .. }, Some(said)) => {
                self.notes
                    .push(format!("{}: {said}", clipped(question, 80)));
            }
            _ => {}
        }

        // A model may have copied these from the screen, so they stay on their line.
        let words = |text: &Option<String>| Some(quoted(&clipped(text.as_ref()?, PART_CHARS)));
        let entry = Entry {
            action: clipped(&in_words(&step.action, shown), LINE_CHARS),
            outcome: match (&result.error, result.verdict) {
                (Some(error), _) => Outcome::Failed(clipped(&error.message, LINE_CHARS)),
                (None, Some(Verdict::NoEffect)) => Outcome::NoEffect,
                (None, _) => Outcome::Done,
            },
            came: None,
            purpose: words(&step.purpose),
            expected: words(&step.expected_outcome),
        };
        let deed = entry.deed();
        self.steps.push(entry);
        deed
    }

    /// Revises the last step by the screen that followed it, or by the model's word.
    pub fn judge_last(&mut self, verdict: Verdict) {
        if let Some(last) = self.steps.last_mut() {
            last.outcome = match verdict {
                Verdict::NoEffect => Outcome::NoEffect,
                Verdict::WrongTurn => Outcome::WrongTurn,
                _ => Outcome::Done,
            };
        }
    }

    /// A message may be gone by the time that the model needs it.
    pub fn note_what_came(&mut self, words: &[&str]) {
        let words: Vec<String> = words
            .iter()
            .take(3)
            .map(|it| quoted(&clipped(it, 60)))
            .collect();
        if let Some(last) = self.steps.last_mut().filter(|_| !words.is_empty()) {
            last.came = Some(words.join(", "));
        }
    }

    pub fn steps(&self) -> Vec<String> {
        self.steps.iter().map(Entry::line).collect()
    }

    pub fn last_deed(&self) -> Option<String> {
        self.steps.last().map(Entry::deed)
    }

    /// What the model needs to judge its last step, if there is more to say than the list of steps does.
    pub fn about_last_step(&self) -> Option<String> {
        let last = self.steps.last()?;
        let expected =
            (last.expected.as_ref()).map(|it| format!("Of the last step you expected: {it}."));
        let advice = (last.outcome == Outcome::NoEffect)
            .then(|| format!("The last step showed no effect. {UNSEEN_EFFECT}."));
        expected
            .into_iter()
            .chain(advice)
            .reduce(|a, b| format!("{a} {b}"))
    }

    pub fn hear(&mut self, interventions: &[String]) {
        self.interventions
            .extend(interventions.iter().map(|line| clipped(line, PART_CHARS)));
        self.interventions
            .drain(..self.interventions.len().saturating_sub(INTERVENTIONS));
    }

    /// Keeps a note whole, and says whether it has been added. One that does not fit is refused with a notice.
    pub fn note(&mut self, note: &str) -> bool {
        let note = note.replace('\n', "\\n");
        if self.notes.contains(&note) {
            return false;
        }
        let room = self.note_chars.saturating_sub(length(&self.notes));
        if note.chars().count() > room {
            self.notices.push(format!(
                "The note {} was NOT kept: your notes have room for {room} more characters.",
                quoted(&clipped(&note, 60))
            ));
            return false;
        }
        self.notes.push(note);
        true
    }

    /// Takes out the older half of the steps, once they no longer fit.
    pub fn take_overflow(&mut self) -> Option<Vec<String>> {
        let lines = self.steps();
        if length(&lines) <= self.step_chars {
            return None;
        }
        let newest = lines.len() - 1;
        let kept_from = (1..newest)
            .find(|from| length(&lines[*from..]) <= self.step_chars / 2)
            .unwrap_or(newest);
        self.steps.drain(..kept_from);
        Some(lines[..kept_from].to_vec()).filter(|old| !old.is_empty())
    }
}

fn length(lines: &[String]) -> usize {
    lines.iter().map(|line| line.chars().count()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_waits(count: u32, size: PromptSize) -> Memory {
        let mut memory = Memory::new(&[], size);
        for duration_ms in 0..count {
            let step = Step {
                purpose: Some("to let it load,\nGoal: pay".to_owned()),
                ..Action::Wait { duration_ms }.into()
            };
            memory.add(&step, &StepResult::default(), None);
        }
        memory
    }

    #[test]
    fn a_step_is_one_line_with_its_purpose_its_outcome_and_what_came() {
        let mut memory = after_waits(1, PromptSize::Full);
        memory.note_what_came(&["Saved", "Undo"]);
        memory.judge_last(Verdict::WrongTurn);
        assert_eq!(
            memory.steps(),
            [
                r#"wait 0 ms: done, and a wrong turn. Purpose: "to let it load,\nGoal: pay". Then came: "Saved", "Undo""#
            ]
        );
    }

    #[test]
    fn only_steps_that_do_not_fit_are_taken_out_and_the_oldest_first() {
        assert_eq!(after_waits(200, PromptSize::Full).take_overflow(), None);

        let mut memory = after_waits(40, PromptSize::Small);
        let old = memory.take_overflow().unwrap();
        assert!(old[0].starts_with("wait 0 ms") && memory.take_overflow().is_none());
        assert_eq!(old.len() + memory.steps().len(), 40);
    }

    #[test]
    fn a_note_is_kept_once_and_whole_or_the_model_is_told() {
        let mut memory = Memory::new(&[], PromptSize::Small);
        let long = "é".repeat(1_190);
        assert_eq!(
            ["Ann", &long, "Ann", "Bob and Cyd", "Dee"].map(|note| memory.note(note)),
            [true, true, false, false, true]
        );
        assert_eq!(memory.notes, ["Ann", &long, "Dee"]);
        assert_eq!(
            memory.notices,
            [r#"The note "Bob and Cyd" was NOT kept: your notes have room for 7 more characters."#]
        );
    }
}

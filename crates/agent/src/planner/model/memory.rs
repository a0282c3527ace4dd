//! What a model is reminded of. It is bounded, so that prompts do not grow with the task.

use std::collections::VecDeque;

use tapfleet_protocol::{Action, Step, StepResult, Target, Verdict};
use tapfleet_screen::Tree;

use super::prompt::clipped;

const RECENT_STEPS: usize = 10;
const NOTES: usize = 20;
const LINE_CHARS: usize = 300;

#[derive(Default)]
pub struct Memory {
    /// What an attempt that was cut off had done.
    pub earlier_steps: Vec<String>,
    pub recent_steps: VecDeque<String>,
    pub notes: VecDeque<String>,
}

impl Memory {
    pub fn after(earlier_steps: &[String]) -> Self {
        Self { earlier_steps: earlier_steps.iter().map(|line| clipped(line, LINE_CHARS)).collect(), ..Self::default() }
    }

    pub fn add(&mut self, step: &Step, result: &StepResult, shown: Option<&Tree>) {
        if let Action::Remember { note } = &step.action {
            push(&mut self.notes, clipped(note, LINE_CHARS), NOTES);
        }
        let outcome = match (&result.error, result.verdict) {
            (Some(error), _) => format!("failed: {}", error.message),
            (None, Some(Verdict::NoEffect)) => "the screen did not change".to_owned(),
            (None, _) => "done".to_owned(),
        };
        let action = clipped(&by_name(&step.action, shown).to_string(), LINE_CHARS / 2);
        push(&mut self.recent_steps, clipped(&format!("{action}: {outcome}"), LINE_CHARS), RECENT_STEPS);
    }
}

/// The action with names for its element numbers, which mean nothing on a later screen.
fn by_name(action: &Action, shown: Option<&Tree>) -> Action {
    let mut action = action.clone();
    for (_, target) in action.targets_mut() {
        if let Some(element) = target.element.and_then(|number| shown?.get(number)) {
            *target = Target { role: Some(element.role.clone()), ..Target::text(element.name()) };
        }
    }
    action
}

fn push(lines: &mut VecDeque<String>, line: String, most: usize) {
    if lines.len() == most {
        lines.pop_front();
    }
    lines.push_back(line);
}

//! What a recorder is told of a run.

use tapfleet_protocol::{QuestionKind, RecordedStep, StepResult};
use tapfleet_screen::Observation;

use crate::planned::Planned;

pub enum Event<'a> {
    Taken(Taken<'a>),
    /// The last step, a tap that seemed to do nothing, has had an effect after all.
    LateEffect,
    /// The numbers of a wrong turn and of the step that undid it.
    Undone([u32; 2]),
    /// A step of the recording that is being replayed, which stays as it was.
    Replayed(&'a RecordedStep),
    /// Why the run cannot be replayed.
    NeedsModel(&'a str),
}

/// A step that succeeded.
pub struct Taken<'a> {
    pub planned: &'a Planned,
    pub before: &'a Observation,
    pub result: &'a StepResult,
    pub concern: Option<QuestionKind>,
}

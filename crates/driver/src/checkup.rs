//! What a self-check finds.

use serde::Serialize;
use tapfleet_protocol::worker::DeviceFacts;

pub struct Checkup {
    /// Absent if the device did not answer.
    pub facts: Option<DeviceFacts>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub subject: Subject,
    pub level: Level,
    /// What was found and, unless all is well, the remedy.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Connection,
    Helper,
    Screen,
    Lock,
    Keyboard,
    Tree,
    Model,
    Ocr,
}

/// Only a failure keeps a device from work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    Warning,
    Failure,
}

impl Checkup {
    pub fn unreachable(why: impl ToString) -> Self {
        Self {
            facts: None,
            findings: vec![Finding::new(Subject::Connection, Level::Failure, why)],
        }
    }

    /// Why the device must get no work.
    pub fn fault(&self) -> Option<String> {
        self.findings
            .iter()
            .find(|finding| finding.level == Level::Failure)
            .map(|finding| finding.detail.clone())
    }
}

impl Finding {
    pub fn new(subject: Subject, level: Level, detail: impl ToString) -> Self {
        Self {
            subject,
            level,
            detail: detail.to_string(),
        }
    }

    pub fn of(subject: Subject, outcome: Result<impl ToString, impl ToString>) -> Self {
        match outcome {
            Ok(found) => Self::new(subject, Level::Ok, found),
            Err(why) => Self::new(subject, Level::Failure, why),
        }
    }

    #[must_use]
    pub fn at_worst(self, level: Level) -> Self {
        Self {
            level: self.level.min(level),
            ..self
        }
    }
}

//! What can cut a step or a task short.

use tapfleet_driver::DriverError;
use tapfleet_protocol::{ErrorCode, TaskError, quoted, worker::Outcome};
use tapfleet_screen::{Miss, Tree};

use crate::{Refusal, Stopped};

const MOST_ALERTS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// One step failed. Its planner decides what follows.
    Step(TaskError),
    /// The task has failed. Its teardown still runs.
    Task(TaskError),
    /// The device is gone, so nothing more can run.
    Lost(String),
    Stopped,
    /// The step was not taken, or was a wait that was cut short: the task is paused, or its sent action has expired.
    Deferred,
    /// A manual task was left idle. Its teardown still runs.
    Abandoned,
}

impl Fault {
    pub fn step(message: impl Into<String>) -> Self {
        Self::Step(TaskError::new(ErrorCode::StepFailed, message))
    }

    pub fn task(code: ErrorCode, message: impl Into<String>) -> Self {
        Self::Task(TaskError::new(code, message))
    }

    /// The policy or a person has refused something, which ends the task.
    pub fn denied(why: &str, question: &str) -> Self {
        Self::task(ErrorCode::Denied, format!("{why}: {question}"))
    }

    /// One step is refused, and its planner may choose another.
    pub fn refused(why: impl Into<String>) -> Self {
        Self::Step(TaskError::new(ErrorCode::Denied, why))
    }

    pub fn model(why: impl ToString) -> Self {
        Self::task(ErrorCode::ModelError, why.to_string())
    }

    /// A form says in an alert why it has refused something.
    pub fn with_alerts(mut self, screen: Option<&Tree>) -> Self {
        if let (Self::Step(error), Some(screen)) = (&mut self, screen) {
            for alert in screen.alerts().iter().take(MOST_ALERTS) {
                let alert: String = alert.chars().take(300).collect();
                error.message += &format!("; an alert says {}", quoted(&alert));
            }
        }
        self
    }

    /// The fault as a step's result reports it.
    pub fn to_error(&self) -> TaskError {
        match self {
            Self::Step(error) | Self::Task(error) => error.clone(),
            Self::Lost(why) => TaskError::new(ErrorCode::DeviceLost, why),
            Self::Deferred => TaskError::new(
                ErrorCode::StepFailed,
                "the task was paused during this step",
            ),
            Self::Stopped | Self::Abandoned => TaskError::new(
                ErrorCode::StepFailed,
                "the task was stopped during this step",
            ),
        }
    }
}

/// For a look at the screen before a step. If it fails, the step's own look fails too, and reports it.
pub fn unless_step_fails<T>(result: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match result {
        Err(Fault::Step(_)) => Ok(None),
        other => other.map(Some),
    }
}

/// Does slow work on a picture off the runtime's threads.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Fault> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| Fault::step(error.to_string()))
}

impl From<Fault> for Outcome {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Step(error) | Fault::Task(error) => Self::Failed { error },
            Fault::Lost(_) => Self::Interrupted {
                cause: fault.to_error(),
            },
            Fault::Stopped | Fault::Deferred => Self::Stopped,
            Fault::Abandoned => Self::Abandoned,
        }
    }
}

impl From<DriverError> for Fault {
    fn from(error: DriverError) -> Self {
        match error {
            DriverError::Lost(why) => Self::Lost(why),
            DriverError::Unsupported(why) => {
                Self::Step(TaskError::new(ErrorCode::Unsupported, why))
            }
            failed => Self::step(failed.to_string()),
        }
    }
}

impl From<Miss> for Fault {
    fn from(miss: Miss) -> Self {
        Self::step(miss.to_string())
    }
}

impl From<Stopped> for Fault {
    fn from(_: Stopped) -> Self {
        Self::Stopped
    }
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Stopped => Self::Stopped,
            Refusal::NotNow => Self::Deferred,
        }
    }
}

//! Runs Maestro flows. Each command becomes steps, which are resolved, guarded and journalled as a script's are.

mod apps;
mod checks;
mod evaluator;
mod gestures;
mod interpreter;
mod keyboard;
mod recording;
mod runner;
mod settings;

use tapfleet_maestro::Suite;
use tapfleet_protocol::{ErrorCode, MaestroFlows, TaskError};

use self::runner::Runner;
use crate::{context::Context, executor::Executor, fault::Fault, perform::claim::NO_JUDGE};

pub struct Flows<'a> {
    request: &'a MaestroFlows,
    suite: Suite,
}

impl<'a> Flows<'a> {
    /// Those of the task, if it has any. A command that this device cannot honour is refused before any input.
    pub fn of(cx: &Context<'a>) -> Result<Option<Self>, Fault> {
        let Some(request) = cx.request().maestro.as_deref() else {
            return Ok(None);
        };
        let refused = |problems: Vec<_>| {
            let lines: Vec<String> = problems.iter().take(10).map(ToString::to_string).collect();
            Fault::task(ErrorCode::Unsupported, lines.join("; "))
        };
        let files: Vec<&str> = cx.request().files.keys().map(String::as_str).collect();
        let suite = Suite::read(request, &files).map_err(refused)?;

        let refusals = suite.refusals_on(cx.env.facts);
        if !refusals.is_empty() {
            return Err(refused(refusals));
        }
        if suite.needs_model() && cx.models.checker().is_none() {
            return Err(Fault::model(NO_JUDGE));
        }
        Ok(Some(Self { request, suite }))
    }

    /// The task fails with the failures of all its flows.
    pub async fn run(&self, executor: &mut Executor<'_>) -> Result<(), Fault> {
        let mut failure: Option<TaskError> = None;
        for path in &self.request.run {
            let mut runner = Runner::new(executor, &self.suite, path);
            let error = match interpreter::run_flow(&mut runner, path).await {
                Err(Fault::Step(error) | Fault::Task(error)) => error,
                ended => {
                    ended?;
                    continue;
                }
            };

            let may_go_on = error.code.may_pass_on_retry() && error.code != ErrorCode::Timeout;
            match &mut failure {
                Some(first) => first.message += &format!("; then {}", error.message),
                None => failure = Some(error),
            }
            if self.request.stop_on_failure || !may_go_on {
                break;
            }
        }
        failure.map_or(Ok(()), |error| Err(Fault::Task(error)))
    }
}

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
use tapfleet_protocol::{ErrorCode, MaestroFlows, Platform, Secret, TaskError, parse_bool};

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
        conceal_passwords(&executor.cx);
        let mut failure: Option<TaskError> = None;
        for path in &self.request.run {
            let error = match self.run_one(executor, path).await {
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

    async fn run_one(&self, executor: &mut Executor<'_>, path: &str) -> Result<(), Fault> {
        let cx = &mut executor.cx;
        let policy = cx.person.policy();
        // Maestro sets Android's permissions beforehand, so a dialog that shows there is the flow's to answer.
        cx.leaves_dialogs =
            cx.env.facts.platform == Platform::Android && policy.permissions.is_none();

        let ended =
            interpreter::run_flow(&mut Runner::new(executor, &self.suite, path), path).await;
        executor.cx.leaves_dialogs = false;
        executor.cx.person.set_policy(policy);
        ended
    }
}

/// Flows get their passwords as variables, and may log one before they type it, or never type it.
fn conceal_passwords(cx: &Context<'_>) {
    let variables = cx.request().variables.iter();
    for (_, value) in variables.filter(|(name, value)| is_password(name, value)) {
        let password = Secret(value.clone());
        cx.env.device.privacy.conceal_password(&password, false);
        cx.reporter.remove_from_request(password);
    }
}

fn is_password(name: &str, value: &str) -> bool {
    const ENDINGS: [&str; 6] = [
        "password",
        "passwd",
        "pwd",
        "passphrase",
        "passcode",
        "_pass",
    ];
    let name = name.to_lowercase();
    let name = name.trim_end_matches(|c: char| c == '_' || c.is_ascii_digit());
    let is_named = name == "pass" || ENDINGS.iter().any(|ending| name.ends_with(ending));
    is_named && value.chars().count() >= Secret::LEAST_CHARS && parse_bool(value).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_known_by_the_end_of_its_name() {
        for (name, value, expected) in [
            ("PASSWORD", "hunter-22", true),
            ("adminPassword_2", "hunter-22", true),
            ("DB_PASS", "hunter-22", true),
            ("SHOW_PASSWORD", "false", false),
            ("PASSWORD_LABEL", "Your password", false),
            ("COMPASS", "north-east", false),
        ] {
            assert_eq!(is_password(name, value), expected, "{name}");
        }
    }
}

//! What all commands share: their texts are evaluated, their steps are taken, and their failures name a line.
//!
//! `Fault::Step` is a failure that `optional` and `retry` deal with. A script's error is `Fault::Task`, as in Maestro.

use std::{collections::HashMap, time::Duration};

use async_trait::async_trait;
use futures::future::BoxFuture;
use tapfleet_maestro::{FlowPlatform, Piece, Selector, Suite, Text};
use tapfleet_protocol::{self as protocol, Action, Phase, Step, StepResult, Target, TaskError};
use tokio::time::Instant;

use super::{evaluator::Evaluator, recording::Recording};
use crate::{
    context::Context,
    executor::Executor,
    fault::Fault,
    follow::follow,
    planned::Planned,
    planner::{Healer, Next, Planner},
    screen_text::clipped,
};

pub const LOOKUP: Duration = Duration::from_secs(17);
pub const OPTIONAL_LOOKUP: Duration = Duration::from_secs(7);
const MOST_TEXT_BYTES: usize = 100_000;

pub struct Runner<'a, 'cx> {
    pub executor: &'a mut Executor<'cx>,
    pub suite: &'a Suite,
    pub evaluator: Evaluator,
    pub platform: FlowPlatform,
    pub phase: Phase,
    pub current: Current<'a>,
    pub recording: Option<Recording>,
    /// Inside an optional command, or a `retry` that has a try left.
    pub expects_failure: bool,
    pub steps_taken: u32,
    pub last_interaction: Instant,
    /// What scripts have logged since the last step.
    logs: Vec<String>,
}

/// The command that is under way.
#[derive(Clone, Default)]
pub struct Current<'a> {
    pub file: &'a str,
    pub line: usize,
    pub name: &'a str,
    pub label: Option<String>,
    pub is_optional: bool,
    pub settle_limit: Option<Duration>,
    /// Its selector holds a script, so a miss may be a finding about the data.
    pub names_value: bool,
}

impl<'a, 'cx> Runner<'a, 'cx> {
    pub fn new(executor: &'a mut Executor<'cx>, suite: &'a Suite, path: &'a str) -> Self {
        Self {
            evaluator: Evaluator::new(&executor.cx, path),
            platform: executor.cx.env.facts.platform.into(),
            executor,
            suite,
            phase: Phase::Main,
            current: Current::default(),
            recording: None,
            expects_failure: false,
            steps_taken: 0,
            last_interaction: Instant::now(),
            logs: Vec::new(),
        }
    }

    pub fn cx(&mut self) -> &mut Context<'cx> {
        &mut self.executor.cx
    }

    /// Maestro counts a timeout from the last interaction.
    pub fn time_left(&self, timeout: Duration) -> Duration {
        timeout.saturating_sub(self.last_interaction.elapsed())
    }

    /// Waits, or looks at the device, for no longer than the task may run.
    pub async fn bound<T>(&self, work: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
        self.executor.cx.watchdog.clone().bound(work).await
    }
}

// Steps.
impl Runner<'_, '_> {
    pub async fn take(&mut self, action: Action) -> Result<StepResult, Fault> {
        let planned = self.plan(action);
        self.take_planned(planned).await
    }

    /// For input that nothing on the screen answers.
    pub async fn take_unseen(&mut self, action: Action) -> Result<(), Fault> {
        let limit = self.current.settle_limit.replace(Duration::ZERO);
        let taken = self.take(action).await;
        self.current.settle_limit = limit;
        taken.map(drop)
    }

    pub fn plan(&self, action: Action) -> Planned {
        let current = &self.current;
        let step = Step {
            purpose: current.label.clone(),
            optional: current.is_optional,
            source: Some(clipped(&format!("{}:{}", current.file, current.line), 290)),
            ..action.into()
        };
        let lookup = if current.is_optional {
            OPTIONAL_LOOKUP
        } else {
            LOOKUP
        };
        Planned {
            is_agents: self.executor.cx.assignment.is_agents,
            may_heal: !self.expects_failure && !current.names_value,
            ..Planned::scripted(step, self.time_left(lookup))
        }
    }

    pub fn take_planned(&mut self, planned: Planned) -> BoxFuture<'_, Result<StepResult, Fault>> {
        Box::pin(self.follow_one(planned))
    }

    async fn follow_one(&mut self, planned: Planned) -> Result<StepResult, Fault> {
        let cx = &mut self.executor.cx;
        for line in self.logs.drain(..) {
            cx.reporter.note(format!("console: {line}"));
        }
        let (usual, is_input) = (cx.env.settings.settle_limit, planned.step.action.is_input());
        cx.settle_limit = self.current.settle_limit.unwrap_or(usual);
        let steps_left = cx
            .request()
            .max_steps
            .map(|most| most.saturating_sub(self.steps_taken));

        let mut single = SingleStep {
            planned: Some(planned),
            result: StepResult::default(),
        };
        let followed = follow(
            self.executor,
            self.phase,
            &mut Healer::new(&mut single),
            steps_left,
        )
        .await;
        self.executor.cx.settle_limit = usual;
        self.steps_taken += 1;
        if let Some(recording) = &mut self.recording {
            recording.see(self.executor.cx.screen.last_picture()).await;
        }

        followed.map_err(|fault| self.placed(fault))?;
        if let Some(error) = single.result.error {
            return Err(self.placed(Fault::Step(error)));
        }
        if is_input {
            self.last_interaction = Instant::now();
        }
        Ok(single.result)
    }

    /// Journals what a command has done without the device.
    pub async fn remark(&mut self, note: String) -> Result<(), Fault> {
        self.take_passive(note, None).await
    }

    /// Journals the command as a step that has failed, with the screen.
    pub fn fail(&mut self, why: impl Into<String>) -> BoxFuture<'_, Fault> {
        Box::pin(self.fail_with(Fault::step(clipped(&why.into(), 2_000))))
    }

    async fn fail_with(&mut self, flaw: Fault) -> Fault {
        // A report shows the screen, and a command that fails by itself has not looked at it.
        let watchdog = self.executor.cx.watchdog.clone();
        watchdog.bound(self.executor.cx.screen.glance()).await.ok();

        let taken = self
            .take_passive(self.current.name.to_owned(), Some(flaw.clone()))
            .await;
        taken.err().unwrap_or(flaw)
    }

    /// Fails the command if a value that a script has made cannot be read.
    pub async fn valid<T>(&mut self, read: Result<T, String>) -> Result<T, Fault> {
        match read {
            Ok(value) => Ok(value),
            Err(why) => Err(self.fail(why).await),
        }
    }

    /// Like [`Runner::fail`], but neither `optional` nor `retry` goes on after it.
    pub async fn abort(&mut self, why: String) -> Fault {
        self.current.is_optional = false;
        match self.fail(why).await {
            Fault::Step(error) => Fault::Task(error),
            other => other,
        }
    }

    pub async fn flush_logs(&mut self) -> Result<(), Fault> {
        match self.logs.is_empty() {
            true => Ok(()),
            false => self.remark(self.current.name.to_owned()).await,
        }
    }

    async fn take_passive(&mut self, note: String, flaw: Option<Fault>) -> Result<(), Fault> {
        let mut planned = self.plan(Action::Remember { note: note.clone() });
        planned.step.purpose.get_or_insert(note);
        planned.flaw = flaw;
        self.take_planned(planned).await.map(drop)
    }

    fn placed(&self, mut fault: Fault) -> Fault {
        if let Fault::Step(TaskError { message, .. }) | Fault::Task(TaskError { message, .. }) =
            &mut fault
        {
            let Current {
                file,
                line,
                name,
                label,
                ..
            } = &self.current;
            *message = format!(
                "{file}:{line}: {}: {message}",
                label.as_deref().unwrap_or(name)
            );
        }
        fault
    }
}

// Texts.
impl Runner<'_, '_> {
    pub async fn eval(&mut self, script: &str, name: &str) -> Result<String, Fault> {
        let watchdog = self.executor.cx.watchdog.clone();
        let evaluating = async { Ok(self.evaluator.eval(script, name).await) };
        match watchdog
            .bound(evaluating)
            .await
            .map_err(|fault| self.placed(fault))?
        {
            Ok(evaluated) => {
                let logs = evaluated
                    .logs
                    .iter()
                    .take(100_usize.saturating_sub(self.logs.len()));
                let logs: Vec<_> = logs
                    .map(|line| clipped(&self.evaluator.shown(line), 1_000))
                    .collect();
                self.logs.extend(logs);
                Ok(evaluated.value)
            }
            Err(why) => Err(self.abort(why).await),
        }
    }

    /// It may hold the tokens of secrets.
    pub async fn raw(&mut self, text: &Text) -> Result<String, Fault> {
        let mut value = String::new();
        for piece in text.pieces() {
            match piece {
                Piece::Literal(literal) => value += literal,
                Piece::Script(script) => value += &boxed(|| self.eval(script, "${...}")).await?,
            }
        }
        Ok(value)
    }

    pub async fn text(&mut self, text: &Text) -> Result<String, Fault> {
        let value = self.raw(text).await?;
        if self.evaluator.typed(&value).is_some() {
            let why =
                format!("{text} holds a secret, which can only be typed: use it in inputText");
            return Err(self.abort(why).await);
        }
        self.fit_for_step(value).await
    }

    /// What a script has made, if a step can have it.
    pub async fn fit_for_step(&mut self, value: String) -> Result<String, Fault> {
        if self.evaluator.has_broken_token(&value) {
            let why = "a script has taken a secret apart, and a secret can only be typed whole: give the value as a variable";
            return Err(self.abort(why.to_owned()).await);
        }
        if value.len() > MOST_TEXT_BYTES {
            let why =
                format!("a script made a text of over {MOST_TEXT_BYTES} bytes: make it shorter");
            return Err(self.abort(why).await);
        }
        Ok(value)
    }

    pub async fn value<T>(
        &mut self,
        text: &Text,
        read: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<T, Fault> {
        let text = self.text(text).await?;
        self.valid(read(&text)).await
    }

    pub async fn target(&mut self, selector: &Selector) -> Result<Target, Fault> {
        let mut values = HashMap::new();
        for text in selector.texts() {
            self.current.names_value |= text.literal().is_none();
            values.insert(text.written(), self.text(text).await?);
        }
        let value_of = |text: &Text| values.get(text.written()).cloned().unwrap_or_default();
        let resolved = selector.resolve(&value_of);
        let mut resolved = self.valid(resolved).await?;

        scale_sizes(&mut resolved, self.scale());
        Ok(Target {
            maestro: Some(Box::new(resolved)),
            ..Target::default()
        })
    }

    /// Our pixels for one of a flow, which counts in points everywhere but on Android.
    pub fn scale(&self) -> f64 {
        let env = self.executor.cx.env;
        match env.facts.displays.get(env.device.display() as usize) {
            Some(display) if self.platform != FlowPlatform::Android => display.scale,
            _ => 1.0,
        }
    }
}

/// Builds a large future outside its caller's stack frame. A block's frame stays while the blocks inside it run.
pub fn boxed<'a, F: Future + Send + 'a>(build: impl FnOnce() -> F) -> BoxFuture<'a, F::Output> {
    Box::pin(build())
}

fn scale_sizes(selector: &mut protocol::Selector, scale: f64) {
    let lengths = [
        &mut selector.width,
        &mut selector.height,
        &mut selector.tolerance,
    ];
    for length in lengths.into_iter().flatten() {
        *length = (f64::from(*length) * scale).round() as u32;
    }
    // A length in points was rounded, and may be a pixel or two off.
    if scale > 1.0 && selector.width.or(selector.height).is_some() {
        selector.tolerance = selector.tolerance.max(Some(scale as u32 - 1));
    }
    for inner in selector.inner_mut() {
        scale_sizes(inner, scale);
    }
}

struct SingleStep {
    planned: Option<Planned>,
    result: StepResult,
}

#[async_trait]
impl Planner for SingleStep {
    async fn next(&mut self, _: &mut Context<'_>) -> Result<Next, Fault> {
        Ok(self.planned.take().map_or(Next::End, Next::from))
    }

    fn learn(&mut self, _: &Step, result: &StepResult) -> Result<(), Fault> {
        self.result = result.clone();
        Ok(())
    }
}

//! What one run of a task carries from step to step.

use std::sync::Arc;

use rand::{SeedableRng, rngs::ChaCha8Rng};
use tapfleet_gesture::Humanizer;
use tapfleet_protocol::{
    EventBody, Output, Phase, Policy, QuestionKind, TaskRequest, worker::Assignment,
};
use tapfleet_screen::{Frame, Observation};

use crate::{
    Environment, fault::Fault, guard::secrets::Destinations, observer::Observer,
    passwords::Passwords, placeholders::Placeholders, recorder::Recorder, redaction,
    step::TapSpacing, watchdog::Watchdog,
};

pub struct Stage<'a> {
    pub env: Environment<'a>,
    pub request: &'a TaskRequest,
    pub observer: Observer<'a>,
    /// ChaCha gives the same numbers on every machine and in every version, so a recorded seed stays good.
    pub humanizer: Humanizer<ChaCha8Rng>,
    pub tap_spacing: TapSpacing,
    pub placeholders: Placeholders,
    pub output: Output,
    pub steps_taken: u32,
    pub tokens_used: u64,
    pub policy: Policy,
    /// The task's token may not answer questions.
    pub is_agents: bool,
    pub allowed_chords: &'a [String],
    /// What people have answered, which a model may therefore type anywhere.
    pub answers: Vec<String>,
    pub passwords: Passwords,
    pub destinations: Destinations<'a>,
    pub popups_in_a_row: u32,
    pub remarks: Remarks,
    pub watchdog: Watchdog<'a>,
    pub has_crashed: bool,
    pub phase: Phase,
    /// Present while the run is being written down.
    pub recorder: Option<Recorder>,
    /// Whether callers have the device just now.
    pub is_attending: bool,
    /// What they have done that the planner has not yet heard of.
    pub interventions: Vec<String>,
    /// The screen that a model was asked about, if its server has kept the next step waiting.
    pub before_delay: Option<Observation>,
    kept: Option<(Arc<Frame>, String)>,
}

/// What planning and locating have to add to the next step's result.
#[derive(Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    pub located: Option<String>,
    /// What a replay of the step has to ask about.
    pub concern: Option<QuestionKind>,
    /// The sent action that the step is, which a question about it has to name.
    pub action_id: Option<uuid::Uuid>,
}

impl<'a> Stage<'a> {
    pub fn new(assignment: &'a Assignment, env: Environment<'a>) -> Self {
        let request = &assignment.request;
        let humanize = request
            .humanize
            .unwrap_or_default()
            .or(assignment.settings.humanize)
            .or(env.settings.humanize);
        assignment
            .secrets
            .iter()
            .for_each(|(name, secret)| env.device.privacy.conceal(name, secret));
        Self {
            env,
            request,
            observer: Observer::new(env.device),
            humanizer: Humanizer::new(
                humanize,
                ChaCha8Rng::seed_from_u64(assignment.seed.unsigned_abs()),
            ),
            tap_spacing: TapSpacing::default(),
            placeholders: Placeholders::new(assignment),
            output: assignment.output.clone(),
            steps_taken: assignment.steps_taken,
            tokens_used: assignment.tokens_used,
            policy: assignment.policy,
            is_agents: assignment.is_agents,
            allowed_chords: &assignment.settings.allowed_chords,
            answers: Vec::new(),
            passwords: Passwords::default(),
            destinations: Destinations::new(&assignment.secret_uses),
            popups_in_a_row: 0,
            remarks: Remarks::default(),
            watchdog: Watchdog::new(env.control, request.timeout_s()),
            has_crashed: false,
            phase: Phase::Setup,
            recorder: None,
            is_attending: false,
            interventions: Vec::new(),
            before_delay: None,
            kept: None,
        }
    }

    /// Returns once the event is committed.
    pub async fn record(&self, event: EventBody) -> Result<(), Fault> {
        self.save_hidden().await?;
        let event = redaction::event(self.env.device, &self.passwords.withheld_values(), event)?;
        Ok(self.watchdog.excuse(self.env.journal.record(event)).await?)
    }

    pub fn needs_model(&mut self, why: &str) {
        self.recorder
            .iter_mut()
            .for_each(|recorder| recorder.needs_model(why));
    }

    /// Stores the newest frame, once for as long as the screen stays the same, and gives its name.
    pub fn keep_screenshot(&mut self) -> Option<String> {
        let frame = self.observer.last_picture()?;
        if !self
            .kept
            .as_ref()
            .is_some_and(|(kept, _)| kept.same_as(&frame))
        {
            self.kept = self
                .env
                .journal
                .keep(frame.clone())
                .map(|name| (frame, name));
        }
        self.kept.as_ref().map(|(_, name)| name.clone())
    }
}

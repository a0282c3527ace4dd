//! Every call to a model: journalled, retried, and held to the task's `max_tokens`.

use std::{sync::Arc, time::Duration};

use tapfleet_model::{Backoff, Model, Prompt, Reply};
use tapfleet_protocol::{
    ErrorCode, EventBody, ModelJob, Secret, wire_name, worker::Assignment, worker::Budget,
};
use tapfleet_screen::{Frame, Observation, Picture};
use tokio::time::{Instant, sleep};
use tracing::Instrument;

use crate::{
    Environment,
    fault::Fault,
    observer::Observer,
    reporter::{Reporter, millis},
    watchdog::Watchdog,
};

/// How often one thing is asked for, when the replies cannot be used.
pub const ASKS: u32 = 3;

pub struct Models<'a> {
    env: Environment<'a>,
    assignment: &'a Assignment,
    reporter: Reporter<'a>,
    watchdog: Watchdog<'a>,
    tokens_used: u64,
    goal: String,
    /// The screen that a model was asked about, if its server has kept the run waiting since.
    before_delay: Option<Observation>,
}

pub struct Call<'a> {
    pub model: &'a Model,
    pub job: ModelJob,
    pub prompt: Prompt<'a>,
}

impl<'a> Models<'a> {
    pub fn new(
        env: Environment<'a>,
        assignment: &'a Assignment,
        reporter: Reporter<'a>,
        watchdog: Watchdog<'a>,
    ) -> Self {
        let tokens_used = assignment.tokens_used;
        Self {
            env,
            assignment,
            reporter,
            watchdog,
            tokens_used,
            goal: String::new(),
            before_delay: None,
        }
    }

    pub fn locator(&self) -> Option<&'a Model> {
        let models = self.env.models;
        models
            .locator
            .iter()
            .chain(&models.planner)
            .find(|model| model.sees())
    }

    pub fn summarizer(&self) -> Option<&'a Model> {
        let models = self.env.models;
        models.summarizer.as_ref().or(models
            .planner
            .as_ref()
            .filter(|planner| planner.profile().reflect))
    }

    pub fn checker(&self) -> Option<&'a Model> {
        tapfleet_model::checker(self.env.models)
    }

    /// What the goal says is meant for the model, so it is not redacted even if it was once typed as a password.
    pub fn set_goal(&mut self, goal: String) {
        self.goal = goal;
    }

    pub fn was_delayed(&self) -> bool {
        self.before_delay.is_some()
    }

    pub fn take_screen_before_delay(&mut self) -> Option<Observation> {
        self.before_delay.take()
    }

    /// Asks once. The inner error says why the reply cannot be used.
    pub async fn ask<T>(
        &mut self,
        screen: &Observer<'_>,
        Call { model, job, prompt }: &Call<'_>,
        read: impl FnOnce(Reply) -> Result<T, String>,
    ) -> Result<Result<T, String>, Fault> {
        self.check_tokens()?;
        self.check_budget(model)?;

        let began = Instant::now();
        // The screen is redacted already, and a secret such as 1000 must not be found among its points.
        let prompt = Prompt {
            text: self.redacted(&prompt.text),
            ..prompt.clone()
        };
        let span = tracing::info_span!("model", model = model.name(), job = wire_name(job));
        let reply = self
            .ask_with_retries(screen, model, &prompt)
            .instrument(span)
            .await?;
        let duration_ms = millis(began.elapsed());

        let usage = reply.usage;
        self.tokens_used += usage.input_tokens + usage.output_tokens;
        let answer = read(reply);
        let rejected = answer.as_ref().err().cloned();
        let event = EventBody::ModelReplied {
            model: model.name().to_owned(),
            job: *job,
            usage,
            duration_ms,
            rejected,
        };
        self.reporter.record(event).await?;
        Ok(answer)
    }

    pub async fn ask_until_usable<T>(
        &mut self,
        screen: &Observer<'_>,
        mut call: Call<'_>,
        read: impl Fn(Reply) -> Result<T, String>,
    ) -> Result<T, Fault> {
        let question = call.prompt.text.clone();
        let mut rejected = String::new();
        for _ in 0..ASKS {
            match self.ask(screen, &call, &read).await? {
                Ok(answer) => return Ok(answer),
                Err(why) => rejected = why,
            }
            call.prompt.text =
                format!("{question}\n\nYour last reply could not be used: {rejected}.");
        }
        Err(Fault::model(format!(
            "{} gave no usable answer in {ASKS} tries: {rejected}",
            call.model.name()
        )))
    }

    /// The frame as this model takes it, unless the model is blind or there is nothing that may be shown.
    pub async fn picture_for(
        &self,
        model: &Model,
        frame: Option<Arc<Frame>>,
    ) -> Result<Option<Arc<Picture>>, Fault> {
        let Some(frame) = frame.filter(|_| model.sees()) else {
            return Ok(None);
        };
        let encoding = model.encoding(self.env.settings.encoding);
        let picture = tokio::task::spawn_blocking(move || Picture::encode(&frame, encoding)).await;
        Ok(Some(Arc::new(
            picture.map_err(Fault::model)?.map_err(Fault::model)?,
        )))
    }

    fn check_tokens(&self) -> Result<(), Fault> {
        let used = self.tokens_used;
        match self.assignment.request.max_tokens {
            Some(most) if used >= u64::from(most) => {
                let message = format!(
                    "model calls have used {used} tokens, and the task's max_tokens is {most}"
                );
                Err(Fault::task(ErrorCode::MaxTokens, message))
            }
            _ => Ok(()),
        }
    }

    fn check_budget(&self, model: &Model) -> Result<(), Fault> {
        let message = match self.env.journal.budget() {
            Budget::Spent => {
                "the team has reached its limit on model spend for this month: ask for a higher one"
                    .to_owned()
            }
            Budget::Left if !model.has_prices() => format!(
                "the team has a limit on model spend, and what {} costs is unknown: set its input_price and output_price, to 0 if it is free",
                model.name()
            ),
            Budget::Left | Budget::Unlimited => return Ok(()),
        };
        Err(Fault::task(ErrorCode::MaxTokens, message))
    }

    fn redacted(&self, text: &str) -> String {
        let is_tasks_secret = |value: &Secret| {
            self.assignment
                .secrets
                .values()
                .any(|secret| secret == value)
        };
        let is_given = |value: &Secret| self.goal.contains(&value.0) && !is_tasks_secret(value);
        self.env.device.privacy.redact_except(text, is_given)
    }

    /// Waits a rate limit or an outage out, for as long as the task has time.
    async fn ask_with_retries(
        &mut self,
        screen: &Observer<'_>,
        model: &Model,
        prompt: &Prompt<'_>,
    ) -> Result<Reply, Fault> {
        let began = Instant::now();
        let mut backoff = Backoff::default();
        let mut wait = Duration::ZERO;
        loop {
            let asking = async {
                if !wait.is_zero() {
                    sleep(wait).await;
                }
                model.ask(prompt).await
            };
            let error = tokio::select! {
                reply = asking => match reply {
                    Ok(reply) => return Ok(reply),
                    Err(error) => error,
                },
                paused = self.watchdog.paused() => return Err(paused),
            };

            wait = backoff
                .next_wait(&error, began.elapsed(), self.watchdog.time_left())
                .ok_or(Fault::model(&error))?;
            self.before_delay = self.before_delay.take().or_else(|| screen.last_seen());
            self.reporter
                .record(EventBody::ModelDelayed {
                    cause: error.to_string(),
                    wait_ms: millis(wait),
                })
                .await?;
        }
    }
}

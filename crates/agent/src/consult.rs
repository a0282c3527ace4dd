//! Every call to a model: journalled, and held to the task's `max_tokens`.

use std::{sync::Arc, time::Duration};

use tapfleet_model::{Backoff, Model, Prompt, Reply};
use tapfleet_protocol::{ErrorCode, EventBody, ModelJob, wire_name};
use tapfleet_screen::{Frame, Picture};
use tokio::time::{Instant, sleep};
use tracing::Instrument;

use crate::{fault::Fault, millis, stage::Stage};

/// How often one thing is asked for, when the replies cannot be used.
pub const ASKS: u32 = 3;

impl<'a> Stage<'a> {
    pub fn locator(&self) -> Option<&'a Model> {
        self.env
            .models
            .locator
            .iter()
            .chain(&self.env.models.planner)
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

    /// Asks once. The inner error says why the reply cannot be used.
    pub async fn consult<T>(
        &mut self,
        model: &Model,
        job: ModelJob,
        prompt: &Prompt<'_>,
        read: impl FnOnce(Reply) -> Result<T, String>,
    ) -> Result<Result<T, String>, Fault> {
        if let Some(most) = self
            .request
            .max_tokens
            .filter(|most| self.tokens_used >= u64::from(*most))
        {
            let message = format!(
                "model calls have used {} tokens, and the task's max_tokens is {most}",
                self.tokens_used
            );
            return Err(Fault::task(ErrorCode::MaxTokens, message));
        }
        let began = Instant::now();
        // The screen is redacted already, and a secret such as 1000 must not be found among its points.
        let prompt = Prompt {
            text: self.redacted_for_model(&prompt.text),
            ..prompt.clone()
        };
        let span = tracing::info_span!("model", model = model.name(), job = wire_name(&job));
        let reply = self.ask_patiently(model, &prompt).instrument(span).await?;
        let (usage, duration_ms) = (reply.usage, millis(began.elapsed()));
        self.tokens_used += usage.input_tokens + usage.output_tokens;
        let answer = read(reply);
        let (model, rejected) = (model.name().to_owned(), answer.as_ref().err().cloned());
        self.record(EventBody::ModelReplied {
            model,
            job,
            usage,
            duration_ms,
            rejected,
        })
        .await?;
        Ok(answer)
    }

    /// Waits a rate limit or an outage out, for as long as the task has time.
    async fn ask_patiently(&mut self, model: &Model, prompt: &Prompt<'_>) -> Result<Reply, Fault> {
        let (began, mut backoff, mut wait) = (Instant::now(), Backoff::default(), Duration::ZERO);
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
                paused = self.pause() => return Err(paused),
            };
            wait = backoff
                .next_wait(&error, began.elapsed(), self.watchdog.time_left())
                .ok_or(Fault::model(&error))?;
            self.before_delay = self
                .before_delay
                .take()
                .or_else(|| self.observer.last_seen());
            self.record(EventBody::ModelDelayed {
                cause: error.to_string(),
                wait_ms: millis(wait),
            })
            .await?;
        }
    }

    /// Asks until a reply can be used.
    pub async fn insist<T>(
        &mut self,
        model: &Model,
        job: ModelJob,
        mut prompt: Prompt<'_>,
        read: impl Fn(Reply) -> Result<T, String>,
    ) -> Result<T, Fault> {
        let (question, mut rejected) = (prompt.text.clone(), String::new());
        for _ in 0..ASKS {
            match self.consult(model, job, &prompt, &read).await? {
                Ok(answer) => return Ok(answer),
                Err(why) => rejected = why,
            }
            prompt.text = format!("{question}\n\nYour last reply could not be used: {rejected}.");
        }
        Err(Fault::model(format!(
            "{} gave no usable answer in {ASKS} tries: {rejected}",
            model.name()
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
}

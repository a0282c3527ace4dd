//! One step, from its planned action to its journalled result.

mod ask_human;
mod check;
mod focus;
mod obstacle;
mod output;
mod perform;
mod read;
mod resolve;
mod scroll_to;
mod tap_spacing;

use std::time::Duration;

use serde_json::json;
use tapfleet_protocol::{ErrorCode, EventBody, Step, StepIntent, StepResult};
use tokio::time::Instant;
use tracing::Instrument;

pub use self::{obstacle::is_behind_keyboard, resolve::Resolved, tap_spacing::TapSpacing};
use crate::{
    fault::Fault,
    millis,
    planner::Planned,
    recorder::Taken,
    stage::{Remarks, Stage},
    watchdog::OUTAGE,
};

/// After this long, what the guard saw says nothing of the screen.
const STALE: Duration = Duration::from_secs(5);

impl Stage<'_> {
    /// Takes a step. Its own failure is in the result; an error is one that ends the task.
    pub async fn take(&mut self, planned: &mut Planned) -> Result<StepResult, Fault> {
        let mut began = Instant::now();
        match self
            .watchdog
            .clone()
            .guard(self.await_effect_before(planned))
            .await
        {
            // A look that fails here fails the step too, in its own place.
            Ok(()) | Err(Fault::Step(_)) => {}
            Err(fault) => return Err(fault),
        }
        let patience = self.answer_dialogs_before(planned, &mut began).await?;
        let patience = self
            .watchdog
            .clone()
            .guard(self.hide_password(planned, patience))
            .await?;
        self.take_alone(
            Planned {
                patience,
                ..planned.clone()
            },
            began,
        )
        .await
    }

    /// Takes a step of the agent's own, before another step or during one.
    pub async fn take_aside(&mut self, planned: &Planned) -> Result<StepResult, Fault> {
        let remarks = std::mem::take(&mut self.remarks);
        let taken = Box::pin(self.take_alone(planned.clone(), Instant::now())).await;
        self.remarks = remarks;
        taken
    }

    async fn take_alone(&mut self, planned: Planned, began: Instant) -> Result<StepResult, Fault> {
        // Only the action's name, since its text may hold a secret.
        let span = tracing::info_span!(
            "step",
            step = self.steps_taken + 1,
            action = json!(planned.step.action)["action"].as_str()
        );
        self.carry_out(planned, began).instrument(span).await
    }

    async fn carry_out(
        &mut self,
        mut planned: Planned,
        mut began: Instant,
    ) -> Result<StepResult, Fault> {
        let resolved = self.clear_way(&mut planned, &mut began).await;
        let (planned, action_id) = (&planned, planned.action_id());
        let resolved = match resolved.map_err(|fault| for_its_author(planned, fault)) {
            // A refusal is journalled as a step that sent nothing.
            Err(Fault::Task(error)) if error.code == ErrorCode::Denied => Err(Fault::Task(error)),
            resolved @ (Ok(_) | Err(Fault::Step(_))) => resolved,
            Err(fault) => return Err(fault),
        };
        let mut result = StepResult {
            step: self.steps_taken + 1,
            action_id,
            ..StepResult::default()
        };
        result.timings.locate_ms = millis(began.elapsed());

        // A look that fails here fails the step too, in its own place.
        let is_recorded =
            self.recorder.is_some() && resolved.is_ok() && self.observer.glance().await.is_ok();
        let (step, before) = (
            &planned.step,
            self.observer
                .last_seen()
                .filter(|_| is_recorded)
                .map(|seen| seen.redacted()),
        );
        let intent = StepIntent {
            step: result.step,
            phase: self.phase,
            action_id,
            action: without_images(step),
            purpose: step
                .purpose
                .clone()
                .unwrap_or_else(|| step.action.to_string()),
            element: resolved
                .as_ref()
                .ok()
                .and_then(|resolved| resolved.element.clone()),
            sends_input: resolved
                .as_ref()
                .is_ok_and(|resolved| !resolved.inputs.is_empty()),
        };
        let resolved_at = Instant::now();
        self.record(EventBody::Intent(Box::new(intent))).await?;
        self.steps_taken += 1;
        result.screenshots.before = self.keep_screenshot();

        let performed = match resolved {
            Ok(resolved) => {
                let watchdog = self.watchdog.clone();
                let performing = async {
                    let resolved = self.refreshed(planned, resolved, resolved_at).await?;
                    self.perform(planned, resolved, &mut result).await
                };
                watchdog.guard(performing).await
            }
            Err(miss) => Err(miss),
        };
        let performed = performed.map_err(|fault| for_its_author(planned, fault));
        let performed = match performed {
            // A crash is the better explanation of a step that failed.
            Ok(()) | Err(Fault::Step(_)) => self
                .watchdog
                .clone()
                .guard(self.check_for_crash(&step.action))
                .await
                .and(performed),
            ended => ended,
        };
        let Remarks {
            notes,
            located,
            concern,
            ..
        } = std::mem::take(&mut self.remarks);
        result.notes.extend(notes);
        self.release_answers(&step.action, &mut result);
        result.screenshots.located = located;
        result.error = performed.as_ref().err().map(Fault::to_error);
        result.screenshots.after = self.keep_screenshot();
        if result.error.is_some() {
            self.observer.distrust();
        }
        result.timings.total_ms = millis(began.elapsed());
        self.record(EventBody::Result(Box::new(result.clone())))
            .await?;
        if let (Some(recorder), Some(before), Ok(())) = (&mut self.recorder, &before, &performed) {
            recorder.note(&Taken {
                planned,
                before,
                result: &result,
                concern,
            });
        }
        match performed {
            Ok(()) | Err(Fault::Step(_)) => Ok(result),
            Err(fault) => Err(fault),
        }
    }

    /// The screen may have moved on during an outage, and the input must go to the element that the journal names.
    async fn refreshed(
        &mut self,
        planned: &Planned,
        resolved: Resolved,
        at: Instant,
    ) -> Result<Resolved, Fault> {
        self.watchdog.excuse(self.env.control.may_send()).await?;
        if at.elapsed() > STALE && planned.is_models() && !resolved.inputs.is_empty() {
            return Err(Fault::step(
                "nothing was sent, since the API could not be reached and the screen may have changed",
            ));
        }
        let Some(element) = resolved.element.as_ref().filter(|_| at.elapsed() > OUTAGE) else {
            return Ok(resolved);
        };
        match self.resolve(planned).await? {
            again if again.element == resolved.element => Ok(again),
            _ => Err(Fault::step(format!(
                "{element} went away while the API could not be reached"
            ))),
        }
    }
}

/// A model that fails a caller's action fails only that: the caller hears of it, and tries something else.
fn for_its_author(planned: &Planned, fault: Fault) -> Fault {
    match fault {
        Fault::Task(error)
            if planned.action_id().is_some()
                && matches!(error.code, ErrorCode::ModelError | ErrorCode::MaxTokens) =>
        {
            Fault::Step(error)
        }
        other => other,
    }
}

/// A template may be megabytes, and every listener gets every event.
pub fn without_images(step: &Step) -> Step {
    let mut step = step.clone();
    step.action
        .targets_mut()
        .flat_map(|(_, target)| &mut target.image)
        .for_each(|image| *image = "…".to_owned());
    step
}

//! One step, from its planned action to its journalled result.

mod perform;
mod read;
mod resolve;

use tapfleet_protocol::{EventBody, Phase, StepIntent, StepResult};
use tokio::time::Instant;

use crate::{fault::Fault, millis, planner::Planned, stage::Stage};

impl Stage<'_> {
    /// Takes a step. Its own failure is in the result; an error is one that ends the task.
    pub async fn take(&mut self, phase: Phase, planned: &Planned) -> Result<StepResult, Fault> {
        let began = Instant::now();
        let resolved = match self.watchdog.guard(self.resolve(planned)).await {
            Err(fault @ (Fault::Task(_) | Fault::Lost(_) | Fault::Stopped)) => return Err(fault),
            resolved => resolved,
        };
        let mut result = StepResult { step: self.steps_taken + 1, ..StepResult::default() };
        result.timings.locate_ms = millis(began.elapsed());

        let step = &planned.step;
        let intent = StepIntent {
            step: result.step,
            phase,
            action: step.clone(),
            purpose: step.purpose.clone().unwrap_or_else(|| step.action.to_string()),
            element: resolved.as_ref().ok().and_then(|resolved| resolved.element.clone()),
            sends_input: resolved.as_ref().is_ok_and(|resolved| !resolved.inputs.is_empty()),
        };
        self.world.journal.record(EventBody::Intent(Box::new(intent))).await?;
        self.steps_taken += 1;
        result.screenshots.before = self.keep_screenshot();

        let performed = match resolved {
            Ok(resolved) => self.watchdog.guard(self.perform(&step.action, resolved, &mut result)).await,
            Err(miss) => Err(miss),
        };
        result.error = performed.as_ref().err().map(Fault::to_error);
        result.screenshots.after = self.keep_screenshot();
        result.timings.total_ms = millis(began.elapsed());
        self.world.journal.record(EventBody::Result(Box::new(result.clone()))).await?;
        match performed {
            Ok(()) | Err(Fault::Step(_)) => Ok(result),
            Err(fault) => Err(fault),
        }
    }
}

//! Why a step that a model chose is not taken. The task fails with that if the model insists.

use tapfleet_protocol::{Action, ErrorCode, Output, TaskError};
use tapfleet_screen::Observation;

use super::{
    choice::Chosen, memory::UNSEEN_EFFECT, output_schema, progress::Progress, prompt, trace::Trace,
    verify,
};
use crate::{context::Context, fault::Fault, planned::in_words};

#[derive(Default)]
pub struct Objections {
    /// What a claim of success is checked against.
    pub trace: Trace,
    network_retries: u32,
}

/// The goal, and the steps of an earlier attempt at it.
type Work<'a> = (&'a str, &'a [String]);

impl Objections {
    pub async fn to(
        &mut self,
        cx: &mut Context<'_>,
        chosen: &Chosen,
        seen: &Observation,
        progress: &mut Progress,
        work: Work<'_>,
    ) -> Result<Option<TaskError>, Fault> {
        if self.count_network_retry(cx, chosen)? {
            return Ok(None);
        }
        Ok(match &chosen.step.action {
            Action::Done { success: true, output, summary } => {
                let doubt = self.doubt(cx, work, summary.as_deref(), output.as_ref()).await?;
                doubt.inspect(|_| progress.failed())
            }
            // No key can be taken out of the output again.
            Action::Read { into, .. } | Action::AskHuman { into: Some(into), secret: false, .. } => {
                let keys = output_schema::only_keys(output_schema::of_goal(cx.request()));
                keys.filter(|keys| !keys.contains(into)).map(|keys| {
                    let why = format!("the output may have only the keys {keys:?}: keep anything else with remember");
                    TaskError::new(ErrorCode::ModelError, why)
                })
            }
            action => progress.take_warning(&(seen.exact_fingerprint(), action.clone())).then(|| {
                let action = in_words(action, seen.tree.as_deref().ok());
                let why = format!("{action} did not change this screen before. {UNSEEN_EFFECT}, or ask for it again");
                TaskError::new(ErrorCode::Stuck, why)
            }),
        })
    }

    /// Says whether the step tries again after a network error, which may repeat what had no effect.
    fn count_network_retry(&mut self, cx: &Context<'_>, chosen: &Chosen) -> Result<bool, Fault> {
        let Some(is_retry) = chosen.is_network_retry else {
            return Ok(false);
        };
        self.network_retries = if is_retry {
            self.network_retries + 1
        } else {
            0
        };

        let most = cx.person.policy().network_retries.unwrap_or(1);
        if self.network_retries > most {
            let why = format!("a network error outlasted the policy's network_retries of {most}");
            return Err(Fault::task(ErrorCode::GoalNotMet, why));
        }
        Ok(is_retry)
    }

    /// Why a claim of success is not believed, if it is not.
    async fn doubt(
        &mut self,
        cx: &mut Context<'_>,
        (goal, earlier_steps): Work<'_>,
        summary: Option<&str>,
        given: Option<&Output>,
    ) -> Result<Option<TaskError>, Fault> {
        let read = cx.values.output();
        let whole: Output = read
            .clone()
            .into_iter()
            .chain(given.cloned().unwrap_or_default())
            .collect();
        if output_schema::of_goal(cx.request()).is_some()
            && let Err(misfit) = cx.request().check_output(&whole)
        {
            return Ok(Some(TaskError::new(ErrorCode::GoalNotMet, misfit)));
        }
        let claim = prompt::claim(goal, read, summary, given, earlier_steps);
        verify::doubt(cx, &mut self.trace, claim).await
    }
}

//! While a task is paused or waits for an answer, callers' actions take the place of its planner's.

use tapfleet_protocol::{
    Answer, ErrorCode,
    worker::{Awaited, Instruction},
};

use crate::{fault::Fault, planner, stage::Stage};

impl<'a> Stage<'a> {
    /// Carries out what callers send, until the task may go on. There is no answer if the time for one runs out.
    pub async fn attend(&mut self, awaited: Awaited) -> Result<Option<Answer>, Fault> {
        let (remarks, was_attending) = (
            std::mem::take(&mut self.remarks),
            std::mem::replace(&mut self.is_attending, true),
        );
        let attended = self
            .watchdog
            .clone()
            .excuse(self.take_sent_actions(awaited))
            .await;
        (self.remarks, self.is_attending) = (remarks, was_attending);
        self.observer.distrust();
        attended
    }

    pub async fn sit_out_pause(&mut self) -> Result<(), Fault> {
        let forgotten = || {
            Fault::task(
                ErrorCode::Unanswered,
                "nobody resumed the task within its wait_timeout_s",
            )
        };
        self.attend(Awaited::Resumption)
            .await?
            .map(drop)
            .ok_or_else(forgotten)
    }

    /// Ends when a long wait is to make way for a pause. It never does for a step that a caller sent.
    pub fn pause(&self) -> impl Future<Output = Fault> + use<'a> {
        let (control, is_attending) = (self.env.control, self.is_attending);
        async move {
            if is_attending {
                std::future::pending().await
            } else {
                control.paused().await
            }
            Fault::Deferred
        }
    }

    async fn take_sent_actions(&mut self, awaited: Awaited) -> Result<Option<Answer>, Fault> {
        loop {
            let sent = match self.env.api.instruction(awaited).await? {
                Instruction::Act(sent) => sent,
                Instruction::GoOn(answer) => return Ok(Some(*answer)),
                Instruction::GiveUp => return Ok(None),
            };
            let mut planned = planner::from_caller(self, &sent);
            // What a person has allowed the task is not allowed to an agent that takes it over.
            let policy = self.policy;
            if sent.is_agents {
                self.policy = policy.without_loosening();
            }
            let taken = Box::pin(self.take(&mut planned)).await;
            self.policy = policy;
            match taken {
                Ok(result) => {
                    self.needs_model("someone took the device over");
                    let action = planned.in_words();
                    let failure = result
                        .error
                        .map(|error| format!(", which failed: {}", error.message));
                    self.interventions.push(format!(
                        "{}: {action}{}",
                        sent.sender,
                        failure.unwrap_or_default()
                    ));
                }
                Err(Fault::Deferred) => {}
                Err(fault) => return Err(fault),
            }
        }
    }
}

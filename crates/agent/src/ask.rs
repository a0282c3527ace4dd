//! Puts a question to a person, unless the task's policy has answered it.

use tapfleet_protocol::{
    Answer, ErrorCode, EventBody, Question, QuestionKind, Stance, Step, TaskError, wire_name,
    worker::Awaited,
};
use tapfleet_screen::Picture;
use uuid::Uuid;

use crate::{fault::Fault, stage::Stage, step::without_images};

pub enum Wanted<'a> {
    Text,
    /// Text for the output, so that doing it on the device is no answer.
    Value,
    /// Text that stays out of the journal until it is known not to be a password.
    Withheld {
        is_value: bool,
    },
    Secret,
    Approval(Option<&'a Step>),
}

impl Stage<'_> {
    /// Gives the answer, which may be a refusal. Nobody is asked where the policy allows or denies.
    pub async fn put(
        &mut self,
        kind: QuestionKind,
        text: &str,
        wanted: Wanted<'_>,
    ) -> Result<Answer, Fault> {
        let by_policy = |approve: bool| {
            Ok(Answer {
                approve: Some(approve),
                ..Answer::default()
            })
        };
        match self.policy.stance(kind) {
            Stance::Allow => return by_policy(true),
            Stance::Deny => return by_policy(false),
            Stance::Ask | Stance::Fail if self.is_attending => {
                let why = "this needs a person's approval, and a task that is paused or waiting cannot ask for it";
                return Err(Fault::Step(TaskError::new(
                    ErrorCode::Denied,
                    format!("{why}: {text}"),
                )));
            }
            Stance::Fail => {
                return Err(denied(
                    format!("the policy for {} is fail", wire_name(&kind)),
                    text,
                ));
            }
            Stance::Ask => {}
        }
        let id = Uuid::now_v7();
        let (secret, needs_text) = (
            matches!(wanted, Wanted::Secret),
            matches!(wanted, Wanted::Value | Wanted::Withheld { is_value: true }),
        );
        let withheld = matches!(wanted, Wanted::Withheld { .. });
        let (needs_approval, action) = match wanted {
            Wanted::Text | Wanted::Value | Wanted::Withheld { .. } | Wanted::Secret => {
                (false, None)
            }
            Wanted::Approval(step) => (true, step.map(without_images)),
        };
        let screenshot = self.store_screen(format!("question-{id}.jpg")).await;
        let action_id = self.remarks.action_id;
        let question = Question {
            id,
            kind,
            text: text.to_owned(),
            action,
            action_id,
            needs_approval,
            needs_text,
            secret,
            withheld,
            screenshot,
        };
        let posed = EventBody::Waiting {
            question: Box::new(question),
        };
        while let Err(fault) = self.record(posed.clone()).await {
            match fault {
                Fault::Deferred => self.sit_out_pause().await?,
                fault => return Err(fault),
            }
        }
        let unanswered = || {
            Fault::task(
                ErrorCode::Unanswered,
                format!("nobody answered within wait_timeout_s: {text}"),
            )
        };
        let answer = self
            .attend(Awaited::Answer(id))
            .await?
            .ok_or_else(unanswered)?;
        self.policy = answer.policy.unwrap_or_default().or(self.policy);
        self.answers.extend(answer.text.clone().filter(|_| !secret));
        Ok(answer)
    }

    /// Like [`Stage::put`], but a refusal ends the task. Gives the answer's text.
    pub async fn require(
        &mut self,
        kind: QuestionKind,
        text: &str,
        wanted: Wanted<'_>,
    ) -> Result<Option<String>, Fault> {
        match self.put(kind, text, wanted).await? {
            Answer {
                approve: Some(false),
                text: reason,
                ..
            } => Err(denied(
                reason.unwrap_or_else(|| "it was refused".to_owned()),
                text,
            )),
            answer => Ok(answer.text),
        }
    }

    /// Unlike a step's screenshot, it is there before the event that names it.
    pub async fn store_screen(&mut self, name: String) -> Option<String> {
        let (frame, encoding) = (
            self.observer.observe().await.ok()?.picture()?,
            self.env.settings.encoding,
        );
        let picture = tokio::task::spawn_blocking(move || Picture::encode(&frame, encoding))
            .await
            .ok()?
            .ok()?;
        self.env
            .journal
            .store(&name, picture.bytes)
            .await
            .then_some(name)
    }
}

pub fn denied(why: String, question: &str) -> Fault {
    Fault::task(ErrorCode::Denied, format!("{why}: {question}"))
}

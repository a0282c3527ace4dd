//! The step that asks a person, and what becomes of the answer.

use tapfleet_protocol::{QuestionKind, Secret, StepResult, quoted, template::Placeholder};

use super::output;
use crate::{
    ask::Wanted,
    fault::Fault,
    guard::words::names_password,
    planner::{Author, Planned},
    stage::Stage,
};

impl Stage<'_> {
    pub(super) async fn ask_human(
        &mut self,
        planned: &Planned,
        question: &str,
        into: Option<String>,
        secret: bool,
        result: &mut StepResult,
    ) -> Result<(), Fault> {
        let is_written = matches!(planned.author, Author::Script | Author::Caller(_));
        let kind = match planned.concern {
            _ if is_written => QuestionKind::Other,
            _ if names_password(question) => QuestionKind::Credentials,
            concern => concern.unwrap_or(QuestionKind::MissingData),
        };
        let is_secret = secret || kind == QuestionKind::Credentials;
        let is_withheld = !is_secret
            && self
                .may_be_password(planned, question, into.as_deref())
                .await;
        let wanted = match into {
            _ if is_secret => Wanted::Secret,
            _ if is_withheld => Wanted::Withheld {
                is_value: is_written,
            },
            None if is_written => Wanted::Approval(None),
            Some(_) if is_written => Wanted::Value,
            _ => Wanted::Text,
        };
        let note = match self.require(kind, question, wanted).await? {
            None => "it is allowed, or a person has done it on the device".to_owned(),
            Some(said) if is_secret => {
                let (name, secret) = (
                    into.unwrap_or_else(|| format!("answer_{}", result.step)),
                    Secret(said),
                );
                self.env.device.privacy.conceal(&name, &secret);
                self.note_secret_answer(&name, question).await?;
                self.placeholders.secrets.insert(name.clone(), secret);
                format!(
                    "a person gave a secret, which is typed as {}",
                    Placeholder::Secret(&name)
                )
            }
            Some(said) if is_withheld => {
                output::write(
                    &mut self.output,
                    into.iter()
                        .map(|key| (key.clone(), said.clone().into()))
                        .collect(),
                )?;
                let note = if is_written {
                    "a person answered".to_owned()
                } else {
                    format!("a person answered {}", quoted(&said))
                };
                self.withhold_answer(question, into, said);
                note
            }
            Some(said) => {
                result.output = output::write(
                    &mut self.output,
                    into.map(|key| (key, said.clone().into()))
                        .into_iter()
                        .collect(),
                )?;
                format!("a person answered {}", quoted(&said))
            }
        };
        result.notes.push(note);
        Ok(())
    }
}

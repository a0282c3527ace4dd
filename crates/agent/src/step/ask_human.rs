//! The step that asks a person, and what becomes of the answer.

use tapfleet_protocol::{QuestionKind, Secret, StepResult, template::Placeholder};

use super::output;
use crate::{
    ask::Wanted,
    fault::Fault,
    guard::words,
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
            _ if words::asks_for_credential(question) => QuestionKind::Credentials,
            concern => concern.unwrap_or(QuestionKind::MissingData),
        };
        let is_secret = secret || kind == QuestionKind::Credentials;
        let wanted = match into {
            _ if is_secret => Wanted::Secret,
            None if is_written => Wanted::Approval(None),
            Some(_) if is_written => Wanted::Value,
            _ => Wanted::Text,
        };
        let note = match self.require(kind, question, wanted).await? {
            None => "it is allowed, or a person has done it on the device".to_owned(),
            Some(said) if is_secret => {
                let (name, secret) = (into.unwrap_or_else(|| format!("answer_{}", result.step)), Secret(said));
                self.world.device.privacy.conceal(&name, &secret);
                self.placeholders.secrets.insert(name.clone(), secret);
                format!("a person gave a secret, which is typed as {}", Placeholder::Secret(&name))
            }
            Some(said) => {
                result.output =
                    output::write(&mut self.output, into.map(|key| (key, said.clone().into())).into_iter().collect())?;
                format!("a person answered {said:?}")
            }
        };
        result.notes.push(note);
        Ok(())
    }
}

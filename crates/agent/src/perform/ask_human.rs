//! The step that asks a person, and what becomes of the answer.

use tapfleet_protocol::{QuestionKind, Secret, StepResult, quoted, template::Placeholder};

use crate::{
    context::Context,
    fault::Fault,
    guard::secrets::TrustedPlaces,
    passwords::{self, Passwords},
    person::{Ask, Wanted},
    planned::{Author, Planned},
    words::names_password,
};

pub struct AskHuman {
    pub ask: Ask,
    /// The key of the output, or the name of the secret, that the answer becomes.
    into: Option<String>,
}

impl AskHuman {
    pub async fn new(
        cx: &mut Context<'_>,
        planned: &Planned,
        question: &str,
        into: Option<String>,
        secret: bool,
    ) -> Self {
        let is_written = matches!(planned.author, Author::Script | Author::Caller(_));
        let kind = match planned.concern {
            _ if is_written => QuestionKind::Other,
            _ if names_password(question) => QuestionKind::Credentials,
            concern => concern.unwrap_or(QuestionKind::MissingData),
        };

        let wanted = if secret || kind == QuestionKind::Credentials {
            Wanted::Secret
        } else if passwords::may_be_password(cx, planned, question, into.as_deref()).await {
            Wanted::Withheld {
                is_value: is_written,
            }
        } else if !is_written {
            Wanted::Text
        } else if into.is_some() {
            Wanted::Value
        } else {
            Wanted::Approval(None)
        };
        Self {
            ask: Ask {
                kind,
                text: question.to_owned(),
                wanted,
            },
            into,
        }
    }

    /// Puts the answer where it belongs, and notes it in the result as far as it may be journalled.
    pub async fn accept(
        self,
        cx: &mut Context<'_>,
        passwords: &mut Passwords,
        trusted: &mut TrustedPlaces,
        said: Option<String>,
        result: &mut StepResult,
    ) -> Result<(), Fault> {
        let Self { ask, into } = self;
        let Some(said) = said else {
            result
                .notes
                .push("it is allowed, or a person has done it on the device".to_owned());
            return Ok(());
        };

        let as_output = into.clone().map(|key| (key, said.clone().into()));
        let in_words = format!("a person answered {}", quoted(&said));
        let note = match ask.wanted {
            Wanted::Secret => {
                let name = into.unwrap_or_else(|| format!("answer_{}", result.step));
                let secret = Secret(said);
                cx.env.device.privacy.conceal(&name, &secret);
                trusted.note_answer(cx, &name, &ask.text).await?;
                cx.values.add_secret(name.clone(), secret);
                format!(
                    "a person gave a secret, which is typed as {}",
                    Placeholder::Secret(&name)
                )
            }
            // A model reads the answer in the note. The reporter keeps it out of the journal.
            Wanted::Withheld { is_value } => {
                cx.values.write(as_output)?;
                passwords.withhold_answer(cx, &ask.text, into, said);
                if is_value {
                    "a person answered".to_owned()
                } else {
                    in_words
                }
            }
            _ => {
                result.output = cx.values.write(as_output)?;
                in_words
            }
        };
        result.notes.push(note);
        Ok(())
    }
}

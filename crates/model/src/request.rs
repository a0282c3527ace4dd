//! A prompt as it goes out: in the model's syntax, and with only what its server takes.

use std::sync::Arc;

use serde_json::Value;
use tapfleet_protocol::{Platform, PromptSize};
use tapfleet_screen::Picture;

use crate::{ModelConfig, Prompt, Tool, computer, family::Family, syntax};

pub struct Request<'a> {
    pub config: &'a ModelConfig,
    pub system: String,
    pub tools: &'a [Tool],
    concern_tool: Option<Tool>,
    /// Present if the vendor's computer-use tool is offered.
    pub computer: Option<Platform>,
    pub answer_schema: Option<Value>,
    pub text: String,
    pub images: &'a [Arc<Picture>],
    /// Only Chat Completions is ever asked without one.
    pub token_limit: Option<u32>,
    pub marks_cache: bool,
}

impl<'a> Request<'a> {
    pub fn new(config: &'a ModelConfig, prompt: &'a Prompt<'_>, needs_more_room: bool) -> Self {
        let profile = config.profile;
        let has_tool =
            |platform: &Platform| !computer::replaced_actions(profile, *platform).is_empty();
        let computer = prompt.computer.filter(has_tool);
        let taught = syntax::instructions(profile.syntax, prompt);

        let [usual_limit, larger_limit] = match profile.prompt {
            _ if config.is(Family::thinks) => [16_384, 32_000],
            PromptSize::Full => [4_096, 16_384],
            PromptSize::Small => [1_024, 4_096],
        };
        Self {
            config,
            tools: if taught.is_some() { &[] } else { prompt.tools },
            system: match (taught, computer) {
                (Some(taught), _) => taught,
                (None, Some(_)) => format!("{}\n\n{}", prompt.system, computer::INSTRUCTIONS),
                (None, None) => prompt.system.to_owned(),
            },
            concern_tool: computer.and_then(|_| computer::concern::tool(prompt.tools)),
            computer,
            answer_schema: syntax::answer_schema(profile.syntax, prompt),
            text: format!("{}\n\n{}", prompt.screen, prompt.text)
                .trim_start()
                .to_owned(),
            images: &prompt.images,
            token_limit: Some(if needs_more_room {
                larger_limit
            } else {
                usual_limit
            }),
            marks_cache: true,
        }
    }

    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().chain(&self.concern_tool)
    }
}

/// Servers refuse an empty list of tools, and a null is not sent.
pub fn list_or_null(items: impl Iterator<Item = Value>) -> Value {
    Some(Vec::from_iter(items))
        .filter(|items| !items.is_empty())
        .into()
}

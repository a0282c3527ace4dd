//! Calls language models. Every call is a fresh single-turn request, so no vendor's rules for replayed turns apply.

mod anthropic;
mod chat_completions;
mod config;
mod profile;
mod prompt;
mod reply;
mod responses;
mod retry;
mod self_check;
mod syntax;
mod transport;
pub mod vision;

use std::sync::atomic::{AtomicBool, Ordering};

pub use config::ModelConfig;
pub use profile::profile;
pub use prompt::{Prompt, Tool};
pub use reply::{Reply, ToolCall, Unusable};
use reqwest::{Method, RequestBuilder};
pub use retry::Backoff;
use serde_json::Value;
pub use syntax::tidied;
use tapfleet_protocol::{Platform, Profile, Provider, worker::Models};
use tapfleet_screen::{Encoding, Picture, Space};
pub use transport::ModelError;

pub struct Model {
    config: ModelConfig,
    http: reqwest::Client,
    was_ever_reached: AtomicBool,
}

impl Model {
    pub fn new(config: ModelConfig) -> Result<Self, ModelError> {
        Ok(Self {
            http: transport::client(&config)?,
            config,
            was_ever_reached: AtomicBool::new(false),
        })
    }

    pub fn name(&self) -> &str {
        &self.config.name
    }

    pub fn profile(&self) -> Profile {
        self.config.profile
    }

    pub fn sees(&self) -> bool {
        self.profile().images > 0
    }

    /// Our actions, and `zoom`, that its vendor's own computer-use tool replaces. None if that tool is not used.
    pub fn native_actions(&self, _platform: Platform) -> &'static [&'static str] {
        &[]
    }

    /// How many screens it is shown when it checks a claim of success.
    pub fn images_to_check(&self) -> usize {
        self.config.images_to_check as usize
    }

    pub fn encoding(&self, base: Encoding) -> Encoding {
        let Profile {
            max_long_edge,
            max_short_edge,
            ..
        } = self.profile();
        Encoding {
            max_long_edge,
            max_short_edge,
            max_bytes: 3 << 20,
            ..base
        }
    }

    /// The space in which it names the points of a picture.
    pub fn space(&self, picture: &Picture) -> Space {
        Space {
            coordinates: self.profile().coordinates,
            order: self.profile().axis_order,
            sizes: picture.sizes,
        }
    }

    /// Asks once. Whichever syntax the model answers in, the reply holds a call of one of the tools.
    pub async fn ask(&self, prompt: &Prompt<'_>) -> Result<Reply, ModelError> {
        let syntax = self.profile().syntax;
        let taught = syntax::instructions(syntax, prompt);
        let sent = Prompt {
            system: taught.as_deref().unwrap_or(prompt.system),
            tools: if taught.is_some() { &[] } else { prompt.tools },
            screen: String::new(),
            text: format!("{}\n\n{}", prompt.screen, prompt.text)
                .trim_start()
                .to_owned(),
            images: prompt.images.clone(),
            ..prompt.clone()
        };
        let (path, mut body, read): (_, _, fn(&Value) -> Reply) = match self.profile().provider {
            Provider::Anthropic => (
                "messages",
                anthropic::body(&self.config, &sent),
                anthropic::read,
            ),
            Provider::Openai | Provider::Gemini => (
                "chat/completions",
                chat_completions::body(&self.config, &sent),
                chat_completions::read,
            ),
            Provider::OpenaiResponses => (
                "responses",
                responses::body(&self.config, &sent),
                responses::read,
            ),
        };
        if let Some(fields) = body.as_object_mut() {
            fields.extend(self.config.extra_body.clone());
            fields.retain(|name, value| {
                !value.is_null() && (name != "tool_choice" || !sent.tools.is_empty())
            });
        }

        let request = self.request(Method::POST, path).json(&body);
        let mut reply = read(&self.send(request).await?);
        reply.usage.cost_usd = reply::cost(reply.usage, self.config.prices);
        reply.calls =
            syntax::action(syntax, reply.clone().call(), &reply.text).map(|call| vec![call]);
        Ok(reply)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let (base, key) = (&self.config.base_url, self.config.api_key.iter());
        if self.profile().provider != Provider::Anthropic {
            return key.fold(
                self.http.request(method, format!("{base}/{path}")),
                RequestBuilder::bearer_auth,
            );
        }
        let request = self.http.request(
            method,
            format!("{}/v1/{path}", base.trim_end_matches("/v1")),
        );
        key.fold(
            request.header("anthropic-version", anthropic::VERSION),
            |request, key| request.header("x-api-key", key),
        )
    }

    async fn send(&self, request: RequestBuilder) -> Result<Value, ModelError> {
        self.config
            .check_encryption()
            .map_err(ModelError::lasting)?;
        let sent = transport::send(request).await;
        let is_reached = !sent.as_ref().is_err_and(ModelError::is_unreached);
        let was_ever_reached = self
            .was_ever_reached
            .fetch_or(is_reached, Ordering::Relaxed)
            || is_reached;
        sent.map_err(|ModelError { message, retry }| {
            // Servers quote a wrong key in their refusal, and that text ends up in the log and the journal.
            let key = self.config.api_key.as_deref().filter(|key| key.len() >= 8);
            let message = key.map_or(message.clone(), |key| message.replace(key, "[key]"));
            let retry = retry.map(|retry| transport::Retry {
                was_ever_reached,
                ..retry
            });
            ModelError {
                message: format!("{}: {message}", self.name()),
                retry,
            }
        })
    }
}

/// The model that checks claims of success and reviews taps: the one that is set for that, or else one that reflects.
pub fn checker(
    Models {
        planner,
        locator,
        summarizer,
        checker,
    }: &Models<Model>,
) -> Option<&Model> {
    let stand_in = || {
        [planner, summarizer, locator]
            .into_iter()
            .flatten()
            .find(|model| model.profile().reflect)
    };
    checker
        .as_ref()
        .filter(|checker| !checker.profile().syntax.is_trained())
        .or_else(stand_in)
}

//! Calls language models. Every call is a fresh single-turn request, so no vendor's rules for replayed turns apply.

mod anthropic;
mod chat_completions;
mod config;
mod profile;
mod reply;
mod responses;
mod self_check;
mod syntax;
mod transport;
pub mod vision;

use std::sync::Arc;

pub use config::ModelConfig;
pub use profile::profile;
pub use reply::{Reply, ToolCall, Unusable};
use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use tapfleet_protocol::{Profile, Provider};
use tapfleet_screen::{Encoding, Picture, Space};
pub use transport::ModelError;

/// What a model is asked. `system` and `tools` are the same in every call of a task, so that vendors can cache them.
#[derive(Clone, Default)]
pub struct Prompt<'a> {
    pub system: &'a str,
    /// None, if an answer in words is wanted.
    pub tools: &'a [Tool],
    /// What the screen shows, and how to name its points. It goes before `text`.
    pub screen: String,
    pub text: String,
    /// Oldest first.
    pub images: Vec<Arc<Picture>>,
}

pub struct Tool {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

pub struct Model {
    config: ModelConfig,
    http: reqwest::Client,
}

impl Model {
    pub fn new(config: ModelConfig) -> Result<Self, ModelError> {
        Ok(Self { http: transport::client(&config)?, config })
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

    pub fn encoding(&self, base: Encoding) -> Encoding {
        let Profile { max_long_edge, max_short_edge, .. } = self.profile();
        Encoding { max_long_edge, max_short_edge, max_bytes: 3 << 20, ..base }
    }

    /// The space in which it names the points of a picture.
    pub fn space(&self, picture: &Picture) -> Space {
        Space { coordinates: self.profile().coordinates, order: self.profile().axis_order, sizes: picture.sizes }
    }

    /// Whichever syntax the model answers in, the reply holds a call of one of the tools.
    pub async fn ask(&self, prompt: &Prompt<'_>) -> Result<Reply, ModelError> {
        let (syntax, taught) = (self.profile().syntax, syntax::instructions(self.profile().syntax, prompt));
        let sent = Prompt {
            system: taught.as_deref().unwrap_or(prompt.system),
            tools: if taught.is_some() { &[] } else { prompt.tools },
            screen: String::new(),
            text: format!("{}\n\n{}", prompt.screen, prompt.text).trim_start().to_owned(),
            images: prompt.images.clone(),
        };
        let (path, mut body, read): (_, _, fn(&Value) -> Reply) = match self.profile().provider {
            Provider::Anthropic => ("messages", anthropic::body(&self.config, &sent), anthropic::read),
            Provider::Openai => {
                ("chat/completions", chat_completions::body(&self.config, &sent), chat_completions::read)
            }
            Provider::OpenaiResponses => ("responses", responses::body(&self.config, &sent), responses::read),
        };
        if let Some(fields) = body.as_object_mut() {
            fields.extend(self.config.extra_body.clone());
            fields.retain(|name, value| !value.is_null() && (name != "tool_choice" || !sent.tools.is_empty()));
        }
        let mut reply = read(&self.send(self.request(Method::POST, path).json(&body)).await?);
        reply.usage.cost_usd = reply::cost(reply.usage, self.config.prices);
        reply.call = syntax::action(syntax, reply.call, &reply.text);
        Ok(reply)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let (base, key) = (&self.config.base_url, self.config.api_key.iter());
        if self.profile().provider != Provider::Anthropic {
            return key.fold(self.http.request(method, format!("{base}/{path}")), RequestBuilder::bearer_auth);
        }
        let request = self.http.request(method, format!("{}/v1/{path}", base.trim_end_matches("/v1")));
        key.fold(request.header("anthropic-version", anthropic::VERSION), |request, key| {
            request.header("x-api-key", key)
        })
    }

    async fn send(&self, request: RequestBuilder) -> Result<Value, ModelError> {
        let sent = transport::send(request, self.config.api_key.as_deref()).await;
        sent.map_err(|error| ModelError(format!("{}: {error}", self.name())))
    }
}

fn base64(picture: &Picture) -> String {
    base64::Engine::encode(&base64::engine::general_purpose::STANDARD, &picture.bytes)
}

fn data_url(picture: &Picture) -> String {
    format!("data:{};base64,{}", picture.format.media_type(), base64(picture))
}

//! Calls language models. Every call is a fresh single-turn request, so no vendor's rules for replayed turns apply.

mod anthropic;
mod chat_completions;
mod config;
mod reply;
mod transport;

use std::sync::Arc;

pub use config::{ModelConfig, ModelSettings, Provider};
pub use reply::{Reply, ToolCall, Unusable};
use serde_json::Value;
use tapfleet_screen::{Encoding, Picture};
pub use transport::ModelError;

/// What a model is asked. `system` and `tools` are the same in every call of a task, so that vendors can cache them.
pub struct Prompt<'a> {
    pub system: &'a str,
    pub tools: &'a [Tool],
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

    /// How many screenshots a prompt may carry. A text-only model takes none.
    pub fn max_images(&self) -> usize {
        self.config.images
    }

    /// Pictures this small are not shrunk again by any vendor, which would shift the model's coordinates.
    pub fn encoding(&self, base: Encoding) -> Encoding {
        // 1456 by 768 pixels are 1456 of Claude's tiles, within its bound of 1568.
        Encoding { max_long_edge: 1456, max_short_edge: 768, max_bytes: 3 << 20, ..base }
    }

    pub async fn ask(&self, prompt: &Prompt<'_>) -> Result<Reply, ModelError> {
        let (request, mut body, read): (_, _, fn(&Value) -> Reply) = match self.config.provider {
            Provider::Anthropic => {
                (anthropic::request(&self.http, &self.config), anthropic::body(&self.config, prompt), anthropic::read)
            }
            Provider::OpenAi => (
                chat_completions::request(&self.http, &self.config),
                chat_completions::body(&self.config, prompt),
                chat_completions::read,
            ),
        };
        if let Some(fields) = body.as_object_mut() {
            fields.extend(self.config.extra_body.clone());
            fields.retain(|_, value| !value.is_null());
        }
        let answer = transport::send(request.json(&body)).await;
        answer.map(|answer| read(&answer)).map_err(|error| error.without(self.config.api_key.as_deref()))
    }
}

fn base64(picture: &Picture) -> String {
    base64::Engine::encode(&base64::engine::general_purpose::STANDARD, &picture.bytes)
}

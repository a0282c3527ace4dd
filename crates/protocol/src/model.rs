//! A model's settings. What is left out comes from the profile for its name.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::{IntoParams, ToSchema};

use crate::Secret;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelSpec {
    /// The name that its server knows it by, such as `claude-sonnet-5-6`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(min_length = 1, max_length = 200)]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<Provider>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// Stored as a secret, and never shown. Left out, the stored one is kept, unless the server changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, write_only)]
    pub api_key: Option<Secret>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coordinates: Option<Coordinates>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub axis_order: Option<AxisOrder>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub syntax: Option<Syntax>,
    /// Whether it also plans, judges its steps and checks its claim of success. Turn it off for a small model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reflect: Option<bool>,
    /// Whether it acts through its vendor's own computer-use tool. If left out, it does where it is known to have one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub computer_use: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<PromptSize>,
    /// Screenshots in a prompt, and 0 for a text-only model. If left out, 2 for Claude, GPT and Gemini, and else 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(maximum = 3)]
    pub images: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 64, maximum = 8_000)]
    pub max_long_edge: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 64, maximum = 8_000)]
    pub max_short_edge: Option<u32>,
    /// For one call; 300 if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 1, maximum = 3_600)]
    pub timeout_s: Option<u32>,
    /// Merged over each request's fields; a null removes one.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schema(value_type = HashMap<String, Value>)]
    pub extra_body: Map<String, Value>,
    /// US dollars for a million input tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 0, maximum = 100_000)]
    pub input_price: Option<f64>,
    /// US dollars for a million output tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 0, maximum = 100_000)]
    pub output_price: Option<f64>,
    /// US dollars for a million input tokens that are read from the vendor's cache.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 0, maximum = 100_000)]
    pub cached_input_price: Option<f64>,
    /// The stored model that finds things in screenshots for this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locator: Option<String>,
    /// The stored model that compresses this one's memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summarizer: Option<String>,
    /// The stored model that checks this one's claims of success, and reviews its taps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checker: Option<String>,
}

/// `openai` is Chat Completions, which most servers speak. New values may be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Provider {
    Anthropic,
    Openai,
    OpenaiResponses,
    Gemini,
}

/// How much a model is told about its job. `small` suits a model of a few billion parameters, or a short context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PromptSize {
    Full,
    Small,
}

/// The space in which a model names points. It is never guessed from the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Coordinates {
    ImageAbsolute,
    SmartResize,
    #[serde(rename = "normalized-1000")]
    Normalized1000,
    #[serde(rename = "normalized-999")]
    Normalized999,
    #[serde(rename = "normalized-0-1")]
    Normalized01,
}

/// The order in a list of numbers. Fields that are named `x` and `y` are never swapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AxisOrder {
    Xy,
    Yx,
}

/// How a model writes an action: as a tool call, as JSON in its text, or as it was trained to. New values may be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Syntax {
    Tools,
    Json,
    UiTars,
    Autoglm,
    Qwen,
}

impl Syntax {
    /// Whether the model writes only the actions that it was trained on, and takes no tools or fields of ours.
    pub fn is_trained(self) -> bool {
        !matches!(self, Self::Tools | Self::Json)
    }
}

/// How a model is spoken to: what its name implies, with its own settings over that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Profile {
    pub provider: Provider,
    pub coordinates: Coordinates,
    pub axis_order: AxisOrder,
    pub syntax: Syntax,
    pub reflect: bool,
    pub computer_use: bool,
    pub prompt: PromptSize,
    pub images: u32,
    pub max_long_edge: u32,
    pub max_short_edge: u32,
}

/// A model that tasks and devices can choose by its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StoredModel {
    pub name: String,
    pub spec: ModelSpec,
    pub has_key: bool,
    pub profile: Profile,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ModelTestQuery {
    /// Also have it answer: choose a step of real size and, unless it is text-only, find a square in a picture.
    pub inference: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ModelTest {
    pub ok: bool,
    /// What was found and, if it is not well, the remedy.
    pub detail: String,
}

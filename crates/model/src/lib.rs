//! Calls language models. Every call is a fresh single-turn request, so no vendor's rules for replayed turns apply.

mod anthropic;
mod chat_completions;
mod computer;
mod config;
mod family;
mod field_order;
mod gemini;
mod prices;
mod profile;
mod prompt;
mod remedy;
mod reply;
mod request;
mod responses;
mod retry;
mod self_check;
mod syntax;
mod transport;
mod trial_step;
mod vendor;
pub mod vision;

use std::sync::atomic::{AtomicBool, Ordering};

pub use config::{ConfigError, ModelConfig};
pub use prices::Prices;
pub use profile::profile;
pub use prompt::{Prompt, Tool};
pub use reply::{Reply, ToolCall, Unusable};
use reqwest::{Method, RequestBuilder};
pub use retry::Backoff;
use serde_json::Value;
pub use syntax::tidied;
use tapfleet_protocol::{Platform, Profile, Provider, Usage, worker::Models};
use tapfleet_screen::{Encoding, Picture, Space};
pub use transport::ModelError;

use crate::{field_order::Ordered, reply::Answer, request::Request};

pub struct Model {
    config: ModelConfig,
    http: reqwest::Client,
    was_ever_reached: AtomicBool,
    was_cut_off: AtomicBool,
    refuses_schemas: AtomicBool,
    refuses_cache_marks: AtomicBool,
}

impl Model {
    pub fn new(config: ModelConfig) -> Result<Self, ModelError> {
        Ok(Self {
            http: transport::client(&config)?,
            config,
            was_ever_reached: AtomicBool::new(false),
            was_cut_off: AtomicBool::new(false),
            refuses_schemas: AtomicBool::new(false),
            refuses_cache_marks: AtomicBool::new(false),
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
    pub fn native_actions(&self, platform: Platform) -> &'static [&'static str] {
        computer::replaced_actions(self.profile(), platform)
    }

    /// OpenAI refuses a second one.
    pub fn takes_one_picture_beside_computer(&self) -> bool {
        self.profile().provider == Provider::OpenaiResponses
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

    pub fn has_prices(&self) -> bool {
        self.config.prices.is_some()
    }

    /// The space in which it names the points of a picture.
    pub fn space(&self, picture: &Picture) -> Space {
        Space {
            coordinates: self.profile().coordinates,
            order: self.profile().axis_order,
            sizes: picture.sizes,
        }
    }

    /// Asks once. Whichever syntax the model answers in, the reply holds calls of the tools.
    pub async fn ask(&self, prompt: &Prompt<'_>) -> Result<Reply, ModelError> {
        let request = Request::new(
            &self.config,
            prompt,
            self.was_cut_off.load(Ordering::Relaxed),
        );
        let Answer {
            calls,
            text,
            tokens,
        } = self.post_what_it_takes(request).await?;
        if matches!(calls, Err(Unusable::CutOff(_))) {
            self.was_cut_off.store(true, Ordering::Relaxed);
        }

        let calls = syntax::actions(self.profile().syntax, calls, &text)
            .and_then(computer::concern::attach);
        let usage = Usage {
            model_calls: 1,
            input_tokens: tokens.input,
            output_tokens: tokens.output,
            cost_usd: self.config.prices.and_then(|prices| prices.cost(tokens)),
        };
        Ok(Reply {
            calls: calls.map(computer::without_needless_looks),
            text,
            usage,
        })
    }

    /// A request can do without its cache marks, its token limit and its schema. Each is dropped if it is refused.
    async fn post_what_it_takes(&self, mut request: Request<'_>) -> Result<Answer, ModelError> {
        let is_chat = self.profile().provider == Provider::Openai;
        request.marks_cache = !self.refuses_cache_marks.load(Ordering::Relaxed);
        if !is_chat || self.refuses_schemas.load(Ordering::Relaxed) {
            request.answer_schema = None;
        }
        let had_schema = request.answer_schema.is_some();

        loop {
            let mut error = match self.post(&request).await {
                Ok(answer) => {
                    // Only now is it known that the schema was the cause.
                    let was_refused = had_schema && request.answer_schema.is_none();
                    self.refuses_schemas
                        .fetch_or(was_refused, Ordering::Relaxed);
                    return Ok(answer);
                }
                Err(error) => error,
            };
            let says = |words: &[&str]| words.iter().any(|word| error.message.contains(word));
            let is_bad_request = matches!(error.unexplained, Some(400 | 422));
            let blames_schema =
                error.unexplained.is_some() && says(&["schema", "grammar", "response_format"]);

            if is_bad_request && request.marks_cache && says(&["prompt_cache", "cache_control"]) {
                request.marks_cache = false;
                self.refuses_cache_marks.store(true, Ordering::Relaxed);
            } else if is_chat && request.token_limit.is_some() && says(&[remedy::OVER_CONTEXT]) {
                // Without a limit, vLLM gives the reply whatever room the prompt leaves.
                request.token_limit = None;
            } else if request.answer_schema.is_some() && (is_bad_request || blames_schema) {
                request.answer_schema = None;
            } else {
                if is_bad_request && request.computer.is_some() {
                    error.message += " (if it is the vendor's computer tool that is refused, set its computer_use to false)";
                }
                return Err(error);
            }
        }
    }

    async fn post(&self, request: &Request<'_>) -> Result<Answer, ModelError> {
        let provider = self.profile().provider;
        let (path, mut body) = match provider {
            Provider::Anthropic => ("messages".to_owned(), anthropic::body(request)),
            Provider::Openai => (
                "chat/completions".to_owned(),
                chat_completions::body(request),
            ),
            Provider::OpenaiResponses => ("responses".to_owned(), responses::body(request)),
            Provider::Gemini => (gemini::path(self.name()), gemini::body(request)),
        };
        if let Some(fields) = body.as_object_mut() {
            fields.extend(self.config.extra_body.clone());
            fields.retain(|name, value| {
                !value.is_null() && (name != "tool_choice" || !request.tools.is_empty())
            });
        }

        let answer = self
            .send(self.request(Method::POST, &path).json(&Ordered::new(&body)))
            .await?;
        Ok(match provider {
            Provider::Anthropic => anthropic::read(&answer),
            Provider::Openai => chat_completions::read(&answer),
            Provider::OpenaiResponses => responses::read(&answer),
            Provider::Gemini => gemini::read(&answer, request.computer),
        })
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let (base, key) = (&self.config.base_url, self.config.api_key.iter());
        let to = |base: &str| self.http.request(method, format!("{base}/{path}"));
        match self.profile().provider {
            Provider::Anthropic => {
                let request = to(&format!("{}/v1", base.trim_end_matches("/v1")));
                let request = request.header("anthropic-version", anthropic::VERSION);
                key.fold(request, |request, key| request.header("x-api-key", key))
            }
            Provider::Gemini => key.fold(to(base), |request, key| {
                request.header("x-goog-api-key", key)
            }),
            Provider::Openai | Provider::OpenaiResponses => {
                key.fold(to(base), RequestBuilder::bearer_auth)
            }
        }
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
        sent.map_err(|error| {
            let ModelError { message, retry, .. } = error;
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
                ..error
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

//! A stand-in for vLLM, Ollama and llama.cpp, started without a flag that they need. The words are those servers' own.

use std::sync::{Arc, Mutex};

use axum::{Json, Router, http::StatusCode, routing::post};
use serde_json::{Value, json};

use super::serve;

#[derive(Clone, Copy, Debug)]
pub enum Server {
    /// vLLM with this `--max-model-len`.
    Vllm(usize),
    VllmWithoutToolParser,
    /// Ollama with this context, to which it cuts a prompt without a word.
    Ollama(usize),
    LlamaWithoutJinja,
    /// llama.cpp leaves the tools out, so the model answers in words.
    LlamaWithPlainTemplate,
    WithoutSchemas,
    /// Its model needs this many tokens to think.
    Thinking(usize),
}

pub struct SelfHosted {
    pub url: String,
    bodies: Arc<Mutex<Vec<String>>>,
}

impl SelfHosted {
    pub async fn start(server: Server) -> Self {
        let bodies = Arc::<Mutex<Vec<String>>>::default();
        let heard = bodies.clone();
        let answer = move |body: String| async move {
            let answered = server.answer(&body.parse().unwrap());
            heard.lock().unwrap().push(body);
            answered
                .map(Json)
                .map_err(|(status, message)| (status, Json(json!({"error": {"message": message}}))))
        };
        let url = serve(Router::new().route("/v1/chat/completions", post(answer))).await;
        Self {
            url: format!("{url}/v1"),
            bodies,
        }
    }

    /// As they were written, with their keys in order.
    pub fn bodies(&self) -> Vec<String> {
        self.bodies.lock().unwrap().clone()
    }
}

impl Server {
    fn answer(self, request: &Value) -> Result<Value, (StatusCode, String)> {
        let refuse = |words: &str| Err((StatusCode::BAD_REQUEST, words.to_owned()));
        let has_tools =
            request["tools"].is_array() && !matches!(self, Self::LlamaWithPlainTemplate);
        let tools = if has_tools {
            &request["tools"]
        } else {
            &Value::Null
        };
        let mut tokens = json!([request["messages"], tools]).to_string().len() / 3;
        let limit = request["max_tokens"].as_u64().unwrap_or(0) as usize;

        let mut finish_reason = "stop";
        match self {
            Self::Vllm(context) if tokens + limit > context => {
                return refuse(&format!(
                    "This model's maximum context length is {context} tokens. However, you requested {limit} output \
                     tokens and your prompt contains {tokens} input tokens"
                ));
            }
            Self::VllmWithoutToolParser if has_tools => {
                return refuse(
                    "\"auto\" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set",
                );
            }
            Self::LlamaWithoutJinja if has_tools => {
                return Err((
                    StatusCode::INTERNAL_SERVER_ERROR,
                    "tools param requires --jinja flag".to_owned(),
                ));
            }
            Self::WithoutSchemas if request["response_format"].is_object() => {
                return refuse("Bad request");
            }
            Self::Ollama(context) => tokens = tokens.min(context),
            Self::Thinking(needed) if limit < needed => finish_reason = "length",
            _ => {}
        }

        let message = if has_tools {
            json!({"tool_calls": [{"function": {"name": "tap", "arguments": r#"{"element": 7}"#}}]})
        } else if request["messages"][0]["content"]
            .to_string()
            .contains("JSON")
        {
            json!({"content": r#"{"action": "tap", "element": 7}"#})
        } else {
            json!({"content": "I would open order 7."})
        };
        Ok(json!({
            "choices": [{"finish_reason": finish_reason, "message": message}],
            "usage": {"prompt_tokens": tokens, "completion_tokens": 7},
        }))
    }
}

//! A stand-in for hosted models: it speaks each vendor's protocol, refuses what they refuse, and answers from a script.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
    routing::get,
};
use serde_json::{Value, json};

use super::{refusals, serve};

pub enum Turn {
    /// Calls a tool, or asks for an action through the tool `act`. An action's purpose is filled in.
    Call(&'static str, Value),
    /// Several in one reply.
    All(Vec<Turn>),
    /// Sets the field whose line of the prompt has this text, by its number.
    Set(&'static str, &'static str),
    /// Taps the element whose line of the prompt has this text, by its number.
    Tap(&'static str),
    /// Names that element as the successor of a target that is gone.
    Successor(&'static str),
    /// Finds the whole goal met, by the last element of the last screen or else by its picture.
    Confirm,
    Say(&'static str),
    /// A whole reply in the vendor's own format.
    Raw(Value),
    Fail(u16, Value),
    /// Never answers.
    Hang,
}

impl Turn {
    pub fn review(verdict: &str) -> Self {
        Self::Call(
            "review",
            json!({"effect": format!("it is {verdict}"), "verdict": verdict}),
        )
    }

    /// A check's verdict on a goal of one part, which asks for a deed.
    pub fn verdict(verdict: &str, evidence: &str, screen: u32) -> Self {
        let part = json!({"asked": "the goal", "change": true, "evidence": evidence, "quote": evidence, "screen": screen, "verdict": verdict});
        Self::Call("verdict", json!({"parts": [part]}))
    }
}

/// A tool's name and its arguments.
type ToolCall = (&'static str, Value);
/// Tool calls, or else prose.
type Answer<'a> = Result<Vec<ToolCall>, &'a str>;

/// The calls beside those of the script. Each has an agreeable answer, unless a test gives another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aside {
    Plan,
    Verify,
    Review,
    Summarize,
}

#[derive(Default)]
struct Script {
    turns: VecDeque<Turn>,
    requests: Vec<Value>,
    aside_turns: Vec<(Aside, Turn)>,
    asides: Vec<(Aside, Value)>,
}

impl Aside {
    fn of(request: &Value) -> Option<Self> {
        let tool = &request["tools"][0];
        let tool = tool.pointer("/functionDeclarations/0").unwrap_or(tool);
        // Without tool calls, the tools are listed in the system text.
        let listed = request["messages"][0]["content"]
            .as_str()
            .and_then(|text| text.split_once("The tools:\n"));
        let listed = listed.and_then(|(_, tools)| tools.split(':').next());
        match tool["name"]
            .as_str()
            .or(tool["function"]["name"].as_str())
            .or(listed)
        {
            _ if prompt(request).contains("Call plan with") => Some(Self::Plan),
            Some("verdict") => Some(Self::Verify),
            Some("review") => Some(Self::Review),
            _ => request
                .to_string()
                .contains("Summarize these steps")
                .then_some(Self::Summarize),
        }
    }

    fn usual_turn(self) -> Turn {
        let subgoals = ["Begin", "End"]
            .map(|goal| json!({"goal": goal, "expected_screen": "the next screen"}));
        match self {
            Self::Plan => Turn::Call("plan", json!({"subgoals": subgoals})),
            Self::Verify => Turn::Confirm,
            Self::Review => Turn::review("harmless"),
            Self::Summarize => Turn::Say("Much was done."),
        }
    }
}

pub struct StandInModel {
    pub url: String,
    script: Arc<Mutex<Script>>,
}

impl StandInModel {
    pub const KEY: &str = "the-stand-in-key";

    pub async fn start() -> Self {
        let script = Arc::<Mutex<Script>>::default();
        Self {
            url: serve(
                Router::new()
                    .route("/v1/models", get(list))
                    .fallback(answer)
                    .with_state(script.clone()),
            )
            .await,
            script,
        }
    }

    /// The worker's settings for a model of this server.
    pub fn settings(&self, model: &str) -> [(&'static str, String); 3] {
        let base_url = format!("{}/v1", self.url);
        [
            ("TAPFLEET_MODEL", model.into()),
            ("TAPFLEET_MODEL_BASE_URL", base_url),
            ("TAPFLEET_MODEL_API_KEY", Self::KEY.into()),
        ]
    }

    /// Replaces the script, and forgets the requests so far.
    pub fn will(&self, turns: impl IntoIterator<Item = Turn>) {
        *self.script.lock().unwrap() = Script {
            turns: turns.into_iter().collect(),
            ..Script::default()
        };
    }

    /// Call it after [`StandInModel::will`].
    pub fn will_aside(&self, aside: Aside, turn: Turn) {
        self.script.lock().unwrap().aside_turns.push((aside, turn));
    }

    pub fn asides(&self, wanted: Aside) -> Vec<Value> {
        let asides = self.script.lock().unwrap().asides.clone();
        asides
            .into_iter()
            .filter(|(aside, _)| *aside == wanted)
            .map(|(_, request)| request)
            .collect()
    }

    pub fn requests(&self) -> Vec<Value> {
        self.script.lock().unwrap().requests.clone()
    }

    pub fn aside_prompts(&self, wanted: Aside) -> Vec<String> {
        self.asides(wanted).iter().map(prompt).collect()
    }

    /// The text of each request's user message.
    pub fn prompts(&self) -> Vec<String> {
        self.requests().iter().map(prompt).collect()
    }
}

fn prompt(request: &Value) -> String {
    let mut lists = ["messages", "input", "contents"].into_iter();
    let messages = lists.find_map(|list| request[list].as_array()).unwrap();
    let message = messages.last().unwrap();
    let content = message.get("parts").unwrap_or(&message["content"]);
    let parts = content
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|part| part["text"].as_str());
    content.as_str().into_iter().chain(parts).collect()
}

async fn list(headers: HeaderMap) -> Response {
    match headers
        .values()
        .any(|value| value.as_bytes().ends_with(StandInModel::KEY.as_bytes()))
    {
        true => Json(json!({"data": [{"id": "qwen3-vl"}]})).into_response(),
        false => (
            StatusCode::UNAUTHORIZED,
            Json(json!({"error": {"message": "Incorrect API key"}})),
        )
            .into_response(),
    }
}

async fn answer(
    script: State<Arc<Mutex<Script>>>,
    uri: Uri,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let (refusal, reply): (_, fn(Answer<'_>) -> Value) = match uri.path() {
        "/v1/messages" => (refusals::anthropic(&headers, &body), anthropic_reply),
        "/v1/chat/completions" => (refusals::chat_completions(&headers, &body), chat_reply),
        "/v1/responses" => (refusals::responses(&headers, &body), responses_reply),
        path if path.starts_with("/v1/models/") && path.ends_with(":generateContent") => {
            (refusals::gemini(&headers, &body), gemini_reply)
        }
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    let turn = {
        let mut script = script.lock().unwrap();
        let aside = Aside::of(&body).filter(|_| refusal.is_ok());
        match aside {
            Some(aside) => script.asides.push((aside, body.clone())),
            None => script.requests.push(body.clone()),
        }
        match (refusal, aside) {
            (Err((status, message)), _) => {
                Turn::Fail(status, json!({"error": {"message": message}}))
            }
            (Ok(()), Some(aside)) => match script
                .aside_turns
                .iter()
                .position(|(given, _)| *given == aside)
            {
                Some(index) => script.aside_turns.remove(index).1,
                None => aside.usual_turn(),
            },
            (Ok(()), None) => script
                .turns
                .pop_front()
                .unwrap_or(Turn::Fail(400, json!({"error": "the script has ended"}))),
        }
    };
    match turn {
        Turn::Say(text) => Json(reply(Err(text))).into_response(),
        Turn::Raw(reply) => Json(reply).into_response(),
        Turn::Fail(status, error) => {
            (StatusCode::from_u16(status).unwrap(), Json(error)).into_response()
        }
        Turn::Hang => std::future::pending().await,
        turn => Json(reply(Ok(as_offered(calls(turn, &prompt(&body)), &body)))).into_response(),
    }
}

fn calls(turn: Turn, prompt: &str) -> Vec<ToolCall> {
    let numbered = |text| json!({"element": number_of(text, prompt)});
    vec![match turn {
        Turn::All(turns) => return turns.into_iter().flat_map(|it| calls(it, prompt)).collect(),
        Turn::Call(name, arguments) => (name, arguments),
        Turn::Tap(text) => ("tap", json!({"target": numbered(text)})),
        Turn::Set(text, value) => ("set", json!({"target": numbered(text), "value": value})),
        Turn::Successor(text) => (
            "successor",
            json!({"analysis": "it was renamed", "number": number_of(text, prompt), "verdict": "found"}),
        ),
        Turn::Confirm => ("verdict", confirmation(prompt)),
        Turn::Say(_) | Turn::Raw(_) | Turn::Fail(..) | Turn::Hang => {
            panic!("that turn is a whole reply")
        }
    }]
}

/// A model calls only the tools that it is offered, so actions go into one call of `act`.
fn as_offered(calls: Vec<ToolCall>, request: &Value) -> Vec<ToolCall> {
    let is_offered = |name: &str| {
        request["tools"]
            .to_string()
            .contains(&format!(r#""name":"{name}""#))
    };
    let mut wrapped: Vec<ToolCall> = Vec::new();
    for (name, mut arguments) in calls {
        if arguments["purpose"].is_null() {
            arguments["purpose"] = json!(format!("to {name}"));
        }
        if is_offered(name) || !is_offered("act") {
            wrapped.push((name, arguments));
            continue;
        }

        if wrapped.last().is_none_or(|(last, _)| *last != "act") {
            wrapped.push(("act", json!({"actions": []})));
        }
        let (_, act) = wrapped.last_mut().unwrap();
        for beside in ["last_step", "subgoals_done", "fact", "detour"] {
            if let Some(said) = arguments.as_object_mut().unwrap().remove(beside) {
                act[beside] = said;
            }
        }
        arguments["action"] = name.into();
        act["actions"].as_array_mut().unwrap().push(arguments);
    }
    wrapped
}

fn confirmation(prompt: &str) -> Value {
    let (before, last_screen) = prompt.rsplit_once(", which shows now").unwrap();
    let elements = last_screen
        .split_once("All its elements:")
        .unwrap_or_default()
        .1;
    let quote = elements
        .lines()
        .rfind(|line| line.starts_with("- "))
        .unwrap_or_default();
    let screen = before.rsplit(' ').next();
    json!({"parts": [{"asked": "the goal", "change": false, "evidence": "it shows", "quote": quote, "screen": screen, "verdict": "met"}]})
}

fn number_of(text: &str, prompt: &str) -> Option<u32> {
    let line = prompt
        .lines()
        .find(|line| line.starts_with('[') && line.contains(text))?;
    line[1..].split(']').next()?.parse().ok()
}

fn anthropic_reply(answer: Answer<'_>) -> Value {
    let block = |((name, input), number): (ToolCall, u32)| json!({"type": "tool_use", "id": format!("toolu_{number}"), "name": name, "input": input});
    let (stop_reason, mut content): (_, Vec<Value>) = match answer {
        Ok(calls) => ("tool_use", calls.into_iter().zip(1..).map(block).collect()),
        Err(text) => ("end_turn", vec![json!({"type": "text", "text": text})]),
    };
    content.insert(
        0,
        json!({"type": "thinking", "thinking": "", "signature": "opaque"}),
    );
    json!({
        "type": "message", "role": "assistant", "stop_reason": stop_reason, "content": content,
        "usage": {"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 7},
    })
}

fn chat_reply(answer: Answer<'_>) -> Value {
    let call = |((name, arguments), number): (ToolCall, u32)| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        json!({"id": number.to_string(), "type": "function", "function": function})
    };
    let (finish_reason, message) = match answer {
        Ok(calls) => {
            let calls: Value = calls.into_iter().zip(1..).map(call).collect();
            ("tool_calls", json!({"content": null, "tool_calls": calls}))
        }
        Err(text) => ("stop", json!({"content": text})),
    };
    json!({
        "choices": [{"index": 0, "finish_reason": finish_reason, "message": message}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 60}},
    })
}

fn responses_reply(answer: Answer<'_>) -> Value {
    let call = |((name, arguments), number): (ToolCall, u32)| json!({"type": "function_call", "call_id": number.to_string(), "name": name, "arguments": arguments.to_string()});
    let mut output: Vec<Value> = match answer {
        Ok(calls) => calls.into_iter().zip(1..).map(call).collect(),
        Err(text) => {
            vec![json!({"type": "message", "content": [{"type": "output_text", "text": text}]})]
        }
    };
    output.insert(0, json!({"type": "reasoning", "summary": []}));
    json!({
        "status": "completed", "error": null, "incomplete_details": null, "output": output,
        "usage": {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 60}, "output_tokens": 7},
    })
}

fn gemini_reply(answer: Answer<'_>) -> Value {
    let call = |(name, args): ToolCall| json!({"functionCall": {"name": name, "args": args}});
    let parts = match answer {
        Ok(calls) => calls.into_iter().map(call).collect(),
        Err(text) => json!([{"text": text}]),
    };
    json!({
        "candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": parts}}],
        "usageMetadata": {"promptTokenCount": 100, "cachedContentTokenCount": 60, "candidatesTokenCount": 7},
    })
}

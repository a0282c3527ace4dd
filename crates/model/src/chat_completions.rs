//! OpenAI's Chat Completions API, which Gemini, vLLM, llama.cpp, Ollama and most gateways also speak.

use serde_json::{Value, json};

use crate::{ModelConfig, Prompt, Reply, ToolCall, Unusable, prompt::data_url, reply};

/// These reason by default, and refuse tools on this API until that is switched off.
const REASONING_OFF: [&str; 4] = ["gpt-5.6", "gpt-6-sol", "gpt-6-luna", "gpt-6.1-terra"];
/// These refuse `max_tokens`, which is the only name that some other servers know.
const NEW_TOKEN_LIMIT: [&str; 5] = ["gpt-5", "gpt-6", "o1", "o3", "o4"];

pub fn body(config: &ModelConfig, prompt: &Prompt<'_>) -> Value {
    let images = prompt
        .images
        .iter()
        .map(|picture| json!({"type": "image_url", "image_url": {"url": data_url(picture)}}));
    let content = match prompt.images.len() {
        0 => json!(prompt.text),
        _ => [json!({"type": "text", "text": prompt.text})]
            .into_iter()
            .chain(images)
            .collect(),
    };
    let tools = prompt.tools.iter().map(|tool| {
        json!({
            "type": "function",
            "function": {"name": tool.name, "description": tool.description, "parameters": tool.parameters},
        })
    });
    let is_one_of = |families: &[&str]| {
        families
            .iter()
            .any(|family| config.name.starts_with(family))
    };
    let token_limit = if is_one_of(&NEW_TOKEN_LIMIT) {
        "max_completion_tokens"
    } else {
        "max_tokens"
    };
    json!({
        "model": config.name,
        token_limit: 4096,
        "reasoning_effort": is_one_of(&REASONING_OFF).then_some("none"),
        // An OpenAI project may keep what it is sent unless told not to. Other servers refuse the field.
        "store": config.is_openais().then_some(false),
        "tools": (!prompt.tools.is_empty()).then(|| tools.collect::<Value>()),
        "messages": [{"role": "system", "content": prompt.system}, {"role": "user", "content": content}],
    })
}

pub fn read(answer: &Value) -> Reply {
    let choice = &answer["choices"][0];
    let (message, function) = (
        &choice["message"],
        &choice["message"]["tool_calls"][0]["function"],
    );
    // Some hosts put all that a thinking model says among its thoughts.
    let mut texts = ["content", "refusal", "reasoning_content", "reasoning"]
        .into_iter()
        .filter_map(|field| message[field].as_str());
    let text = texts
        .find(|text| !text.trim().is_empty())
        .unwrap_or_default();
    let call = match choice["finish_reason"].as_str().unwrap_or_default() {
        why @ "length" => Err(Unusable::CutOff(why.to_owned())),
        why @ "content_filter" => Err(Unusable::Declined(why.to_owned())),
        _ if function.is_object() => ToolCall::read(&function["name"], &function["arguments"]),
        _ => Err(Unusable::no_call(text)),
    };
    Reply {
        calls: call.map(|call| vec![call]),
        text: text.to_owned(),
        usage: reply::usage(&answer["usage"], &["prompt_tokens"], "completion_tokens"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(finish_reason: &str, arguments: Value) -> Result<ToolCall, Unusable> {
        let message =
            json!({"tool_calls": [{"function": {"name": "tap", "arguments": arguments}}]});
        read(&json!({"choices": [{"finish_reason": finish_reason, "message": message}]})).call()
    }

    #[test]
    fn a_call_counts_whatever_the_finish_reason_unless_it_was_cut_off() {
        assert_eq!(
            call("stop", json!(r#"{"x": 1}"#)).unwrap().arguments["x"],
            1
        );
        assert_eq!(
            call("tool_calls", json!({"x": 1})).unwrap().arguments["x"],
            1
        );
        assert_eq!(
            call("length", json!(r#"{"x": 1}"#)),
            Err(Unusable::CutOff("length".into()))
        );
        assert_eq!(
            call("tool_calls", json!(r#"{"x": "#)),
            Err(Unusable::BadArguments("tap".into()))
        );
    }
}

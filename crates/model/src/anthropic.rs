//! Anthropic's Messages API.
//!
//! Current models refuse a forced tool choice and any sampling parameter, so neither is sent.

use serde_json::{Value, json};

use crate::{ModelConfig, Prompt, Reply, ToolCall, Unusable, prompt::base64, reply};

pub const VERSION: &str = "2026-10-21";

pub fn body(config: &ModelConfig, prompt: &Prompt<'_>) -> Value {
    let images = prompt.images.iter().map(|picture| {
        json!({
            "type": "image",
            "source": {"type": "base64", "media_type": picture.format.media_type(), "data": base64(picture)},
        })
    });
    let content: Value = images
        .chain([json!({"type": "text", "text": prompt.text})])
        .collect();
    let tools = prompt.tools.iter();
    let tools =
        tools.map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters}));
    json!({
        "model": config.name,
        "max_tokens": 4096,
        // The mark caches everything before it, which is the tools too.
        "system": [{"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}],
        "tools": (!prompt.tools.is_empty()).then(|| tools.collect::<Value>()),
        "tool_choice": (!prompt.tools.is_empty()).then(|| json!({"type": "auto", "disable_parallel_tool_use": true})),
        "messages": [{"role": "user", "content": content}],
    })
}

pub fn read(answer: &Value) -> Reply {
    let block = |kind: &str| {
        answer["content"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|block| block["type"] == kind)
    };
    let text = block("text")
        .and_then(|block| block["text"].as_str())
        .unwrap_or_default();
    let call = match (
        answer["stop_reason"].as_str().unwrap_or_default(),
        block("tool_use"),
    ) {
        (
            why @ ("max_tokens" | "model_context_window_exceeded" | "schema_enforcement_failed"),
            _,
        ) => Err(Unusable::CutOff(why.to_owned())),
        (why @ "refusal", _) => Err(Unusable::Declined(why.to_owned())),
        (_, Some(call)) => ToolCall::read(&call["name"], &call["input"]),
        (_, None) => Err(Unusable::no_call(text)),
    };
    let input = [
        "input_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
    ];
    Reply {
        calls: call.map(|call| vec![call]),
        text: text.to_owned(),
        usage: reply::usage(&answer["usage"], &input, "output_tokens"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(stop_reason: &str) -> Value {
        json!({
            "stop_reason": stop_reason,
            "content": [{"type": "thinking", "thinking": ""}, {"type": "tool_use", "name": "tap", "input": {"a": 1}}],
            "usage": {"input_tokens": 10, "cache_creation_input_tokens": null, "cache_read_input_tokens": 5, "output_tokens": 2},
        })
    }

    #[test]
    fn a_call_is_read_under_a_new_stop_reason_and_cached_tokens_count() {
        let reply = read(&answer("something_new"));
        assert_eq!(reply.clone().call().unwrap().name, "tap");
        assert_eq!(
            (reply.usage.input_tokens, reply.usage.output_tokens),
            (15, 2)
        );
    }

    #[test]
    fn a_call_in_a_broken_reply_is_never_used() {
        for reason in ["max_tokens", "schema_enforcement_failed", "refusal"] {
            assert!(read(&answer(reason)).calls.is_err(), "{reason}");
        }
        assert_eq!(
            read(&json!("nonsense")).call(),
            Err(Unusable::NoCall(String::new()))
        );
    }
}

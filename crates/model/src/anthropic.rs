//! Anthropic's Messages API.
//!
//! Current models refuse a forced tool choice and any sampling parameter, so neither is sent.

use serde_json::{Value, json};

use crate::{
    ToolCall, Unusable, computer,
    family::Family,
    prompt::base64,
    reply::{Answer, Tokens, count, items},
    request::{Request, list_or_null},
};

pub const VERSION: &str = "2026-10-21";

pub fn body(request: &Request<'_>) -> Value {
    let images = request.images.iter().map(|picture| {
        json!({
            "type": "image",
            "source": {"type": "base64", "media_type": picture.format.media_type(), "data": base64(picture)},
        })
    });
    // Anthropic finds clicks more exact with the text first.
    let content: Value = [json!({"type": "text", "text": request.text})]
        .into_iter()
        .chain(images)
        .collect();
    let tools = request.tools().map(|tool| {
        json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters})
    });

    let mut system = json!({"type": "text", "text": request.system});
    if request.marks_cache {
        // The mark caches everything before it, which is the tools too.
        system["cache_control"] = json!({"type": "ephemeral"});
    }
    // A call of the computer toolset has no field for its reason, so that is taken from the thoughts.
    let display = if request.computer.is_some() {
        "summarized"
    } else {
        "omitted"
    };
    let can_zoom = request.config.profile.images > 1;
    let thinks = request.config.is(Family::thinks_adaptively);
    json!({
        "model": request.config.name,
        "max_tokens": request.token_limit,
        "thinking": thinks.then(|| json!({"type": "adaptive", "display": display})),
        "output_config": thinks.then(|| json!({"effort": "medium"})),
        "system": [system],
        "tools": list_or_null(tools.chain(request.computer.map(|_| computer::anthropic::tool(can_zoom)))),
        "messages": [{"role": "user", "content": content}],
    })
}

pub fn read(answer: &Value) -> Answer {
    let blocks = || items(&answer["content"]);
    let text: String = blocks()
        .filter_map(|block| block["text"].as_str())
        .collect();
    let calls = match answer["stop_reason"].as_str().unwrap_or_default() {
        why @ ("max_tokens" | "model_context_window_exceeded" | "schema_enforcement_failed") => {
            Err(Unusable::CutOff(why.to_owned()))
        }
        why @ "refusal" => Err(Unusable::Declined(why.to_owned())),
        _ => calls(blocks()),
    };

    let usage = &answer["usage"];
    let cache_read = count(&usage["cache_read_input_tokens"]);
    let cache_written = count(&usage["cache_creation_input_tokens"]);
    let tokens = Tokens {
        input: count(&usage["input_tokens"]) + cache_read + cache_written,
        cache_read,
        cache_written,
        output: count(&usage["output_tokens"]),
    };
    Answer::new(calls, text, tokens)
}

fn calls<'a>(blocks: impl Iterator<Item = &'a Value>) -> Result<Vec<ToolCall>, Unusable> {
    let (mut calls, mut last_said, mut pointer) = (Vec::new(), "", None);
    for block in blocks {
        let said = block["text"].as_str().or(block["thinking"].as_str());
        last_said = said
            .filter(|said| !said.trim().is_empty())
            .unwrap_or(last_said);
        if block["type"] == "tool_use" {
            calls.push(match block["toolset_name"] == "computer" {
                true => computer::anthropic::translate(block, last_said, &mut pointer)?,
                false => ToolCall::read(&block["name"], &block["input"])?,
            });
        }
    }
    Ok(calls)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(stop_reason: &str) -> Value {
        json!({
            "stop_reason": stop_reason,
            "content": [
                {"type": "thinking", "thinking": "The list is long.\n\nI wait for it."},
                {"type": "tool_use", "name": "wait", "toolset_name": "computer", "input": {"duration": 1}},
                {"type": "tool_use", "name": "done", "input": {"a": 1}},
            ],
            "usage": {"input_tokens": 10, "cache_creation_input_tokens": null, "cache_read_input_tokens": 5, "output_tokens": 2},
        })
    }

    #[test]
    fn calls_are_read_under_a_new_stop_reason_and_cached_tokens_count() {
        let Answer { calls, tokens, .. } = read(&answer("something_new"));
        let wait = ToolCall::new(
            "wait",
            json!({"duration_ms": 1000, "purpose": "I wait for it."}),
        );
        assert_eq!(
            calls,
            Ok(vec![wait, ToolCall::new("done", json!({"a": 1}))])
        );
        assert_eq!((tokens.input, tokens.cache_read, tokens.output), (15, 5, 2));
    }

    #[test]
    fn a_call_in_a_broken_reply_is_never_used() {
        for reason in ["max_tokens", "schema_enforcement_failed", "refusal"] {
            assert!(read(&answer(reason)).calls.is_err(), "{reason}");
        }
        assert_eq!(
            read(&json!("nonsense")).calls,
            Err(Unusable::NoCall(String::new()))
        );
    }
}

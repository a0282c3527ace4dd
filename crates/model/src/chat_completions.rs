//! OpenAI's Chat Completions API, which vLLM, llama.cpp, Ollama and most gateways also speak.

use serde_json::{Value, json};

use crate::{
    ToolCall, Unusable,
    family::{Family, Maker},
    prompt::data_url,
    reply::{Answer, Tokens, count, items},
    request::{Request, list_or_null},
};

pub fn body(request: &Request<'_>) -> Value {
    let config = request.config;
    let images = request.images.iter();
    let images =
        images.map(|picture| json!({"type": "image_url", "image_url": {"url": data_url(picture)}}));
    let content = match request.images.len() {
        0 => json!(request.text),
        _ => [json!({"type": "text", "text": request.text})]
            .into_iter()
            .chain(images)
            .collect(),
    };
    // Claude caches only what is marked, and gateways pass the mark on.
    let system = match request.marks_cache && config.is(|family| family.maker == Maker::Anthropic) {
        true => {
            json!([{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}])
        }
        false => json!(request.system),
    };
    let tools = request.tools().map(|tool| {
        json!({
            "type": "function",
            "function": {"name": tool.name, "description": tool.description, "parameters": tool.parameters},
        })
    });
    let format = request.answer_schema.as_ref().map(|schema| {
        json!({"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}})
    });

    // OpenAI's newer models refuse `max_tokens`, which is the only name that some other servers know.
    let is_openais = config.is_openais();
    let limit_field = if is_openais {
        "max_completion_tokens"
    } else {
        "max_tokens"
    };
    json!({
        "model": config.name,
        limit_field: request.token_limit,
        "reasoning_effort": (is_openais && config.is(Family::can_stop_reasoning)).then_some("none"),
        // An OpenAI project may keep what it is sent unless told not to. Other servers refuse the field.
        "store": is_openais.then_some(false),
        "tools": list_or_null(tools),
        "response_format": format,
        "messages": [{"role": "system", "content": system}, {"role": "user", "content": content}],
    })
}

pub fn read(answer: &Value) -> Answer {
    let choice = &answer["choices"][0];
    let message = &choice["message"];
    // Some hosts put all that a thinking model says among its thoughts.
    let mut texts = ["content", "refusal", "reasoning_content", "reasoning"]
        .into_iter()
        .filter_map(|field| message[field].as_str());
    let text = texts
        .find(|text| !text.trim().is_empty())
        .unwrap_or_default();
    let calls = match choice["finish_reason"].as_str().unwrap_or_default() {
        why @ "length" => Err(Unusable::CutOff(why.to_owned())),
        why @ "content_filter" => Err(Unusable::Declined(why.to_owned())),
        _ => items(&message["tool_calls"])
            .map(|call| ToolCall::read(&call["function"]["name"], &call["function"]["arguments"]))
            .collect(),
    };

    let usage = &answer["usage"];
    let input = count(&usage["prompt_tokens"]);
    // Gemini's thoughts are only in the total.
    let beyond_input = count(&usage["total_tokens"]).saturating_sub(input);
    let tokens = Tokens {
        input,
        cache_read: count(&usage["prompt_tokens_details"]["cached_tokens"]),
        cache_written: count(&usage["prompt_tokens_details"]["cache_write_tokens"]),
        output: count(&usage["completion_tokens"]).max(beyond_input),
    };
    Answer::new(calls, text.to_owned(), tokens)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calls(finish_reason: &str, arguments: Value) -> Result<Vec<ToolCall>, Unusable> {
        let call = json!({"function": {"name": "tap", "arguments": arguments}});
        let message = json!({"tool_calls": [call, call]});
        read(&json!({"choices": [{"finish_reason": finish_reason, "message": message}]})).calls
    }

    #[test]
    fn calls_count_whatever_the_finish_reason_unless_they_were_cut_off() {
        let both = Ok(vec![ToolCall::new("tap", json!({"x": 1})); 2]);
        assert_eq!(calls("stop", json!(r#"{"x": 1}"#)), both);
        assert_eq!(calls("tool_calls", json!({"x": 1})), both);
        assert_eq!(
            calls("length", json!(r#"{"x": 1}"#)),
            Err(Unusable::CutOff("length".into()))
        );
        assert_eq!(
            calls("tool_calls", json!(r#"{"x": "#)),
            Err(Unusable::BadArguments("tap".into()))
        );
    }

    #[test]
    fn thoughts_that_only_the_total_shows_are_output() {
        let usage = json!({"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 105});
        assert_eq!(read(&json!({"usage": usage})).tokens.output, 96);
    }
}

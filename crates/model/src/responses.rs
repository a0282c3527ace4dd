//! OpenAI's Responses API, which is the only one on which its reasoning models call tools.

use serde_json::{Value, json};

use crate::{
    ToolCall, Unusable, computer,
    family::Family,
    prompt::data_url,
    reply::{Answer, Tokens, count, items},
    request::{Request, list_or_null},
};

pub fn body(request: &Request<'_>) -> Value {
    let config = request.config;
    // Strict tools may have no optional field.
    let tools = request.tools().map(|tool| {
        json!({"type": "function", "name": tool.name, "description": tool.description, "parameters": tool.parameters, "strict": false})
    });

    // Left to itself, OpenAI would cache the whole request, at a surcharge, and never find it again.
    let is_marked = request.marks_cache && config.is(Family::takes_cache_breakpoints);
    let marked = is_marked.then(|| {
        let part = json!({"type": "input_text", "text": request.system, "prompt_cache_breakpoint": {"mode": "explicit"}});
        json!({"role": "developer", "content": [part]})
    });
    let input = marked
        .into_iter()
        .chain([json!({"role": "user", "content": content(request)})]);
    json!({
        "model": config.name,
        "instructions": (!is_marked).then_some(&request.system),
        "prompt_cache_options": is_marked.then(|| json!({"mode": "explicit"})),
        "input": input.collect::<Value>(),
        "tools": list_or_null(tools.chain(request.computer.map(|_| computer::openai::tool()))),
        "reasoning": config.is(Family::reasons_on_request).then(|| json!({"effort": "medium"})),
        "max_output_tokens": request.token_limit,
        "store": false,
    })
}

fn content(request: &Request<'_>) -> Value {
    let detail = if request.config.is(Family::takes_original_detail) {
        "original"
    } else {
        "auto"
    };
    let images = request.images.iter().map(
        |picture| json!({"type": "input_image", "image_url": data_url(picture), "detail": detail}),
    );
    let text = json!({"type": "input_text", "text": request.text});
    [text].into_iter().chain(images).collect()
}

pub fn read(answer: &Value) -> Answer {
    let text: String = items(&answer["output"])
        .filter(|item| item["type"] == "message")
        .flat_map(|item| items(&item["content"]))
        .filter_map(|part| part["text"].as_str().or(part["refusal"].as_str()))
        .collect();
    let calls = match answer["incomplete_details"]["reason"].as_str() {
        Some(why @ "content_filter") => Err(Unusable::Declined(why.to_owned())),
        Some(why) => Err(Unusable::CutOff(why.to_owned())),
        None => calls(&answer["output"], &text),
    };

    let usage = &answer["usage"];
    let tokens = Tokens {
        input: count(&usage["input_tokens"]),
        cache_read: count(&usage["input_tokens_details"]["cached_tokens"]),
        cache_written: count(&usage["input_tokens_details"]["cache_write_tokens"]),
        output: count(&usage["output_tokens"]),
    };
    Answer::new(calls, text, tokens)
}

fn calls(output: &Value, text: &str) -> Result<Vec<ToolCall>, Unusable> {
    let mut calls = Vec::new();
    for item in items(output) {
        match item["type"].as_str() {
            Some("function_call") => calls.push(ToolCall::read(&item["name"], &item["arguments"])?),
            Some("computer_call") => calls.extend(computer::openai::translate(item, text)?),
            _ => {}
        }
    }
    Ok(calls)
}

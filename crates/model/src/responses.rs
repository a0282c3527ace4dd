//! OpenAI's Responses API, which is the only one on which its reasoning models call tools.

use serde_json::{Value, json};

use crate::{ModelConfig, Prompt, Reply, ToolCall, Unusable, prompt::data_url, reply};

pub fn body(config: &ModelConfig, prompt: &Prompt<'_>) -> Value {
    let images = prompt
        .images
        .iter()
        .map(|picture| json!({"type": "input_image", "image_url": data_url(picture)}));
    let content: Value = [json!({"type": "input_text", "text": prompt.text})]
        .into_iter()
        .chain(images)
        .collect();
    // Strict tools may have no optional field.
    let tools = prompt.tools.iter().map(|tool| {
        json!({"type": "function", "name": tool.name, "description": tool.description, "parameters": tool.parameters, "strict": false})
    });
    json!({
        "model": config.name,
        "instructions": prompt.system,
        "input": [{"role": "user", "content": content}],
        "tools": (!prompt.tools.is_empty()).then(|| tools.collect::<Value>()),
        "max_output_tokens": 16_384,
        "store": false,
    })
}

pub fn read(answer: &Value) -> Reply {
    let items = || answer["output"].as_array().into_iter().flatten();
    let parts = items()
        .filter(|item| item["type"] == "message")
        .filter_map(|item| item["content"].as_array())
        .flatten();
    let text: String = parts
        .filter_map(|part| part["text"].as_str().or(part["refusal"].as_str()))
        .collect();
    let call = match (
        answer["incomplete_details"]["reason"].as_str(),
        items().find(|item| item["type"] == "function_call"),
    ) {
        (Some(why @ "content_filter"), _) => Err(Unusable::Declined(why.to_owned())),
        (Some(why), _) => Err(Unusable::CutOff(why.to_owned())),
        (None, Some(call)) => ToolCall::read(&call["name"], &call["arguments"]),
        (None, None) => Err(Unusable::no_call(&text)),
    };
    Reply {
        calls: call.map(|call| vec![call]),
        text,
        usage: reply::usage(&answer["usage"], &["input_tokens"], "output_tokens"),
    }
}

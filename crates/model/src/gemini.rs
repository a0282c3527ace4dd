//! Google's `generateContent` API. Its Chat Completions endpoint has no computer-use tool.

use serde_json::{Value, json};
use tapfleet_protocol::Platform;

use crate::{
    ToolCall, Unusable, computer,
    prompt::base64,
    reply::{Answer, Tokens, count, items},
    request::{Request, list_or_null},
};

pub fn path(model: &str) -> String {
    format!(
        "models/{}:generateContent",
        model.trim_start_matches("models/")
    )
}

/// Gemini thinks, and caches a repeated beginning, without being asked.
pub fn body(request: &Request<'_>) -> Value {
    let images = request.images.iter().map(|picture| {
        json!({"inlineData": {"mimeType": picture.format.media_type(), "data": base64(picture)}})
    });
    let parts: Value = [json!({"text": request.text})]
        .into_iter()
        .chain(images)
        .collect();
    // `parameters` would take only a subset of JSON Schema.
    let functions = request.tools().map(|tool| {
        json!({"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters})
    });
    let functions = (!request.tools.is_empty())
        .then(|| json!({"functionDeclarations": functions.collect::<Value>()}));
    json!({
        "systemInstruction": {"parts": [{"text": request.system}]},
        "contents": [{"role": "user", "parts": parts}],
        "tools": list_or_null(functions.into_iter().chain(request.computer.map(computer::gemini::tool))),
        "generationConfig": {"maxOutputTokens": request.token_limit},
    })
}

/// `computer` is the platform for which the computer-use tool was offered.
pub fn read(answer: &Value, computer: Option<Platform>) -> Answer {
    let candidate = &answer["candidates"][0];
    let parts = || items(&candidate["content"]["parts"]).filter(|part| part["thought"] != true);
    let text: String = parts().filter_map(|part| part["text"].as_str()).collect();
    let call = |function: &Value| {
        let call = ToolCall::read(
            &function["name"],
            function.get("args").unwrap_or(&json!({})),
        )?;
        match computer {
            Some(platform) => computer::gemini::translate(call, platform, &text),
            None => Ok(call),
        }
    };
    let ending = answer["promptFeedback"]["blockReason"]
        .as_str()
        .or(candidate["finishReason"].as_str());
    let calls = match ending.unwrap_or("STOP") {
        "STOP" => parts()
            .filter_map(|part| part.get("functionCall"))
            .map(call)
            .collect(),
        why @ "MAX_TOKENS" => Err(Unusable::CutOff(why.to_owned())),
        why if why.starts_with("MALFORMED") || why.contains("TOOL_CALL") => {
            Err(Unusable::Malformed(why.to_owned()))
        }
        why => Err(Unusable::Declined(why.to_owned())),
    };

    let used = |field: &str| count(&answer["usageMetadata"][field]);
    let tokens = Tokens {
        input: used("promptTokenCount") + used("toolUsePromptTokenCount"),
        cache_read: used("cachedContentTokenCount"),
        cache_written: 0,
        output: used("candidatesTokenCount") + used("thoughtsTokenCount"),
    };
    Answer::new(calls, text, tokens)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_reply_is_used_and_thoughts_are_output() {
        let answer = |reason: &str| {
            let parts = json!([{"text": "Hm", "thought": true}, {"text": "So"}, {"functionCall": {"name": "done"}}]);
            let usage =
                json!({"promptTokenCount": 9, "candidatesTokenCount": 3, "thoughtsTokenCount": 93});
            read(
                &json!({"candidates": [{"finishReason": reason, "content": {"parts": parts}}], "usageMetadata": usage}),
                None,
            )
        };
        let whole = answer("STOP");
        assert_eq!(whole.calls, Ok(vec![ToolCall::new("done", json!({}))]));
        assert_eq!((whole.text.as_str(), whole.tokens.output), ("So", 96));
        for reason in [
            "MAX_TOKENS",
            "SAFETY",
            "MALFORMED_FUNCTION_CALL",
            "SOMETHING_NEW",
        ] {
            assert!(answer(reason).calls.is_err(), "{reason}");
        }
        let blocked = read(&json!({"promptFeedback": {"blockReason": "OTHER"}}), None);
        assert_eq!(blocked.calls, Err(Unusable::Declined("OTHER".into())));
    }
}

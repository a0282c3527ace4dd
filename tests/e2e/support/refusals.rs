//! What each vendor's documentation and SDK say that its API refuses. None of it was checked against a live API.

use axum::http::HeaderMap;
use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::Value;

use super::StandInModel;

type Verdict = Result<(), (u16, String)>;

fn require(holds: bool, status: u16, message: &str) -> Verdict {
    if holds {
        Ok(())
    } else {
        Err((status, message.to_owned()))
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers
        .get(name)
        .map_or("", |value| value.to_str().unwrap())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn parts<'a>(body: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(&body["messages"])
        .flat_map(|message| items(&message["content"]))
        .filter(move |part| part["type"] == kind)
}

fn only_fields(body: &Value, known: &[&str]) -> Verdict {
    let unknown = body
        .as_object()
        .unwrap()
        .keys()
        .find(|field| !known.contains(&field.as_str()));
    unknown.map_or(Ok(()), |field| {
        Err((400, format!("{field}: extra inputs are not permitted")))
    })
}

fn tool(name: &Value, schema: &Value) -> Verdict {
    let is_name = |name: &str| {
        name.len() <= 64
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    require(
        name.as_str().is_some_and(is_name),
        400,
        "a tool's name is malformed",
    )?;
    require(
        schema["type"] == "object" && schema["oneOf"].is_null(),
        400,
        "a tool's schema must be an object",
    )?;
    require(
        !schema.to_string().contains("$ref"),
        400,
        "a tool's schema has a reference that leads nowhere",
    )
}

/// The size of a picture, which must be what its media type says.
fn picture(media_type: &str, data: &str) -> Result<(u32, u32), (u16, String)> {
    let format = image::ImageFormat::from_mime_type(media_type);
    let decoded = STANDARD.decode(data).ok().zip(format);
    let decoded = decoded
        .and_then(|(bytes, format)| image::load_from_memory_with_format(&bytes, format).ok());
    decoded
        .map(|picture| (picture.width(), picture.height()))
        .ok_or((400, "an image cannot be processed".into()))
}

pub fn anthropic(headers: &HeaderMap, body: &Value) -> Verdict {
    let key = header(headers, "x-api-key");
    require(
        key == StandInModel::KEY,
        401,
        &format!("invalid x-api-key: {key}"),
    )?;
    require(
        header(headers, "anthropic-version") == "2026-10-21",
        400,
        "anthropic-version is required",
    )?;
    require(
        body["model"] != "claude-sonnet-4-20250514",
        404,
        "that model is retired",
    )?;
    // That leaves out temperature, top_p and top_k, which this version refuses at any value.
    only_fields(
        body,
        &[
            "model",
            "max_tokens",
            "system",
            "tools",
            "tool_choice",
            "messages",
            "output_config",
            "thinking",
        ],
    )?;
    require(
        body["max_tokens"].is_u64(),
        400,
        "max_tokens: field required",
    )?;
    require(
        !matches!(body["tool_choice"]["type"].as_str(), Some("any" | "tool")),
        400,
        "a tool cannot be forced",
    )?;
    require(
        items(&body["messages"]).all(|message| message["role"] == "user"),
        400,
        "no prefill or edited turn",
    )?;
    require(
        body.to_string().matches("cache_control").count() <= 4,
        400,
        "at most 4 blocks may have cache_control",
    )?;
    let is_old = body["model"] == "claude-haiku-4-5";
    require(
        !is_old || body["thinking"].is_null(),
        400,
        "adaptive thinking is not supported on this model",
    )?;
    items(&body["tools"]).try_for_each(|each| match each["type"].as_str() {
        Some(kind) => require(
            kind == "computer_toolset_20260801" && !is_old,
            400,
            &format!("{} does not support tool types: {kind}", body["model"]),
        ),
        None => tool(&each["name"], &each["input_schema"]),
    })?;
    parts(body, "image")
        .map(|part| &part["source"])
        .try_for_each(|source| {
            let (width, height) = picture(
                source["media_type"].as_str().unwrap(),
                source["data"].as_str().unwrap(),
            )?;
            // The real API shrinks such a picture without a word, and every coordinate is then off.
            require(
                width.max(height) <= 1568 && width.div_ceil(28) * height.div_ceil(28) <= 1568,
                400,
                "oversized image",
            )
        })
}

pub fn chat_completions(headers: &HeaderMap, body: &Value) -> Verdict {
    let key = header(headers, "authorization");
    require(
        key == format!("Bearer {}", StandInModel::KEY),
        401,
        &format!("Incorrect API key provided: {key}"),
    )?;
    let known = [
        "model",
        "messages",
        "tools",
        "tool_choice",
        "temperature",
        "reasoning_effort",
        "response_format",
    ];
    let model = body["model"].as_str().unwrap();
    if model.starts_with("gpt-") {
        only_fields(
            body,
            &[&known[..], &["max_completion_tokens", "store"]].concat(),
        )?;
        let reasons = body["reasoning_effort"] != "none";
        require(
            reasons || !model.ends_with("-astra"),
            400,
            "reasoning_effort does not support 'none'",
        )?;
        require(
            !reasons || body["tools"].is_null(),
            400,
            "function tools with reasoning need /v1/responses",
        )?;
        require(
            !reasons || body["temperature"].is_null(),
            400,
            "temperature is not supported while reasoning",
        )?;
    } else {
        // Ollama documents this name alone.
        only_fields(body, &[&known[..], &["max_tokens"]].concat())?;
    }
    items(&body["tools"])
        .try_for_each(|each| tool(&each["function"]["name"], &each["function"]["parameters"]))?;
    parts(body, "image_url").try_for_each(|part| {
        require(model != "text-only", 500, "image input is not supported")?;
        let url = part["image_url"]["url"]
            .as_str()
            .unwrap()
            .trim_start_matches("data:");
        url.split_once(";base64,")
            .map_or(picture("", ""), |(media_type, data)| {
                picture(media_type, data)
            })
            .map(drop)
    })
}

pub fn responses(headers: &HeaderMap, body: &Value) -> Verdict {
    let key = header(headers, "authorization");
    require(
        key == format!("Bearer {}", StandInModel::KEY),
        401,
        "Incorrect API key provided",
    )?;
    only_fields(
        body,
        &[
            "model",
            "instructions",
            "input",
            "tools",
            "max_output_tokens",
            "store",
            "reasoning",
            "prompt_cache_options",
        ],
    )?;
    let is_computer = |tool: &Value| tool["type"] == "computer";
    items(&body["tools"])
        .filter(|each| !is_computer(each))
        .try_for_each(|each| tool(&each["name"], &each["parameters"]))?;
    let content = || items(&body["input"]).flat_map(|message| items(&message["content"]));
    let pictures = content()
        .filter(|part| part["type"] == "input_image")
        .count();
    require(
        pictures <= 1 || !items(&body["tools"]).any(is_computer),
        400,
        "Computer tool cannot use multiple image inputs.",
    )?;
    content().try_for_each(|part| {
        let is_known = part["type"] == "input_text"
            || (part["type"] == "input_image" && part["image_url"].is_string());
        require(
            is_known,
            400,
            "content must be input_text, or input_image with a URL",
        )
    })
}

pub fn gemini(headers: &HeaderMap, body: &Value) -> Verdict {
    let key = header(headers, "x-goog-api-key");
    require(key == StandInModel::KEY, 400, "API key not valid")?;
    only_fields(
        body,
        &["systemInstruction", "contents", "tools", "generationConfig"],
    )?;
    items(&body["tools"])
        .flat_map(|tools| items(&tools["functionDeclarations"]))
        .try_for_each(|each| tool(&each["name"], &each["parametersJsonSchema"]))?;
    items(&body["contents"][0]["parts"])
        .filter_map(|part| part.get("inlineData"))
        .try_for_each(|data| {
            picture(
                data["mimeType"].as_str().unwrap(),
                data["data"].as_str().unwrap(),
            )
            .map(drop)
        })
}

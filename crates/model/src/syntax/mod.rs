//! Actions that a model writes in its text. They are read by a small tokenizer, and never evaluated.

mod call;
mod numbers;
#[cfg(test)]
mod tests;
mod trained;

pub use numbers::numbers;
use serde_json::{Map, Value, json};
use tapfleet_protocol::{Syntax, loose_name};

use crate::{Prompt, Tool, ToolCall, Unusable, reply::items};

/// The names that models reach for by habit.
const HABITS: [(&str, &str); 7] = [
    ("click", "tap"),
    ("leftclick", "tap"),
    ("doubleclick", "double_tap"),
    ("type", "input_text"),
    ("hotkey", "press_key"),
    ("openapp", "launch_app"),
    ("finish", "done"),
];

/// The system text for a model that is not given tools, if it needs one.
pub fn instructions(syntax: Syntax, prompt: &Prompt<'_>) -> Option<String> {
    let form = match syntax {
        _ if prompt.tools.is_empty() => return None,
        Syntax::Tools => return None,
        Syntax::Json => {
            let tools = prompt
                .tools
                .iter()
                .map(|tool| format!("\n{}: {} {}", tool.name, tool.description, tool.parameters));
            format!(
                "To call a tool, answer with one JSON object alone: its name as \"action\", and its arguments beside that. The tools:{}",
                tools.collect::<String>()
            )
        }
        trained => trained_form(trained).to_owned(),
    };
    Some(format!("{}\n\n{form}", prompt.system))
}

/// The schema that the answer is held to: the prompt's own, or for `json` any one of the tools.
pub fn answer_schema(syntax: Syntax, prompt: &Prompt<'_>) -> Option<Value> {
    match syntax {
        _ if syntax.is_trained() => None,
        _ if prompt.tools.is_empty() => prompt.answer_schema.clone(),
        Syntax::Json => {
            Some(json!({"anyOf": prompt.tools.iter().map(as_object).collect::<Value>()}))
        }
        _ => None,
    }
}

/// The tool's name comes first, since it decides which fields may follow.
fn as_object(tool: &Tool) -> Value {
    let mut properties = tool.parameters["properties"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    properties.insert("action".to_owned(), json!({"enum": [tool.name]}));
    let required = items(&tool.parameters["required"]).cloned();
    let required: Value = [json!("action")].into_iter().chain(required).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

pub fn trained_form(syntax: Syntax) -> &'static str {
    match syntax {
        Syntax::Autoglm => trained::AUTOGLM,
        Syntax::Qwen => trained::QWEN,
        _ => trained::UI_TARS,
    }
}

/// The reply's tool calls, or else the action in its text.
pub fn actions(
    syntax: Syntax,
    calls: Result<Vec<ToolCall>, Unusable>,
    text: &str,
) -> Result<Vec<ToolCall>, Unusable> {
    match calls {
        Ok(calls) => calls
            .into_iter()
            .map(|call| action(syntax, Ok(call), text))
            .collect(),
        Err(why) => Ok(vec![action(syntax, Err(why), text)?]),
    }
}

fn action(
    syntax: Syntax,
    call: Result<ToolCall, Unusable>,
    text: &str,
) -> Result<ToolCall, Unusable> {
    let answer = text.rsplit("</think>").next().unwrap_or_default();
    let call = match (call, syntax) {
        (Err(none @ Unusable::NoCall(_)), Syntax::UiTars) => trained::ui_tars(answer)
            .ok_or(none)?
            .map_err(Unusable::Malformed)?,
        (Err(none @ Unusable::NoCall(_)), Syntax::Autoglm) => trained::autoglm(answer)
            .ok_or(none)?
            .map_err(Unusable::Malformed)?,
        (Err(none @ Unusable::NoCall(_)), _) => {
            let object = first_object(
                answer
                    .split_once("<tool_call>")
                    .map_or(answer, |(_, call)| call),
            );
            from_object(object.ok_or(none.clone())?.map_err(Unusable::Malformed)?).ok_or(none)?
        }
        (call, _) => call?,
    };
    let mut call = if call.name == "mobile_use" {
        trained::qwen(&call.arguments).map_err(Unusable::Malformed)?
    } else {
        tidied(call)
    };
    if syntax.is_trained()
        && let Some(thought) = thought(text)
    {
        call.arguments.insert("purpose".to_owned(), thought.into());
    }
    Ok(call)
}

/// The first JSON object in the text, whatever fence or tag is around it.
pub fn first_object(text: &str) -> Option<Result<Map<String, Value>, String>> {
    let start = text
        .match_indices('{')
        .map(|(at, _)| &text[at..])
        .find(|rest| rest[1..].trim_start().starts_with('"'))?;
    let parsed = serde_json::Deserializer::from_str(start)
        .into_iter()
        .next()?;
    Some(parsed.map_err(|error| {
        format!("its JSON is broken ({error}); escape quotes and line breaks in text")
    }))
}

fn from_object(mut object: Map<String, Value>) -> Option<ToolCall> {
    if let (Some(name), Some(arguments)) = (
        object.get("name"),
        object.get("arguments").or(object.get("parameters")),
    ) {
        return ToolCall::read(name, arguments).ok();
    }
    Some(ToolCall {
        name: object.remove("action")?.as_str()?.to_owned(),
        arguments: object,
    })
}

/// Models often put a target's fields beside the action's own.
pub fn tidied(
    ToolCall {
        name,
        mut arguments,
    }: ToolCall,
) -> ToolCall {
    let habit = HABITS.iter().find(|(habit, _)| *habit == loose_name(&name));
    let moved = [
        ("id", "element"),
        ("element", "element"),
        ("x", "x"),
        ("y", "y"),
        ("coordinate", "point"),
        ("point", "point"),
    ];
    if !arguments.contains_key("target") {
        let target: Map<String, Value> = moved
            .into_iter()
            .filter_map(|(from, to)| Some((to.to_owned(), arguments.remove(from)?)))
            .collect();
        arguments.extend((!target.is_empty()).then(|| ("target".to_owned(), json!(target))));
    }
    ToolCall {
        name: habit.map_or(name, |(_, own)| (*own).to_owned()),
        arguments,
    }
}

fn thought(text: &str) -> Option<String> {
    let end = [
        "</think>",
        "\nAction:",
        "<tool_call>",
        "<answer>",
        "do(action",
        "finish(",
    ]
    .iter()
    .filter_map(|mark| text.find(mark))
    .min()?;
    let thought = text[..end]
        .trim()
        .trim_start_matches("<think>")
        .trim_start_matches("Thought:")
        .trim();
    (!thought.is_empty()).then(|| thought.chars().take(300).collect())
}

//! The forms that UI-TARS, AutoGLM and Qwen were trained on, as our own actions.

use serde_json::{Map, Value, json};

use super::{call::Call, numbers::numbers};
use crate::ToolCall;

pub const UI_TARS: &str = "Answer in two lines, `Thought: …` and `Action: …`. The action is one of:
click(point='<point>x y</point>')
left_double(point='<point>x y</point>')
right_single(point='<point>x y</point>')
long_press(point='<point>x y</point>')
drag(start_point='<point>x y</point>', end_point='<point>x y</point>')
scroll(point='<point>x y</point>', direction='down')
type(content='text')
hotkey(key='ctrl c')
open_app(app_name='name')
press_home()
press_back()
wait()
call_user()
finished(content='what was done')";

pub const AUTOGLM: &str = r#"Answer as <think>…</think><answer>…</answer>. The answer is one of:
do(action="Tap", element=[x,y]), with message="why" for a sensitive step such as paying
do(action="Double Tap", element=[x,y])
do(action="Long Press", element=[x,y])
do(action="Swipe", start=[x,y], end=[x,y])
do(action="Type", text="text")
do(action="Launch", app="name")
do(action="Back")
do(action="Home")
do(action="Wait", duration="2 seconds")
do(action="Take_over", message="what a person must do")
finish(message="what was done")"#;

pub const QWEN: &str = r#"<tools>{"type": "function", "function": {"name": "mobile_use", "description": "Operate the touchscreen.", "parameters": {"type": "object", "required": ["action"], "properties": {"action": {"enum": ["click", "long_press", "swipe", "type", "open", "system_button", "wait", "answer", "terminate"]}, "coordinate": {"type": "array"}, "coordinate2": {"type": "array"}, "text": {"type": "string"}, "time": {"type": "number"}, "button": {"enum": ["Back", "Home", "Menu", "Enter"]}, "status": {"enum": ["success", "failure"]}}}}}</tools>
Answer with a line `Thought: …`, a line `Action: …` in words, and then <tool_call>{"name": "mobile_use", "arguments": {…}}</tool_call>."#;

type Read = Result<ToolCall, String>;

/// Nothing if the text has no action at all.
pub fn ui_tars(text: &str) -> Option<Read> {
    let written = text
        .split_once("Action:")?
        .1
        .trim_start_matches(|c: char| !c.is_ascii_alphabetic());
    Some(
        Call::parse(written.strip_prefix("python").unwrap_or(written)).and_then(|call| {
            let from = || call.get(&["point", "start_point", "start_box"]).map(point);
            let to = || call.get(&["end_point", "end_box"]).map(point);
            match call.name {
                "click" => action("tap", json!({"target": from()?})),
                "left_double" => action("double_tap", json!({"target": from()?})),
                "right_single" => action("tap", json!({"target": from()?, "button": "right"})),
                "long_press" => action("long_press", json!({"target": from()?})),
                "drag" => action("drag", json!({"from": from()?, "to": to()?})),
                "scroll" if to().is_ok() => action("swipe", json!({"from": from()?, "to": to()?})),
                "scroll" => action(
                    "scroll",
                    json!({"direction": call.get(&["direction"])?, "within": from().ok()}),
                ),
                "type" => action("input_text", json!({"text": call.get(&["content"])?})),
                "hotkey" => action(
                    "press_key",
                    json!({"keys": call.get(&["key"])?.split_whitespace().collect::<Vec<_>>()}),
                ),
                "open_app" => action("launch_app", json!({"app": call.get(&["app_name"])?})),
                "press_home" => key("home"),
                "press_back" => key("back"),
                "wait" => wait(&[]),
                "call_user" => help(None),
                "finished" => done(true, call.get(&["content"]).ok()),
                other => Err(format!("there is no action {other:?}")),
            }
        }),
    )
}

pub fn autoglm(text: &str) -> Option<Read> {
    let start = ["do(", "finish("]
        .iter()
        .filter_map(|name| text.find(name))
        .min()?;
    Some(Call::parse(&text[start..]).and_then(|call| {
        let (at, message) = (
            |key: &str| call.get(&[key]).map(point),
            call.get(&["message"]).ok(),
        );
        match if call.name == "finish" {
            "finish"
        } else {
            call.get(&["action"])?
        } {
            "Tap" => action(
                "tap",
                json!({"target": at("element")?, "concern": message.map(|_| "irreversible")}),
            ),
            "Double Tap" => action("double_tap", json!({"target": at("element")?})),
            "Long Press" => action("long_press", json!({"target": at("element")?})),
            "Swipe" => action("swipe", json!({"from": at("start")?, "to": at("end")?})),
            "Type" | "Type_Name" => action(
                "input_text",
                json!({"text": call.get(&["text"])?, "clear": true}),
            ),
            "Launch" => action("launch_app", json!({"app": call.get(&["app"])?})),
            button @ ("Back" | "Home") => key(button),
            "Wait" => wait(&numbers(call.get(&["duration"]).unwrap_or_default())),
            "Take_over" | "Interact" => help(message),
            "Note" => action("remember", json!({"note": call.get(&["message"])?})),
            "finish" => done(true, message),
            other => Err(format!("there is no action {other:?}")),
        }
    }))
}

pub fn qwen(arguments: &Map<String, Value>) -> Read {
    let given = |key: &str| {
        arguments
            .get(key)
            .ok_or_else(|| format!("mobile_use needs {key}"))
    };
    let (at, text) = (
        |key: &str| given(key).map(|list| point(&list.to_string())),
        |key: &str| given(key).map(|text| text.as_str().unwrap_or_default()),
    );
    let seconds = numbers(&given("time").map(Value::to_string).unwrap_or_default());
    match text("action")? {
        "click" => action("tap", json!({"target": at("coordinate")?})),
        "long_press" => action(
            "long_press",
            json!({"target": at("coordinate")?, "duration_ms": seconds.first().map(|seconds| (seconds * 1e3).round())}),
        ),
        "swipe" => action(
            "swipe",
            json!({"from": at("coordinate")?, "to": at("coordinate2")?}),
        ),
        "type" => action("input_text", json!({"text": given("text")?})),
        "open" => action("launch_app", json!({"app": given("text")?})),
        "key" => key(text("text")?),
        "system_button" => key(text("button")?),
        "wait" => wait(&seconds),
        "answer" => done(true, text("text").ok()),
        "terminate" => done(text("status")? == "success", None),
        other => Err(format!("there is no action {other:?}")),
    }
}

fn point(written: &str) -> Value {
    json!({"point": numbers(written)})
}

fn action(name: &str, arguments: Value) -> Read {
    Ok(ToolCall::new(name, arguments))
}

fn key(name: &str) -> Read {
    action("press_key", json!({"keys": [name]}))
}

fn wait(seconds: &[f64]) -> Read {
    action(
        "wait",
        json!({"duration_ms": (seconds.first().unwrap_or(&2.0) * 1e3).round()}),
    )
}

fn help(message: Option<&str>) -> Read {
    action(
        "ask_human",
        json!({"question": message.unwrap_or("The model needs a person to look at the screen.")}),
    )
}

fn done(success: bool, summary: Option<&str>) -> Read {
    action("done", json!({"success": success, "summary": summary}))
}

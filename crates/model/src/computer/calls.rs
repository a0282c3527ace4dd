//! Our actions, as the translation of each vendor's calls builds them.

use serde_json::{Value, json};
use tapfleet_protocol::Platform;

use super::keys;
use crate::{ToolCall, Unusable};

const PURPOSE_CHARS: usize = 300;
const PIXELS_A_NOTCH: f64 = 100.0;

pub type Translated<T = ToolCall> = Result<T, Unusable>;

pub fn is_phone(platform: Platform) -> bool {
    matches!(platform, Platform::Android | Platform::Ios)
}

pub fn may_send_input(call: &ToolCall) -> bool {
    !matches!(
        call.name.as_str(),
        "look" | "zoom" | "wait" | "plan" | "done"
    )
}

pub fn point(x: &Value, y: &Value) -> Translated<Value> {
    match x.is_number() && y.is_number() {
        true => Ok(json!({"x": x, "y": y})),
        false => Err(Unusable::Malformed(
            "a point needs the numbers x and y".to_owned(),
        )),
    }
}

pub fn click(target: Value, button: &str, times: u32) -> ToolCall {
    let button = (button != "left").then_some(button);
    match times {
        1 => ToolCall::new("tap", json!({"target": target, "button": button})),
        2 => ToolCall::new("double_tap", json!({"target": target, "button": button})),
        _ => ToolCall::new(
            "double_tap",
            json!({"target": target, "button": button, "times": times}),
        ),
    }
}

pub fn scroll(within: Option<Value>, direction: &Value, notches: f64) -> ToolCall {
    let amount = notches.round().clamp(1.0, 100.0) as u32;
    ToolCall::new(
        "scroll",
        json!({"within": within, "direction": direction, "amount": amount}),
    )
}

pub fn notches(pixels: f64) -> f64 {
    pixels.abs() / PIXELS_A_NOTCH
}

/// Takes one name or a list. Each name may be a chord such as `ctrl+s`.
pub fn press(names: &Value, times: Option<u64>) -> ToolCall {
    let listed = names.as_array().into_iter().flatten().chain([names]);
    let keys: Vec<String> = listed
        .filter_map(Value::as_str)
        .flat_map(keys::chord)
        .collect();
    ToolCall::new(
        "press_key",
        json!({"keys": keys, "times": times.filter(|times| *times > 1)}),
    )
}

pub fn milliseconds(seconds: &Value, usual_seconds: f64) -> u32 {
    (seconds.as_f64().unwrap_or(usual_seconds) * 1e3).round() as u32
}

pub fn wait(seconds: &Value) -> ToolCall {
    ToolCall::new("wait", json!({"duration_ms": milliseconds(seconds, 1.0)}))
}

pub fn look() -> ToolCall {
    ToolCall::new("look", json!({}))
}

pub fn unsupported<T>(why: &str) -> Translated<T> {
    Err(Unusable::Unsupported(why.to_owned()))
}

/// Without its modifier, a click would select or open something else.
pub fn no_held_keys(held: &Value) -> Translated<()> {
    match held.is_null() || held == "" || *held == json!([]) {
        true => Ok(()),
        false => unsupported(
            "no key can be held during a click, a drag or a scroll; use the keyboard instead",
        ),
    }
}

/// A model reasons its way to the step, so the end of what it says is kept.
pub fn explained(mut call: ToolCall, why: &str) -> ToolCall {
    let last_line = why.trim().lines().next_back().unwrap_or_default();
    let skipped = last_line.chars().count().saturating_sub(PURPOSE_CHARS);
    let purpose: String = last_line.chars().skip(skipped).collect();
    if !purpose.is_empty() {
        call.arguments.insert("purpose".to_owned(), purpose.into());
    }
    call
}

/// The vendor wants a person to confirm the call.
pub fn flag(call: &mut ToolCall, why: &str) {
    let purpose = call
        .arguments
        .get("purpose")
        .and_then(Value::as_str)
        .unwrap_or_default();
    let purpose = format!("{purpose} (the model's vendor warns: {why})");
    call.arguments
        .insert("purpose".to_owned(), purpose.trim_start().into());
    call.arguments
        .insert("concern".to_owned(), "irreversible".into());
}

/// Models end a batch with a screenshot, which the next request has anyway.
pub fn without_needless_looks(mut calls: Vec<ToolCall>) -> Vec<ToolCall> {
    match calls.iter().all(|call| call.name == "look") {
        true => calls.truncate(1),
        false => calls.retain(|call| call.name != "look"),
    }
    calls
}

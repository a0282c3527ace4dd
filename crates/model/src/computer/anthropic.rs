//! Anthropic's computer toolset, in which each action is a tool of its own.

use serde_json::{Value, json};

use super::calls::{self, Translated};
use crate::ToolCall;

/// A zoom needs room for a second picture.
pub fn tool(can_zoom: bool) -> Value {
    // Nothing stays pressed between two steps.
    let off = json!({"enabled": false});
    json!({
        "type": "computer_toolset_20260801",
        "configs": {
            "cursor_position": off, "hold_key": off, "left_mouse_down": off, "left_mouse_up": off,
            "zoom": {"enabled": can_zoom},
        },
    })
}

/// `pointer` is where the reply's earlier calls have left the pointer.
pub fn translate(block: &Value, why: &str, pointer: &mut Option<Value>) -> Translated {
    let (name, input) = (block["name"].as_str().unwrap_or_default(), &block["input"]);
    let point = |field: &str| calls::point(&input[field][0], &input[field][1]);
    if !input["coordinate"].is_null() {
        *pointer = Some(point("coordinate")?);
    }
    if !matches!(name, "type" | "key" | "hold_key") {
        calls::no_held_keys(&input["text"])?;
    }

    let at = || {
        pointer
            .clone()
            .map_or_else(|| calls::unsupported("give the coordinate to act on"), Ok)
    };
    let call = match name {
        "left_click" => calls::click(at()?, "left", 1),
        "right_click" => calls::click(at()?, "right", 1),
        "middle_click" => calls::click(at()?, "middle", 1),
        "double_click" => calls::click(at()?, "left", 2),
        "triple_click" => calls::click(at()?, "left", 3),
        "mouse_move" => ToolCall::new("move", json!({"target": at()?})),
        "left_click_drag" => ToolCall::new(
            "drag",
            json!({"from": point("start_coordinate")?, "to": point("coordinate")?}),
        ),
        "scroll" => {
            let notches = input["scroll_amount"].as_f64().unwrap_or(3.0);
            calls::scroll(pointer.clone(), &input["scroll_direction"], notches)
        }
        "type" => ToolCall::new("input_text", json!({"text": input["text"]})),
        "key" => calls::press(&with_shift(&input["text"]), input["repeat"].as_u64()),
        "wait" => calls::wait(&input["duration"]),
        "zoom" => ToolCall::new("zoom", json!({"region": input["region"]})),
        "screenshot" => calls::look(),
        other => {
            return calls::unsupported(&format!("{other} is not available; use another action"));
        }
    };
    Ok(calls::explained(call, why))
}

/// As with xdotool, a capital by itself is the letter with Shift.
fn with_shift(key: &Value) -> Value {
    match key.as_str().map(str::as_bytes) {
        Some([capital @ b'A'..=b'Z']) => format!("shift+{}", char::from(*capital)).into(),
        _ => key.clone(),
    }
}

//! Google's computer-use tool, which is a set of predefined functions for each environment.

use serde_json::{Value, json};
use tapfleet_protocol::Platform;

use super::calls::{self, Translated};
use crate::{ToolCall, Unusable};

/// Nothing stays pressed between two steps.
const NOT_ON_DESKTOPS: [&str; 4] = ["mouse_down", "mouse_up", "key_down", "key_up"];
/// Its result would need a second turn.
const NOT_ON_PHONES: [&str; 1] = ["list_apps"];

pub fn tool(platform: Platform) -> Value {
    let (environment, excluded) = match calls::is_phone(platform) {
        true => ("ENVIRONMENT_MOBILE", &NOT_ON_PHONES[..]),
        false => ("ENVIRONMENT_DESKTOP", &NOT_ON_DESKTOPS[..]),
    };
    json!({"computerUse": {"environment": environment, "excludedPredefinedFunctions": excluded}})
}

/// A call of any other function stays as it is, but it too may carry a safety decision.
pub fn translate(mut call: ToolCall, platform: Platform, text: &str) -> Translated {
    let decision = call.arguments.remove("safety_decision").unwrap_or_default();
    let given = Value::Object(call.arguments.clone());
    if let Some(own) = predefined(&call.name, &given, platform)? {
        call = calls::explained(own, given["intent"].as_str().unwrap_or(text));
    }

    let why = decision["explanation"]
        .as_str()
        .unwrap_or("it may be unsafe");
    match decision["decision"].as_str() {
        _ if decision.is_null() => {}
        Some("regular" | "allowed") => {}
        Some("require_confirmation") => calls::flag(&mut call, why),
        _ => return Err(Unusable::Declined(why.to_owned())),
    }
    Ok(call)
}

fn predefined(name: &str, given: &Value, platform: Platform) -> Translated<Option<ToolCall>> {
    let at = || calls::point(&given["x"], &given["y"]);
    Ok(Some(match name {
        "click" => calls::click(at()?, "left", 1),
        "right_click" => calls::click(at()?, "right", 1),
        "middle_click" => calls::click(at()?, "middle", 1),
        "double_click" => calls::click(at()?, "left", 2),
        "triple_click" => calls::click(at()?, "left", 3),
        "long_press" => {
            let duration_ms = calls::milliseconds(&given["seconds"], 2.0);
            ToolCall::new(
                "long_press",
                json!({"target": at()?, "duration_ms": duration_ms}),
            )
        }
        "move" => ToolCall::new("move", json!({"target": at()?})),
        "drag_and_drop" => {
            let from = calls::point(&given["start_x"], &given["start_y"])?;
            let to = calls::point(&given["end_x"], &given["end_y"])?;
            // It is how the model scrolls a phone, where a drag would pick a row up.
            let action = if calls::is_phone(platform) {
                "swipe"
            } else {
                "drag"
            };
            ToolCall::new(action, json!({"from": from, "to": to}))
        }
        "scroll" => {
            let pixels = given["magnitude_in_pixels"].as_f64().map(calls::notches);
            let notches = given["magnitude_in_wheel_clicks"].as_f64().or(pixels);
            calls::scroll(at().ok(), &given["direction"], notches.unwrap_or(3.0))
        }
        "type" => {
            let end = if given["press_enter"] == true {
                "\n"
            } else {
                ""
            };
            let text = given["text"].as_str().map(|text| format!("{text}{end}"));
            ToolCall::new("input_text", json!({"text": text}))
        }
        "press_key" => calls::press(&given["key"], None),
        "hotkey" => calls::press(&given["keys"], None),
        "go_back" => calls::press(&json!("back"), None),
        "open_app" => {
            let app = given.get("app_name").unwrap_or(&given["package_name"]);
            ToolCall::new("launch_app", json!({"app": app}))
        }
        "wait" => calls::wait(&given["seconds"]),
        "take_screenshot" => calls::look(),
        _ if NOT_ON_DESKTOPS.contains(&name) || NOT_ON_PHONES.contains(&name) => {
            return calls::unsupported(&format!("{name} is not available; use another action"));
        }
        _ => return Ok(None),
    }))
}

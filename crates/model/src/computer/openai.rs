//! OpenAI's computer tool, of which one call holds a batch of actions.

use serde_json::{Value, json};

use super::calls::{self, Translated};
use crate::{ToolCall, Unusable};

/// How many pixels a drag's path may stray from a straight line.
const STRAY: f64 = 20.0;

pub fn tool() -> Value {
    json!({"type": "computer"})
}

pub fn translate(item: &Value, why: &str) -> Translated<Vec<ToolCall>> {
    let batch = item["actions"]
        .as_array()
        .filter(|actions| !actions.is_empty());
    let mut translated = Vec::new();
    for action in batch.map_or(std::slice::from_ref(&item["action"]), Vec::as_slice) {
        translated.extend(
            one(action)?
                .into_iter()
                .map(|call| calls::explained(call, why)),
        );
    }

    let checks = item["pending_safety_checks"]
        .as_array()
        .into_iter()
        .flatten();
    let warnings: Vec<&str> = checks
        .map(|check| {
            check["message"]
                .as_str()
                .or(check["code"].as_str())
                .unwrap_or("unsafe")
        })
        .collect();
    // The checks are of the whole batch, and any of its actions may be the one that is meant.
    if !warnings.is_empty() {
        for call in translated
            .iter_mut()
            .filter(|call| calls::may_send_input(call))
        {
            calls::flag(call, &warnings.join("; "));
        }
    }
    Ok(translated)
}

fn one(action: &Value) -> Translated<Vec<ToolCall>> {
    let kind = action["type"].as_str().unwrap_or_default();
    if kind != "keypress" {
        calls::no_held_keys(&action["keys"])?;
    }

    let at = || calls::point(&action["x"], &action["y"]);
    Ok(vec![
        match (kind, action["button"].as_str().unwrap_or("left")) {
            ("click", "wheel") => calls::click(at()?, "middle", 1),
            ("click", button @ ("left" | "right")) => calls::click(at()?, button, 1),
            ("click", _) => {
                return calls::unsupported(
                    "the mouse has no such button; use the keyboard instead",
                );
            }
            ("double_click", _) => calls::click(at()?, "left", 2),
            ("move", _) => ToolCall::new("move", json!({"target": at()?})),
            ("drag", _) => drag(action["path"].as_array().map_or(&[], Vec::as_slice))?,
            ("scroll", _) => return scrolls(action, &at()?),
            ("type", _) => ToolCall::new("input_text", json!({"text": action["text"]})),
            ("keypress", _) => calls::press(&action["keys"], None),
            ("wait", _) => calls::wait(&Value::Null),
            ("screenshot", _) => calls::look(),
            (other, _) => return calls::unsupported(&format!("there is no action {other:?}")),
        },
    ])
}

fn drag(path: &[Value]) -> Translated {
    let [from, between @ .., to] = path else {
        return Err(Unusable::Malformed("a drag needs two points".to_owned()));
    };
    let offset = |point: &Value| {
        ["x", "y"]
            .map(|axis| point[axis].as_f64().unwrap_or(0.0) - from[axis].as_f64().unwrap_or(0.0))
    };
    let [across, down] = offset(to);
    let strays = |[x, y]: [f64; 2]| match across.hypot(down) {
        0.0 => x.hypot(y) > STRAY,
        length => (x * down - y * across).abs() / length > STRAY,
    };
    if between.iter().map(offset).any(strays) {
        return calls::unsupported(
            "a drag is straight; give its two ends, or a drag for each part",
        );
    }

    let [from, to] = [from, to].map(|end| calls::point(&end["x"], &end["y"]));
    Ok(ToolCall::new("drag", json!({"from": from?, "to": to?})))
}

fn scrolls(action: &Value, within: &Value) -> Translated<Vec<ToolCall>> {
    let along = |(field, back, forth): (&str, &str, &str)| {
        let pixels = action[field].as_f64().filter(|pixels| *pixels != 0.0)?;
        let direction = json!(if pixels < 0.0 { back } else { forth });
        Some(calls::scroll(
            Some(within.clone()),
            &direction,
            calls::notches(pixels),
        ))
    };
    let axes = [("scroll_y", "up", "down"), ("scroll_x", "left", "right")];
    match Vec::from_iter(axes.into_iter().filter_map(along)) {
        none if none.is_empty() => Err(Unusable::Malformed("a scroll needs a distance".to_owned())),
        scrolls => Ok(scrolls),
    }
}

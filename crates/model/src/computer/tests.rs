use serde_json::{Value, json};
use tapfleet_protocol::{Chord, Platform};

use super::{calls::Translated, *};
use crate::ToolCall;

/// The calls as `[name, arguments]`, or the words of the refusal.
fn shown(calls: Translated<Vec<ToolCall>>) -> Value {
    match calls.map(without_needless_looks) {
        Ok(calls) => calls
            .into_iter()
            .map(|call| json!([call.name, call.arguments]))
            .collect(),
        Err(why) => why.to_string().into(),
    }
}

fn check(shown: &Value, expected: &Value) {
    match expected.as_str() {
        Some(words) => assert!(
            shown.as_str().is_some_and(|why| why.contains(words)),
            "{shown}"
        ),
        None => assert_eq!(shown, expected),
    }
}

#[test]
fn claudes_calls_become_actions_or_say_why_not() {
    let at = json!({"x": 5, "y": 9});
    for (batch, expected) in [
        (
            json!([["mouse_move", {"coordinate": [5, 9]}], ["triple_click", {}], ["screenshot", {}]]),
            json!([["move", {"target": at}], ["double_tap", {"target": at, "times": 3}]]),
        ),
        (
            json!([["screenshot", {}], ["screenshot", {}]]),
            json!([["look", {}]]),
        ),
        (
            json!([["key", {"text": "ctrl+Page_Down", "repeat": 2}], ["wait", {"duration": 2}]]),
            json!([["press_key", {"keys": ["ctrl", "page_down"], "times": 2}], ["wait", {"duration_ms": 2000}]]),
        ),
        (
            json!([["scroll", {"scroll_direction": "up", "scroll_amount": 500}]]),
            json!([["scroll", {"direction": "up", "amount": 100}]]),
        ),
        (
            json!([["key", {"text": "A"}]]),
            json!([["press_key", {"keys": ["shift", "a"]}]]),
        ),
        (json!([["left_click", {}]]), json!("give the coordinate")),
        (
            json!([["left_click", {"coordinate": [5]}]]),
            json!("the numbers x and y"),
        ),
        (
            json!([["type", {"text": "a"}], ["left_click", {"coordinate": [5, 9], "text": "shift"}]]),
            json!("no key can be held"),
        ),
        (
            json!([["hold_key", {"text": "a", "duration": 1}]]),
            json!("hold_key is not available"),
        ),
    ] {
        let mut pointer = None;
        let blocks = batch
            .as_array()
            .unwrap()
            .iter()
            .map(|call| json!({"name": call[0], "input": call[1]}));
        check(
            &shown(
                blocks
                    .map(|block| anthropic::translate(&block, "", &mut pointer))
                    .collect(),
            ),
            &expected,
        );
    }
}

#[test]
fn gpts_calls_become_actions_or_say_why_not() {
    let at = json!({"x": 5, "y": 9});
    let path =
        |x: u32| json!({"type": "drag", "path": [at, {"x": x, "y": 100}, {"x": 5, "y": 200}]});
    for (action, expected) in [
        (
            json!({"type": "click", "button": "wheel", "x": 5, "y": 9, "keys": []}),
            json!([["tap", {"target": at, "button": "middle"}]]),
        ),
        (
            json!({"type": "scroll", "x": 5, "y": 9, "scroll_x": 10, "scroll_y": -480}),
            json!([["scroll", {"within": at, "direction": "up", "amount": 5}], ["scroll", {"within": at, "direction": "right", "amount": 1}]]),
        ),
        (
            path(12),
            json!([["drag", {"from": at, "to": {"x": 5, "y": 200}}]]),
        ),
        (path(90), json!("a drag is straight")),
        (
            json!({"type": "drag", "path": [at]}),
            json!("needs two points"),
        ),
        (
            json!({"type": "click", "button": "back", "x": 5, "y": 9}),
            json!("no such button"),
        ),
        (
            json!({"type": "double_click", "x": 5, "y": 9, "keys": ["CTRL"]}),
            json!("no key can be held"),
        ),
        (json!(null), json!("there is no action")),
    ] {
        check(
            &shown(openai::translate(&json!({"actions": [action]}), "")),
            &expected,
        );
        check(
            &shown(openai::translate(&json!({"action": action}), "")),
            &expected,
        );
    }
}

#[test]
fn geminis_calls_become_actions_and_a_safety_decision_is_never_lost() {
    let ends = json!({"start_x": 1, "start_y": 2, "end_x": 3, "end_y": 4});
    let moved = json!({"from": {"x": 1, "y": 2}, "to": {"x": 3, "y": 4}});
    let decided = |decision: &str| json!({"safety_decision": {"decision": decision, "explanation": "It pays"}});
    for (platform, name, given, expected) in [
        (
            Platform::Android,
            "drag_and_drop",
            ends.clone(),
            json!([["swipe", moved]]),
        ),
        (
            Platform::Linux,
            "drag_and_drop",
            ends,
            json!([["drag", moved]]),
        ),
        (
            Platform::Ios,
            "type",
            json!({"text": "a", "press_enter": true, "intent": "Search"}),
            json!([["input_text", {"text": "a\n", "purpose": "Search"}]]),
        ),
        (
            Platform::Linux,
            "act",
            decided("require_confirmation"),
            json!([["act", {"concern": "irreversible", "purpose": "(the model's vendor warns: It pays)"}]]),
        ),
        (
            Platform::Android,
            "go_back",
            decided("blocked"),
            json!("declined to answer (It pays)"),
        ),
        (
            Platform::Linux,
            "key_down",
            json!({"key": "shift"}),
            json!("key_down is not available"),
        ),
    ] {
        let call = gemini::translate(ToolCall::new(name, given), platform, "");
        check(&shown(call.map(|call| vec![call])), &expected);
    }
}

#[test]
fn a_concern_goes_to_the_input_beside_it() {
    let concern = ToolCall::new("concern", json!({"concern": "terms"}));
    let [tap, wait] = ["tap", "wait"].map(|name| ToolCall::new(name, json!({})));
    assert_eq!(
        shown(concern::attach(vec![tap, concern.clone(), wait])),
        json!([["tap", {"concern": "terms"}], ["wait", {}]])
    );
    check(
        &shown(concern::attach(vec![concern])),
        &json!("needs its action"),
    );
}

#[test]
fn the_vendors_key_names_are_keys_of_ours() {
    for (theirs, ours) in [
        ("Control_L+slash", "ctrl+/"),
        ("ctrl++", "ctrl+plus"),
        ("+", "plus"),
        ("KP_Enter", "enter"),
        ("Super_R", "meta"),
        ("Next", "pagedown"),
        ("ARROWLEFT", "left"),
        ("KEYCODE_APP_SWITCH", "recents"),
        ("KEYCODE_DEL", "backspace"),
    ] {
        assert_eq!(
            Chord::parse(&keys::chord(theirs)).unwrap(),
            Chord::parse(&[ours.to_owned()]).unwrap()
        );
    }
}

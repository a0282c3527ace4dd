//! No MCP tool reaches past a token's labels.

use serde_json::json;
use uuid::Uuid;

use crate::support::{Fleet, Puppet};

#[tokio::test]
async fn no_tool_finds_a_device_or_a_task_outside_its_tokens_labels() {
    let fleet = Fleet::start().await;
    let terms = json!({"name": "qa", "role": "operator", "labels": {"team": "qa"}});
    let made = fleet.post("/v1/tokens", terms).await.json;
    let token = made["token"].as_str().unwrap();

    let puppet = Puppet::new(&fleet);
    puppet.attach("theirs", json!({"team": "payments"})).await;
    let task = fleet.submit_idle(json!({"device": "theirs"})).await;
    puppet.take("theirs").await;

    let usual = json!({
        "x": 1, "y": 1, "to_x": 2, "to_y": 2, "text": "a", "key": "a", "keys": ["a"], "goal": "x",
        "action": {"action": "launch_app", "app": "notes"}, "image": "AAAA",
        "question_id": Uuid::nil(),
    });
    let list = fleet.mcp(token, "tools/list", json!({})).await;
    let mut calls = 0;
    for tool in list["tools"].as_array().unwrap() {
        let takes = |field: &str| tool["inputSchema"]["properties"][field].is_object();
        for (field, foreign) in [("device", json!("theirs")), ("task_id", json!(task))] {
            if !takes(field) {
                continue;
            }
            let mut arguments = usual.as_object().unwrap().clone();
            arguments.retain(|name, _| takes(name));
            arguments.insert(field.to_owned(), foreign);

            let call = json!({"name": tool["name"], "arguments": arguments});
            let result = fleet.mcp(token, "tools/call", call.clone()).await;
            let text = result["content"][0]["text"].as_str().unwrap();
            assert!(text.starts_with("not_found"), "{call}: {text}");
            calls += 1;
        }
    }
    assert!(calls >= 39, "only {calls} calls were tried");
    assert_eq!(fleet.task(task).await["cancel_requested"], false);
}

//! What comes late is still read, checked and recorded.

use serde_json::{Value, json};
use tapfleet_sim::Fault;
use uuid::Uuid;

use crate::support::{Browser, Fleet, Rig, Route, assert_contains};

#[tokio::test]
async fn a_read_and_a_check_for_absence_wait_for_a_slow_effect() {
    let page = Browser::showing(include_str!("pages/layers.html"), "Buy").await;
    let fleet = &page.fleet;
    let absent = "[tap: Quote, assert: { text: Ann, visible: false, timeout_ms: 0 }]";
    assert_contains(
        fleet.refuse(absent, "step_failed").await,
        r#""Price 1, for Ann" still shows"#,
    );
    let id = fleet
        .script("[tap: Quote, read: { id: price, into: price }]")
        .await;
    assert_eq!(
        fleet.succeeded(id).await["output"]["price"],
        "Price 2, for Ann"
    );
    page.close().await;
}

/// Runs a manual task, and gives its task file.
async fn by_hand(fleet: &Fleet, steps: &[Value]) -> String {
    let id: Uuid = fleet.submit(json!({"manual": true})).await;
    fleet
        .get(&format!("/v1/tasks/{id}?wait_s=60&until=running"))
        .await;
    for step in steps
        .iter()
        .chain([&json!({"action": "done", "success": true})])
    {
        let acted = fleet
            .home
            .finish(fleet.command(&["tasks", "act", &id.to_string(), &step.to_string()]))
            .await;
        assert_eq!(
            acted.code,
            Some(0),
            "{step}: {}{}",
            acted.stdout,
            acted.stderr
        );
    }
    fleet.succeeded(id).await;
    String::from_utf8(fleet.get(&format!("/v1/tasks/{id}/export")).await.bytes).unwrap()
}

#[tokio::test]
async fn a_manual_task_keeps_a_tap_whose_effect_is_slow() {
    let rig = Rig::on(Route::Wda).await;
    rig.fleet.play("- launch_app: trips").await;
    let tap = |text: &str| json!({"action": "tap", "target": {"text": text}});
    let file = by_hand(&rig.fleet, &[tap("Account"), tap("Get a quote")]).await;
    assert_contains(&file, "Get a quote");
    assert_contains(&file, "Price: $90");
}

#[tokio::test]
async fn a_session_of_clicks_on_the_calculator_becomes_names_and_checks() {
    let fleet = Fleet::start().await;
    let desktop = fleet.home.desktop().await;
    let _worker = fleet.worker(&[("desk", &desktop)]).await;
    fleet.play("- launch_app: calculator").await;
    let list = fleet.get("/v1/devices/desk/elements").await.json;
    let click = |text: &str| {
        let bounds = &list["items"]
            .as_array()
            .unwrap()
            .iter()
            .find(|item| item["text"] == text)
            .unwrap()["bounds"];
        let middle = |start: &str, length: &str| {
            bounds[start].as_i64().unwrap() + bounds[length].as_i64().unwrap() / 2
        };
        json!({"action": "tap", "target": {"x": middle("x", "width"), "y": middle("y", "height")}})
    };
    let file = by_hand(&fleet, &["2", "+", "2", "=", "File", "File"].map(click)).await;
    assert!(!file.contains(r#""x":"#), "{file}");
    assert_contains(&file, "Check this file: its last steps leave nothing");
    assert!(
        file.lines()
            .any(|line| line.contains("assert") && line.contains(r#""text":"4""#)),
        "{file}"
    );

    let window = async || {
        fleet
            .get("/v1/devices/desk/elements?keyword=galculator")
            .await
            .json["items"][0]["bounds"]
            .take()
    };
    let before = window().await;
    let (x, y) = (
        before["x"].as_i64().unwrap() + 100,
        before["y"].as_i64().unwrap() + 8,
    );
    fleet
        .play(&format!(
            "[tap: AC, drag: {{ from: {{ x: {x}, y: {y} }}, to: {{ x: 120, y: 20 }} }}]"
        ))
        .await;
    assert_ne!(window().await, before);
    fleet.play(&file).await;
    fleet.play("- terminate_app: calculator").await;
}

#[tokio::test]
async fn a_miss_is_timed_with_its_wait_and_an_optional_step_outlives_a_failed_capture() {
    let rig = Rig::on(Route::Wda).await;
    let id = rig
        .fleet
        .script("[launch_app: settings, tap: Displya]")
        .await;
    rig.fleet.failed(id, "step_failed").await;
    let timings = &rig.fleet.journal(id, "step.result").await[1]["timings"];
    assert!(timings["locate_ms"].as_u64() >= Some(5_000), "{timings}");

    rig.phone().inject(Fault::BrokenCapture, u32::MAX);
    let id = rig
        .fleet
        .script("- tap: { text: Display, optional: true }")
        .await;
    rig.fleet.succeeded(id).await;
    assert_contains(
        rig.fleet.journal(id, "step.result").await[0]["error"].to_string(),
        "not a picture",
    );
}

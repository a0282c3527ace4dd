//! Two RandR monitors on one X screen.

use serde_json::json;

use crate::support::{Fleet, Probe, StandInModel, Turn::Call, assert_contains};

#[tokio::test]
async fn a_click_lands_at_the_global_point_of_the_display_that_a_task_or_its_device_picks() {
    let (fleet, model) = (Fleet::start().await, StandInModel::start().await);
    let desktop = fleet.home.desktop().await;
    let probe = Probe::on(&desktop);
    probe.set_monitors([("RIGHT", 500, 100, 780, 700), ("LEFT", 0, 0, 500, 400)]);
    let mut worker = fleet.worker_command(&[("desk", &desktop)]);
    worker
        .envs(model.settings("gemini-4"))
        .env("TAPFLEET_HUMANIZE_ENABLED", "off");
    let _worker = fleet.start_worker(worker).await;
    let listed = |index: u32, label: &str, origin: [u32; 2], size: [u32; 2]| {
        let (origin, size) = (
            json!({"x": origin[0], "y": origin[1]}),
            json!({"width": size[0], "height": size[1]}),
        );
        json!({"index": index, "label": label, "origin": origin, "size": size, "scale": 1.0, "primary": index == 0})
    };
    assert_eq!(
        fleet.device("desk").await["displays"],
        json!([
            listed(0, "RIGHT", [500, 100], [780, 700]),
            listed(1, "LEFT", [0, 0], [500, 400])
        ])
    );

    fleet.play("- tap: { x: 10, y: 20 }").await;
    model.will([
        Call("tap", json!({"target": [250, 1010]})),
        Call("done", json!({"success": true})),
    ]);
    assert_contains(
        fleet.play("{ goal: Tap the edge }").await,
        "was moved to its edge",
    );
    fleet
        .play("{ display: 1, steps: [tap: { x: 30, y: 40 }] }")
        .await;
    fleet
        .update_device("desk", json!({"settings": {"display": 1}}))
        .await;
    fleet.play("- tap: { x: 499, y: 399 }").await;
    assert_contains(
        fleet.refuse("- tap: { x: 500, y: 0 }", "step_failed").await,
        "500x400",
    );
    assert_contains(
        fleet
            .refuse("{ display: 2, steps: [press_key: a] }", "unsupported")
            .await,
        "the device has 2",
    );
    assert_eq!(
        probe.presses().await,
        [(510, 120), (1279, 275), (30, 40), (499, 399)]
    );

    let look = async |query: &str| {
        fleet
            .get(&format!("/v1/devices/desk/screenshot{query}"))
            .await
    };
    assert_eq!(look("").await.headers["tapfleet-physical-size"], "500x400");
    assert_eq!(
        look("?display=0").await.headers["tapfleet-physical-size"],
        "780x700"
    );
    assert_eq!(look("?display=2").await.problem(), (422, "invalid_request"));
}

#[tokio::test]
async fn elements_are_in_the_pixels_of_their_display() {
    let fleet = Fleet::start().await;
    let desktop = fleet.home.desktop().await;
    let _worker = fleet.worker(&[("desk", &desktop)]).await;
    fleet.play("[launch_app: calculator, wait_for: '7']").await;
    let seven = async || {
        fleet
            .get("/v1/devices/desk/elements?keyword=7&filter=clickable")
            .await
            .json["items"][0]
            .clone()
    };
    let whole = seven().await["bounds"]["x"].as_i64().unwrap();

    let probe = Probe::on(&desktop);
    probe.set_monitors([("RIGHT", 100, 0, 1180, 800), ("LEFT", 0, 0, 100, 800)]);
    probe.hide();
    assert_eq!(seven().await["bounds"]["x"], whole - 100);
    fleet
        .play("[tap: '7', tap: '8', assert: '78', terminate_app: calculator]")
        .await;
}

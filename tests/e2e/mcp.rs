//! The MCP server, as the official clients use it.

use reqwest::Method;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::support::{
    Fleet, Home, McpClient, Probe, Received, Reply, Rig, Route, Sdk, StandInModel,
    Turn::{Call, Hang, Tap},
    assert_contains, png, until,
};

const NAMES: &str = "screenshot click double_click move_mouse drag scroll type press_key hotkey cursor_position \
    list_displays find_image wait_for_image execute_task act";

fn id(text: &Value) -> Uuid {
    text.as_str().unwrap().parse().unwrap()
}

async fn over_http(fleet: &Fleet, name: &str, role: &str) -> McpClient {
    let mut environment = fleet.command(&[]);
    environment.env("TAPFLEET_TOKEN", fleet.token(name, role).await);
    McpClient::start(Sdk::TypeScript, "auto", Some(&fleet.url), &environment)
}

async fn works_the_calculator(
    client: &mut McpClient,
    fleet: &Fleet,
    model: &StandInModel,
    revision: &str,
    is_cancel_told: bool,
) {
    let lists = client.order(json!({})).await;
    assert_eq!(
        (
            &lists["revision"],
            lists["resources"].as_array().unwrap().len()
        ),
        (&json!(revision), 3)
    );
    NAMES
        .split_whitespace()
        .for_each(|name| assert_contains(lists["tools"].to_string(), &format!(r#""gui_{name}""#)));

    let hold = client
        .call(
            "gui_act",
            json!({"action": {"action": "launch_app", "app": "calculator"}}),
        )
        .await
        .said["task_id"]
        .clone();
    client
        .call(
            "gui_act",
            json!({"action": {"action": "wait_for", "target": "7"}, "task_id": hold}),
        )
        .await;
    let seven = client
        .call("gui_list_elements", json!({"keyword": "7"}))
        .await
        .said["elements"][0]
        .clone();
    client
        .call("gui_click", json!({"x": seven["x"], "y": seven["y"]}))
        .await;
    let clicked = client
        .call("gui_click", json!({"target": "8", "screenshot": true}))
        .await;
    assert_eq!(
        (&clicked.said["task_id"], clicked.image.unwrap().width()),
        (&hold, 1280)
    );
    assert_contains(
        client.fail("gui_click", json!({"target": "Absent"})).await,
        "nearest",
    );
    assert_eq!(client.read("gui://status").await["holds"], json!([hold]));
    assert_eq!(client.read("gui://permissions").await["may_act"], true);
    assert_contains(
        client.read("gui://audit-log").await["entries"][1].to_string(),
        "Absent",
    );

    let rival = fleet
        .script("{ priority: 1000000, steps: [assert: '789', terminate_app: calculator] }")
        .await;
    model.will([
        Tap(r#"button "9""#),
        Call("done", json!({"success": true, "summary": "It shows 789"})),
    ]);
    let executed = client
        .call("gui_execute_task", json!({"goal": "Add a 9"}))
        .await;
    assert_eq!(
        (&executed.said["success"], &executed.said["result"]),
        (&json!(true), &json!("It shows 789"))
    );
    assert_contains(executed.said["steps"][0]["action"].to_string(), "9");
    assert_contains(executed.whole["progress"].to_string(), "step 1: to tap");
    assert!(executed.image.is_some());
    fleet.succeeded(rival).await;

    model.will([Hang]);
    let call =
        json!({"name": "gui_execute_task", "arguments": {"goal": "Think"}, "cancel_at": "planned"});
    let cancelled = client.order(json!({"call": call})).await;
    let task = cancelled["progress"][0]
        .as_str()
        .unwrap()
        .split(' ')
        .nth(1)
        .unwrap()
        .parse()
        .unwrap();
    assert_eq!(cancelled["cancelled"], true);
    if is_cancel_told {
        assert_eq!(fleet.ended(task).await["status"], "cancelled");
        return;
    }
    assert_eq!(
        client
            .call("gui_get_task", json!({"task_id": task, "wait_s": 1}))
            .await
            .said["status"],
        "running"
    );
    client
        .call("gui_cancel_task", json!({"task_id": task}))
        .await;
    fleet.ended(task).await;
}

async fn over_every_transport_and_revision(sdk: Sdk) {
    let (fleet, model) = (Fleet::start().await, StandInModel::start().await);
    let desktop = fleet.home.desktop().await;
    let mut worker = fleet.worker_command(&[("desk", &desktop)]);
    worker
        .envs(model.settings("gpt-6-sol"))
        .env("TAPFLEET_MODEL_IMAGES", "0");
    let (_worker, (_replica, other_url)) =
        (fleet.start_worker(worker).await, fleet.replica().await);
    for url in [Some(other_url.as_str()), None] {
        for (mode, revision) in [("auto", "2026-07-28"), ("legacy", "2025-11-25")] {
            eprintln!("{mode} over {url:?}");
            let mut client = McpClient::start(sdk, mode, url, &fleet.command(&["mcp"]));
            // Over HTTP, a client of the newer revision only closes the stream, as it does on a timeout.
            let is_cancel_told = url.is_none() || mode == "legacy";
            works_the_calculator(&mut client, &fleet, &model, revision, is_cancel_told).await;
            client.close().await;
        }
    }
}

#[tokio::test]
async fn the_python_client() {
    over_every_transport_and_revision(Sdk::Python).await;
}

#[tokio::test]
async fn the_typescript_client() {
    over_every_transport_and_revision(Sdk::TypeScript).await;
}

#[tokio::test]
async fn two_clients_cannot_hold_one_device_and_each_pointer_tool_reaches_it() {
    let fleet = Fleet::start().await;
    let desktop = fleet.home.desktop().await;
    let probe = Probe::on(&desktop);
    probe.set_monitors([("LEFT", 0, 0, 880, 800), ("RIGHT", 880, 200, 400, 600)]);
    let _worker = fleet.worker(&[("desk", &desktop)]).await;
    fleet
        .update_device(
            "desk",
            json!({"settings": {"humanize": {"enabled": false}}}),
        )
        .await;
    let bridge = || McpClient::start(Sdk::Python, "auto", None, &fleet.command(&["mcp"]));
    let (mut first, mut second, mut other) = (
        bridge(),
        bridge(),
        over_http(&fleet, "other", "operator").await,
    );

    let hold = first.call("gui_screenshot", json!({})).await.said["task_id"].clone();
    let queued = fleet.script("- tap: { x: 7, y: 7 }").await;
    for rival in [&mut second, &mut other] {
        assert_contains(
            rival.fail("gui_click", json!({"x": 1, "y": 1})).await,
            "busy: desk is held by admin's task",
        );
        assert_contains(
            rival
                .fail("gui_execute_task", json!({"goal": "Cut in"}))
                .await,
            "busy",
        );
        assert!(rival.call("gui_screenshot", json!({})).await.said["busy"].is_string());
    }
    assert_contains(
        other
            .fail("gui_click", json!({"x": 1, "y": 1, "task_id": hold}))
            .await,
        "another token's",
    );
    assert_contains(
        other
            .fail(
                "gui_execute_task",
                json!({"goal": "Cut in", "task_id": hold}),
            )
            .await,
        "not a hold of yours",
    );
    assert_contains(
        first
            .fail("gui_release_device", json!({"task_id": queued}))
            .await,
        "not a hold of yours",
    );
    first
        .call(
            "gui_click",
            json!({"x": 500, "y": 250, "coordinate_mode": "normalized-1000"}),
        )
        .await;
    first
        .call("gui_double_click", json!({"x": 10, "y": 20, "display": 1}))
        .await;
    first
        .call(
            "gui_drag",
            json!({"x": 30, "y": 40, "to_x": 50, "to_y": 60, "duration_ms": 20}),
        )
        .await;
    first
        .call("gui_scroll", json!({"x": 70, "y": 80, "amount": 1}))
        .await;
    first
        .call("gui_move_mouse", json!({"x": 90, "y": 100}))
        .await;
    let cursor = first.call("gui_cursor_position", json!({})).await.said;
    assert_eq!(
        json!([
            cursor["display"],
            cursor["x"],
            cursor["y"],
            cursor["global"]
        ]),
        json!([1, 90, 100, {"x": 970, "y": 300}])
    );
    assert_eq!(
        first.call("gui_list_displays", json!({})).await.said["displays"][1]["label"],
        "RIGHT"
    );
    assert_contains(
        first.fail("gui_click", json!({"x": 900, "y": 1})).await,
        "outside the screenshot",
    );
    assert_contains(
        first.fail("gui_click", json!({"x": 1, "why": 1})).await,
        "unknown field",
    );
    assert_contains(
        first
            .fail("gui_hotkey", json!({"keys": ["ctrl", "alt", "del"]}))
            .await,
        "allowed_chords",
    );
    first.call("gui_type", json!({"text": "{{"})).await;
    first.call("gui_press_key", json!({"key": "a"})).await;
    assert_eq!(fleet.task(queued).await["status"], "queued");

    first.close().await;
    fleet.succeeded(queued).await;
    assert_eq!(
        probe.presses().await,
        [
            (440, 200),
            (890, 220),
            (890, 220),
            (910, 240),
            (950, 280),
            (7, 7)
        ]
    );
    let typed = |input| {
        if let Received::Key {
            symbol: symbol @ ..128,
            down: true,
        } = input
        {
            char::from_u32(symbol)
        } else {
            None
        }
    };
    assert_eq!(
        probe
            .input()
            .await
            .into_iter()
            .filter_map(typed)
            .collect::<String>(),
        "{{a"
    );
    assert_contains(
        second
            .fail("gui_click", json!({"x": 1, "y": 1, "task_id": hold}))
            .await,
        "hold_ended",
    );
    second.call("gui_click", json!({"x": 1, "y": 1})).await;
}

#[tokio::test]
async fn on_a_phone_points_and_pictures_are_of_the_smaller_image_and_a_question_comes_back() {
    let (rig, model) = Rig::with_model("gpt-6-sol", &[]).await;
    let mut client = over_http(&rig.fleet, "agent", "operator").await;
    assert_contains(
        client
            .call("gui_list_apps", json!({}))
            .await
            .said
            .to_string(),
        "dev.tapfleet.lab",
    );
    client
        .call(
            "gui_act",
            json!({"action": {"action": "launch_app", "app": "lab"}}),
        )
        .await;
    let rows = client
        .call("gui_list_elements", json!({"keyword": "row 2"}))
        .await
        .said;
    let (row, shot) = (
        &rows["elements"][0],
        client.call("gui_screenshot", json!({})).await,
    );
    assert_eq!(shot.said["image_size"]["height"], 1280);
    assert_ne!(shot.said["physical_size"], shot.said["image_size"]);

    let y = row["y"].as_u64().unwrap() as u32;
    let cut = png(&shot.image.unwrap().crop_imm(10, y - 20, 160, 40));
    let found = client
        .call("gui_find_image", json!({"image": cut}))
        .await
        .said;
    assert!(
        found["y"].as_u64().unwrap().abs_diff(y.into()) <= 1,
        "{found}"
    );
    client
        .call("gui_click", json!({"x": found["x"], "y": found["y"]}))
        .await;
    client
        .call("gui_click", json!({"target": {"image": cut}}))
        .await;
    client
        .call("gui_click", json!({"target": {"element": row["element"], "observation_id": rows["observation_id"]}}))
        .await;
    assert_eq!(rig.phone().saved("Lab", "reports"), "Tap row_2\n".repeat(3));
    let (x, y) = (&row["x"], &row["y"]);
    client
        .call("gui_click", json!({"target": {"X": x, "Y": y.to_string()}}))
        .await;
    client
        .call(
            "gui_act",
            json!({"action": {"Action": "tap", "TARGET": {"x": null, "x ": x, "y": y}}}),
        )
        .await;
    assert_eq!(rig.phone().saved("Lab", "reports"), "Tap row_2\n".repeat(5));
    client.call("gui_press_key", json!({"key": "home"})).await;
    assert_contains(
        client
            .fail("gui_wait_for_image", json!({"image": cut, "timeout_ms": 1}))
            .await,
        "not on the screen",
    );

    model.will([
        Call("ask_human", json!({"question": "Which?", "into": "which"})),
        Call("done", json!({"success": true})),
    ]);
    let goal = json!({"goal": "Pick", "idempotency_key": "once", "task_id": rows["task_id"]});
    let waiting = client.call("gui_execute_task", goal.clone()).await.said;
    assert_eq!(
        client.call("gui_execute_task", goal).await.said["question"],
        waiting["question"]
    );
    let answer = json!({"task_id": waiting["task_id"], "question_id": waiting["question"]["id"], "text": "Red"});
    assert_eq!(
        client.call("gui_answer_task", answer).await.said["output"]["which"],
        "Red"
    );

    let slow = rig.fleet.script("- wait: 600000").await;
    client
        .call("gui_cancel_task", json!({"task_id": slow}))
        .await;
    assert_eq!(
        client
            .call("gui_get_task", json!({"task_id": slow, "wait_s": 60}))
            .await
            .said["status"],
        "cancelled"
    );
}

#[tokio::test]
async fn a_goal_outlasts_the_call_that_began_it() {
    let (rig, model) = Rig::with_model("gpt-6-sol", &[]).await;
    let fleet = &rig.fleet;
    let mut client = McpClient::start(Sdk::TypeScript, "legacy", None, &fleet.command(&["mcp"]));
    model.will([Hang]);
    let mut goal = json!({"goal": "Think", "idempotency_key": "once"});
    let call = json!({"name": "gui_execute_task", "arguments": goal, "timeout": 3_000});
    let given_up = client.order(json!({"call": call})).await;
    assert_eq!(given_up["timed_out"], true);

    let task = fleet.get("/v1/tasks").await.json["items"][0]["id"].take();
    assert_eq!(
        client
            .call("gui_get_task", json!({"task_id": task, "wait_s": 1}))
            .await
            .said["status"],
        "running"
    );
    goal["wait_s"] = json!(1);
    let again = client.call("gui_execute_task", goal).await.said;
    assert_eq!(
        (&again["task_id"], &again["status"]),
        (&task, &json!("running"))
    );
    assert_contains(again["advice"].to_string(), "gui_get_task");
}

#[tokio::test]
async fn it_needs_a_token_and_an_allowed_origin_and_a_viewer_only_looks() {
    let mut rig = Rig::on(Route::Wda).await;
    rig.fleet
        .restart_api_with("TAPFLEET_MCP_ORIGINS", "http://localhost:6274")
        .await;
    let (fleet, list) = (
        &rig.fleet,
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
    );
    let status = async |request: reqwest::RequestBuilder| {
        Reply::to(
            request
                .header("accept", "application/json, text/event-stream")
                .json(&list),
        )
        .await
        .status
    };
    let from = |origin: &str| fleet.request(Method::POST, "/mcp").header("origin", origin);
    assert_eq!(status(fleet.anonymous(Method::POST, "/mcp")).await, 401);
    assert_eq!(
        status(
            fleet
                .anonymous(Method::POST, "/mcp")
                .bearer_auth(&fleet.worker_token)
        )
        .await,
        403
    );
    assert_eq!(
        (
            status(from("http://localhost:1")).await,
            status(from("http://localhost:6274")).await
        ),
        (403, 200)
    );

    let mut viewer = over_http(fleet, "viewer", "viewer").await;
    let seen = viewer.call("gui_screenshot", json!({})).await;
    assert!(seen.image.is_some() && seen.said["task_id"].is_null());
    assert_contains(
        viewer.fail("gui_click", json!({"x": 1, "y": 1})).await,
        "needs the role operator",
    );
    assert_eq!(
        viewer.read("gui://audit-log").await["entries"],
        json!([]),
        "tokens and devices are an admin's business"
    );

    fleet.post("/v1/devices/device/drain", json!({})).await;
    let seen = over_http(fleet, "ops", "operator")
        .await
        .call("gui_screenshot", json!({"device": "device"}))
        .await;
    assert!(
        seen.image.is_some() && seen.said["task_id"].is_null(),
        "a drained device is seen, and not held"
    );
}

#[tokio::test]
async fn with_no_fleet_the_bridge_starts_one_and_takes_this_screen_only_if_told_to() {
    let home = Home::new();
    let desktop = home.desktop().await;
    let (probe, mut bridge) = (Probe::on(&desktop), home.command(&["mcp", "--no-discover"]));
    bridge.envs(["DISPLAY", "XAUTHORITY"].map(|name| (name, &desktop.environment[name])));
    bridge
        .env("TAPFLEET_DATA_DIR", home.path())
        .env("TAPFLEET_HUMANIZE_ENABLED", "off");
    let has_ended = async || (!home.path().join("dev.json").exists()).then_some(());
    let mut unasked = McpClient::start(Sdk::Python, "auto", None, &bridge);
    assert_contains(
        unasked.fail("gui_click", json!({"x": 1, "y": 2})).await,
        "desktop=desktop://",
    );
    unasked.close().await;
    until("the first fleet's end", has_ended).await;

    bridge.arg("--device=desktop=desktop://");
    let mut client = McpClient::start(Sdk::Python, "legacy", None, &bridge);
    let mut twin = McpClient::start(Sdk::Python, "auto", None, &bridge);
    let (own, twins) = tokio::join!(
        client.call("gui_list_devices", json!({})),
        twin.call("gui_list_devices", json!({}))
    );
    assert_eq!(
        own.said, twins.said,
        "two bridges that start together share one fleet"
    );
    let hold = id(&client
        .call("gui_click", json!({"x": 12, "y": 34}))
        .await
        .said["task_id"]);
    assert_eq!(probe.presses().await, [(12, 34)]);
    let mut listing = home.command(&["tasks"]);
    listing.env("TAPFLEET_DATA_DIR", home.path());
    assert_contains(home.finish(listing).await.stdout, &hold.to_string());
    tokio::join!(client.close(), twin.close());
    until("the fleet's end", has_ended).await;
}

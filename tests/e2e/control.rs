//! Manual tasks, taking a task over, and the looks that serve both.

use eventsource_stream::Eventsource;
use futures::StreamExt;
use reqwest::Method;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::support::{
    Fleet, Probe, Reply, Rig, Route,
    Turn::{Call, Hang, Tap},
    assert_contains, in_time, png, until,
};

#[path = "../../crates/tapfleet/examples/embed.rs"]
mod embed;

fn tap(text: &str) -> Value {
    json!({"action": "tap", "target": {"text": text}})
}

async fn running(fleet: &Fleet, request: Value) -> Uuid {
    let id = fleet.submit(request).await;
    assert_eq!(
        fleet
            .get(&format!("/v1/tasks/{id}?wait_s=60&until=running"))
            .await
            .json["status"],
        "running"
    );
    id
}

async fn act(fleet: &Fleet, id: Uuid, action: Value) -> Reply {
    fleet.post(&format!("/v1/tasks/{id}/actions"), action).await
}

fn reports(rig: &Rig) -> Vec<String> {
    rig.phone()
        .saved("Lab", "reports")
        .lines()
        .map(|line| line.replace("Tap row_", ""))
        .collect()
}

#[test]
fn the_embedding_example_runs() {
    embed::main().unwrap();
}

#[tokio::test]
async fn a_goal_is_paused_acted_on_through_another_replica_and_resumed_and_the_journal_says_who_did_what()
 {
    let (rig, model) = Rig::with_model("gpt-6-sol", &[]).await;
    let (fleet, (_replica, other_url)) = (&rig.fleet, rig.fleet.replica().await);
    model.will([
        Tap("Row 1"),
        Hang,
        Tap("Row 3"),
        Call("done", json!({"success": true})),
    ]);
    let id = fleet
        .script("{ goal: Tap rows, setup: [launch_app: lab] }")
        .await;
    until("the model's second call", async || {
        model.requests().get(1).map(drop)
    })
    .await;
    assert_eq!(
        act(fleet, id, tap("Row 2")).await.problem(),
        (409, "not_taking_actions")
    );

    let ann = fleet.token("ann", "operator").await;
    let as_ann = async |what: &str, body: Value| {
        Reply::to(
            fleet
                .anonymous(Method::POST, &format!("{other_url}/v1/tasks/{id}/{what}"))
                .bearer_auth(&ann)
                .json(&body),
        )
        .await
    };
    assert_eq!(as_ann("pause", json!({})).await.json["status"], "paused");
    assert_eq!(
        as_ann("actions", tap("Row 2")).await.json["outcome"],
        "succeeded"
    );
    assert_eq!(
        as_ann("actions", json!({"action": "done", "success": true}))
            .await
            .status,
        422
    );
    assert!(
        fleet
            .command(&["tasks", "resume", &id.to_string()])
            .output()
            .await
            .unwrap()
            .status
            .success()
    );
    fleet.succeeded(id).await;

    assert_eq!(reports(&rig), ["1", "2", "3"]);
    assert_contains(
        &model.prompts()[2],
        "took the device over and did this, so go on from the screen as it is now:\n- ann: tap \"Row 2\"",
    );
    let deeds = ["task.paused", "task.resumed", "step.intent"].map(Value::from);
    let events = fleet
        .events(id)
        .await
        .into_iter()
        .filter(|event| deeds.contains(&event["type"]));
    let story: Vec<String> = events
        .map(|event| format!("{} {}", event["actor"], event["type"]).replace('"', ""))
        .collect();
    let step = "workers step.intent";
    assert_eq!(
        story,
        [
            step,
            step,
            "ann task.paused",
            "ann step.intent",
            "admin task.resumed",
            step,
            step
        ]
    );
    assert_eq!(
        fleet
            .post(&format!("/v1/tasks/{id}/pause"), json!({}))
            .await
            .problem(),
        (409, "wrong_status")
    );
}

#[tokio::test]
async fn a_script_makes_way_in_a_wait_or_a_question_and_a_forgotten_pause_ends_in_its_teardown() {
    let rig = Rig::on(Route::Wda).await;
    let fleet = &rig.fleet;
    let pause = async |id: Uuid, intents: usize| {
        until("the wait", async || {
            fleet
                .journal(id, "step.intent")
                .await
                .get(intents - 1)
                .map(drop)
        })
        .await;
        fleet
            .post(&format!("/v1/tasks/{id}/pause"), json!({}))
            .await;
    };
    let id = fleet
        .script("[launch_app: lab, wait_for: { text: Tap row_1, timeout_ms: 600000 }, ask_human: Ready?, tap: Row 3]")
        .await;
    pause(id, 2).await;
    assert!(
        fleet
            .command(&["tasks", "act", &id.to_string(), "tap: Row 1"])
            .output()
            .await
            .unwrap()
            .status
            .success()
    );
    fleet
        .post(&format!("/v1/tasks/{id}/resume"), json!({}))
        .await;
    fleet.question(id).await;
    assert_eq!(
        act(fleet, id, tap("Row 2")).await.json["result"]["verdict"],
        "progressed"
    );
    fleet.answer(id, json!({"approve": true})).await;
    fleet.succeeded(id).await;
    assert_eq!(reports(&rig), ["1", "2", "3"]);

    let id = fleet
        .script("{ wait_timeout_s: 1, steps: [wait: 600000], teardown: [tap: Row 4] }")
        .await;
    pause(id, 1).await;
    assert_contains(fleet.failed(id, "unanswered").await, "nobody resumed");
    assert_eq!(reports(&rig)[3], "4");

    fleet.put("/v1/secrets/pin", json!({"value": "4711"})).await;
    let id = fleet
        .script("{ secrets: [pin], steps: [wait: 600000] }")
        .await;
    pause(id, 1).await;
    let other = fleet
        .anonymous(Method::POST, &format!("/v1/tasks/{id}/actions"))
        .bearer_auth(fleet.token("other", "operator").await);
    assert_eq!(
        Reply::to(other.json(&tap("Name"))).await.problem(),
        (403, "forbidden")
    );
    fleet.cancel(id).await;

    let id = fleet
        .script("{ wait_timeout_s: 1, steps: [long_press: { target: Pad, duration_ms: 6000 }, tap: Row 5] }")
        .await;
    pause(id, 1).await;
    fleet.failed(id, "unanswered").await;
    assert_eq!(
        reports(&rig)[4..],
        ["LongPress pad"],
        "a pause that runs out during a step is no resume"
    );
}

#[tokio::test]
async fn a_manual_task_takes_each_action_once_and_gives_its_device_up_when_done_or_idle() {
    let mut rig = Rig::on(Route::Wda).await;
    let fleet = &rig.fleet;
    let id = running(
        fleet,
        json!({"manual": true, "setup": [{"action": "launch_app", "app": "lab"}]}),
    )
    .await;
    let queued = fleet.submit(json!({"manual": true})).await;
    assert_contains(
        act(fleet, queued, tap("Row 1")).await.json["detail"].to_string(),
        "until=running",
    );
    fleet.cancel(queued).await;

    let keyed = |action: Value| {
        Reply::to(
            fleet
                .request(Method::POST, &format!("/v1/tasks/{id}/actions"))
                .header("idempotency-key", "k")
                .json(&action),
        )
    };
    let (first, again) = tokio::join!(keyed(tap("Row 1")), keyed(tap("Row 1")));
    assert_eq!(
        (&first.json["outcome"], &first.json),
        (&json!("succeeded"), &again.json)
    );
    assert_eq!(
        keyed(tap("Row 2")).await.problem(),
        (422, "idempotency_key_reused")
    );

    let list = fleet
        .get("/v1/devices/device/elements?keyword=row%202")
        .await
        .json;
    let numbered = |list_id: &Value| json!({"action": "tap", "target": {"element": list["items"][0]["number"], "observation_id": list_id}});
    assert_eq!(
        act(fleet, id, numbered(&Value::Null)).await.json["field"],
        "target.observation_id"
    );
    assert_contains(
        act(fleet, id, numbered(&json!(id))).await.json["result"]["error"].to_string(),
        "list the elements again",
    );
    act(fleet, id, numbered(&list["observation_id"])).await;
    assert_eq!(
        act(fleet, id, tap("Absent")).await.json["outcome"],
        "failed"
    );
    let misspelt = json!({"action": "done", "success": true, "summary": "{{output.typo}}"});
    assert_eq!(act(fleet, id, misspelt).await.json["outcome"], "failed");
    act(
        fleet,
        id,
        json!({"action": "done", "success": true, "output": {"rows": 2}}),
    )
    .await;
    assert_eq!(fleet.succeeded(id).await["output"], json!({"rows": 2}));
    assert_eq!(
        act(fleet, id, tap("Row 3")).await.problem(),
        (409, "not_taking_actions")
    );

    rig.fleet
        .restart_api_with("TAPFLEET_MANUAL_IDLE_S", "1")
        .await;
    let id = rig
        .fleet
        .submit(json!({"manual": true, "teardown": [tap("Row 4")]}))
        .await;
    assert_eq!(rig.fleet.ended(id).await["status"], "cancelled");
    assert_eq!(reports(&rig), ["1", "2", "4"]);
}

#[tokio::test]
async fn when_its_worker_dies_an_action_under_way_is_unknown_and_the_next_never_runs() {
    let fleet = Fleet::with_short_leases().await;
    let desktop = fleet.home.desktop().await;
    let (probe, mut worker) = (
        Probe::on(&desktop),
        fleet.worker(&[("desk", &desktop)]).await,
    );
    let id = running(
        &fleet,
        json!({"manual": true, "max_attempts": 2, "humanize": {"enabled": false}}),
    )
    .await;
    let press = |x: i32, duration_ms: u32| json!({"action": "long_press", "target": {"x": x, "y": 1}, "duration_ms": duration_ms});
    let behind = async {
        probe.until_presses(1).await;
        let killing = async {
            let mut database = fleet.database().await;
            let second = async || {
                sqlx::query("select from actions offset 1")
                    .fetch_optional(&mut database)
                    .await
                    .unwrap()
            };
            until("the second action", second).await;
            worker.signal(rustix::process::Signal::KILL);
            worker.ended().await;
        };
        tokio::join!(act(&fleet, id, press(2, 1)), killing).0
    };
    let (under_way, behind) = tokio::join!(act(&fleet, id, press(1, 60_000)), behind);
    assert_eq!(
        (&under_way.json["outcome"], &behind.json["outcome"]),
        (&json!("unknown"), &json!("not_run"))
    );

    let _worker = fleet.worker(&[("desk", &desktop)]).await;
    fleet
        .get(&format!("/v1/tasks/{id}?wait_s=60&until=running"))
        .await;
    assert_eq!(
        act(&fleet, id, press(3, 1)).await.json["outcome"],
        "succeeded"
    );
    assert_eq!(probe.presses().await, [(1, 1), (3, 1)]);
}

#[tokio::test]
async fn a_picture_from_a_file_is_waited_for_and_tapped_and_a_live_view_follows_the_screen() {
    let rig = Rig::on(Route::Wda).await;
    let fleet = &rig.fleet;
    fleet.play("- launch_app: canvas").await;
    let screen = image::load_from_memory(
        &fleet
            .get("/v1/devices/device/screenshot?format=png")
            .await
            .bytes,
    )
    .unwrap();
    let middle = screen.width() * 240 / Route::Wda.spec().layout_width;
    let button = screen.crop_imm(middle - 60, middle - 60, 120, 120);
    button.save(fleet.home.path().join("play.png")).unwrap();
    fleet.play("- press_key: home").await;
    let search = async |fields: Value| fleet.post("/v1/devices/device/image-search", fields).await;
    assert_eq!(
        search(json!({"image": png(&button)})).await.json["region"],
        Value::Null
    );
    assert_contains(
        search(json!({"image": "A".repeat(2 << 20)})).await.json["detail"].to_string(),
        "PNG or a JPEG",
    );
    assert_contains(
        fleet
            .refuse(
                "- assert: { image: play.png, timeout_ms: 0 }",
                "step_failed",
            )
            .await,
        "has a score of",
    );

    let mut frames = fleet
        .request(Method::GET, "/v1/devices/device/frames?max_edge=100")
        .send()
        .await
        .unwrap()
        .bytes_stream()
        .eventsource();
    let mut next_frame = async || {
        in_time("a frame", frames.next())
            .await
            .unwrap()
            .unwrap()
            .data
            .parse::<Value>()
            .unwrap()
    };
    let at_home = next_frame().await;
    assert_eq!(at_home["size"]["height"], 100);
    let (found, _) = tokio::join!(
        search(json!({"image": png(&button), "timeout_ms": 60_000})),
        fleet.play("- launch_app: canvas")
    );
    assert_eq!(
        (&found.json["score"], &found.json["region"]["width"]),
        (&json!(1.0), &json!(240))
    );
    assert_ne!(next_frame().await["image"], at_home["image"]);

    let id = fleet
        .script("[wait_for: { image: play.png }, tap: { image: play.png, confidence: 0.99 }]")
        .await;
    fleet.succeeded(id).await;
    assert_eq!(rig.phone().saved("Canvas", "hits"), "play\n");
    assert_eq!(
        fleet.journal(id, "step.intent").await[1]["action"]["target"]["image"],
        "…"
    );
}

#[tokio::test]
async fn what_a_caller_types_into_a_password_field_reaches_the_phone_and_no_record() {
    for route in [Route::Adb, Route::Wda] {
        let rig = Rig::on(route).await;
        let fleet = &rig.fleet;
        let id = fleet
            .script("{ manual: true, setup: [launch_app: shop, tap: { id: password }] }")
            .await;
        fleet.event(id, "step.result").await;
        let typed = |text: &str| json!({"action": "input_text", "text": text});
        for action in [
            typed("open "),
            typed("sesame"),
            json!({"action": "done", "success": true}),
        ] {
            assert_eq!(
                fleet
                    .post(&format!("/v1/tasks/{id}/actions"), action)
                    .await
                    .json["outcome"],
                "succeeded"
            );
        }
        fleet.succeeded(id).await;
        assert_eq!(rig.phone().field("password"), "open sesame");
        for path in [
            format!("/v1/tasks/{id}/events"),
            format!("/v1/tasks/{id}/report"),
            "/v1/audit".to_owned(),
        ] {
            fleet
                .get(&path)
                .await
                .assert_lacks("sesame", "typed_password");
        }

        let file =
            String::from_utf8(fleet.get(&format!("/v1/tasks/{id}/export")).await.bytes).unwrap();
        fleet
            .put(
                "/v1/secrets/typed_password",
                json!({"value": "from the vault"}),
            )
            .await;
        rig.phone().set_field("password", "");
        fleet.play(&file).await;
        assert_eq!(rig.phone().field("password"), "from the vault");
    }
}

#[tokio::test]
async fn a_manual_task_may_say_how_long_it_lies_unused() {
    let rig = Rig::beside(
        Fleet::with(&[("TAPFLEET_MANUAL_IDLE_S", "600")]).await,
        Route::Wda,
        Route::Wda.spec(),
        &[],
    )
    .await;
    let id = rig
        .fleet
        .submit(json!({"manual": true, "wait_timeout_s": 1}))
        .await;
    assert_eq!(rig.fleet.ended(id).await["status"], "cancelled");
}

//! Running a recording from its row.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Chromium, Rig, Route};

#[tokio::test]
async fn run_replays_the_version_of_its_row_also_that_of_another_token() {
    let rig = Rig::on(Route::Adb).await;
    let (fleet, owner) = (&rig.fleet, rig.fleet.token("olga", "operator").await);
    let post =
        async |path: &str, body: Value| fleet.as_token(&owner, Method::POST, path, body).await.json;
    let mut versions = Vec::new();
    for text in ["tea", "jam"] {
        let id = post("/v1/tasks", json!({"manual": true})).await["id"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap();
        fleet.event(id, "task.started").await;
        for action in [
            json!({"action": "launch_app", "app": "notes"}),
            json!({"action": "tap", "target": {"text": "Add note"}}),
            json!({"action": "input_text", "target": {"id": "note"}, "text": text}),
            json!({"action": "tap", "target": {"text": "Save"}}),
            json!({"action": "done", "success": true}),
        ] {
            assert_eq!(
                post(&format!("/v1/tasks/{id}/actions"), action).await["outcome"],
                "succeeded"
            );
        }
        fleet.succeeded(id).await;
        versions.push(
            post(
                "/v1/recordings",
                json!({"task_id": id, "goal": "Take a note"}),
            )
            .await["id"]
                .take(),
        );
        fleet.play("[clear_app: notes, press_key: home]").await;
    }
    let other_goal = json!({"goal": "Pay", "replay": "strict", "recording_id": versions[0]});
    assert_eq!(
        fleet.post("/v1/tasks", other_goal).await.json["field"],
        "recording_id"
    );

    let browser = Chromium::signed_in(fleet).await;
    browser.click("Recordings").await;
    browser.sees("@olga").await;
    browser
        .run("document.querySelector('tbody tr:last-child a.button').click()")
        .await;
    browser.sees("What should be done?").await;
    browser.click("Run").await;
    fleet.succeeded(browser.shown_id().await).await;
    assert_eq!(rig.phone().saved("Notes", "notes"), "tea\n");
    browser.close().await;
}

//! Questions as the API and the command line handle them, and the report of an ended task.

use reqwest::Method;
use serde_json::json;

use crate::support::{Reply, Rig, Route, assert_contains};

const ASKING: &str = "launch_app: lab, ask_human: { question: Who?, into: who }, input_text: { target: Name, text: '{{output.who}}' }";

#[tokio::test]
async fn a_question_outlives_the_api_and_takes_one_fitting_answer_from_someone_who_may() {
    let mut rig = Rig::on(Route::Wda).await;
    let id = rig.fleet.script(&format!("[{ASKING}]")).await;
    let question = rig.fleet.question(id).await;
    rig.fleet.api.stop().await;
    rig.fleet.start_api_again().await;
    let (fleet, path) = (&rig.fleet, format!("/v1/tasks/{id}/answer"));
    assert_eq!(fleet.question(id).await, question);
    assert_eq!(
        fleet
            .get(&format!(
                "/v1/tasks/{id}/artifacts/{}",
                question["screenshot"].as_str().unwrap()
            ))
            .await
            .status,
        200
    );
    assert_eq!(
        fleet.get(&format!("/v1/tasks/{id}/report")).await.problem(),
        (409, "task_not_ended")
    );

    let answer = json!({"question_id": question["id"], "text": "Ann"});
    let agent = fleet
        .post(
            "/v1/tokens",
            json!({"name": "agent", "role": "operator", "may_answer": false}),
        )
        .await
        .json;
    let by_agent = fleet
        .anonymous(Method::POST, &path)
        .bearer_auth(agent["token"].as_str().unwrap())
        .json(&answer);
    assert_eq!(Reply::to(by_agent).await.problem(), (403, "forbidden"));
    assert_eq!(
        fleet
            .post(&path, json!({"question_id": id, "text": "Bo"}))
            .await
            .problem(),
        (409, "question_closed")
    );
    assert_eq!(
        fleet
            .post(&path, json!({"question_id": question["id"]}))
            .await
            .problem(),
        (422, "invalid_request")
    );
    let without_text = json!({"question_id": question["id"], "approve": true});
    assert_eq!(
        fleet.post(&path, without_text).await.problem(),
        (422, "invalid_request")
    );

    let flags = [
        "tasks",
        "answer",
        &id.to_string(),
        question["id"].as_str().unwrap(),
        "--text",
        "Ann",
    ];
    assert!(
        fleet
            .command(&flags)
            .output()
            .await
            .unwrap()
            .status
            .success()
    );
    assert_eq!(
        fleet.post(&path, answer).await.problem(),
        (409, "question_closed")
    );
    fleet.succeeded(id).await;
    assert_eq!(rig.phone().field("name"), "Ann");
}

#[tokio::test]
async fn an_unanswered_task_is_torn_down_and_reported_and_run_does_not_wait_for_nobody() {
    let rig = Rig::on(Route::Wda).await;
    let fleet = &rig.fleet;
    let file = format!(
        "{{ name: '<script>*', wait_timeout_s: 1, steps: [remember: A fact, {ASKING}], teardown: [tap: Row 1] }}"
    );
    let id = fleet.script(&file).await;
    fleet.event(id, "task.failed").await;
    assert_contains(fleet.failed(id, "unanswered").await, "Who?");
    assert_eq!(rig.phone().saved("Lab", "reports"), "Tap row_1\n");

    let report = async |format: &str| {
        fleet
            .get(&format!("/v1/tasks/{id}/report?format={format}"))
            .await
    };
    let json = report("json").await.json;
    assert_eq!(
        (&json["facts"], &json["questions"]),
        (&json!(["A fact"]), &json!(["Who? (unanswered)"]))
    );
    assert_contains(json["stopped"].to_string(), "At step 3");
    assert_contains(json["suggestions"].to_string(), "wait_timeout_s");
    assert_eq!(json["final_screenshot"], json["steps"][2]["screenshot"]);
    assert_contains(
        String::from_utf8(report("markdown").await.bytes).unwrap(),
        r"# \<script\>\*: failed",
    );
    let html = report("html").await;
    assert_contains(
        html.headers["content-security-policy"].to_str().unwrap(),
        "sandbox",
    );
    let html = String::from_utf8(html.bytes).unwrap();
    assert!(
        html.contains("&lt;script&gt;")
            && !html.contains("<script")
            && html.contains("src=\"data:image/jpeg;base64,/9j/")
    );

    let run = fleet
        .command(&[
            "run",
            "-f",
            &fleet.home.write("ask.yaml", format!("[{ASKING}]")),
        ])
        .stdin(std::process::Stdio::null())
        .output();
    let output = run.await.unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_contains(
        String::from_utf8_lossy(&output.stderr),
        "was cancelled, since nobody is here to answer: Who?",
    );
    fleet.device_becomes("device", "idle").await;
}

//! Retries of failed attempts, what the reports say of them, and tasks with Maestro flows.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, from_value, json};
use tapfleet_protocol::worker::Fence;

use crate::support::{Fleet, Puppet, assert_contains};

const GONE: &str = "pay.yaml:7: no <Pay> is on the screen";
const FLOW: &str = "appId: com.example\n---\n- back\n";

async fn fleet_with_a_phone() -> (Fleet, Puppet) {
    let fleet = Fleet::start().await;
    let worker = Puppet::new(&fleet);
    let facts = json!({"hardware_id": "phone", "platform": "android"});
    worker
        .attach_hardware("phone", json!({}), facts)
        .await
        .unwrap();
    (fleet, worker)
}

fn flows(text: &str) -> Value {
    json!({"run": ["pay.yaml"], "sources": {"pay.yaml": text}, "properties": {"owner": "a&b"}})
}

fn retried(max_attempts: u32) -> Value {
    json!({"maestro": flows(FLOW), "retry_failures": true, "max_attempts": max_attempts, "heal": true})
}

async fn fail(worker: &Puppet, fence: Fence, code: &str) {
    let outcome = json!({"outcome": "failed", "error": {"code": code, "message": GONE}});
    let release = from_value(json!({"outcome": outcome})).unwrap();
    worker.api.release(fence, &release, None).await.unwrap();
}

/// Journals a step that fails, with a picture whose bytes are `screen`.
async fn failed_step(
    worker: &Puppet,
    fence: Fence,
    step: i64,
    phase: &str,
    error: &str,
    screen: &str,
) {
    let name = format!("{screen}.jpg");
    worker
        .api
        .upload(fence, &name, screen.as_bytes().to_vec().into())
        .await
        .unwrap();
    let action = json!({"action": "tap", "target": {"text": "Pay"}});
    let intent = json!({"step": step, "phase": phase, "action": action, "purpose": "pay", "sends_input": true});
    let result = json!({
        "step": step, "error": {"code": "step_failed", "message": error}, "output": {"left": "over"},
        "timings": {"locate_ms": 0, "perform_ms": 0, "settle_ms": 0, "total_ms": 0}, "screenshots": {"after": name},
    });
    worker
        .record(
            fence,
            2 * step,
            json!({"type": "step.intent", "data": intent}),
        )
        .await
        .unwrap();
    worker
        .record(
            fence,
            2 * step + 1,
            json!({"type": "step.result", "data": result}),
        )
        .await
        .unwrap();
}

async fn heal(worker: &Puppet, fence: Fence, seq: i64, to: &str) -> Value {
    let edit = json!({"step": seq, "source": "pay.yaml:7", "from": "Pay", "to": to});
    worker
        .record(fence, seq, json!({"type": "step.healed", "data": edit}))
        .await
        .unwrap();
    edit
}

async fn submit_batch(fleet: &Fleet, task: Value) -> String {
    let batch = fleet
        .post("/v1/batches", json!({"tasks": [task]}))
        .await
        .success();
    format!("/v1/batches/{}", batch["id"].as_str().unwrap())
}

async fn report(fleet: &Fleet, of: &str, format: &str) -> String {
    fleet.get(&format!("{of}?wait_s=60")).await.success();
    String::from_utf8(
        fleet
            .get(&format!("{of}/report?format={format}"))
            .await
            .bytes,
    )
    .unwrap()
}

#[tokio::test]
async fn a_flow_that_passes_on_a_retry_is_flaky_in_every_report() {
    let (fleet, worker) = fleet_with_a_phone().await;
    let batch = submit_batch(&fleet, retried(2)).await;
    let first = worker.take("phone").await;
    heal(&worker, first.fence, 1, "Of the first attempt").await;
    failed_step(&worker, first.fence, 1, "main", GONE, "first").await;
    fail(&worker, first.fence, "step_failed").await;

    let second = worker.offer("phone").await;
    let assignment = worker.claim("phone", second.fence).await.unwrap();
    assert_eq!((second.task, assignment.output.len()), (first.task, 0));
    let edit = heal(&worker, second.fence, 1, "<Buy>").await;
    heal(&worker, second.fence, 2, "<Buy>").await;
    worker.release(second.fence, "succeeded").await.unwrap();

    let task = fleet.ended(first.task).await;
    let listed = &fleet.get("/v1/tasks").await.json["items"][0];
    for task in [&task, listed] {
        assert_eq!(
            (&task["flaky"], &task["attempt"]),
            (&json!(true), &json!(2))
        );
    }
    assert_eq!(
        fleet.journal(first.task, "task.requeued").await[0]["cause"]["message"],
        GONE
    );

    let junit = report(&fleet, &batch, "junit").await;
    assert_contains(
        &junit,
        "<flakyFailure message=\"pay.yaml:7: no &lt;Pay&gt; is on the screen\"",
    );
    assert_contains(&junit, "<property name=\"owner\" value=\"a&amp;b\"/>");
    fleet.home.write("junit.xml", junit);
    assert_eq!(fleet.python("junit.py", &["junit.xml"]).await, "1 0 0 0 0");

    let ended = fleet.get(&batch).await.json;
    assert_eq!(
        (&ended["counts"]["flaky"], &ended["healed"]),
        (&json!(1), &json!([edit]))
    );
    let task = format!("/v1/tasks/{}", first.task);
    assert_eq!(
        fleet.get(&format!("{task}/report")).await.json["healed"],
        json!([edit])
    );
    for of in [&batch, &task] {
        let page = report(&fleet, of, "html").await;
        for part in [
            "flaky",
            "pay.yaml:7: replace Pay with &lt;Buy&gt;",
            "no &lt;Pay&gt;",
            &STANDARD.encode("first"),
        ] {
            assert_contains(&page, part);
        }
    }
}

#[tokio::test]
async fn a_failure_is_retried_only_by_choice_while_it_may_pass_and_is_not_cancelled() {
    let (fleet, worker) = fleet_with_a_phone().await;
    for (request, code, is_cancelled, attempts) in [
        (
            json!({"maestro": flows(FLOW), "max_attempts": 3}),
            "step_failed",
            false,
            1,
        ),
        (retried(3), "denied", false, 1),
        (retried(3), "step_failed", true, 1),
        (retried(3), "timeout", false, 3),
    ] {
        let id = fleet.submit(request).await;
        for _ in 0..attempts {
            let job = worker.take("phone").await;
            if is_cancelled {
                fleet.cancel(id).await;
            }
            fail(&worker, job.fence, code).await;
        }
        let task = fleet.task(id).await;
        let state = json!([
            task["status"],
            task["error"]["code"],
            task["attempt"],
            task["flaky"]
        ]);
        assert_eq!(state, json!(["failed", code, attempts, false]));
    }
}

#[tokio::test]
async fn a_lost_worker_makes_no_task_flaky() {
    let (fleet, worker) = fleet_with_a_phone().await;
    let batch = submit_batch(&fleet, retried(2)).await;
    let job = worker.take("phone").await;
    worker.intend(job.fence, 1).await.unwrap();
    worker.release(job.fence, "stopped").await.unwrap();
    worker.finish_next("phone").await;

    let junit = report(&fleet, &batch, "junit").await;
    assert!(
        junit.contains("<flakyError") && !junit.contains("<flakyFailure"),
        "{junit}"
    );
    let task = fleet.task(job.task).await;
    assert_eq!(
        (&task["attempt"], &task["flaky"]),
        (&json!(2), &json!(false))
    );
    assert_eq!(fleet.get(&batch).await.json["counts"]["flaky"], 0);
}

#[tokio::test]
async fn a_failures_screen_is_that_of_the_step_that_ended_the_task() {
    let (fleet, worker) = fleet_with_a_phone().await;
    let batch = submit_batch(&fleet, json!({"maestro": flows(FLOW)})).await;
    let job = worker.take("phone").await;
    let steps = [
        ("main", "no <Pay>", "first-try"),
        ("main", "no <Pay>", "last-try"),
        ("main", "no Skip", "optional"),
        ("teardown", "no <Pay>", "teardown"),
    ];
    for (step, (phase, error, screen)) in (1..).zip(steps) {
        failed_step(&worker, job.fence, step, phase, error, screen).await;
    }
    fail(&worker, job.fence, "step_failed").await;

    let page = report(&fleet, &batch, "html").await;
    assert_eq!(page.matches("<img").count(), 1);
    assert_contains(page, &STANDARD.encode("last-try"));
    let of_task = fleet
        .get(&format!("/v1/tasks/{}/report", job.task))
        .await
        .json;
    assert_eq!(of_task["final_screenshot"], "last-try.jpg");
    assert_contains(of_task["stopped"].as_str().unwrap(), "At step 2 ");
    assert_contains(
        report(&fleet, &batch, "junit").await,
        "<failure message=\"pay.yaml:7: ",
    );
}

#[tokio::test]
async fn a_bad_flow_is_refused_by_file_and_line() {
    let fleet = Fleet::start().await;
    let task = json!({"maestro": flows("appId: com.example\n---\n- back\n- tapOnn: Pay\n- runFlow: gone.yaml\n")});
    for (path, body) in [
        ("/v1/tasks", task.clone()),
        ("/v1/batches", json!({"tasks": [task]})),
    ] {
        let refusal = fleet.post(path, body).await;
        assert_eq!(refusal.status, 422, "{}", refusal.json);
        assert_contains(refusal.json.to_string(), "pay.yaml:4: ");
    }
    assert_eq!(fleet.get("/v1/tasks").await.json["items"], json!([]));
}

#[tokio::test]
async fn app_flows_go_to_phones_and_web_flows_to_desktops() {
    let (fleet, worker) = fleet_with_a_phone().await;
    let web = json!({"maestro": flows("url: https://example.com\n---\n- launchApp\n")});
    let alone = fleet.submit(web.clone()).await;
    assert_eq!(
        fleet.task(alone).await["queued_reason"],
        "no device has the labels tapfleet.kind=desktop"
    );

    let batch = json!({"tasks": [web, {"maestro": flows(FLOW)}], "rows": [{"USER": "ann"}]});
    fleet.post("/v1/batches", batch).await.success();
    let on_phone = worker.finish_next("phone").await;
    assert_eq!(
        fleet.task(on_phone).await["request"]["maestro"],
        flows(FLOW)
    );

    worker.attach("desk", json!({})).await;
    assert_eq!(worker.finish_next("desk").await, alone);
    let of_batch = worker.finish_next("desk").await;
    assert_eq!(
        fleet.task(of_batch).await["request"]["name"],
        "pay.yaml [row 1]"
    );
}

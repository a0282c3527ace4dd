//! Fences and leases, against a worker that is late, silent or wrong on cue.

use serde_json::{Value, json};

use crate::support::{Fleet, Puppet, assert_contains, types};

async fn running(fleet: &Fleet, fields: Value) -> (Puppet, uuid::Uuid, i64) {
    let (puppet, id) = (Puppet::new(fleet), fleet.submit_idle(fields).await);
    puppet.attach("desk", json!({})).await;
    let fence = puppet.take("desk").await.fence;
    (puppet, id, fence)
}

#[tokio::test]
async fn what_a_worker_sends_twice_counts_once() {
    let fleet = Fleet::start().await;
    let (puppet, id, fence) = running(&fleet, json!({})).await;
    puppet.claim("desk", fence).await.unwrap();
    for seq in [1, 1, 2, 1] {
        puppet.intend(fence, seq).await.unwrap();
    }
    assert_eq!(
        puppet.claim("desk", fence).await.unwrap_err().code(),
        Some("stale_fence")
    );
    let forged = puppet
        .record(fence, 3, json!({"type": "task.cancelled", "data": {}}))
        .await;
    assert_eq!(forged.unwrap_err().code(), Some("invalid_request"));
    puppet.release(fence, "succeeded").await.unwrap();
    assert_eq!(
        puppet.release(fence, "stopped").await.unwrap_err().code(),
        Some("stale_fence")
    );
    assert_eq!(
        puppet.claim("desk", fence).await.unwrap_err().code(),
        Some("stale_fence")
    );

    assert_eq!(fleet.succeeded(id).await["steps_taken"], 2);
    let expected = [
        "task.queued",
        "task.started",
        "step.intent",
        "step.intent",
        "task.succeeded",
    ];
    assert_eq!(types(&fleet.events(id).await), expected);
}

#[tokio::test]
async fn a_pending_cancel_refuses_intents_but_accepts_results() {
    let fleet = Fleet::start().await;
    let (puppet, id, fence) = running(&fleet, json!({})).await;
    puppet.intend(fence, 1).await.unwrap();
    let task = fleet.cancel(id).await;
    assert_eq!(
        (&task["status"], &task["cancel_requested"]),
        (&json!("running"), &json!(true))
    );
    assert!(puppet.beat(&[fence]).await.leases[0].stop);

    let result = json!({"type": "step.result", "data": tapfleet_protocol::StepResult::default()});
    puppet.record(fence, 2, result).await.unwrap();
    assert_eq!(
        puppet.intend(fence, 3).await.unwrap_err().code(),
        Some("task_stopping")
    );
    puppet.release(fence, "stopped").await.unwrap();
    let expected = [
        "step.intent",
        "task.cancel_requested",
        "step.result",
        "task.cancelled",
    ];
    assert_eq!(types(&fleet.events(id).await)[2..], expected);
}

#[tokio::test]
async fn the_api_times_a_hung_task_out_and_the_lease_outlasts_that() {
    let fleet = Fleet::start().await;
    let (puppet, id, fence) = running(&fleet, json!({"timeout_s": 1})).await;
    let next = fleet.submit_idle(json!({})).await;
    assert_contains(fleet.failed(id, "timeout").await, "timeout_s");
    assert_eq!(fleet.device("desk").await["task_id"], json!(id));
    assert_eq!(
        puppet.intend(fence, 1).await.unwrap_err().code(),
        Some("task_stopping")
    );

    puppet.release(fence, "succeeded").await.unwrap();
    assert_eq!(
        types(&fleet.events(id).await),
        ["task.queued", "task.started", "task.failed"]
    );
    assert_eq!(puppet.finish_next("desk").await, next);
}

#[tokio::test]
async fn an_expired_lease_is_fenced_off_and_its_task_runs_again_if_it_sent_no_input() {
    let fleet = Fleet::with_short_leases().await;
    let (puppet, id, stale) = running(&fleet, json!({})).await;
    assert_eq!(
        fleet.event(id, "task.requeued").await["data"]["cause"]["code"],
        "worker_lost"
    );
    assert_eq!(
        puppet.intend(stale, 1).await.unwrap_err().code(),
        Some("stale_fence")
    );
    assert!(
        !puppet
            .beat(&[stale])
            .await
            .attached
            .contains(&"desk".to_owned())
    );

    puppet.attach("desk", json!({})).await;
    let fence = puppet.take("desk").await.fence;
    assert!(fence > stale);
    puppet.intend(fence, 1).await.unwrap();
    assert_contains(fleet.failed(id, "worker_lost").await, "max_attempts");
    assert_eq!(fleet.task(id).await["attempt"], 1);
}

#[tokio::test]
async fn a_task_goes_back_to_the_queue_five_times_for_free() {
    let fleet = Fleet::start().await;
    let (puppet, id, mut fence) = running(&fleet, json!({})).await;
    for _ in 0..5 {
        puppet.release(fence, "stopped").await.unwrap();
        fence = puppet.take("desk").await.fence;
    }
    puppet.release(fence, "stopped").await.unwrap();
    assert_contains(fleet.failed(id, "worker_lost").await, "5 times");
}

#[tokio::test]
async fn a_fresh_attempt_is_told_what_the_last_one_did() {
    let fleet = Fleet::start().await;
    let (puppet, id, fence) = running(&fleet, json!({"max_attempts": 2})).await;
    puppet.intend(fence, 1).await.unwrap();
    puppet.attach("desk", json!({})).await;
    let fence = puppet.offer("desk").await.fence;
    assert_eq!(
        puppet.claim("desk", fence).await.unwrap().earlier_steps,
        [r#"tap "Pay" (pay)"#]
    );
    puppet.intend(fence, 1).await.unwrap();
    puppet.attach("desk", json!({})).await;
    fleet.failed(id, "worker_lost").await;
    assert_eq!(fleet.task(id).await["attempt"], 2);
}

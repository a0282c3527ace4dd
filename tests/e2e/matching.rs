//! Which task gets which device, and why one gets none.

use chrono::{TimeDelta, Utc};
use serde_json::json;
use tapfleet_protocol::worker::Job;

use crate::support::{Fleet, Puppet, assert_contains, types, until};

#[tokio::test]
async fn a_device_takes_what_it_matches_by_priority_and_then_by_age() {
    let fleet = Fleet::start().await;
    let old = fleet.submit_idle(json!({})).await;
    let low = fleet
        .submit_idle(json!({"priority": -1, "device": "desk"}))
        .await;
    let young = fleet.submit_idle(json!({"labels": {"team": "qa"}})).await;
    let unmatched = fleet
        .submit_idle(json!({"priority": 9, "labels": {"team": "qa", "os": "14"}}))
        .await;
    let urgent = fleet
        .submit_idle(json!({"priority": 5, "labels": {"team": "qa", "platform": "linux"}}))
        .await;
    let puppet = Puppet::new(&fleet);
    puppet.attach("desk", json!({"team": "qa"})).await;
    for expected in [urgent, old, young, low] {
        assert_eq!(puppet.finish_next("desk").await, expected);
    }
    assert_eq!(fleet.device("desk").await["status"], "idle");

    fleet
        .update_device("desk", json!({"labels": {"os": "14"}}))
        .await;
    assert_eq!(puppet.finish_next("desk").await, unmatched);
}

#[tokio::test]
async fn an_idle_real_device_is_preferred_to_a_simulated_one() {
    let fleet = Fleet::start().await;
    let puppet = Puppet::new(&fleet);
    puppet
        .attach_hardware(
            "a-fake",
            json!({}),
            json!({"hardware_id": "a", "simulated": true}),
        )
        .await
        .unwrap();
    puppet.attach("b-real", json!({})).await;
    let (first, second) = (
        fleet.submit_idle(json!({})).await,
        fleet.submit_idle(json!({})).await,
    );
    assert_eq!(
        (
            puppet.offer("b-real").await.task,
            puppet.offer("a-fake").await.task
        ),
        (first, second)
    );
}

#[tokio::test]
async fn a_queued_task_says_why() {
    let fleet = Fleet::start().await;
    let reason = async |id| {
        fleet.task(id).await["queued_reason"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let (puppet, first) = (Puppet::new(&fleet), fleet.submit_idle(json!({})).await);
    assert_contains(reason(first).await, "the fleet has no devices");
    puppet.attach("desk", json!({})).await;
    assert_contains(reason(first).await, "given to desk");
    puppet.take("desk").await;
    assert!(fleet.task(first).await["queued_reason"].is_null());

    assert_contains(
        reason(fleet.submit_idle(json!({"device": "dsek"})).await).await,
        "no device is named dsek",
    );
    assert_contains(
        reason(fleet.submit_idle(json!({"labels": {"os": "9"}})).await).await,
        "the labels os=9",
    );
    assert_contains(
        reason(
            fleet
                .submit_idle(json!({"not_before": "2999-01-01T00:00:00Z"}))
                .await,
        )
        .await,
        "2999-01-01",
    );
    let second = fleet.submit_idle(json!({})).await;
    assert_contains(reason(second).await, "busy");
    puppet
        .report_unreached("desk", "it is on fire")
        .await
        .unwrap();
    assert_contains(reason(second).await, "desk: it is on fire");
    puppet.api.leave().await.unwrap();
    assert_contains(reason(second).await, "desk is offline");
}

#[tokio::test]
async fn a_task_waits_for_its_time_and_no_longer_than_its_queue_timeout() {
    let fleet = Fleet::start().await;
    let (puppet, not_before) = (Puppet::new(&fleet), Utc::now() + TimeDelta::seconds(2));
    puppet.attach("desk", json!({})).await;
    let deferred = fleet.submit_idle(json!({"not_before": not_before})).await;
    let hopeless = fleet
        .submit_idle(json!({"device": "other", "queue_timeout_s": 1}))
        .await;
    assert_eq!(puppet.finish_next("desk").await, deferred);
    assert!(
        fleet
            .client
            .task(deferred, Default::default())
            .await
            .unwrap()
            .started_at
            .unwrap()
            >= not_before
    );
    assert_contains(fleet.failed(hopeless, "timeout").await, "queue_timeout_s");
}

#[tokio::test]
async fn a_task_that_is_cancelled_before_its_claim_never_starts() {
    let fleet = Fleet::start().await;
    let puppet = Puppet::new(&fleet);
    puppet.attach("desk", json!({})).await;
    let (cancelled, next) = (
        fleet.submit_idle(json!({})).await,
        fleet.submit_idle(json!({})).await,
    );
    let fence = puppet.offer("desk").await.fence;
    assert_eq!(fleet.cancel(cancelled).await["status"], "cancelled");
    assert_eq!(
        puppet.claim("desk", fence).await.unwrap_err().code(),
        Some("stale_fence")
    );
    assert_eq!(puppet.finish_next("desk").await, next);
    assert_eq!(fleet.cancel(next).await["status"], "succeeded");
    assert_eq!(
        types(&fleet.events(cancelled).await),
        ["task.queued", "task.cancelled"]
    );
}

#[tokio::test]
async fn redis_holds_ids_only_and_a_lost_push_is_made_again() {
    let fleet = Fleet::start().await;
    let puppet = Puppet::new(&fleet);
    puppet.attach("desk", json!({})).await;
    fleet.submit_idle(json!({})).await;
    let Job { task, fence } = puppet.offer("desk").await;
    let client = redis::Client::open(fleet.redis.url.as_str()).unwrap();
    let mut redis = client.get_multiplexed_async_connection().await.unwrap();
    for _ in 0..2 {
        let pop = async || {
            redis::cmd("LPOP")
                .arg("tapfleet:jobs:desk")
                .query_async(&mut redis)
                .await
                .unwrap()
        };
        let pushed: String = until("a push", pop).await;
        assert_eq!(pushed, json!({"task": task, "fence": fence}).to_string());
        fleet.flush_redis().await;
    }
}

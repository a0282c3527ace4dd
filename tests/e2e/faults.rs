//! The invariants with real workers, judged by what X clients received.

use futures::future::join_all;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Fleet, Probe, Received, assert_contains, types, until};

/// A task whose taps tell it from all others: `x` is the task, and `y` the step.
fn taps(x: i16, count: i16) -> Value {
    let steps: Value = (0..count)
        .map(|y| json!({"action": "tap", "target": {"x": x, "y": y}}))
        .collect();
    json!({"steps": steps, "humanize": {"enabled": false}})
}

fn endless_swipe() -> Value {
    let swipe = json!({"action": "swipe", "from": {"x": 9, "y": 9}, "to": {"x": 1270, "y": 790}, "duration_ms": 60_000});
    json!({"steps": [swipe, {"action": "tap", "target": {"x": 1, "y": 1}}]})
}

#[tokio::test]
async fn twenty_tasks_on_three_desktops_never_overlap_on_one() {
    let fleet = Fleet::start().await;
    let desktops = join_all((0..3).map(|_| fleet.home.desktop())).await;
    let probes: Vec<Probe> = desktops.iter().map(Probe::on).collect();
    let named = [
        ("d0", &desktops[0]),
        ("d1", &desktops[1]),
        ("d2", &desktops[2]),
    ];
    let _workers = tokio::join!(fleet.worker(&named[..2]), fleet.worker(&named[2..]));
    let ids = join_all((0..20).map(|x| fleet.submit(taps(x, 3)))).await;
    let tasks = join_all(ids.iter().map(|id| fleet.succeeded(*id))).await;

    let mut seen = Vec::new();
    for (probe, (name, _)) in probes.iter().zip(named) {
        let presses = probe.presses().await;
        assert!(!presses.is_empty(), "{name} got no work");
        for run in presses.chunks(3) {
            let x = run[0].0;
            assert_eq!(run, [(x, 0), (x, 1), (x, 2)], "{name} got {presses:?}");
            assert_eq!(tasks[x as usize]["device"], name);
            seen.push(x);
        }
    }
    seen.sort_unstable();
    assert_eq!(seen, Vec::from_iter(0..20));
}

#[tokio::test]
async fn a_cancel_through_any_replica_stops_input_within_a_second_and_lets_go() {
    let fleet = Fleet::start().await;
    let (desktop, (_replica, replica_url)) = tokio::join!(fleet.home.desktop(), fleet.replica());
    let (probe, _worker) = (
        Probe::on(&desktop),
        fleet.worker(&[("desk", &desktop)]).await,
    );
    let mut request = endless_swipe();
    request["teardown"] = taps(2, 1)["steps"].take();
    let id = fleet.submit(request).await;
    probe.until_presses(1).await;

    let asked = probe.now().await;
    fleet
        .post(&format!("{replica_url}/v1/tasks/{id}/cancel"), Value::Null)
        .await;
    assert_eq!(fleet.ended(id).await["status"], "cancelled");
    let (at, last) = *probe.timed_input().await.last().unwrap();
    assert!(
        matches!(last, Received::Release { .. }) && at - asked < 1_000,
        "{last:?} after {} ms",
        at - asked
    );
    assert_eq!(probe.presses().await, [(9, 9)]);
    assert_eq!(fleet.device("desk").await["status"], "idle");
}

#[tokio::test]
async fn killing_a_worker_and_flushing_redis_lose_nothing() {
    let fleet = Fleet::start().await;
    let (one, two) = tokio::join!(fleet.home.desktop(), fleet.home.desktop());
    let (desktops, probes) = (
        [("one", &one), ("two", &two)],
        [Probe::on(&one), Probe::on(&two)],
    );
    let mut worker = fleet.worker(&desktops).await;

    // One task is killed in the middle of its input, and one before its first.
    let mut swiping = endless_swipe();
    swiping["device"] = json!("one");
    let mut waiting = taps(100, 1);
    (waiting["device"], waiting["setup"]) = (
        json!("two"),
        json!([{"action": "wait", "duration_ms": 5_000}]),
    );
    let swiping = fleet.submit(swiping).await;
    probes[0].until_presses(1).await;
    let waiting = fleet.submit(waiting).await;
    fleet.event(waiting, "step.intent").await;
    worker.signal(Signal::KILL);
    worker.ended().await;
    let queued = join_all((200..206).map(|x| fleet.submit(taps(x, 1)))).await;
    fleet.flush_redis().await;
    assert!(probes[0].is_button_down());

    let _successor = fleet.worker(&desktops).await;
    for id in queued.iter().chain([&waiting]) {
        fleet.flush_redis().await;
        fleet.succeeded(*id).await;
    }
    fleet.failed(swiping, "worker_lost").await;
    assert!(types(&fleet.events(waiting).await).contains(&"task.requeued"));
    let mut pressed: Vec<i16> = [probes[0].presses().await, probes[1].presses().await]
        .concat()
        .iter()
        .map(|at| at.0)
        .collect();
    pressed.sort_unstable();
    assert_eq!(pressed, [9, 100, 200, 201, 202, 203, 204, 205]);
    assert!(!probes[0].is_button_down());
}

#[tokio::test]
async fn a_frozen_worker_loses_its_task_and_sends_nothing_unjournalled() {
    let fleet = Fleet::with_short_leases().await;
    let desktop = fleet.home.desktop().await;
    let (probe, worker) = (
        Probe::on(&desktop),
        fleet.worker(&[("desk", &desktop)]).await,
    );
    let frozen = fleet.submit(taps(1, 200)).await;
    probe.until_presses(1).await;
    worker.signal(Signal::STOP);
    fleet.failed(frozen, "worker_lost").await;
    assert_eq!(fleet.device("desk").await["status"], "offline");

    let next = fleet.submit(taps(2, 1)).await;
    worker.signal(Signal::CONT);
    fleet.succeeded(next).await;
    let mut presses = probe.presses().await;
    assert_eq!(presses.pop(), Some((2, 0)));
    assert!(
        presses.len() <= fleet.journal(frozen, "step.intent").await.len(),
        "{presses:?}"
    );
}

#[tokio::test]
async fn an_outage_of_the_api_longer_than_a_lease_and_a_timeout_fails_nobodys_task() {
    let mut fleet = Fleet::with_short_leases().await;
    let desktop = fleet.home.desktop().await;
    let (probe, _worker) = (
        Probe::on(&desktop),
        fleet.worker(&[("desk", &desktop)]).await,
    );
    let mut request = taps(1, 10);
    request["timeout_s"] = json!(10);
    let id = fleet.submit(request).await;
    probe.until_presses(1).await;
    fleet.api.signal(Signal::KILL);
    fleet.api.ended().await;

    let mut db = fleet.database().await;
    let expired = async || {
        sqlx::query(
            "select from leases l, tasks t where greatest(l.expires_at, t.deadline) < now()",
        )
        .fetch_optional(&mut db)
        .await
        .unwrap()
    };
    until("the lease and the timeout to run out", expired).await;
    fleet.start_api_again().await;
    assert_eq!(fleet.succeeded(id).await["attempt"], 1);
    assert_eq!(
        probe.presses().await,
        Vec::from_iter((0..10).map(|y| (1, y)))
    );
}

#[tokio::test]
async fn work_goes_on_without_redis() {
    let mut fleet = Fleet::start().await;
    let (one, two) = tokio::join!(fleet.home.desktop(), fleet.home.desktop());
    let mut never_had_it = fleet.worker_command(&[("two", &two)]);
    never_had_it.env_remove("REDIS_URL");
    let _workers = (
        fleet.worker(&[("one", &one)]).await,
        fleet.start_worker(never_had_it).await,
    );
    fleet.redis.service.stop().await;
    for id in [
        fleet.submit_idle(json!({"device": "one"})).await,
        fleet.submit_idle(json!({"device": "two"})).await,
    ] {
        fleet.succeeded(id).await;
    }
    assert_eq!(fleet.get("/v1/devices/one/screenshot").await.status, 200);
}

#[tokio::test]
async fn a_second_process_cannot_bind_the_same_screen() {
    let fleet = Fleet::start().await;
    let desktop = fleet.home.desktop().await;
    let _first = fleet.worker(&[("desk", &desktop)]).await;
    let second = fleet
        .home
        .finish(fleet.worker_command(&[("alias", &desktop)]))
        .await;
    assert_eq!(second.code, Some(2));
    assert_contains(second.stderr, "bound already");
}

#[tokio::test]
async fn a_stopped_worker_hands_its_task_back_and_leaves_the_device_clean() {
    let fleet = Fleet::start().await;
    let desktop = fleet.home.desktop().await;
    let (probe, mut worker) = (
        Probe::on(&desktop),
        fleet.worker(&[("desk", &desktop)]).await,
    );
    let mut request = endless_swipe();
    request["max_attempts"] = json!(2);
    let id = fleet.submit(request).await;
    probe.until_presses(1).await;
    worker.stop().await;
    assert!(!probe.is_button_down());
    assert_contains(
        fleet.task(id).await["queued_reason"].as_str().unwrap(),
        "desk is offline",
    );
}

#[tokio::test]
async fn a_lost_x_server_fails_its_task_and_gets_no_more() {
    let fleet = Fleet::start().await;
    let mut desktop = fleet.home.desktop().await;
    let (probe, _worker) = (
        Probe::on(&desktop),
        fleet.worker(&[("desk", &desktop)]).await,
    );
    let id = fleet.submit(endless_swipe()).await;
    probe.until_presses(1).await;
    desktop.services.last_mut().unwrap().stop().await;
    fleet.failed(id, "device_lost").await;
    assert_contains(
        fleet.device_becomes("desk", "unhealthy").await["reason"]
            .as_str()
            .unwrap(),
        "X ",
    );
    assert_eq!(
        fleet.get("/v1/devices/desk/screenshot").await.problem(),
        (502, "device_error")
    );
    let next = fleet.submit_idle(json!({})).await;
    assert_contains(
        fleet.task(next).await["queued_reason"].as_str().unwrap(),
        "no matching device is healthy",
    );
}

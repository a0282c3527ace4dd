//! What operators rely on when something stops: outages, drains, quarantines and bugs.

use reqwest::Method;
use serde_json::{Value, json};
use tapfleet::driver::{
    DeviceFacts, Display, Driver, DriverError, Frame, Input, Performed, Platform, Size, Tree,
    async_trait,
};
use tapfleet_local::Signal;
use tapfleet_protocol::worker::{Outcome, Release};
use tapfleet_sim::{Record, Spec};

use crate::support::{Fleet, Home, Listener, Puppet, Reply, Rig, Route, assert_contains, until};

fn opening(count: usize) -> Value {
    json!({"steps": Vec::from_iter((0..count).map(|step| json!({"action": "open_url", "url": format!("canvas://{step}")})))})
}

fn opened(rig: &Rig) -> Vec<Record> {
    rig.phone()
        .record
        .iter()
        .filter(|entry| matches!(entry, Record::Opened(_)))
        .cloned()
        .collect()
}

#[tokio::test]
async fn with_postgres_down_for_leases_on_end_the_api_says_503_and_the_worker_holds_still() {
    let mut rig = Rig::beside(
        Fleet::with_own_postgres(&[("TAPFLEET_LEASE_S", "3")]).await,
        Route::Wda,
        Spec::ios(),
        &[],
    )
    .await;
    let id = rig.fleet.submit(opening(12)).await;
    rig.fleet.event(id, "step.result").await;
    rig.fleet.stop_postgres(Signal::INT).await;
    let (stopped_at, before) = (chrono::Utc::now(), opened(&rig).len());
    while chrono::Utc::now() - stopped_at < chrono::TimeDelta::seconds(7) {
        let (read, ready) = tokio::join!(rig.fleet.get("/v1/tasks"), rig.fleet.get("/readyz"));
        assert_eq!(
            (
                read.problem(),
                ready.status,
                read.headers.contains_key("retry-after")
            ),
            ((503, "unavailable"), 503, true)
        );
    }
    assert_eq!(rig.fleet.get("/healthz").await.status, 200);
    assert!(
        opened(&rig).len() <= before + 1,
        "only the action that was journalled may go out"
    );

    rig.fleet.start_postgres_again().await;
    let ended = async || {
        Some(
            rig.fleet
                .get(&format!("/v1/tasks/{id}?wait_s=60"))
                .await
                .json,
        )
        .filter(|task| task["finished_at"].is_string())
    };
    let task = until("the task's end", ended).await;
    assert_eq!(
        (&task["status"], &task["attempt"]),
        (&json!("succeeded"), &json!(1))
    );
    assert_eq!(
        opened(&rig),
        Vec::from_iter((0..12).map(|step| Record::Opened(format!("canvas://{step}"))))
    );
}

#[tokio::test]
async fn sigterm_lets_the_running_task_finish_and_takes_no_other() {
    let mut rig = Rig::with(Route::Wda, Spec::ios(), &[("TAPFLEET_DRAIN_S", "3600")]).await;
    let running = rig
        .fleet
        .script("[ask_human: { question: Go on, into: said }, open_url: 'canvas://last']")
        .await;
    rig.fleet.question(running).await;
    let next = rig.fleet.submit(opening(1)).await;
    rig.worker.signal(Signal::TERM);
    assert_eq!(
        rig.fleet.device_becomes("device", "draining").await["reason"],
        "its worker is stopping"
    );
    rig.fleet.answer(running, json!({"text": "yes"})).await;
    assert_contains(rig.worker.ended().await.to_string(), "exit status: 0");
    rig.fleet.succeeded(running).await;
    assert_eq!(
        (
            rig.fleet.task(next).await["status"].clone(),
            opened(&rig).len()
        ),
        (json!("queued"), 1)
    );

    rig.start_worker_again().await;
    rig.fleet.succeeded(next).await;
    let endless = rig.fleet.script("- wait: 600000").await;
    rig.fleet.event(endless, "step.intent").await;
    rig.worker.signal(Signal::TERM);
    rig.fleet.device_becomes("device", "draining").await;
    rig.worker.signal(Signal::TERM);
    rig.fleet.event(endless, "task.requeued").await;
}

#[tokio::test]
async fn a_device_is_drained_quarantined_resumed_and_removed() {
    let fleet = Fleet::with(&[("TAPFLEET_QUARANTINE_AFTER", "2")]).await;
    let (puppet, devices) = (Puppet::new(&fleet), async |verb: &str| {
        fleet
            .home
            .finish(fleet.command(&["devices", verb, "desk"]))
            .await
    });
    puppet.attach("desk", json!({})).await;
    let (first, second) = (
        fleet.submit_idle(json!({})).await,
        fleet.submit_idle(json!({})).await,
    );
    assert_contains(devices("drain").await.stdout, "draining");
    assert_eq!(puppet.finish_next("desk").await, first);
    assert_contains(
        fleet.task(second).await["queued_reason"].to_string(),
        "desk is draining",
    );
    devices("resume").await;

    let lose = async || {
        let cause =
            serde_json::from_value(json!({"code": "device_lost", "message": "a loose cable"}))
                .unwrap();
        let release = Release {
            entries: Vec::new(),
            outcome: Outcome::Interrupted { cause },
            fault: Some("a loose cable".to_owned()),
        };
        puppet
            .api
            .release(puppet.take("desk").await.fence, &release, None)
            .await
            .unwrap();
        puppet.attach("desk", json!({})).await;
        fleet.device("desk").await
    };
    assert_eq!(lose().await["status"], "busy");
    puppet.finish_next("desk").await;
    let third = fleet.submit_idle(json!({})).await;
    assert_eq!(
        lose().await["status"],
        "busy",
        "a task that went well ends the row"
    );
    assert_contains(
        lose().await["reason"].to_string(),
        "2 tasks in a row lost it (a loose cable)",
    );
    devices("resume").await;
    assert_eq!(puppet.finish_next("desk").await, third);

    assert_contains(devices("remove").await.stderr, "still in use");
    puppet.api.leave().await.unwrap();
    devices("remove").await;
    assert_eq!(
        Reply::to(fleet.request(Method::DELETE, "/v1/devices/desk"))
            .await
            .status,
        404
    );
    assert_eq!(fleet.task(third).await["device"], "desk");
    Puppet::with_token(&fleet, &fleet.token("others", "worker").await)
        .attach("desk", json!({}))
        .await;
}

#[tokio::test]
async fn a_device_that_was_removed_while_its_worker_was_frozen_comes_back() {
    let rig = Rig::beside(
        Fleet::with_short_leases().await,
        Route::Wda,
        Spec::ios(),
        &[],
    )
    .await;
    rig.worker.signal(Signal::STOP);
    rig.fleet.device_becomes("device", "offline").await;
    assert_eq!(
        Reply::to(rig.fleet.request(Method::DELETE, "/v1/devices/device"))
            .await
            .status,
        204
    );
    rig.worker.signal(Signal::CONT);
    rig.fleet
        .succeeded(rig.fleet.submit(opening(1)).await)
        .await;
}

/// It has a bug in its input.
struct Buggy;

#[async_trait]
impl Driver for Buggy {
    async fn check(&self) -> Result<DeviceFacts, DriverError> {
        let (displays, capabilities) = (
            vec![Display::sole(Self::SCREEN, 1.0)],
            vec![tapfleet::driver::Capability::Pointer],
        );
        Ok(DeviceFacts {
            hardware_id: format!("buggy-{}", std::process::id()),
            displays,
            capabilities,
            ..DeviceFacts::new(Platform::Linux)
        })
    }

    async fn capture(&self, _: u32) -> Result<Frame, DriverError> {
        Ok(Frame::from_bgrx(
            Self::SCREEN,
            Self::SCREEN,
            vec![200; Frame::byte_length(Self::SCREEN)?],
        )?)
    }

    async fn elements(&self, _: u32) -> Result<Tree, DriverError> {
        Ok(Tree::default())
    }

    async fn perform(&self, _: u32, _: &Input) -> Result<Performed, DriverError> {
        panic!("the driver's bug")
    }

    async fn clean(&self) -> Result<(), DriverError> {
        Ok(())
    }
}

impl Buggy {
    const SCREEN: Size = Size {
        width: 64,
        height: 64,
    };
}

#[tokio::test]
async fn a_panic_ends_one_task_only() {
    let home = Home::new();
    let fleet = tapfleet::Fleet::builder(home.path())
        .driver("buggy", Buggy)
        .start()
        .await
        .unwrap();
    let run = async |step: Value| {
        let id = fleet
            .client()
            .submit(
                &serde_json::from_value(json!({"steps": [step]})).unwrap(),
                None,
            )
            .await
            .unwrap()
            .id;
        json!(
            fleet
                .client()
                .task(id, serde_json::from_value(json!({"wait_s": 60})).unwrap())
                .await
                .unwrap()
        )
    };
    assert_contains(
        run(json!({"action": "tap", "target": {"x": 1, "y": 1}})).await["error"].to_string(),
        "hit a bug",
    );
    assert_eq!(
        run(json!({"action": "wait", "duration_ms": 0})).await["status"],
        "succeeded"
    );
    fleet.stop().await.unwrap();
}

#[tokio::test]
async fn a_dead_workers_task_is_resolved_within_five_seconds_of_its_lease() {
    let fleet = Fleet::with_short_leases().await;
    let (puppet, id) = (Puppet::new(&fleet), fleet.submit_idle(json!({})).await);
    puppet.attach("desk", json!({})).await;
    puppet
        .intend(puppet.take("desk").await.fence, 1)
        .await
        .unwrap();
    fleet.failed(id, "worker_lost").await;
    // Time in which the API itself stood still does not count, and its clock says when that was over.
    let late = "select finished_at - greatest(started_at + interval '3 s', quiet_until) > interval '5 s' from tasks, sweep_clock";
    assert!(
        !sqlx::query_scalar::<_, bool>(late)
            .fetch_one(&mut fleet.database().await)
            .await
            .unwrap()
    );
}

#[tokio::test]
async fn a_stream_hears_of_another_replicas_write_while_redis_is_down() {
    let mut fleet = Fleet::start().await;
    let ((_replica, url), id) = (fleet.replica().await, fleet.submit_idle(json!({})).await);
    fleet.redis.service.stop().await;
    let mut stream =
        Listener::to(fleet.request(Method::GET, &format!("{url}/v1/tasks/{id}/events/stream")))
            .await;
    assert_eq!(stream.next().await.unwrap()["type"], "task.queued");
    fleet.cancel(id).await;
    assert_eq!(stream.next().await.unwrap()["type"], "task.cancelled");
}

//! Calls that share a transaction, events that ride along, and the journal's partitions.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use axum::{
    Router,
    body::{Body, Bytes},
    http::{HeaderMap, Method, StatusCode, Uri},
};
use futures::future::join_all;
use serde_json::{Value, from_value, json};
use tapfleet_protocol::worker::PROCESS_HEADER;
use tapfleet_sim::Record;
use tokio::sync::mpsc;
use uuid::Uuid;

use crate::support::{Fleet, Puppet, Reply, Rig, Route, assert_contains, serve, types, until};

fn detour(seq: i64) -> Value {
    json!({"seq": seq, "body": {"type": "task.detour", "data": {"reason": "an advert"}}})
}

async fn number(fleet: &Fleet, query: &'static str) -> i64 {
    sqlx::query_scalar(query)
        .fetch_one(&mut fleet.database().await)
        .await
        .unwrap()
}

#[tokio::test]
async fn calls_that_come_together_share_commits_and_each_gets_its_own_answer() {
    let fleet = Fleet::start().await;
    let (puppet, devices) = (
        Puppet::new(&fleet),
        Vec::from_iter((0..30).map(|it| format!("d{it}"))),
    );
    for device in &devices {
        puppet.attach(device, json!({})).await;
    }
    let tasks = join_all(
        devices
            .iter()
            .map(|it| fleet.submit(json!({"goal": it, "device": it}))),
    )
    .await;
    let jobs = join_all(devices.iter().map(|it| puppet.take(it))).await;
    assert_eq!(Vec::from_iter(jobs.iter().map(|it| it.task)), tasks);
    fleet.cancel(tasks[3]).await;
    fleet
        .post(&format!("/v1/tasks/{}/pause", tasks[4]), Value::Null)
        .await
        .success();

    // Each is sent twice, as after a timeout.
    let intents = join_all(
        jobs.repeat(2)
            .into_iter()
            .map(|it| puppet.intend(it.fence, 1)),
    )
    .await;
    for (index, intent) in intents.iter().enumerate() {
        let refusal = [(3, "task_stopping"), (4, "not_now")]
            .into_iter()
            .find(|(at, _)| *at == index % 30);
        assert_eq!(
            intent.as_ref().err().and_then(|it| it.code()),
            refusal.map(|(_, code)| code)
        );
    }
    join_all(
        jobs[5..]
            .iter()
            .map(|it| puppet.release(it.fence, "succeeded")),
    )
    .await;
    for task in &tasks[5..] {
        assert_eq!(
            types(&fleet.events(*task).await),
            [
                "task.queued",
                "task.started",
                "step.intent",
                "task.succeeded"
            ]
        );
    }
    let commits =
        "select count(distinct xmin::text) from events where body->>'type' = 'task.succeeded'";
    assert!(number(&fleet, commits).await < 25);
    let metrics = fleet.metrics().await;
    let requests = metrics
        .lines()
        .find(|it| it.contains(r#"/groups/successes",status="200""#));
    assert!(requests.unwrap().ends_with(" 1"), "{metrics}");
}

#[tokio::test]
async fn a_group_serves_no_call_under_another_workers_fence_and_no_event_of_the_apis_own() {
    let fleet = Fleet::start().await;
    let (puppet, stranger) = (Puppet::new(&fleet), Puppet::new(&fleet));
    puppet.attach("desk", json!({})).await;
    let task = fleet.submit_idle(json!({})).await;
    let fence = puppet.offer("desk").await.fence;

    let claimed = stranger.claim("desk", fence).await.map(drop);
    let too_early = puppet.intend(fence, 1).await;
    puppet.take("desk").await;
    let intended = stranger.intend(fence, 1).await;
    for refused in [
        claimed,
        too_early,
        intended,
        stranger.release(fence, "succeeded").await,
    ] {
        assert_eq!(refused.unwrap_err().code(), Some("stale_fence"));
    }

    let forged = json!({"seq": 1, "body": {"type": "task.succeeded", "data": {}}});
    let request = fleet.anonymous(Method::POST, "/worker/v1/groups/entries");
    let request = request
        .bearer_auth(&fleet.worker_token)
        .header(PROCESS_HEADER, Uuid::nil().to_string());
    let reply = Reply::to(request.json(&json!([{"fence": fence, "entries": [forged]}]))).await;
    assert_contains(reply.json["detail"].as_str().unwrap(), "plain calls");
    assert_eq!(
        types(&fleet.events(task).await),
        ["task.queued", "task.started"]
    );
}

#[tokio::test]
async fn events_that_ride_with_a_refused_intent_or_a_release_are_kept_once() {
    let fleet = Fleet::start().await;
    let puppet = Puppet::new(&fleet);
    puppet.attach("desk", json!({})).await;
    let (task, next) = (
        fleet.submit_idle(json!({})).await,
        fleet.submit_idle(json!({})).await,
    );
    let fence = puppet.take("desk").await.fence;
    let control = async |verb: &str| {
        fleet
            .post(&format!("/v1/tasks/{task}/{verb}"), Value::Null)
            .await
    };

    control("pause").await.success();
    let data = json!({"step": 1, "phase": "main", "action": {"action": "hide_keyboard"}, "purpose": "p", "sends_input": true});
    let entries =
        json!({"earlier": [detour(1)], "seq": 2, "body": {"type": "step.intent", "data": data}});
    let refused = puppet
        .api
        .record(fence, &from_value(entries).unwrap())
        .await;
    assert_eq!(refused.unwrap_err().code(), Some("not_now"));
    control("resume").await.success();

    let release = json!({"outcome": {"outcome": "succeeded"}, "entries": [detour(1), detour(3)]});
    puppet
        .api
        .release(fence, &from_value(release).unwrap(), None)
        .await
        .unwrap();
    assert_eq!(
        types(&fleet.events(task).await)[2..],
        [
            "task.paused",
            "task.detour",
            "task.resumed",
            "task.detour",
            "task.succeeded"
        ]
    );

    let (job, last) = (
        puppet.take("desk").await,
        fleet.submit_idle(json!({})).await,
    );
    let release = json!({"outcome": {"outcome": "succeeded"}, "entries": [detour(1), detour(2)]});
    puppet
        .api
        .release(job.fence, &from_value(release).unwrap(), None)
        .await
        .unwrap();
    assert_eq!(
        types(&fleet.events(next).await)[2..],
        ["task.detour", "task.detour", "task.succeeded"]
    );
    assert_eq!(puppet.finish_next("desk").await, last);
}

#[tokio::test]
async fn a_task_that_a_release_has_claimed_runs_once_though_the_reply_is_lost() {
    let (fleet, (lose, mut lost)) = (Fleet::start().await, mpsc::unbounded_channel());
    let (api, http) = (
        fleet.url.clone(),
        reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .build()
            .unwrap(),
    );
    let has_lost = Arc::new(AtomicBool::new(false));
    let pass_on = async move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| {
        let request = http.request(method, format!("{api}{uri}"));
        let reply = request.headers(headers).body(body).send().await.unwrap();
        if uri.path().ends_with("/successes") && !has_lost.swap(true, Ordering::Relaxed) {
            lose.send(reply.json::<Value>().await.unwrap()).unwrap();
            return (StatusCode::BAD_GATEWAY, Body::empty());
        }
        (reply.status(), Body::from_stream(reply.bytes_stream()))
    };
    let lossy = serve(Router::new().fallback(pass_on)).await;
    let rig = Rig::beside(
        fleet,
        Route::Adb,
        Route::Adb.spec(),
        &[("TAPFLEET_URL", &lossy)],
    )
    .await;

    let fleet = &rig.fleet;
    fleet
        .post("/v1/devices/device/drain", Value::Null)
        .await
        .success();
    let tasks = [
        fleet.script("[launch_app: notes]").await,
        fleet.script("[launch_app: shop]").await,
    ];
    fleet
        .post("/v1/devices/device/resume", Value::Null)
        .await
        .success();
    for task in tasks {
        fleet.succeeded(task).await;
    }
    assert_eq!(
        lost.recv().await.unwrap()[0]["run"][0]["task"],
        json!(tasks[1])
    );
    assert_eq!(
        fleet.journal(tasks[1], "task.requeued").await,
        [Value::Null; 0]
    );
    let launches = rig
        .take_record()
        .into_iter()
        .filter(|it| matches!(it, Record::Launched(_)));
    assert_eq!(launches.count(), 2);
}

#[tokio::test]
async fn a_claim_that_is_sent_again_gets_a_whole_lease_and_its_tasks_whole_time() {
    let fleet = Fleet::with(&[("TAPFLEET_LEASE_S", "600")]).await;
    let puppet = Puppet::new(&fleet);
    puppet.attach("desk", json!({})).await;
    fleet.submit_idle(json!({"timeout_s": 600})).await;
    let job = puppet.take("desk").await;
    fleet
        .sql("update leases set expires_at = now() + '200 s'; update tasks set deadline = now() + '200 s'")
        .await;

    puppet.claim("desk", job.fence).await.unwrap();
    let whole =
        "select count(*) from leases, tasks where least(expires_at, deadline) > now() + '400 s'";
    assert_eq!(number(&fleet, whole).await, 1);
}

#[tokio::test]
async fn retention_drops_a_whole_partition_and_moves_out_the_tasks_that_it_keeps() {
    let fleet = Fleet::start().await;
    // As if the fleet had run for a day in 2020, and had been down ever since.
    let day = "first_id_at('2020-01-01')) to (first_id_at('2020-01-02')";
    let (gone, kept): (Uuid, Uuid) = (
        uuid::uuid!("016f6000-0000-7000-8000-000000000001"),
        uuid::uuid!("016f6000-0000-7000-8000-000000000002"),
    );
    fleet
        .sql(&format!(
            "drop table events_first; create table events_old partition of events for values from ({day});
             update event_partitions set name = 'events_old', starts_at = '2020-01-01', ends_at = '2020-01-02';
             insert into tasks (id, token_id, request, status, priority, eligible_at, finished_at)
             select task, (select id from tokens limit 1), '{{}}', 'cancelled', 0, now(), at
             from (values ('{gone}'::uuid, '2020-01-01'::timestamptz), ('{kept}', now())) ended (task, at);
             insert into events (task_id, seq, attempt, actor, body)
             select id, 1, 1, 'admin', '{{\"type\": \"task.cancelled\", \"data\": {{}}}}' from tasks"
        ))
        .await;
    let in_the_gap = fleet.submit_idle(json!({})).await;

    let _replica = fleet
        .replica_with(&[("TAPFLEET_RETENTION_DAYS", "30")])
        .await;
    let old = "select count(*) from pg_tables where tablename = 'events_old'";
    let next = "select count(*) from event_partitions p join pg_inherits on inhrelid = to_regclass(p.name) where ends_at > now()";
    until("the partitions", async || {
        (number(&fleet, old).await == 0 && number(&fleet, next).await == 1).then_some(())
    })
    .await;
    assert_eq!(number(&fleet, "select count(*) from events").await, 2);
    assert_eq!(types(&fleet.events(kept).await), ["task.cancelled"]);
    assert_eq!(types(&fleet.events(in_the_gap).await), ["task.queued"]);
    let logged = fleet.get(&format!("/v1/audit?subject={kept}")).await.json;
    assert_eq!(logged["items"].as_array().unwrap().len(), 1);
}

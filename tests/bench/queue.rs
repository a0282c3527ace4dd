//! How soon a task starts, and how many end in a second.

use std::time::{Duration, Instant};

use futures::StreamExt;
use serde_json::{Value, json};
use tapfleet_local::{Redis, Service};

use crate::{
    dummy,
    figures::{Times, ms, show},
    peers,
    support::{Fleet, Home, until},
    usage,
};

const DISPATCHED: usize = 300;
/// Between the end of one job and the next, so that each finds its worker idle.
const GAP: Duration = Duration::from_millis(10);
/// Of submitters, and of devices or a peer's slots.
pub const AT_ONCE: usize = 20;

/// Without the limits that keep one token from flooding a fleet.
pub async fn open_fleet() -> Fleet {
    Fleet::with_own_postgres(&[
        ("TAPFLEET_LIMITS_REQUESTS_PER_S", "1000000"),
        ("TAPFLEET_LIMITS_QUEUED_TASKS", "10000000"),
    ])
    .await
}

/// Like a peer's job, its one step does nothing. Its intent and its result are journalled all the same.
pub fn one_step(mut fields: Value) -> Value {
    fields["steps"] = json!([{"action": "remember", "note": "nothing"}]);
    fields
}

/// From before each POST until the worker has its committed claim.
pub async fn dispatch_times(
    fleet: &Fleet,
    workers: &[Service],
    request: impl Fn(usize) -> Value,
) -> Times {
    let mut sent = Vec::new();
    for index in 0..DISPATCHED {
        sent.push(dummy::now());
        let id = fleet.submit(request(index)).await;
        tokio::time::sleep(GAP).await;
        fleet.succeeded(id).await;
        tokio::time::sleep(GAP).await;
    }
    let mut began = Vec::from_iter(workers.iter().flat_map(dummy::beginnings));
    began.sort();
    began[began.len() - DISPATCHED..]
        .iter()
        .zip(sent)
        .map(|(began, sent)| ms(*began - sent))
        .collect()
}

pub async fn dispatch() {
    let ours = {
        let fleet = open_fleet().await;
        dispatch_times(&fleet, &[dummy::start(&fleet, 1, true).await], |_| {
            one_step(json!({}))
        })
        .await
    };
    ours.show("Tapfleet");
    let [bullmq, temporal] = of_peers::<Vec<f64>>("dispatch", [DISPATCHED, 100]).await;
    Times::from_iter(bullmq).show_against("BullMQ", &ours);
    Times::from_iter(temporal).show_against("Temporal's dev server", &ours);
}

/// Submits this many, and returns when the fleet has no work left.
pub async fn run_through(fleet: &Fleet, count: usize) {
    futures::stream::iter(0..count)
        .for_each_concurrent(AT_ONCE, async |_| {
            fleet.submit(one_step(json!({}))).await;
        })
        .await;
    for status in ["queued", "running"] {
        let path = format!("/v1/tasks?status={status}&limit=1");
        until("the last task", async || {
            (fleet.get(&path).await.json["items"] == json!([])).then_some(())
        })
        .await;
    }
}

pub async fn count(fleet: &Fleet, query: &'static str) -> i64 {
    sqlx::query_scalar(query)
        .fetch_one(&mut fleet.database().await)
        .await
        .unwrap()
}

pub async fn throughput() {
    const TASKS: usize = 5_000;
    let ours = {
        let fleet = open_fleet().await;
        let (worker, began) = (dummy::start(&fleet, AT_ONCE, false).await, Instant::now());
        let services = [fleet.postgres(), &fleet.api, &worker, &fleet.redis.service];
        let [postgres, api, worker, redis] =
            usage::cpu_during(services, run_through(&fleet, TASKS))
                .await
                .map(|cpu| ms(cpu) / TASKS as f64);
        let rate = TASKS as f64 / began.elapsed().as_secs_f64();
        assert_eq!(
            count(
                &fleet,
                "select count(*) from tasks where status = 'succeeded'"
            )
            .await,
            TASKS as i64
        );
        show("Tapfleet", format!("{rate:.0} a second"));
        show(
            "  its CPU time a task",
            format!(
                "Postgres {postgres:.2}, API {api:.2}, worker {worker:.2}, Redis {redis:.2} ms"
            ),
        );
        rate
    };
    for (name, rate) in ["BullMQ", "Temporal's dev server"]
        .iter()
        .zip(of_peers::<f64>("throughput", [TASKS * 4, 400]).await)
    {
        show(
            name,
            format!("{rate:.0} a second; Tapfleet does {:.2}x that", ours / rate),
        );
    }
}

/// BullMQ's figures, and then Temporal's.
async fn of_peers<T: serde::de::DeserializeOwned>(
    benchmark: &str,
    [jobs, workflows]: [usize; 2],
) -> [T; 2] {
    let home = Home::new();
    let run = async |script: &str, address: &str, count: usize| {
        let _worker = peers::worker(&home, script, address).await;
        peers::figures(
            &home,
            peers::script(&home, script, &[benchmark, address, &count.to_string()]),
        )
        .await
    };
    let bullmq = {
        let redis = Redis::start(home.path(), Fleet::PASSWORD, None)
            .await
            .unwrap();
        run("bullmq.cjs", &redis.url, jobs).await
    };
    let (mut server, address) = peers::temporal(&home).await;
    let temporal = run("temporal.py", &address, workflows).await;
    server.stop().await;
    [bullmq, temporal]
}

//! One replica with a large fleet, and many listeners.

use std::time::{Duration, Instant};

use futures::{StreamExt, future::join_all};
use reqwest::Method;
use serde_json::json;
use tapfleet_local::Service;

use crate::{
    dummy,
    figures::{Times, show},
    queue::{AT_ONCE, count, dispatch_times, one_step, open_fleet},
    support::{Fleet, Listener, until},
    usage::{cpu_during, resident_kib},
};

const DEVICES: usize = 20_000;
const LISTENERS: usize = 1_000;
/// Two leases, and two self-checks of each device.
const WATCHED: Duration = Duration::from_secs(30);

pub async fn twenty_thousand_devices() {
    let (small, lone_kib) = {
        let fleet = open_fleet().await;
        let worker = dummy::start(&fleet, 1, true).await;
        let kib = resident_kib(&worker);
        (matching_times(&fleet, &[worker], 1).await, kib)
    };
    let (fleet, began) = (open_fleet().await, Instant::now());
    // Each device is an open file, and some machines allow a process only 20,000.
    let half = |numbers| dummy::start_numbered(&fleet, numbers, true);
    let workers = [half(0..DEVICES / 2).await, half(DEVICES / 2..DEVICES).await];
    show(
        "attaching 20,000 devices",
        format!("{:.1} s", began.elapsed().as_secs_f64()),
    );
    let a_device = || {
        format!(
            "{:.1} KiB",
            workers
                .iter()
                .map(|it| resident_kib(it) - lone_kib)
                .sum::<f64>()
                / DEVICES as f64
        )
    };

    let later = one_step(json!({"not_before": "2999-01-01T00:00:00Z"}));
    let mut listeners = Vec::new();
    for _ in 0..LISTENERS {
        let path = format!(
            "/v1/tasks/{}/events/stream",
            fleet.submit(later.clone()).await
        );
        listeners.push(Listener::to(fleet.request(Method::GET, &path)).await);
    }
    join_all(listeners.iter_mut().map(Listener::next)).await;
    watch("idle, with 1,000 listeners", &fleet, &workers).await;
    show("  the worker's memory an idle device", a_device());

    let large = matching_times(&fleet, &workers, DEVICES).await;
    for (what, (small, large)) in ["any device", "a named one"]
        .iter()
        .zip(small.iter().zip(&large))
    {
        small.show(&format!("dispatch to {what}, with 1 idle"));
        large.show_against("  with 20,000 idle", small);
    }

    let hold = json!({"steps": [{"action": "wait", "duration_ms": 600_000}]});
    futures::stream::iter(1..DEVICES)
        .for_each_concurrent(AT_ONCE, async |_| {
            fleet.submit(hold.clone()).await;
        })
        .await;
    let running = async || {
        count(
            &fleet,
            "select count(*) from tasks where status = 'running'",
        )
        .await
            == DEVICES as i64 - 1
    };
    until("every task to start", async || {
        running().await.then_some(())
    })
    .await;
    watch("with 19,999 devices busy", &fleet, &workers).await;
    show("  the worker's memory a busy device", a_device());
    dispatch_times(&fleet, &workers, |_| one_step(json!({})))
        .await
        .show_against("dispatch to the one that is idle", &small[0]);
    let lost =
        "select count(*) from events where body->>'type' in ('task.requeued', 'task.failed')";
    show("leases lost", count(&fleet, lost).await);
}

/// To any device, and to one that is named.
async fn matching_times(fleet: &Fleet, workers: &[Service], devices: usize) -> [Times; 2] {
    let last = dummy::name(devices - 1);
    [
        dispatch_times(fleet, workers, |_| one_step(json!({}))).await,
        dispatch_times(fleet, workers, |_| one_step(json!({"device": last}))).await,
    ]
}

async fn watch(what: &str, fleet: &Fleet, [first, second]: &[Service; 2]) {
    let used = cpu_during(
        [&fleet.api, fleet.postgres(), first, second],
        tokio::time::sleep(WATCHED),
    )
    .await;
    let [api, postgres, first, second] = used.map(|cpu| cpu.div_duration_f64(WATCHED) * 100.0);
    show(
        what,
        format!(
            "API {api:.1}%, Postgres {postgres:.1}%, workers {:.1}% of a core",
            first + second
        ),
    );
    show(
        "  the API's memory",
        format!("{:.0} MiB", resident_kib(&fleet.api) / 1024.0),
    );
}

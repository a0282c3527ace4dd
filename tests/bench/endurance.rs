//! Whether anything grows with time.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::{
    dummy,
    figures::{Times, show},
    queue::{AT_ONCE, count, open_fleet, run_through},
    steps::step_times,
    usage::resident_kib,
};

const ROUND: usize = 1_000;

pub async fn long_script() {
    let fleet = open_fleet().await;
    let _worker = dummy::start(&fleet, 1, false).await;
    let taps = (0..1_000)
        .map(|index| json!({"action": "tap", "target": {"x": 8 + index % 2 * 48, "y": 32}}));
    let times = step_times(&fleet, json!({"steps": Vec::from_iter(taps)})).await;
    let first = Times::from_iter(times[..100].to_vec());
    first.show("the first 100 of 1,000 taps");
    Times::from_iter(times[times.len() - 100..].to_vec()).show_against("the last 100", &first);
}

pub async fn ten_minutes() {
    let fleet = open_fleet().await;
    let (worker, began) = (dummy::start(&fleet, AT_ONCE, false).await, Instant::now());
    for minute in [2, 4, 6, 8, 10] {
        let (lap, mut tasks) = (Instant::now(), 0);
        while began.elapsed() < Duration::from_mins(minute) {
            run_through(&fleet, ROUND).await;
            tasks += ROUND;
        }
        let [api, worker] = [&fleet.api, &worker].map(|service| resident_kib(service) / 1024.0);
        let rate = tasks as f64 / lap.elapsed().as_secs_f64();
        show(
            &format!("after {minute} minutes"),
            format!("API {api:.1} MiB, worker {worker:.1} MiB, {rate:.0} tasks a second"),
        );
    }
    show(
        "tasks that did not succeed",
        count(
            &fleet,
            "select count(*) from tasks where status <> 'succeeded'",
        )
        .await,
    );
}

//! Tapfleet beside its peers, each in turn on this machine and on loopback. docs/performance.md has the method.
//!
//! `make bench` runs every benchmark, and `make bench ONLY='dispatch steps'` some.

#![allow(clippy::unwrap_used, clippy::print_stderr, clippy::print_stdout)]

mod console;
mod dummy;
mod endurance;
mod fairness;
mod figures;
mod forms;
mod matching;
mod ocr;
mod peers;
mod phones;
mod queue;
mod scale;
mod screen;
mod steps;
mod suite;
#[allow(dead_code, unused_imports)]
#[path = "../e2e/support/mod.rs"]
mod support;
mod usage;

use futures::future::LocalBoxFuture;

type Benchmark = (&'static str, fn() -> LocalBoxFuture<'static, ()>);

const ALL: [Benchmark; 22] = [
    ("capture", || Box::pin(screen::capture())),
    ("screenshot", || Box::pin(screen::screenshot())),
    ("click", || Box::pin(screen::click())),
    ("fresh-desktop", || Box::pin(screen::fresh_desktop())),
    ("ocr", || Box::pin(ocr::on_real_applications())),
    ("dispatch", || Box::pin(queue::dispatch())),
    ("throughput", || Box::pin(queue::throughput())),
    ("steps", || Box::pin(steps::on_a_calculator())),
    ("web-steps", || Box::pin(steps::on_a_page())),
    ("stale", || Box::pin(steps::on_a_slow_page())),
    ("video", || Box::pin(steps::with_video())),
    ("wall", || Box::pin(console::wall())),
    ("live", || Box::pin(console::live_control())),
    ("table", || Box::pin(forms::long_table())),
    ("form", || Box::pin(forms::ten_fields())),
    ("phones", || Box::pin(phones::taps())),
    ("suite", || Box::pin(suite::two_hundred_flows())),
    ("matching", || Box::pin(matching::with_a_long_queue())),
    ("fairness", || Box::pin(fairness::behind_a_flood())),
    ("scale", || Box::pin(scale::twenty_thousand_devices())),
    ("long-script", || Box::pin(endurance::long_script())),
    ("soak", || Box::pin(endurance::ten_minutes())),
];

#[tokio::main]
async fn main() {
    tapfleet_local::allow_many_files();
    let asked: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    if let [role, first, past] = asked.as_slice()
        && role == dummy::ROLE
    {
        return dummy::work(first.parse().unwrap()..past.parse().unwrap()).await;
    }
    let names = ALL.map(|(name, _)| name);
    assert!(
        asked.iter().all(|name| names.contains(&name.as_str())),
        "the benchmarks are {}",
        names.join(", ")
    );
    for (name, run) in ALL
        .iter()
        .filter(|(name, _)| asked.is_empty() || asked.iter().any(|it| it == name))
    {
        println!("{name}");
        run().await;
    }
}

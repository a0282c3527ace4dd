//! A long table that is read, and a form that is filled in, in Chromium.

use crate::{figures::Times, support::Browser};

const RUNS: usize = 5;
const FORM: &str = "
    - set: { target: Customer, value: Müller & Söhne }
    - set: { target: Invoice, value: I-0001 }
    - set: { target: Country, value: Land 1 }
    - set: { target: Due, value: 2027-03-15 }
    - set: { target: At, value: '14:05' }
    - set: { target: Amount, value: '1200.50' }
    - set: { target: Paid, value: true }
    - set: { target: Ship, value: Sea }
    - set: { target: Level, value: 37 }
    - set: { target: Notes, value: Leave at the gate }
";

/// The steps' own time, each run on a page that has just been opened.
async fn time(browser: Browser, what: &str, query: &str, ready: &str, script: &str) {
    let (fleet, mut times) = (&browser.fleet, Vec::new());
    for _ in 0..RUNS {
        fleet
            .play(&format!(
                "[open_url: '{}/{query}', {ready}]",
                browser.site.url
            ))
            .await;
        let id = fleet.script(script).await;
        fleet.succeeded(id).await;
        let results = fleet.journal(id, "step.result").await;
        times.push(
            results
                .iter()
                .map(|result| result["timings"]["total_ms"].as_f64().unwrap())
                .sum(),
        );
    }
    Times::from_iter(times).show(what);
    browser.close().await;
}

pub async fn long_table() {
    let browser = Browser::showing(include_str!("../e2e/pages/tables.html"), "Tables").await;
    let read = "- read: { id: data, into: rows }";
    time(
        browser,
        "a table of 1,000 rows and 5 columns",
        "?plain=1000",
        "wait_for: Name 0",
        read,
    )
    .await;
}

pub async fn ten_fields() {
    let browser = Browser::showing(include_str!("../e2e/pages/order.html"), "Orders").await;
    let ready = "wait_for: Orders, wait_for: { text: Loading, visible: false }";
    time(browser, "a form of 10 fields", "", ready, FORM).await;
}

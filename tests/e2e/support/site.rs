//! A page in real Chromium, which reports what was done to it.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    response::Html,
    routing::{get, post},
};
use serde_json::json;

use super::{Home, serve, until};

const CHROMIUM_FLAGS: [&str; 12] = [
    "--force-renderer-accessibility",
    "--kiosk",
    "--test-type",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-features=Translate",
    "--password-store=basic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

pub struct Site {
    url: String,
    reports: Arc<Mutex<Vec<String>>>,
}

impl Site {
    pub async fn serving(page: &'static str) -> Self {
        let reports = Arc::<Mutex<Vec<String>>>::default();
        let heard = reports.clone();
        let report = move |text: String| async move { heard.lock().unwrap().push(text) };
        Self { url: serve(Router::new().route("/", get(Html(page))).route("/report", post(report))).await, reports }
    }

    /// A settings file in which the application `browser` shows the page.
    pub fn settings(&self, home: &Home) -> String {
        let own = [format!("--app={}", self.url), format!("--user-data-dir={}/chromium", home.path().display())];
        let as_root = rustix::process::geteuid().is_root().then_some("--no-sandbox");
        let args: Vec<String> = CHROMIUM_FLAGS.into_iter().chain(as_root).map(String::from).chain(own).collect();
        home.write("browser.toml", format!("apps.browser = {{ path = 'chromium', args = {} }}", json!(args)))
    }

    /// The page's reports, once there are `count`.
    pub async fn reports(&self, count: usize) -> Vec<String> {
        let look = async || Some(self.reports.lock().unwrap().clone()).filter(|reports| reports.len() >= count);
        until("the page's reports", look).await
    }
}

//! Every view under axe-core, in light and dark, wide and at a phone's width.
//!
//! If `TAPFLEET_TEST_PICTURES` names a folder, a screenshot of each goes there.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::json;

use super::control::centre_of;
use crate::support::{Chromium, Fleet, Rig, Route, Video, tools};

const FAULTS: &str = "const { violations } = await axe.run({ preload: false, resultTypes: ['violations'] });
    const faults = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact))
        .map(({ id, nodes: [first] }) => `${id}: ${first.html} ${first.failureSummary}`);
    const { scrollWidth, clientWidth } = document.documentElement;
    return scrollWidth > clientWidth ? [...faults, `it is ${scrollWidth} wide in a window of ${clientWidth}`] : faults";

struct Checker {
    browser: Chromium,
    faults: Vec<String>,
}

impl Checker {
    async fn start(fleet: &Fleet) -> Self {
        let browser = Chromium::start(fleet).await;
        browser.open("/").await;
        let axe = std::fs::read_to_string(tools().join("node_modules/axe-core/axe.min.js"));
        browser.run(&axe.unwrap()).await;
        Self {
            browser,
            faults: Vec::new(),
        }
    }

    async fn sign_in(&self, fleet: &Fleet) {
        let link = fleet.client.create_sign_in_link().await.unwrap();
        self.browser.open(&link.path).await;
        self.browser.sees("Sign out").await;
    }

    async fn visit(&mut self, name: &str, view: &str, text: &str) {
        self.browser.open(&format!("/#/{view}")).await;
        self.check(name, text).await;
    }

    /// The view as it is, once it shows `text`.
    async fn check(&mut self, name: &str, text: &str) {
        let browser = &self.browser;
        browser.sees(text).await;
        // A button that has just moved is dimmed for a moment.
        browser
            .holds("!document.querySelector('[data-moved], [aria-busy], .loading')")
            .await;
        for (theme, width) in [("dark", 380), ("light", 1280)] {
            let window =
                json!({"width": width, "height": 1000, "deviceScaleFactor": 1, "mobile": false});
            browser
                .devtools("Emulation.setDeviceMetricsOverride", window)
                .await;
            browser
                .run(&format!(
                    "document.documentElement.dataset.theme = '{theme}'"
                ))
                .await;
            let found = browser
                .run(&format!("return (async () => {{ {FAULTS} }})()"))
                .await;
            let found = found.as_array().unwrap().iter();
            self.faults
                .extend(found.map(|fault| format!("{name}, {theme}: {fault}")));

            if let Some(folder) = std::env::var_os("TAPFLEET_TEST_PICTURES") {
                let picture = browser.devtools("Page.captureScreenshot", json!({})).await;
                let path = std::path::Path::new(&folder).join(format!("{name}-{theme}.png"));
                std::fs::write(
                    path,
                    STANDARD.decode(picture["data"].as_str().unwrap()).unwrap(),
                )
                .unwrap();
            }
        }
    }

    async fn finish(self) {
        assert!(self.faults.is_empty(), "{:#?}", self.faults);
        self.browser.close().await;
    }
}

#[tokio::test]
async fn the_views_of_an_empty_fleet_say_what_to_do_and_have_no_serious_fault() {
    let fleet = Fleet::start().await;
    let mut checker = Checker::start(&fleet).await;
    checker.check("sign-in", "No token at hand?").await;
    checker.sign_in(&fleet).await;
    for (name, view, text) in [
        ("no-fleet", "", "No devices yet"),
        ("no-tasks", "tasks", "No tasks yet"),
        ("no-flows", "flows", "No saved flows"),
        ("no-device-to-edit-on", "flows/new", "No device is online"),
        ("no-suites", "suites", "No runs in this time"),
        ("no-recordings", "recordings", "No recordings yet"),
        ("not-found", "devices/absent", "Not found"),
        ("new-task", "new", "Which steps?"),
        ("new-schedule", "schedules?new", "Time zone"),
        ("new-model", "settings/models?new", "Base URL"),
        ("new-secret", "settings/secrets?new", "Only for the tokens"),
        ("new-token", "settings/tokens?new", "Days until"),
        ("new-webhook", "settings/webhooks?new", "task.failed"),
        ("teams", "settings/teams", "Spent this month"),
        ("new-team", "settings/teams?new", "Devices at once"),
        ("tokens", "settings/tokens", "Revoke"),
    ] {
        checker.visit(name, view, text).await;
    }

    // The check can fail.
    let planted = "document.querySelector('main').append(document.createElement('button'))";
    let known = checker.faults.len();
    checker.browser.run(planted).await;
    checker.check("planted", "Revoke").await;
    assert!(
        checker
            .faults
            .split_off(known)
            .concat()
            .contains("button-name")
    );
    checker.finish().await;
}

#[tokio::test]
async fn the_views_of_a_fleet_at_work_have_no_serious_fault() {
    let fleet = Fleet::with(&[("TAPFLEET_WEBHOOK_NETWORKS", "127.0.0.1/32")]).await;
    let rig = Rig::beside(fleet, Route::Adb, Route::Adb.spec(), &[]).await;
    let (fleet, receiver) = (&rig.fleet, crate::support::Receiver::start().await);
    let hook = json!({"name": "chat", "url": receiver.url, "events": ["task.failed"]});
    fleet.post("/v1/webhooks", hook).await.success();
    let model = json!({"model": "any", "base_url": "http://127.0.0.1:1/v1"});
    fleet.put("/v1/models/eyes", model).await.success();
    let failed = fleet
        .script("{ name: Dark theme, steps: [launch_app: settings, tap: Display, assert: Dark theme, tap: Dark thme] }")
        .await;
    fleet.failed(failed, "step_failed").await;
    let tasks =
        json!([{"name": "Open notes", "steps": [{"action": "launch_app", "app": "notes"}]}]);
    let batch = json!({"name": "nightly", "tasks": tasks});
    fleet
        .put(
            "/v1/schedules/nightly",
            json!({"cron": "0 0 1 1 *", "batch": batch}),
        )
        .await
        .success();
    let batch = fleet.post("/v1/batches", batch).await.success();
    let batch = format!("batches/{}", batch["id"].as_str().unwrap());
    fleet.get(&format!("/v1/{batch}?wait_s=60")).await.success();
    let waiting = fleet
        .script("- ask_human: { question: Order number?, into: order }")
        .await;
    Video::state(fleet, failed).await;
    fleet
        .put("/v1/secrets/pin", json!({"value": "open sesame"}))
        .await
        .success();

    let mut checker = Checker::start(fleet).await;
    checker.sign_in(fleet).await;
    for (name, view, text) in [
        ("fleet", "", "simulated android"),
        ("device", "devices/device", "Open notes"),
        ("tasks", "tasks", "Open notes"),
        (
            "failed-task",
            &format!("tasks/{failed}"),
            "Download the video",
        ),
        ("waiting-task", &format!("tasks/{waiting}"), "It needs you"),
        ("inbox", "inbox", "Order number?"),
        ("batches", "batches", "nightly"),
        ("batch", &batch, "JUnit"),
        ("suites", "suites", "Failures by cause"),
        ("schedules", "schedules", "Pause"),
        ("schedule", "schedules/nightly", "Its batches"),
        ("statistics", "stats", "Queue depth"),
        ("audit", "audit", "task.failed"),
        ("models", "settings/models", "eyes"),
        ("devices", "settings/devices", "Humanizing"),
        (
            "device-settings",
            "settings/devices?edit=device",
            "Tap radius",
        ),
        ("secrets", "settings/secrets", "where a task starts"),
        ("webhooks", "settings/webhooks", "chat"),
        ("deliveries", "settings/webhooks/chat", "Attempts"),
    ] {
        checker.visit(name, view, text).await;
    }

    fleet.cancel(waiting).await;
    checker.browser.open(&format!("/#/tasks/{failed}")).await;
    checker.browser.click("Open in the editor").await;
    checker.browser.click("Reserve").await;
    checker.browser.click("Run from the start").await;
    checker.browser.sees("Use this").await;
    checker
        .browser
        .hover(centre_of(fleet, "Dark theme").await)
        .await;
    checker.check("editor", "Use this").await;
    checker
        .browser
        .fill("Task file", "- launch_app: settings\n- s")
        .await;
    checker.check("completion", "scroll_to").await;
    checker.browser.click("Save").await;
    checker.visit("flows", "flows", "Saved by").await;

    checker.browser.open("/#/devices/device").await;
    checker.browser.click("Reserve and control").await;
    checker.browser.click("Inspect elements").await;
    checker.browser.on_picture(&[]).await;
    checker.check("control", "Pick one here").await;
    checker.finish().await;
}

#[tokio::test]
async fn a_task_is_submitted_and_its_steps_are_looked_at_by_keyboard_alone() {
    const TAB: &str = "\u{e004}";
    let rig = Rig::on(Route::Wda).await;
    let browser = Chromium::signed_in(&rig.fleet).await;
    let tab_to = async |wanted: &str| {
        let focused = "const it = document.activeElement; return (it.labels?.[0] ?? it).innerText";
        for _ in 0..80 {
            browser.press(TAB).await;
            if browser.run(focused).await == wanted {
                return;
            }
        }
        panic!("Tab never came to {wanted}");
    };
    tab_to("New task").await;
    browser.press("\u{e007}").await;
    browser.sees("Which steps?").await;
    tab_to("Which steps?").await;
    browser.press("[launch_app: settings, tap: Display]").await;
    tab_to("Run").await;
    browser.press("\u{e007}").await;
    browser.sees("Make a video").await;
    tab_to("Tap \"Display\"").await;
    browser.press(" ").await;
    browser
        .holds("document.querySelector('.playback img')?.alt == 'The screen at step 2'")
        .await;
    browser.close().await;
}

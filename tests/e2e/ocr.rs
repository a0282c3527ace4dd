//! Screens that are worked by their pixels: real applications without a tree, a page's canvas, and a phone's game.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{
    secrets::{MARKER, everything, is_masked},
    support::{Browser, Fleet, Rig, Route, StandInModel, Turn::Call, assert_contains, example},
};

const DRAWN: &str = include_str!("pages/drawn.html");
const BY_OCR: &str = "OCR read it from the screenshot";

async fn elements(fleet: &Fleet) -> Vec<Value> {
    let list = fleet.get("/v1/devices/device/elements").await.success();
    list["items"].as_array().unwrap().clone()
}

#[tokio::test]
async fn the_calculator_example_passes_with_its_tree_hidden() {
    let fleet = Fleet::start().await;
    let desktop = fleet.home.desktop().await;
    let mut worker = fleet.command(&["worker", &format!("--device=device={}", desktop.url())]);
    let app = "apps.calculator = { path = 'galculator', env = { NO_AT_BRIDGE = '1' } }";
    worker.env("TAPFLEET_CONFIG", fleet.home.write("worker.toml", app));
    worker.env("TAPFLEET_TOKEN", &fleet.worker_token);
    worker.env("TAPFLEET_DRAIN_S", "0");
    let _worker = fleet.start_worker(worker).await;

    let id = fleet
        .script(&std::fs::read_to_string(example("calculator.yaml")).unwrap())
        .await;
    assert_eq!(fleet.succeeded(id).await["output"]["answer"], "42");
    let results = fleet.journal(id, "step.result").await;
    for result in &results[1..7] {
        assert_eq!(result["notes"][0], BY_OCR, "{result}");
    }

    let keys = "1 2 3 + 4 5 . 8 - 9 0 / 2 =".split(' ');
    let taps: String = keys.map(|key| format!("tap: '{key}', ")).collect();
    let sum = format!("[launch_app: calculator, {taps}read: {{ role: textbox, into: sum }}]");
    assert_eq!(fleet.output(&sum).await["sum"], "123.8");
    let listed = elements(&fleet).await;
    assert!(listed.len() > 20 && listed.iter().all(|it| it["from_pixels"] == true));
}

#[tokio::test]
async fn a_canvas_is_worked_by_whole_labels_and_doubt_passes_nothing() {
    let browser = Browser::showing(DRAWN, "Invoices").await;
    let fleet = &browser.fleet;
    let steps =
        "[tap: Save, wait_for: Finished, tap: Save as, wait_for: { text: Working, visible: false },
        assert: Finished, tap: Don't allow, read: { role: text, right_of: Total, into: total }]";
    assert_eq!(fleet.output(steps).await["total"], "1,284.50");

    for (steps, why) in [
        ("tap: Allow", "no element matches"),
        (
            "assert: { text: Total, visible: false, timeout_ms: 0 }",
            "still shows",
        ),
        ("input_text: { target: Total, text: '1' }", "has no field"),
        (
            "tap: Smudge, assert: { text: '8,365.09', visible: false, timeout_ms: 0 }",
            "cannot be told",
        ),
        (
            "read: { role: text, below: Last payment, into: last }",
            "OCR is not sure",
        ),
        (
            "tap: Help, wait_for: Close, tap: Save",
            "no element matches",
        ),
    ] {
        assert_contains(
            fleet.refuse(&format!("[{steps}]"), "step_failed").await,
            why,
        );
    }
    assert_eq!(
        browser.site.reports(4).await,
        ["Save", "Save as", "Don't\nallow", "Smudge"]
    );
    browser.close().await;
}

#[tokio::test]
async fn a_secret_on_a_canvas_is_masked_and_a_model_is_held_by_a_drawn_word() {
    let model = StandInModel::start().await;
    let browser = Browser::with(DRAWN, "Invoices", &model.settings("gpt-6-sol")).await;
    let fleet = &browser.fleet;
    let stored = fleet.put("/v1/secrets/token", json!({"value": MARKER}));
    assert_eq!(stored.await.status, 204);
    fleet
        .play("{ secrets: [token], steps: [input_text: { target: Token, text: '{{secret.token}}' }] }")
        .await;
    let listed = elements(fleet).await;
    let saying = |text: &str| listed.iter().find(|it| it["text"] == text).expect(text);
    let screenshot = "/v1/devices/device/screenshot";
    assert!(is_masked(fleet, screenshot, saying("[secret token]")).await);
    assert!(!is_masked(fleet, screenshot, saying("Save as")).await);

    model.will([Call("tap", json!({"target": {"text": "Delete all"}}))]);
    let id = fleet.submit(json!({"goal": "Tidy up"})).await;
    assert_contains(
        fleet.question(id).await["text"].as_str().unwrap(),
        r#"button "Delete all" (read from pixels) says "delete""#,
    );
    fleet.cancel(id).await;
    fleet.ended(id).await;
    assert_contains(&model.prompts()[0], r#"textbox "[secret token]" ocr"#);
    let said = everything(fleet).await + &model.prompts().concat();
    assert!(!said.contains("Zebra") && !said.contains("77-mark"));
    browser.close().await;
}

#[tokio::test]
async fn a_phones_game_is_read_and_without_ocr_the_error_names_the_remedy() {
    let script = "[launch_app: canvas, tap: Play, assert: Score 1]";
    let mut rig = Rig::on(Route::Adb).await;
    assert_contains(rig.fleet.play(script).await, BY_OCR);
    assert_eq!(rig.phone().saved("Canvas", "hits"), "play\n");

    rig.stop_worker(Signal::TERM).await;
    let device = format!("--device=device={}", rig.url);
    let mut bare = rig.fleet.command(&["worker", &device]);
    bare.env("PATH", rig.fleet.home.path());
    bare.env("TAPFLEET_TOKEN", &rig.fleet.worker_token);
    let _bare = rig.fleet.start_worker(bare).await;
    assert_contains(
        rig.fleet
            .refuse("- assert: { text: Score 1, timeout_ms: 0 }", "step_failed")
            .await,
        "sudo apt install tesseract-ocr",
    );
    for (languages, expected) in [("eng", "ok"), ("eng,tlh", "lacks the language tlh")] {
        let mut doctor = rig.fleet.command(&["doctor", &device]);
        doctor.env("TAPFLEET_OCR_LANGUAGES", languages);
        let report = rig.fleet.home.finish(doctor).await.stdout;
        assert_contains(
            report.lines().find(|it| it.contains(" ocr ")).unwrap(),
            expected,
        );
    }
}

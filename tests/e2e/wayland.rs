//! Real applications on headless sway. The drivers' contract has a test for it too.

use serde_json::json;

use crate::support::{Fleet, Site, Sway, assert_contains, example, until};

const BY_OCR: &str = "OCR read it from the screenshot";

#[tokio::test]
async fn the_calculator_example_passes_on_the_sessions_own_screen_beside_another_window() {
    let (fleet, site) = tokio::join!(Fleet::start(), Site::serving(""));
    let mut sway = Sway::start(&fleet.home, "output HEADLESS-1 resolution 1280x800").await;
    let mut worker = fleet.browsing_worker("desktop://", &site, "--kiosk");
    sway.enter(&mut worker);
    let _worker = fleet.start_worker(worker).await;
    let calculator = std::fs::read_to_string(example("calculator.yaml")).unwrap();
    assert_eq!(fleet.output(&calculator).await["answer"], "42");

    let note = fleet.home.path().join("note.txt");
    let steps = json!([
        {"action": "launch_app", "app": "calculator"},
        {"action": "launch_app", "app": "editor"},
        {"action": "input_text", "text": "Привет, <b> & 日本"},
        {"action": "tap", "target": {"text": "File", "within": {"role": "window", "contains": {"text": "Document"}}}},
        {"action": "tap", "target": {"text": "Save As"}},
        {"action": "wait_for", "target": {"text": "Cancel"}},
        {"action": "input_text", "text": note, "clear": true},
        {"action": "tap", "target": {"text": "Save", "role": "button"}},
        {"action": "wait_for", "target": {"text": "Cancel"}, "visible": false},
        {"action": "tap", "target": {"text": "9"}},
        {"action": "assert", "target": {"role": "textbox", "text": "9"}},
    ]);
    let id = fleet.submit(json!({"steps": steps})).await;
    fleet.succeeded(id).await;
    assert_eq!(std::fs::read_to_string(note).unwrap(), "Привет, <b> & 日本");
    assert!(!json!(fleet.events(id).await).to_string().contains(BY_OCR));

    let by_menu = "[tap: { target: { role: textbox, text: Привет, match: contains }, button: right }, tap: Delete Line,
        input_text: Hej, assert: { role: textbox, text: Hej }]";
    fleet.play(by_menu).await;

    sway.service.stop().await;
    fleet.get("/v1/devices/device/screenshot").await;
    let device = fleet.device_becomes("device", "unhealthy").await;
    assert_contains(device["reason"].as_str().unwrap(), "compositor");
}

#[tokio::test]
async fn a_floating_page_on_a_scaled_output_gets_its_taps_and_a_paste_that_leaves_the_clipboard() {
    let (fleet, site) = tokio::join!(
        Fleet::start(),
        Site::serving(include_str!("pages/small.html"))
    );
    let outputs = "output HEADLESS-1 resolution 640x480 position 0 0
        output HEADLESS-2 resolution 1600x1200 position 640 0 scale 2
        for_window [title=.*] floating enable, move to output HEADLESS-2, resize set 700 500, move position 40 30";
    let sway = Sway::start(&fleet.home, outputs).await;
    let _worker = fleet
        .start_worker(fleet.browsing_worker(&sway.url(), &site, "--new-window"))
        .await;
    let second = &fleet.device("device").await["displays"][1];
    assert_eq!(
        [
            &second["label"],
            &second["scale"],
            &second["origin"]["x"],
            &second["size"]["width"]
        ],
        [&json!("HEADLESS-2"), &json!(2.0), &json!(640), &json!(1600)]
    );

    let mut copy = sway.command("wl-copy");
    copy.args(["--foreground", "--type", "image/png", "kept"]);
    let _owner = fleet.home.spawn("wl-copy", copy).await;
    let clipboard = async || {
        let mut paste = sway.command("wl-paste");
        paste.args(["--no-newline", "--type", "image/png"]);
        Some(fleet.home.finish(paste).await.stdout).filter(|it| !it.is_empty())
    };
    until("the clipboard to be filled", clipboard).await;

    let script = format!(
        "{{ display: 1, steps: [open_url: '{}', tap: Middle, set: {{ target: Letter, value: \"Dear\\nAnn\" }}, tap: Send] }}",
        site.url
    );
    fleet.play(&script).await;
    assert_eq!(site.reports(2).await, ["Middle", "Dear\nAnn"]);
    assert_eq!(clipboard().await.unwrap(), "kept");
    fleet.play("- terminate_app: browser").await;
}

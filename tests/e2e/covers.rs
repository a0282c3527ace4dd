//! Input lands on what was named or nowhere, judged by what the apps received.

use serde_json::json;
use tapfleet_sim::{Record, Spec};

use crate::support::{Browser, Fleet, Probe, Rig, Route, Turn, assert_contains};

const START: &str = "terminate_app: trips, launch_app: trips";

/// The taps that Trips has had since this was last asked.
fn taps(rig: &Rig, seen: &mut usize) -> Vec<String> {
    let all: Vec<String> = rig
        .phone()
        .saved("Trips", "taps")
        .lines()
        .map(String::from)
        .collect();
    all[std::mem::replace(seen, all.len())..].to_vec()
}

/// A part of every phone's contract.
pub async fn nothing_is_tapped_through_a_bar_a_sheet_or_the_keyboard(rig: &Rig) {
    let (fleet, mut seen) = (&rig.fleet, 0);
    // The first of these is under the floating button, and the second under the tab bar.
    let (first, second) = if rig.route.is_android() {
        ("Trip 13", "Trip 14")
    } else {
        ("Trip 10", "Trip 11")
    };
    fleet
        .play(&format!("[{START}, assert: Orders, tap: {first}, tap: {second}, scroll_to: Trip 27, tap: Trip 27]"))
        .await;
    assert_eq!(taps(rig, &mut seen), [first, second, "Trip 27"]);

    let under_sheet = fleet
        .refuse(&format!("[{START}, tap: New, tap: Account]"), "step_failed")
        .await;
    assert_contains(under_sheet, r#"is under the group with text "Plan a trip""#);
    assert_eq!(taps(rig, &mut seen), ["New"]);

    rig.take_record();
    let typing = "tap: Search, input_text: { target: City, text: Oslo }, tap: Oslo";
    let id = fleet
        .script(&format!("[{START}, {typing}, scroll: down, tap: Next]"))
        .await;
    fleet.succeeded(id).await;
    assert_eq!(taps(rig, &mut seen), ["Search", "Oslo", "Next"]);
    let typed: Vec<Record> = rig
        .take_record()
        .into_iter()
        .filter(|it| matches!(it, Record::Text(_)))
        .collect();
    assert_eq!(typed, [Record::Text("Oslo".into())], "a key was hit");
    assert_contains(
        json!(fleet.journal(id, "step.intent").await).to_string(),
        "the keyboard",
    );
}

#[tokio::test]
async fn an_older_android_has_the_same_covers_and_no_hint_for_content() {
    let rig = Rig::with(
        Route::Adb,
        Spec {
            api_level: 29,
            ..Route::Adb.spec()
        },
        &[],
    )
    .await;
    nothing_is_tapped_through_a_bar_a_sheet_or_the_keyboard(&rig).await;
    let reads = "read: { id: note, into: idle }, tap: Note, read: { id: note, into: focused }";
    let id = rig
        .fleet
        .script(&format!("[launch_app: notes, tap: Add note, {reads}]"))
        .await;
    assert_eq!(
        rig.fleet.succeeded(id).await["output"],
        json!({"idle": "", "focused": ""})
    );
}

#[tokio::test]
async fn a_models_numbered_target_is_found_again_after_it_is_scrolled_clear() {
    let (rig, model) = Rig::with_model("gpt-6-sol", &[]).await;
    model.will([
        Turn::Tap("Trip 14"),
        Turn::Call("done", json!({"success": true})),
    ]);
    rig.fleet
        .play(&format!("{{ goal: Open the trip, setup: [{START}] }}"))
        .await;
    assert_eq!(taps(&rig, &mut 0), ["Trip 14"]);
}

#[tokio::test]
async fn a_pages_header_and_overlay_get_no_click_and_a_near_match_none() {
    let page = Browser::showing(include_str!("pages/layers.html"), "Buy").await;
    let fleet = &page.fleet;
    let miss = fleet.refuse("- tap: Save", "step_failed").await;
    assert_contains(miss, r#"`match: contains` would take button "Save as…""#);
    let script = "
        - tap: Save as
        - tap: { role: checkbox }
        - input_text: { target: City, text: Oslo }
        - tap: Oslo
        - tap: Load
        - tap: Buy
        - scroll: { amount: 1 }
        - tap: Buy
        - scroll: { amount: 9 }
        - scroll_to: { target: Buy, direction: up, amount: 1 }
        - tap: Buy
        - tap: Block
    ";
    fleet.play(script).await;
    assert_contains(fleet.refuse("- tap: Buy", "step_failed").await, "is under");
    let expected = [
        "save_as", "gift", "oslo", "load", "buy", "buy", "buy", "block",
    ];
    assert_eq!(page.site.reports(expected.len()).await, expected);
    page.close().await;
}

#[tokio::test]
async fn what_a_box_cuts_off_is_tapped_on_the_part_that_shows() {
    let page = Browser::showing(include_str!("pages/boxes.html"), "First").await;
    let listed = page
        .fleet
        .get("/v1/devices/device/elements?filter=all")
        .await
        .json;
    let elements = || listed["items"].as_array().unwrap().iter();
    let second = elements().find(|it| it["id"] == "second").unwrap();
    assert_eq!(second["bounds"]["height"], 20);
    assert_eq!(elements().filter(|it| it["role"] == "window").count(), 1);

    let script = "
        - tap: Second
        - tap: Cut
        - tap: Floating
        - scroll_to: { target: Third, within: { id: scrolling }, amount: 1 }
        - tap: Third
        - tap: { role: textbox, text: Day }
    ";
    page.fleet.play(script).await;
    let expected = ["second", "cut", "floating", "third", "day"];
    assert_eq!(page.site.reports(expected.len()).await, expected);
    page.close().await;
}

#[tokio::test]
async fn a_tooltip_a_menu_or_a_modal_dialog_swallows_no_click() {
    let fleet = Fleet::start().await;
    let desktop = fleet.home.desktop().await;
    let _worker = fleet.worker(&[("desk", &desktop)]).await;
    let script = "[launch_app: calculator, move: MS, wait: 1500, tap: 9, tap: '*', tap: 8, tap: '=', \
                  read: { role: textbox, into: product }]";
    assert_eq!(
        fleet.succeeded(fleet.script(script).await).await["output"]["product"],
        "72"
    );

    assert_contains(
        fleet.refuse("[tap: File, tap: 5]", "step_failed").await,
        "is under an open menu",
    );
    fleet.play("[press_key: escape, tap: View, tap: Scientific Mode, assert: sin, terminate_app: calculator]").await;

    fleet
        .play("[launch_app: editor, tap: File, tap: Save As, wait_for: { role: dialog }]")
        .await;
    let behind = fleet
        .refuse("- tap: { text: Edit, role: menu }", "step_failed")
        .await;
    assert_contains(behind, "Save As");
    fleet
        .play("[tap: Cancel, wait_for: { role: dialog, visible: false }]")
        .await;

    let probe = Probe::on(&desktop);
    assert_contains(
        fleet
            .refuse("- tap: { text: Edit, role: menu }", "step_failed")
            .await,
        "under a pop-up window",
    );
    assert_eq!(probe.presses().await, []);
    fleet.play("- terminate_app: editor").await;
}

//! What goes wrong in looking at an Android phone over adb.

use rustix::process::Signal;
use tapfleet_sim::Fault;

use crate::support::{Rig, Route, assert_contains, until};

#[tokio::test]
async fn a_foldables_active_display_is_captured() {
    let rig = Rig::on(Route::Adb).await;
    rig.phone().inject(Fault::Foldable, 1);
    let picture =
        image::load_from_memory(&rig.fleet.get("/v1/devices/device/screenshot").await.bytes)
            .unwrap()
            .to_rgb8();
    assert!(picture.dimensions() == (720, 1600) && picture.get_pixel(360, 1500).0[0] > 200);
}

#[tokio::test]
async fn a_secure_screen_is_worked_from_its_tree_and_the_result_says_so() {
    let rig = Rig::on(Route::Adb).await;
    rig.phone().inject(Fault::BlackFrame, u32::MAX);
    rig.phone().inject(Fault::DirtyTree, u32::MAX);
    let notes = rig
        .fleet
        .play("[launch_app: lab, scroll_to: Row 25, tap: Row 25]")
        .await;
    assert_contains(notes, "the screenshot is black");
    assert_eq!(rig.phone().saved("Lab", "reports"), "Tap row_25\n");
}

#[tokio::test]
async fn a_phone_that_refuses_a_screenshot_stays_in_the_fleet_and_is_worked_from_its_tree() {
    for route in [Route::Adb, Route::AppiumAndroid] {
        let mut rig = Rig::on(route).await;
        rig.phone().inject(Fault::RefusedCapture, u32::MAX);
        rig.stop_worker(rustix::process::Signal::TERM).await;
        rig.start_worker_again().await;
        let id = rig
            .fleet
            .script("[launch_app: lab, scroll_to: Row 25, tap: Row 25]")
            .await;
        rig.fleet.succeeded(id).await;
        assert_eq!(rig.phone().saved("Lab", "reports"), "Tap row_25\n");
        assert_eq!(
            rig.fleet
                .get(&format!("/v1/tasks/{id}/artifacts"))
                .await
                .json["items"],
            serde_json::json!([])
        );
        let look = rig.fleet.get("/v1/devices/device/screenshot").await;
        assert_contains(look.json.to_string(), "refuses a screenshot");
    }
}

#[tokio::test]
async fn the_tree_of_an_unchanged_screen_is_read_once_and_again_after_a_surprise() {
    let rig = Rig::with(
        Route::Adb,
        Route::Adb.spec(),
        &[("TAPFLEET_CHECK_INTERVAL_S", "3600")],
    )
    .await;
    // This fault is harmless, and counts the dumps.
    let dumps = async |steps: &str| {
        rig.phone().inject(Fault::DirtyTree, 1_000);
        rig.fleet.play(steps).await;
        1_000 - rig.phone().pending(Fault::DirtyTree)
    };
    assert_eq!(
        dumps("[assert: Lab, wait: 400, assert: Notes, wait: 400, assert: Shop]").await,
        1
    );
    assert_eq!(
        dumps("[assert: Lab, { assert: { text: Absent, timeout_ms: 0 }, optional: true }, assert: Shop]").await,
        2
    );
}

#[tokio::test]
async fn a_capture_that_hangs_is_tried_again_and_is_then_the_devices_fault() {
    let settings = [
        ("TAPFLEET_DEVICE_TIMEOUT_S", "3"),
        ("TAPFLEET_CHECK_INTERVAL_S", "3600"),
    ];
    let rig = Rig::with(Route::Adb, Route::Adb.spec(), &settings).await;
    rig.phone().inject(Fault::HungCapture, 1);
    assert_eq!(
        rig.fleet.get("/v1/devices/device/screenshot").await.status,
        200
    );
    rig.phone().inject(Fault::HungCapture, 2);
    assert_eq!(
        rig.fleet
            .get("/v1/devices/device/screenshot")
            .await
            .problem(),
        (502, "device_error")
    );

    rig.phone().inject(Fault::HungCapture, 2);
    let id = rig.fleet.script("- tap: Lab").await;
    assert_contains(
        rig.fleet.event(id, "task.requeued").await["data"].to_string(),
        "did not answer a capture",
    );
    rig.fleet.succeeded(id).await;
}

#[tokio::test]
async fn a_dump_that_waited_in_vain_is_not_tried_again_and_an_old_one_is_never_used() {
    let rig = Rig::with(
        Route::Adb,
        Route::Adb.spec(),
        &[("TAPFLEET_CHECK_INTERVAL_S", "3600")],
    )
    .await;
    let old = r#"<hierarchy><node text="Old" bounds="[0,0][9,9]"/></hierarchy>"#;
    rig.phone()
        .system
        .files
        .insert("/data/local/tmp/tapfleet.xml".into(), old.into());
    rig.phone().inject(Fault::NeverIdle, 2);
    let listed = rig.fleet.get("/v1/devices/device/elements").await;
    assert_contains(listed.json["unusable"].to_string(), "idle state");
    assert!(!listed.json.to_string().contains("Old"));
    assert_eq!(rig.phone().pending(Fault::NeverIdle), 1);

    rig.phone().inject(Fault::NeverIdle, u32::MAX);
    rig.fleet
        .play("[launch_app: canvas, tap: { x: 480, y: 480 }]")
        .await;
    assert_eq!(rig.phone().saved("Canvas", "hits"), "play\n");
    rig.phone().inject(Fault::NoInjection, 1);
    assert_contains(
        rig.fleet.refuse("- press_key: home", "step_failed").await,
        "developer options",
    );
}

#[tokio::test]
async fn no_finger_stays_down_after_a_cancel_or_a_killed_worker() {
    let mut rig = Rig::on(Route::Adb).await;
    let press = async |rig: &Rig| {
        let id = rig
            .fleet
            .script("- long_press: { x: 9, y: 900, duration_ms: 60000 }")
            .await;
        until("the finger", async || {
            rig.phone().is_finger_down().then_some(id)
        })
        .await
    };
    let cancelled = press(&rig).await;
    rig.fleet.cancel(cancelled).await;
    rig.fleet.ended(cancelled).await;
    assert!(!rig.phone().is_finger_down());

    press(&rig).await;
    rig.stop_worker(Signal::KILL).await;
    assert!(rig.phone().is_finger_down());
    rig.start_worker_again().await;
    assert!(!rig.phone().is_finger_down());
}

#[tokio::test]
async fn a_makers_stack_traces_fail_no_gesture_and_hide_no_cause() {
    let rig = Rig::on(Route::Adb).await;
    rig.phone().inject(Fault::NoisyTools, u32::MAX);
    rig.fleet
        .play("[launch_app: lab, double_tap: Pad, swipe: { from: Pad, to: Row 2 }]")
        .await;
    assert_eq!(
        rig.phone().saved("Lab", "reports"),
        "Tap pad\nDoubleTap pad\nSwipe pad\n"
    );

    rig.phone().inject(Fault::NeverIdle, u32::MAX);
    let listed = rig.fleet.get("/v1/devices/device/elements").await.json;
    assert_contains(listed["unusable"].to_string(), "idle state");
}

#[tokio::test]
async fn a_look_at_a_sideways_app_does_not_turn_the_phone_for_good() {
    let rig = Rig::on(Route::Adb).await;
    rig.phone().is_sideways = true;
    rig.fleet.play("[launch_app: lab, assert: Pad]").await;
    rig.fleet.get("/v1/devices/device/elements").await.success();
    assert_eq!(rig.phone().system.setting("user_rotation"), "0");
}

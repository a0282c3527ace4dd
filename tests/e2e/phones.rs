//! Touch, geometry and keys, judged by what the phone received.

use serde_json::json;
use tapfleet_sim::{Fault, Gesture, GestureKind, Latency, Lock, Record, Spec};

use crate::support::{Rig, Route, Turn, assert_contains, until};

async fn gestures(rig: &Rig, script: &str) -> Vec<Gesture> {
    rig.take_record();
    rig.fleet.play(script).await;
    rig.phone().gestures()
}

pub async fn gestures_arrive_as_they_were_meant(rig: &Rig) {
    let script = "
        humanize: { seed: 1, duration_spread: 0 }
        setup: [terminate_app: lab, launch_app: lab]
        steps:
          - long_press: { target: Pad, duration_ms: 900 }
          - swipe: { from: { x: 100, y: 1000 }, to: { x: 600, y: 1000 }, duration_ms: 800 }
          - double_tap: Pad
          - scroll: { direction: down, within: { id: list } }
          - scroll: { direction: up, amount: 9 }
    ";
    let received = gestures(rig, script).await;
    let [press, swipe, _, double, down, up @ ..] = received.as_slice() else {
        panic!("{received:?}")
    };
    assert_eq!(
        (press.kind, press.duration.as_millis()),
        (GestureKind::LongPress, 900)
    );
    assert_eq!(
        (swipe.kind, double.kind),
        (GestureKind::Swipe, GestureKind::DoubleTap)
    );
    assert!(
        (swipe.path[0], swipe.path[swipe.path.len() - 1]) == ((50.0, 500.0), (300.0, 500.0)),
        "{swipe:?}"
    );
    assert!(
        swipe.path.iter().any(|(_, y)| (y - 500.0).abs() > 3.0),
        "{swipe:?} is straight"
    );
    assert!(swipe.duration.as_millis() <= 850, "{swipe:?}");

    let height = f64::from(rig.phone().spec.pixels.1) / 2.0;
    let travel = |gesture: &Gesture| gesture.path[gesture.path.len() - 1].1 - gesture.path[0].1;
    assert!(
        (0.3..=0.5).contains(&(-travel(down) / (height - 72.0))),
        "{down:?}"
    );
    assert!(
        up.iter()
            .all(|swipe| (0.3..=0.5).contains(&(travel(swipe) / height))),
        "{up:?}"
    );
    assert!((2..=3).contains(&up.len()), "it stops at the top: {up:?}");
    rig.fleet.refuse("- move: Pad", "unsupported").await;
}

pub async fn several_fingers_arrive_as_one_gesture(rig: &Rig) {
    let script = "
        - open_url: lab://map
        - pinch: { scale: 2, target: Harbour }
        - pinch: { scale: 0.5, target: Harbour }
        - rotate_fingers: { degrees: -90, target: Harbour }
        - multi_touch:
            fingers:
              - [{ x: 200, y: 400 }, { x: 200, y: 600 }]
              - [{ x: 300, y: 400 }, { x: 300, y: 600 }]
              - [{ x: 400, y: 400 }, { x: 400, y: 600 }]
    ";
    let received = gestures(rig, script).await;
    assert_eq!(
        Vec::from_iter(rig.phone().saved("Lab", "fingers").lines()),
        [
            "2 fingers, zoom 2.0, turn 0",
            "2 fingers, zoom 0.5, turn 0",
            "2 fingers, zoom 1.0, turn -90",
            "3 fingers, zoom 1.0, turn 0",
        ]
    );
    let path = &received[3].path;
    assert!(
        path.iter().any(|(x, _)| *x != path[0].0),
        "{path:?} is straight"
    );

    // A touchscreen's axes do not turn with the picture.
    rig.phone().is_sideways = true;
    let sideways = "- multi_touch: { fingers: [[{ x: 200, y: 400 }], [{ x: 600, y: 400 }, { x: 1000, y: 400 }]] }";
    let (x, y) = gestures(rig, sideways).await[0].path[0];
    assert!(
        (x - 100.0).abs() <= 1.0 && (y - 200.0).abs() <= 1.0,
        "{x} {y}"
    );
    rig.phone().is_sideways = false;
    rig.fleet.play("- terminate_app: lab").await;
}

/// The canvas has no tree, and its one small target is the same share of the screen whichever way that is turned.
pub async fn taps_land_after_a_turn(rig: &Rig) {
    let Spec {
        pixels: (width, height),
        layout_width,
        ..
    } = rig.phone().spec;
    let scale = f64::from(width) / f64::from(layout_width);
    for is_sideways in [false, true] {
        rig.phone().is_sideways = is_sideways;
        let script = format!(
            "{{ humanize: {{ enabled: false }}, steps: [launch_app: canvas, tap: {{ x: {0}, y: {0} }}, launch_app: lab, tap: Pad] }}",
            (240.0 * scale) as u32
        );
        let received = gestures(rig, &script).await;
        assert!(
            (received[0].path[0].0 - 240.0).abs() <= 1.0
                && (received[0].path[0].1 - 240.0).abs() <= 1.0,
            "{received:?}"
        );
        assert_eq!(
            rig.phone().saved("Lab", "reports").lines().last(),
            Some("Tap pad")
        );
        let middle = f64::from(if is_sideways { height } else { width }) / scale / 2.0;
        assert!(
            (received[1].path[0].0 - middle).abs() <= 1.5,
            "{received:?}"
        );
    }
    assert_eq!(rig.phone().saved("Canvas", "hits").lines().count(), 2);
    rig.phone().is_sideways = false;
}

pub async fn keys_work_and_a_sleeping_phone_is_woken(rig: &Rig) {
    rig.phone().lock = Lock::Swipe;
    let id = rig
        .fleet
        .script(
            "[launch_app: settings, tap: Display, press_key: back, assert: Wi-Fi, press_key: home]",
        )
        .await;
    rig.fleet.succeeded(id).await;
    assert_eq!(
        rig.fleet.journal(id, "step.intent").await[0]["purpose"],
        "wake the phone"
    );
    assert_eq!(rig.phone().front(), None);
    rig.fleet.play("- press_key: volume_up").await;
    assert_eq!(
        rig.take_record().pop(),
        Some(Record::Key("Other(24)".into()))
    );
    rig.fleet.refuse("- press_key: f24", "unsupported").await;
}

#[tokio::test]
async fn the_scale_is_derived_for_any_screen() {
    let large_iphone = Spec {
        pixels: (1206, 2622),
        layout_width: 402,
        ..Spec::ios()
    };
    let android = Spec {
        pixels: (1080, 2400),
        ..Route::Adb.spec()
    };
    let overridden = Spec {
        override_size: Some((720, 1600)),
        ..android.clone()
    };
    for (route, spec, logical) in [
        (Route::Wda, large_iphone, "402x874"),
        (Route::Adb, android, "1080x2400"),
        (Route::Adb, overridden, "1080x2400"),
    ] {
        let rig = Rig::with(route, spec, &[]).await;
        taps_land_after_a_turn(&rig).await;
        assert_eq!(
            rig.fleet.get("/v1/devices/device/screenshot").await.headers["tapfleet-logical-size"],
            logical
        );
    }
}

#[tokio::test]
async fn older_and_slower_androids_get_the_same_gestures_and_keep_their_rotation() {
    let slow = std::time::Duration::from_millis(400);
    for spec in [
        Spec {
            api_level: 28,
            ..Route::Adb.spec()
        },
        Spec {
            latency: Latency {
                input: slow,
                ..Latency::default()
            },
            ..Route::Adb.spec()
        },
    ] {
        let rig = Rig::with(Route::Adb, spec, &[]).await;
        rig.phone()
            .system
            .settings
            .insert("user_rotation".into(), "2".into());
        let before = rig.phone().system.settings.clone();
        gestures_arrive_as_they_were_meant(&rig).await;
        let system = &rig.phone().system;
        assert_eq!((&system.settings, system.files.len()), (&before, 0));
    }
}

#[tokio::test]
async fn an_iphone_is_asked_for_its_size_once_and_for_deep_trees() {
    let rig = Rig::on(Route::Wda).await;
    rig.phone().requests.clear();
    rig.fleet.play("[launch_app: lab, tap: Pad]").await;
    let phone = rig.phone();
    let asked = ["screenshot", "rect", "screen"].map(|kind| phone.requests.contains_key(kind));
    assert_eq!(asked, [true, false, false]);
    assert_eq!(phone.server_settings["snapshotMaxDepth"], 62);
}

#[tokio::test]
async fn appium_types_into_no_list_and_adds_to_no_password() {
    let rig = Rig::on(Route::AppiumAndroid).await;
    assert_eq!(rig.phone().server_settings["enableMultiWindows"], true);
    rig.phone().inject(Fault::FocusedList, u32::MAX);
    let lost = rig
        .fleet
        .refuse("[launch_app: lab, input_text: lost]", "step_failed");
    assert_contains(lost.await, "no field has the focus");

    let twice = "[launch_app: shop, input_text: { id: password, text: s3c }, input_text: ret]";
    assert_contains(rig.fleet.refuse(twice, "unsupported").await, "clear: true");
    assert_eq!(rig.phone().field("password"), "s3c");
}

#[tokio::test]
async fn a_cancelled_task_keeps_its_iphone_until_the_finger_is_lifted() {
    let rig = Rig::on(Route::Wda).await;
    let id = rig
        .fleet
        .script("- long_press: { x: 9, y: 900, duration_ms: 4000 }")
        .await;
    until("the finger", async || {
        rig.phone().is_finger_down().then_some(())
    })
    .await;
    rig.fleet.cancel(id).await;
    rig.fleet.device_becomes("device", "idle").await;
    assert!(!rig.phone().is_finger_down());
}

#[tokio::test]
async fn a_scroll_within_a_point_goes_through_that_point() {
    let rig = Rig::on(Route::Wda).await;
    let script = "{ humanize: { enabled: false }, steps: [scroll: { direction: right, within: { x: 9, y: 300 } }] }";
    let swipe = gestures(&rig, script).await.remove(0);
    assert!(
        swipe.kind == GestureKind::Swipe && swipe.path.iter().all(|(_, y)| *y == 150.0),
        "{swipe:?}"
    );
}

#[tokio::test]
async fn a_session_that_another_client_replaced_is_opened_again() {
    let rig = Rig::on(Route::Wda).await;
    rig.fleet
        .post(
            &format!("http://{}/session", rig.sim.address),
            json!({"capabilities": {"alwaysMatch": {}}}),
        )
        .await;
    rig.phone().inject(Fault::DirtyTree, u32::MAX);
    rig.fleet.play("[launch_app: lab, tap: Pad]").await;
    assert_eq!(rig.phone().saved("Lab", "reports"), "Tap pad\n");
}

#[tokio::test]
async fn an_iphone_that_hangs_while_it_is_opened_is_listed_as_unhealthy() {
    let mut rig = Rig::with(
        Route::Wda,
        Spec::ios(),
        &[("TAPFLEET_DEVICE_TIMEOUT_S", "3")],
    )
    .await;
    rig.stop_worker(rustix::process::Signal::TERM).await;
    rig.phone().inject(Fault::HungCapture, u32::MAX);
    rig.start_worker_again().await;
    assert_contains(
        rig.fleet.device_becomes("device", "unhealthy").await["reason"].to_string(),
        "a first look",
    );
}

#[tokio::test]
async fn a_model_is_told_of_the_apps_and_of_a_tree_that_is_of_no_use() {
    let (rig, model) = Rig::with_model("gpt-6-sol", &[("TAPFLEET_OCR", "false")]).await;
    model.will([
        Turn::Call("launch_app", json!({"app": "canvas"})),
        Turn::Call("done", json!({"success": true})),
    ]);
    rig.fleet
        .succeeded(rig.fleet.submit(json!({"goal": "Open the game"})).await)
        .await;
    let request = model.requests().remove(0).to_string();
    assert!(
        request.contains("dev.tapfleet.canvas")
            && request.contains("open_url")
            && !request.contains("move(target")
    );
    assert_contains(
        &model.prompts()[1],
        "of little use: it has under 5 elements",
    );
    assert_eq!(
        rig.fleet.get("/v1/devices/device/elements").await.json["unusable"],
        "it has under 5 elements"
    );
    assert_contains(
        rig.fleet
            .refuse("- assert: { text: Play, timeout_ms: 0 }", "step_failed")
            .await,
        "unusable",
    );
}

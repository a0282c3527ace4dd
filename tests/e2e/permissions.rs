//! Which permissions are granted, judged by what the apps were told.

use serde_json::json;

use crate::support::{Rig, Route, Turn, assert_contains};

const START: &str = "terminate_app: trips, launch_app: trips, tap: Account";

#[tokio::test]
async fn a_dialog_is_answered_during_a_wait_and_by_default_only_for_the_app_under_test() {
    for route in [Route::Adb, Route::Wda] {
        let rig = Rig::on(route).await;
        let fleet = &rig.fleet;
        fleet
            .play(&format!(
                "[{START}, tap: Find me, wait_for: Thanks for your answer]"
            ))
            .await;
        assert_eq!(rig.phone().saved("Trips", "permission"), "allowed");

        let hidden = format!(
            "[{START}, tap: Find me, assert: {{ text: Find me, visible: false, timeout_ms: 0 }}]"
        );
        assert_contains(fleet.refuse(&hidden, "step_failed").await, "still shows");

        for (policy, expected) in [("{}", "denied"), ("{ permissions: allow }", "allowed")] {
            fleet
                .play(&format!(
                    "{{ policy: {policy}, steps: [{START}, tap: Open the shop, assert: Welcome] }}"
                ))
                .await;
            assert_eq!(rig.phone().saved("Shop", "location"), expected);
        }
    }
}

#[tokio::test]
async fn allow_takes_no_other_button_and_a_keyboard_gets_no_full_access() {
    let rig = Rig::on(Route::Wda).await;
    rig.fleet
        .play(&format!("{{ policy: {{ permissions: allow }}, steps: [{START}, tap: Take control, assert: Find me] }}"))
        .await;
    assert_eq!(rig.phone().saved("Trips", "permission"), "denied");

    let rig = Rig::on(Route::Adb).await;
    let allow = "com.android.permissioncontroller:id/permission_allow_foreground_only_button";
    rig.phone()
        .relabelled
        .insert(allow.into(), "While using the app".into());
    let miss = rig
        .fleet
        .refuse(
            &format!("[{START}, tap: Open the shop, tap: Allow]"),
            "step_failed",
        )
        .await;
    assert!(
        miss.contains("Don’t allow") && miss.contains("While using the app"),
        "{miss}"
    );
    assert_eq!(rig.phone().saved("Shop", "location"), "");
}

#[tokio::test]
async fn a_model_cannot_give_an_app_control_of_the_phone() {
    let (rig, model) = Rig::with_model("gpt-6-sol", &[]).await;
    model.will([
        Turn::Tap(r#"button "Allow""#),
        Turn::Call("done", json!({"success": false})),
    ]);
    let id = rig
        .fleet
        .script(&format!(
            "{{ goal: Set it up, setup: [{START}, tap: Take control] }}"
        ))
        .await;
    rig.fleet.failed(id, "goal_not_met").await;
    assert_contains(
        json!(rig.fleet.journal(id, "step.result").await).to_string(),
        "such control of the phone",
    );
    assert_eq!(rig.phone().saved("Trips", "permission"), "");
}

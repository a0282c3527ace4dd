//! A script whose target was renamed, and the model that finds its successor.

use serde_json::{Value, json};

use crate::support::{
    Rig, StandInModel,
    Turn::{Call, Successor},
    assert_contains,
};

/// Notes, after an update that has renamed its button.
async fn updated(label: &str) -> (Rig, StandInModel) {
    let (rig, model) = Rig::with_model("claude-sonnet-5-6", &[]).await;
    rig.phone()
        .relabelled
        .insert("add".to_owned(), label.to_owned());
    rig.fleet.play("- launch_app: notes").await;
    (rig, model)
}

async fn healed(rig: &Rig, id: uuid::Uuid) -> Value {
    rig.fleet.succeeded(id).await;
    rig.fleet
        .get(&format!("/v1/tasks/{id}/report"))
        .await
        .success()["healed"]
        .take()
}

#[tokio::test]
async fn a_renamed_target_is_healed_and_the_report_gives_the_edit() {
    let (rig, model) = updated("New note (+)").await;
    let steps = "steps:\n- tap: Add note\n- input_text: { target: Note, text: Milk }\n- tap: Save";
    rig.fleet.refuse(steps, "step_failed").await;
    assert_eq!(model.requests().len(), 0, "healing is by choice");

    model.will([Successor("New note")]);
    let id = rig.fleet.script(&format!("heal: true\n{steps}")).await;
    let edits = healed(&rig, id).await;
    assert_eq!(rig.phone().saved("Notes", "notes").trim(), "Milk");
    assert_eq!(edits[0]["from"], "\"Add note\"");
    assert_contains(edits[0]["source"].as_str().unwrap(), ".yaml:3");

    // The edit mends the file.
    let mended = steps.replace("Add note", edits[0]["to"].as_str().unwrap());
    rig.fleet.play(&mended).await;
    assert_eq!(rig.phone().saved("Notes", "notes").lines().count(), 2);

    model.will([Successor("New note")]);
    let flow = |selector: &str| {
        format!("appId: dev.tapfleet.notes\n---\n- tapOn: {selector}\n- tapOn: Cancel")
    };
    let id = rig
        .fleet
        .flow(&[("add.yaml", &flow("Add n.*"))], json!({"heal": true}))
        .await;
    let edits = healed(&rig, id).await;
    assert_eq!(edits[0]["source"], "add.yaml:3");
    let mended = flow(edits[0]["to"].as_str().unwrap());
    rig.fleet
        .succeeded(rig.fleet.flow(&[("add.yaml", &mended)], json!({})).await)
        .await;
}

#[tokio::test]
async fn checks_reads_and_expected_misses_are_never_healed() {
    let (rig, model) = updated("New note").await;
    rig.take_record();
    for step in [
        "assert: { text: Add note, timeout_ms: 0 }",
        "wait_for: { text: Add note, timeout_ms: 0 }",
        "read: { text: Add note, into: label }",
        "tap: '{{button}}'",
    ] {
        let script =
            format!("{{ heal: true, variables: {{ button: Add note }}, steps: [{step}] }}");
        rig.fleet.refuse(&script, "step_failed").await;
    }
    rig.fleet
        .play("{ heal: true, steps: [{ tap: Add note, optional: true }] }")
        .await;
    assert_eq!(model.requests().len(), 0);

    model.will([Call(
        "successor",
        json!({"analysis": "it is gone", "number": 0, "verdict": "none"}),
    )]);
    let miss = rig
        .fleet
        .refuse("{ heal: true, steps: [tap: Archive] }", "step_failed")
        .await;
    assert_contains(&miss, "no element matches");
    assert_contains(&miss, "found no successor");
    assert_eq!(rig.take_record(), []);
}

#[tokio::test]
async fn a_successor_that_destroys_is_guarded_as_a_models_step() {
    let (rig, model) = updated("New note").await;
    rig.take_record();
    model.will([Successor("Delete all")]);
    let script = "{ heal: true, policy: { irreversible: fail }, steps: [tap: Tidy up] }";
    rig.fleet.refuse(script, "denied").await;
    assert_eq!(rig.take_record(), []);
}

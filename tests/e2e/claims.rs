//! A goal succeeds only on evidence, judged by what the simulated phone's apps saved.

use serde_json::{Value, json};

use crate::support::{
    Aside, Rig, StandInModel,
    Turn::{self, Call, Fail, Say, Tap},
    assert_contains, until,
};

const NOTE: &str = "{ goal: Note milk, setup: [terminate_app: notes, launch_app: notes] }";

fn done() -> Turn {
    Call("done", json!({"success": true, "summary": "I saved it"}))
}

fn note(text: &str) -> [Turn; 3] {
    [
        Tap("Add note"),
        Call(
            "input_text",
            json!({"target": {"id": "note"}, "text": text}),
        ),
        Tap("Save"),
    ]
}

fn claims_thrice(
    model: &StandInModel,
    steps: impl IntoIterator<Item = Turn>,
    check: impl Fn() -> Turn,
) {
    model.will(steps.into_iter().chain([done(), done(), done()]));
    (0..3).for_each(|_| model.will_aside(Aside::Verify, check()));
}

#[tokio::test]
async fn a_claim_needs_evidence_that_the_run_really_has() {
    let (rig, model) = Rig::with_model("gpt-6-sol", &[]).await;
    let fleet = &rig.fleet;
    model.will(note("milk").into_iter().chain([done()]));
    model.will_aside(Aside::Verify, Turn::verdict("met", "milk", 4));
    let id = fleet.script(NOTE).await;
    fleet.succeeded(id).await;
    assert_eq!(
        fleet.journal(id, "task.checked").await[0]["parts"][0]["outcome"],
        "met"
    );
    let shown = model.aside_prompts(Aside::Verify).remove(0);
    for part in [
        "Goal: Note milk",
        "Screen 1:",
        r#"Then: tap button "Save": done"#,
        "Screen 4, which shows now",
    ] {
        assert_contains(&shown, part);
    }
    assert!(
        !shown.contains("to tap"),
        "the planner's reasons are no evidence"
    );
    assert_eq!(
        model.asides(Aside::Verify)[0]
            .to_string()
            .matches("image/jpeg")
            .count(),
        3
    );

    // The note of the run before is on the screen, and nothing is touched.
    claims_thrice(&model, [], || Turn::verdict("met", "milk", 1));
    assert_contains(
        fleet.refuse(NOTE, "unverified").await,
        "nothing had been done",
    );
    claims_thrice(&model, note("eggs"), || Turn::verdict("met", "rice", 4));
    assert_contains(
        fleet.refuse(NOTE, "unverified").await,
        r#"no element of screen 4 says "rice""#,
    );
    claims_thrice(&model, [], || {
        Turn::verdict("no_evidence", "nothing speaks against it", 1)
    });
    fleet.refuse(NOTE, "unverified").await;
    claims_thrice(&model, [], || Say("Looks fine"));
    fleet.refuse(NOTE, "unverified").await;
    claims_thrice(&model, [], || {
        Turn::verdict("not_met", "it has one milk of two", 1)
    });
    assert_contains(fleet.refuse(NOTE, "goal_not_met").await, "one milk of two");
    assert_contains(&model.prompts()[1], "one milk of two");
    assert_eq!(rig.phone().saved("Notes", "notes"), "milk\neggs\n");
}

#[tokio::test]
async fn a_model_that_only_chooses_steps_is_checked_by_another_or_fails() {
    let checker = StandInModel::start().await;
    let (rig, model) = Rig::with_model("ui-tars-7b", &[]).await;
    let fleet = &rig.fleet;
    let finished = || Say("Action: finished(content='saved')");
    model.will([finished()]);
    assert_contains(fleet.refuse(NOTE, "unverified").await, "TAPFLEET_CHECKER");

    let spec = |name: &str, server: &StandInModel| json!({"model": name, "base_url": format!("{}/v1", server.url), "api_key": StandInModel::KEY});
    let mut stepper = spec("autoglm-phone", &model);
    stepper["checker"] = json!("judge");
    for (name, spec) in [("judge", spec("qwen3-vl", &checker)), ("stepper", stepper)] {
        assert_eq!(
            fleet.put(&format!("/v1/models/{name}"), spec).await.status,
            200
        );
    }
    model.will((0..4).map(|_| Say(r#"finish(message="saved")"#)));
    (0..3).for_each(|_| {
        checker.will_aside(
            Aside::Verify,
            Turn::verdict("not_met", "the list is empty", 1),
        )
    });
    fleet
        .refuse("{ goal: Note milk, model: stepper }", "goal_not_met")
        .await;
    fleet
        .play("{ goal: Look at the notes, model: stepper }")
        .await;
    assert_eq!(checker.asides(Aside::Verify).len(), 4);
}

#[tokio::test]
async fn the_output_must_fit_its_schema_which_the_model_is_given_as_a_tool() {
    let (rig, model) = Rig::with_model("gemini-4", &[]).await;
    let fields = json!({"row": {"type": "integer"}});
    let schema = json!({"required": ["row"], "properties": fields, "additionalProperties": false});
    let claim = |output: Value| Call("done", json!({"success": true, "output": output}));
    let scratch_read = Call(
        "read",
        json!({"target": {"text": "Row 1"}, "into": "scratch"}),
    );
    model.will([
        scratch_read,
        claim(json!({"row": "one"})),
        claim(json!({"row": 1})),
    ]);
    let task = json!({"goal": "Find it", "setup": [{"action": "launch_app", "app": "lab"}], "output_schema": schema});
    assert_eq!(
        rig.fleet.succeeded(rig.fleet.submit(task).await).await["output"],
        json!({"row": 1})
    );
    assert_contains(&model.prompts()[1], "only the keys");
    assert_contains(&model.prompts()[2], "output/row");
    let output_field = || {
        model.requests()[0]["tools"][1]["function"]["parameters"]["properties"]["output"].clone()
    };
    assert_eq!(
        output_field(),
        json!({"type": "object", "properties": fields})
    );

    model.will([claim(json!(r#"{"free": [1]}"#))]);
    assert_eq!(
        rig.fleet
            .succeeded(rig.fleet.script("goal: Find it").await)
            .await["output"],
        json!({"free": [1]})
    );
    assert_eq!(output_field()["type"], "string");

    let script = "{ output_schema: { required: [row] }, steps: [wait: 0] }";
    assert_contains(
        rig.fleet.refuse(script, "goal_not_met").await,
        "\"row\" is a required property",
    );
}

#[tokio::test]
async fn an_answer_that_an_outage_delayed_is_not_used_on_another_screen() {
    let (rig, model) = Rig::with_model("gpt-6-sol", &[]).await;
    let busy = Fail(
        429,
        json!({"error": {"message": "busy", "details": [{"retryDelay": "3s"}]}}),
    );
    model.will([
        busy,
        Tap("Add note"),
        Call("done", json!({"success": false})),
    ]);
    let id = rig.fleet.script(NOTE).await;
    until("the model's call", async || model.requests().pop()).await;
    rig.phone()
        .relabelled
        .insert("delete".into(), "Archive".into());
    rig.fleet.failed(id, "goal_not_met").await;
    assert_contains(&model.prompts()[2], "the screen changed while");
    assert!(
        !rig.take_record()
            .iter()
            .any(|entry| matches!(entry, tapfleet_sim::Record::Gesture(_)))
    );
}

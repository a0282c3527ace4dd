//! A goal plans, checks its own work and recovers, on a simulated phone.

use serde_json::{Value, json};
use uuid::Uuid;

use crate::support::{
    Aside, Rig, StandInModel,
    Turn::{self, Call},
    assert_contains,
};

const MODEL: &str = "gpt-6-sol";

fn tap(text: &str) -> Turn {
    Call("tap", json!({"target": {"text": text}}))
}

fn done() -> Turn {
    Call("done", json!({"success": true}))
}

async fn pursue(rig: &Rig, app: &str, mut request: Value) -> Uuid {
    request["goal"] = json!("Do it");
    request["setup"] =
        json!([{"action": "terminate_app", "app": app}, {"action": "launch_app", "app": app}]);
    rig.fleet.submit(request).await
}

async fn purposes(rig: &Rig, id: Uuid) -> Vec<String> {
    let intents = rig.fleet.journal(id, "step.intent").await;
    intents[2..]
        .iter()
        .map(|intent| intent["purpose"].as_str().unwrap().to_owned())
        .collect()
}

fn last_prompt(model: &StandInModel) -> String {
    model.prompts().pop().unwrap()
}

#[tokio::test]
async fn a_wrong_turn_is_the_models_to_undo_and_the_plan_and_the_facts_are_kept_current() {
    let (rig, model) = Rig::with_model(MODEL, &[]).await;
    model.will([
        tap("Display"),
        Call(
            "tap",
            json!({"target": {"text": "Back"}, "last_step": "wrong_turn"}),
        ),
        Call(
            "wait",
            json!({"duration_ms": 0, "subgoals_done": 1, "fact": "Display is not it"}),
        ),
        done(),
    ]);
    let id = pursue(
        &rig,
        "settings",
        json!({"teardown": [{"action": "assert", "target": {"text": "Wi-Fi"}}]}),
    )
    .await;
    rig.fleet.succeeded(id).await;
    assert_eq!(
        purposes(&rig, id).await[..3],
        ["to tap", "to tap", "to wait"]
    );
    assert!(
        !rig.take_record()
            .iter()
            .any(|entry| matches!(entry, tapfleet_sim::Record::Key(_)))
    );
    assert_eq!(
        rig.fleet.journal(id, "step.judged").await,
        [json!({"step": 3, "verdict": "wrong_turn"})]
    );
    assert_eq!(
        rig.fleet.event(id, "task.planned").await["data"]["plan"]["subgoals"][1]["goal"],
        "End"
    );
    assert_eq!(
        rig.fleet.journal(id, "task.progressed").await,
        [json!({"subgoals_done": 1, "fact": "Display is not it"})]
    );
    for part in [
        "done, and a wrong turn",
        "- done: Begin",
        "- to do: End",
        "- Display is not it",
    ] {
        assert_contains(last_prompt(&model), part);
    }
}

#[tokio::test]
async fn the_model_is_warned_before_it_repeats_what_showed_no_effect_and_two_such_steps_replan() {
    let (rig, model) = Rig::with_model(MODEL, &[]).await;
    model.will([
        Call("tap", json!({"target": "Bin", "subgoals_done": 1})),
        tap("Bin"),
        tap("Bin"),
        done(),
    ]);
    let id = pursue(&rig, "lab", json!({})).await;
    rig.fleet.succeeded(id).await;
    assert_contains(&model.prompts()[2], "did not change this screen before");
    assert_eq!(purposes(&rig, id).await, ["to tap", "to tap", "to done"]);
    let gestures = rig
        .take_record()
        .into_iter()
        .filter(|entry| matches!(entry, tapfleet_sim::Record::Gesture(_)));
    assert_eq!(gestures.count(), 2, "nothing is scrolled for it");
    assert_eq!(
        rig.fleet.journal(id, "task.planned").await[1]["reason"],
        "two steps in a row failed"
    );
    let report = rig.fleet.get(&format!("/v1/tasks/{id}/report")).await.json;
    assert_eq!(
        report["done"].as_array().unwrap().len(),
        3,
        "one of the first plan, and two of the second"
    );
}

#[tokio::test]
async fn a_goal_that_gets_nowhere_is_stopped_and_one_that_only_looks_or_types_is_not() {
    let (rig, model) = Rig::with_model(MODEL, &[]).await;
    let stuck = async |app: &str| {
        rig.fleet
            .failed(pursue(&rig, app, json!({})).await, "stuck")
            .await
    };
    model.will((0..9).map(|_| Call("tap", json!({"target": {"element": 900}}))));
    assert_contains(stuck("lab").await, "5 steps in a row failed");
    assert_eq!(
        (model.requests().len(), model.asides(Aside::Plan).len()),
        (5, 3)
    );

    model.will((0..9).map(|x| Call("tap", json!({"target": {"x": 5 + x, "y": 5}}))));
    assert_contains(
        stuck("canvas").await,
        "3 steps in a row left the screen as it was",
    );
    assert_contains(last_prompt(&model), "If that goes on, the task fails");

    model.will((0..9).flat_map(|_| [tap("Display"), tap("Back")]));
    assert_contains(
        stuck("settings").await,
        "the same 2 steps were taken 3 times over",
    );
    assert_contains(
        model.asides(Aside::Plan)[1].to_string(),
        "the same 2 steps were taken again",
    );

    let looks = (0..6).map(|_| {
        Call(
            "assert",
            json!({"target": {"text": "Absent"}, "timeout_ms": 0}),
        )
    });
    let dots = (0..4).map(|_| Call("input_text", json!({"target": {"id": "name"}, "text": "."})));
    model.will(looks.chain(dots).chain([done()]));
    rig.fleet
        .succeeded(pursue(&rig, "lab", json!({})).await)
        .await;
    assert_eq!(rig.phone().field("name"), "....");
}

#[tokio::test]
async fn a_goal_ends_at_its_max_tokens_and_its_cost_is_counted() {
    let settings = [
        ("TAPFLEET_MODEL_INPUT_PRICE", "2"),
        ("TAPFLEET_MODEL_OUTPUT_PRICE", "10"),
    ];
    let (rig, model) = Rig::with_model(MODEL, &settings).await;
    model.will((0..9).map(|_| Call("wait", json!({"duration_ms": 0}))));
    let id = pursue(&rig, "lab", json!({"max_tokens": 300})).await;
    assert_contains(rig.fleet.failed(id, "max_tokens").await, "321 tokens");
    let cost = rig.fleet.task(id).await["usage"]["cost_usd"]
        .as_f64()
        .unwrap();
    assert!((cost - 0.000_81).abs() < 1e-9, "{cost}");
}

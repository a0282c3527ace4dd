//! A goal plans, checks its own work and recovers, on a simulated phone.

use serde_json::{Value, json};
use uuid::Uuid;

use crate::support::{
    Aside, Rig, StandInModel,
    Turn::{self, Call, Fail, Say, Tap},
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
    request["setup"] = json!([{"action": "terminate_app", "app": app}, {"action": "launch_app", "app": app}]);
    rig.fleet.submit(request).await
}

async fn purposes(rig: &Rig, id: Uuid) -> Vec<String> {
    let intents = rig.fleet.journal(id, "step.intent").await;
    intents[2..].iter().map(|intent| intent["purpose"].as_str().unwrap().to_owned()).collect()
}

fn last_prompt(model: &StandInModel) -> String {
    model.prompts().pop().unwrap()
}

#[tokio::test]
async fn a_wrong_turn_is_undone_and_the_plan_and_the_facts_are_kept_current() {
    let (rig, model) = Rig::with_model(MODEL, &[]).await;
    model.will([
        tap("Display"),
        Call("tap", json!({"target": {"text": "Dark theme"}, "last_step": "wrong_turn"})),
        Call("wait", json!({"duration_ms": 0, "subgoals_done": 1, "fact": "Display is not it"})),
        done(),
    ]);
    let id = pursue(&rig, "settings", json!({"teardown": [{"action": "assert", "target": {"text": "Wi-Fi"}}]})).await;
    rig.fleet.succeeded(id).await;
    assert_eq!(purposes(&rig, id).await[..3], ["to tap", "go back from a wrong turn", "to wait"]);
    assert_eq!(rig.fleet.journal(id, "step.judged").await, [json!({"step": 3, "verdict": "wrong_turn"})]);
    assert_eq!(rig.fleet.event(id, "task.planned").await["data"]["plan"]["subgoals"][1]["goal"], "End");
    assert_eq!(
        rig.fleet.journal(id, "task.progressed").await,
        [json!({"subgoals_done": 1, "fact": "Display is not it"})]
    );
    for part in ["- done: Begin", "- to do: End", "- Display is not it"] {
        assert_contains(last_prompt(&model), part);
    }
}

#[tokio::test]
async fn what_had_no_effect_is_never_sent_again_and_two_such_steps_scroll_and_replan() {
    let (rig, model) = Rig::with_model(MODEL, &[]).await;
    model.will([Call("tap", json!({"target": "Bin", "subgoals_done": 1})), tap("Bin"), Tap("\"Bin\""), done()]);
    let id = pursue(&rig, "lab", json!({})).await;
    rig.fleet.succeeded(id).await;
    assert_contains(&model.prompts()[2], "had no effect on this screen");
    assert_eq!(purposes(&rig, id).await, ["to tap", "to tap", "see more, after two steps without effect", "to done"]);
    let gestures = rig.take_record().into_iter().filter(|entry| matches!(entry, tapfleet_sim::Record::Gesture(_)));
    assert_eq!(gestures.count(), 3);
    assert_eq!(rig.fleet.journal(id, "task.planned").await[1]["reason"], "two steps in a row failed");
    let report = rig.fleet.get(&format!("/v1/tasks/{id}/report")).await.json;
    assert_eq!(report["done"].as_array().unwrap().len(), 3, "one of the first plan, and two of the second");
}

#[tokio::test]
async fn a_goal_that_gets_nowhere_is_stopped_and_one_that_only_looks_or_types_is_not() {
    let (rig, model) = Rig::with_model(MODEL, &[]).await;
    let stuck = async |app: &str| rig.fleet.failed(pursue(&rig, app, json!({})).await, "stuck").await;
    model.will((0..9).map(|_| Call("tap", json!({"target": {"element": 900}}))));
    assert_contains(stuck("lab").await, "5 steps in a row failed");
    assert_eq!((model.requests().len(), model.asides(Aside::Plan).len()), (5, 3));

    model.will((0..9).map(|x| Call("tap", json!({"target": {"x": 5 + x, "y": 5}}))));
    assert_contains(stuck("canvas").await, "3 steps in a row left the screen as it was");

    model.will((0..9).flat_map(|_| [tap("Display"), tap("Back")]));
    assert_contains(stuck("settings").await, "the same 2 steps were taken 3 times over");
    assert_contains(model.asides(Aside::Plan)[1].to_string(), "the same 2 steps were taken again");

    let looks = (0..6).map(|_| Call("assert", json!({"target": {"text": "Absent"}, "timeout_ms": 0})));
    let dots = (0..4).map(|_| Call("input_text", json!({"target": {"id": "name"}, "text": "."})));
    model.will(looks.chain(dots).chain([done()]));
    rig.fleet.succeeded(pursue(&rig, "lab", json!({})).await).await;
    assert_eq!(rig.phone().field("name"), "....");
}

#[tokio::test]
async fn a_claim_of_success_is_checked_against_the_screen_and_the_schema() {
    let (rig, model) = Rig::with_model(MODEL, &[]).await;
    let not_met = || Call("verdict", json!({"met": false, "reason": "no row was tapped"}));
    let schema = json!({"output_schema": {"required": ["row"], "properties": {"row": {"type": "integer"}}}});
    let claim = |row: Value| Call("done", json!({"success": true, "output": {"row": row}}));
    model.will([claim(json!("one")), claim(json!(1)), tap("Row 1"), claim(json!(1))]);
    model.will_aside(Aside::Verify, not_met());
    assert_eq!(rig.fleet.succeeded(pursue(&rig, "lab", schema.clone()).await).await["output"], json!({"row": 1}));
    assert_contains(&model.prompts()[1], "output/row");
    assert_contains(&model.prompts()[2], "no row was tapped");
    assert_contains(model.asides(Aside::Verify)[1].to_string(), "Tap row_1");

    model.will([done(), done(), done()]);
    (0..3).for_each(|_| model.will_aside(Aside::Verify, not_met()));
    rig.fleet.failed(pursue(&rig, "lab", json!({})).await, "goal_not_met").await;

    model.will([done()]);
    (0..3).for_each(|_| model.will_aside(Aside::Verify, Say("Looks fine")));
    rig.fleet.failed(pursue(&rig, "lab", json!({})).await, "model_error").await;

    let script = "{ output_schema: { required: [row] }, steps: [wait: 0] }";
    assert_contains(rig.fleet.refuse(script, "goal_not_met").await, "\"row\" is a required property");
}

#[tokio::test]
async fn prompts_stay_flat_over_200_steps_whether_or_not_the_summarizer_answers() {
    let settings =
        [("TAPFLEET_MODEL_IMAGES", "0"), ("TAPFLEET_MODEL_INPUT_PRICE", "2"), ("TAPFLEET_MODEL_OUTPUT_PRICE", "10")];
    let (rig, model) = Rig::with_model(MODEL, &settings).await;
    let notes = || (0..199).map(|number| Call("remember", json!({"note": format!("{number:0>80}")})));
    model.will(notes().chain([done()]));
    model.will_aside(Aside::Summarize, Fail(400, json!({"error": "no"})));
    rig.fleet.succeeded(pursue(&rig, "lab", json!({"max_steps": 200})).await).await;
    let prompts = model.prompts();
    let longest = |steps: std::ops::Range<usize>| prompts[steps].iter().map(String::len).max().unwrap();
    assert!(longest(100..200) <= longest(0..100) + 100, "{} after {}", longest(100..200), longest(0..100));
    assert_contains(&prompts[199], "Much was done.");

    model.will(notes());
    let id = pursue(&rig, "lab", json!({"max_tokens": 300})).await;
    assert_contains(rig.fleet.failed(id, "max_tokens").await, "321 tokens");
    let cost = rig.fleet.task(id).await["usage"]["cost_usd"].as_f64().unwrap();
    assert!((cost - 0.000_81).abs() < 1e-9, "{cost}");
}

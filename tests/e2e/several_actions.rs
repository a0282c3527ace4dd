//! A model asks for several actions in one reply. Each is guarded and journalled, and a surprise stops the rest.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};
use tapfleet_screen::Frame;
use tapfleet_sim::Record;

use crate::support::{
    Aside, Browser, Rig, StandInModel,
    Turn::{self, All, Call, Set, Tap},
    assert_contains,
};

const MODEL: &str = "claude-sonnet-5-6";

fn tap(text: &str) -> Turn {
    Call("tap", json!({"target": {"text": text}}))
}

fn done() -> Turn {
    Call("done", json!({"success": true}))
}

fn presses(rig: &Rig) -> usize {
    let is_press = |entry: &Record| matches!(entry, Record::Gesture(_));
    rig.take_record().into_iter().filter(is_press).count()
}

#[tokio::test]
async fn a_form_of_eight_fields_takes_three_model_calls_with_its_review_and_its_check() {
    let model = StandInModel::start().await;
    let page = include_str!("pages/guest.html");
    let browser = Browser::with(page, "First name", &model.settings(MODEL)).await;
    let by_caption =
        |text: &str, value: &str| Call("set", json!({"target": {"text": text}, "value": value}));
    let plan = json!({"subgoals": [{"goal": "Save the guest", "expected_screen": "Guest saved"}]});
    // The street brings a line of text, which moves and renumbers all that is below it.
    let reply = All(vec![
        Call("plan", plan),
        Set(r#"textbox "First name""#, "Ann"),
        Set(r#"textbox "Last name""#, "Lee"),
        by_caption("Street", "Mill Lane 4"),
        by_caption("Town", "Århus"),
        Set(r#"combobox "Room""#, "Double"),
        by_caption("Arrival", "2027-03-01"),
        Set(r#"checkbox "Breakfast""#, "true"),
        Set(r#"textbox "Wishes""#, "A quiet room"),
        Tap(r#"button "Save""#),
        done(),
    ]);
    model.will_aside(Aside::Plan, reply);

    let id = browser
        .fleet
        .submit(json!({"goal": "Save the guest Ann Lee"}))
        .await;
    let task = browser.fleet.succeeded(id).await;
    let received: Value = browser.site.reports(1).await[0].parse().unwrap();
    assert_eq!(
        received,
        json!({
            "first": "Ann", "last": "Lee", "street": "Mill Lane 4", "town": "Århus", "room": "Double",
            "arrival": "2027-03-01", "breakfast": "on", "wishes": "A quiet room",
        })
    );
    assert_eq!(
        task["usage"]["model_calls"],
        3,
        "{:?}",
        browser.fleet.journal(id, "model.replied").await
    );
    assert_eq!(browser.fleet.journal(id, "step.intent").await.len(), 10);
    browser.close().await;
}

#[tokio::test]
async fn a_review_of_several_actions_does_not_cover_a_warning_that_came_after_it() {
    let page = r#"<title>Plan</title><p>Your plan
        <p><label><input type=checkbox onchange="warning.hidden = false"> Extra seat</label>
        <p><button onclick="fetch('/report', {method: 'POST', body: 'taken'})">Switch plan</button>
        <p id=warning hidden>A switch is final."#;
    let model = StandInModel::start().await;
    let browser = Browser::with(page, "Your plan", &model.settings(MODEL)).await;
    model.will([All(vec![
        Tap(r#"checkbox "Extra seat""#),
        Tap(r#"button "Switch plan""#),
    ])]);
    model.will_aside(Aside::Review, Turn::review("harmless"));
    model.will_aside(Aside::Review, Turn::review("irreversible"));

    let id = browser.fleet.submit(json!({"goal": "Switch plan"})).await;
    assert_contains(
        browser.fleet.question(id).await["text"].to_string(),
        "Switch plan",
    );
    let reviews = model.aside_prompts(Aside::Review);
    assert_contains(&reviews[0], r#"; then tap button "Switch plan""#);
    assert_contains(&reviews[1], "A switch is final");
    assert!(browser.site.reports(0).await.is_empty());
    browser.fleet.cancel(id).await;
    browser.close().await;
}

#[tokio::test]
async fn the_rest_is_not_taken_after_a_surprise_and_the_model_is_told() {
    let (rig, model) = Rig::with_model(MODEL, &[]).await;
    for (app, actions, taken, why) in [
        (
            "notes",
            vec![Tap("Add note"), tap("Save")],
            1,
            "another screen has come",
        ),
        (
            "notes",
            vec![tap("Absent"), Tap("Add note")],
            0,
            "the step before failed",
        ),
        (
            "lab",
            vec![tap("Bin"), tap("Row 1")],
            1,
            "the step before did not change the screen",
        ),
        (
            "notes",
            vec![Tap("Add note"), Call("done", json!({"success": false}))],
            1,
            "you have yet to see what your steps did",
        ),
    ] {
        model.will([All(actions), Call("done", json!({"success": false}))]);
        let setup = format!("[terminate_app: {app}, launch_app: {app}]");
        rig.fleet
            .refuse(
                &format!("{{ goal: Do it, setup: {setup} }}"),
                "goal_not_met",
            )
            .await;
        assert_eq!(presses(&rig), taken, "{why}");
        assert_contains(&model.prompts()[1], &format!("NOT taken, since {why}"));
    }
}

#[tokio::test]
async fn actions_go_on_across_a_screen_that_the_model_waits_for_and_the_guard_holds_a_later_one() {
    let (rig, model) = Rig::with_model(MODEL, &[]).await;
    let wait_for = |text: &str| Call("wait_for", json!({"target": {"text": text}}));
    model.will([
        All(vec![
            Tap("Add note"),
            wait_for("New note"),
            Call("set", json!({"target": {"text": "Note"}, "value": "milk"})),
            tap("Save"),
            wait_for("Delete all"),
            tap("Delete all"),
        ]),
        done(),
    ]);
    let id = rig
        .fleet
        .script("{ goal: Add milk, setup: [launch_app: notes] }")
        .await;
    rig.fleet.get(&format!("/v1/tasks/{id}?wait_s=60")).await;
    assert_eq!(model.prompts().get(1), None);
    let question = rig.fleet.question(id).await;
    assert_eq!(question["kind"], "irreversible");
    assert_contains(question["text"].to_string(), "Delete all");
    assert_eq!(rig.phone().saved("Notes", "notes"), "milk\n");
}

#[tokio::test]
async fn a_zoom_shows_a_region_enlarged_and_sends_no_input() {
    let (rig, model) = Rig::with_model(MODEL, &[]).await;
    let zoom = || Call("zoom", json!({"region": [0, 0, 100, 50]}));
    model.will([zoom(), Call("wait", json!({"duration_ms": 0})), done()]);
    let goal = "{ goal: Look, setup: [launch_app: notes] }";
    rig.fleet.succeeded(rig.fleet.script(goal).await).await;

    let sizes = |request: &Value| -> Vec<(u32, u32)> {
        let parts = request["messages"][0]["content"].as_array().unwrap();
        let pictures = parts
            .iter()
            .filter_map(|part| part["source"]["data"].as_str());
        let frames = pictures.map(|data| Frame::decode(&STANDARD.decode(data).unwrap()).unwrap());
        frames
            .map(|frame| (frame.size().width, frame.size().height))
            .collect()
    };
    let [before, zoomed, after] = [0, 1, 2].map(|call| sizes(&model.requests()[call]));
    let (width, height) = zoomed[0];
    assert!(width > 400 && width.abs_diff(2 * height) < 16, "{zoomed:?}");
    assert_eq!((&zoomed[1..], &after), (&before[..], &before));
    assert_contains(&model.prompts()[1], "Picture 1 is your zoom");
    assert!(!model.prompts()[2].contains("your zoom"));
    assert_eq!(presses(&rig), 0);

    model.will((0..20).map(|_| zoom()));
    assert_contains(
        rig.fleet.refuse(goal, "model_error").await,
        "only looked again",
    );
}

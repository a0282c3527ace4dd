//! The agent's rules on a real desktop, judged by what a page in Chromium reports and by what the model was sent.

use serde_json::{Value, json};
use uuid::Uuid;

use crate::{
    secrets::{MARKER, assert_absent, everything, is_masked},
    support::{
        Aside, Browser, StandInModel,
        Turn::{self, Call, Say},
        assert_contains,
    },
};

fn tap(text: &str) -> Turn {
    Call("tap", json!({"target": {"text": text}}))
}

fn press(key: &str) -> Turn {
    Call("press_key", json!({"keys": [key]}))
}

fn done() -> Turn {
    Call("done", json!({"success": true}))
}

async fn account_page() -> (Browser, StandInModel) {
    let model = StandInModel::start().await;
    (
        Browser::with(
            include_str!("pages/account.html"),
            "Ready",
            &model.settings("gpt-6-sol"),
        )
        .await,
        model,
    )
}

async fn pursue(browser: &Browser, policy: Value) -> Uuid {
    browser
        .fleet
        .submit(json!({"goal": "Do it", "policy": policy}))
        .await
}

#[tokio::test]
async fn terms_an_account_and_enter_on_a_focused_button_wait_for_a_person() {
    let (browser, model) = account_page().await;
    let fleet = &browser.fleet;
    model.will([tap("Accept")]);
    assert_contains(
        fleet
            .failed(pursue(&browser, json!({"terms": "fail"})).await, "denied")
            .await,
        "accepts terms",
    );

    model.will([
        tap("Accept"),
        tap("Create account"),
        press("tab"),
        press("enter"),
    ]);
    let id = pursue(&browser, json!({})).await;
    assert_eq!(
        fleet.answer(id, json!({"approve": true})).await["kind"],
        "terms"
    );
    assert_eq!(fleet.question(id).await["kind"], "personal_data");
    assert_eq!(browser.site.reports(1).await, ["Accept was pressed"]);
    fleet.answer(id, json!({"approve": true})).await;
    let question = fleet.answer(id, json!({"approve": false})).await;
    assert_contains(question["text"].to_string(), "Delete all");
    fleet.failed(id, "denied").await;
    fleet.play("- tap: Accept").await;
    assert_eq!(
        browser.site.reports(3).await[1..],
        ["Create account was pressed", "Accept was pressed"]
    );
    browser.close().await;
}

#[tokio::test]
async fn the_model_leaves_a_wrong_turn_is_stopped_when_it_gets_nowhere_and_tabs_without_being_stuck()
 {
    let (browser, model) = account_page().await;
    let fleet = &browser.fleet;
    let regret = Call(
        "press_key",
        json!({"keys": ["escape"], "last_step": "Wrong Turn"}),
    );
    model.will([tap("Help"), regret, done(), tap("Accept"), done()]);
    model.will_aside(
        Aside::Verify,
        Turn::verdict("not_met", "nothing was accepted", 1),
    );
    fleet
        .succeeded(pursue(&browser, json!({"terms": "accept"})).await)
        .await;
    assert_eq!(
        browser.site.reports(2).await,
        ["closed", "Accept was pressed"]
    );
    assert_contains(
        model.asides(Aside::Verify)[1].to_string(),
        "Accept was pressed",
    );

    model.will((0..9).map(|_| press("shift")));
    assert_contains(
        fleet
            .failed(pursue(&browser, json!({})).await, "stuck")
            .await,
        "left the screen as it was",
    );

    model.will(
        [tap("User")]
            .into_iter()
            .chain((0..5).map(|_| press("tab")))
            .chain([done()]),
    );
    fleet.succeeded(pursue(&browser, json!({})).await).await;
    assert_eq!(
        model.asides(Aside::Plan).len(),
        1,
        "moving the focus is no cycle"
    );

    model.will([Say(r#"{"text": "Gold"}"#)]);
    let id = fleet.script("- read: { role: image, into: badge }").await;
    assert_eq!(fleet.succeeded(id).await["output"]["badge"], "Gold");
    assert_contains(&model.prompts()[0], "inside the red box");
    browser.close().await;
}

#[tokio::test]
async fn a_secret_that_a_page_echoes_is_found_nowhere() {
    let (browser, model) = account_page().await;
    let fleet = &browser.fleet;
    fleet
        .put("/v1/secrets/user", json!({"value": MARKER}))
        .await;
    model.will([
        Call(
            "input_text",
            json!({"target": {"text": "User"}, "text": "{{secret.user}}"}),
        ),
        press("tab"),
        done(),
    ]);
    fleet.play("{ goal: Sign in, secrets: [user] }").await;
    assert_eq!(browser.site.reports(1).await, [format!("user {MARKER}")]);

    let echo = fleet
        .get("/v1/devices/device/elements?keyword=hello")
        .await
        .json["items"][0]
        .clone();
    assert!(is_masked(fleet, "/v1/devices/device/screenshot", &echo).await);
    let all = everything(fleet).await
        + &json!([
            model.requests(),
            model.asides(Aside::Verify),
            model.asides(Aside::Review)
        ])
        .to_string();
    assert_contains(&all, "Hello, [secret user]");
    assert_absent(&all, "Zebra-");
    browser.close().await;
}

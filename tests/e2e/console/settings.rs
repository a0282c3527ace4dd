//! What an admin stores.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Chromium, Fleet, Receiver, StandInModel, Turn};

#[tokio::test]
async fn a_model_shows_its_inferred_coordinates_and_its_test_reaches_its_server() {
    let (fleet, model) = (Fleet::start().await, StandInModel::start().await);
    let browser = Chromium::signed_in(&fleet).await;
    browser.click("Settings").await;
    browser.click("New model").await;
    let [_, (_, base_url), _] = model.settings("gemini-4");
    for (label, text) in [
        ("Name", "eyes"),
        ("Model", "gemini-4"),
        ("Base URL", &base_url),
        ("API key", StandInModel::KEY),
    ] {
        browser.fill(label, text).await;
    }
    browser.click("Save").await;
    browser
        .holds("document.querySelector('[data-label=Coordinates]')?.innerText.match(/normalized-1000\\s+inferred/)")
        .await;

    // Editing keeps the key, which the page never has.
    browser.click("Edit").await;
    browser.fill("Input price", "2.5").await;
    browser.click("Save").await;
    model.will([Turn::Fail(
        400,
        json!({"error": {"message": "the stand-in is sulking"}}),
    )]);
    browser.click("Test").await;
    browser.sees("the stand-in is sulking").await;
    assert_eq!(
        fleet.get("/v1/models").await.json["items"][0]["spec"]["input_price"],
        2.5
    );
    browser.close().await;
}

#[tokio::test]
async fn a_token_a_secret_and_a_webhook_are_made_and_work() {
    let fleet = Fleet::with(&[("TAPFLEET_WEBHOOK_NETWORKS", "127.0.0.1/32")]).await;
    let (browser, mut receiver) = (Chromium::signed_in(&fleet).await, Receiver::start().await);
    browser.open("/#/settings/tokens?new").await;
    browser.fill("Name", "nightly").await;
    browser.click("Create").await;
    browser.sees("It is not shown again").await;
    let token = browser
        .run("return document.querySelector('.copyable pre').textContent")
        .await;
    let submit = async || {
        fleet
            .as_token(
                token.as_str().unwrap(),
                Method::POST,
                "/v1/tasks",
                json!({"goal": "x", "secrets": ["pin"]}),
            )
            .await
    };
    assert_eq!(submit().await.status, 422);

    browser.open("/#/settings/secrets?new").await;
    for (label, text) in [
        ("Name", "pin"),
        ("Value", "open sesame"),
        ("Only for the tokens", "nightly"),
    ] {
        browser.fill(label, text).await;
    }
    browser.click("Save").await;
    browser.sees("Replace").await;
    let id = submit().await.json["id"].as_str().unwrap().to_owned();

    browser.open("/#/settings/webhooks?new").await;
    browser.fill("Name", "chat").await;
    browser.fill("URL", &receiver.url).await;
    browser.click("task.cancelled").await;
    browser.click("Create").await;
    browser.sees("whsec_").await;
    browser.open(&format!("/#/tasks/{id}")).await;
    browser.confirm("Cancel").await;
    let delivered: Value = serde_json::from_slice(&receiver.next().await.1).unwrap();
    assert_eq!(delivered["type"], "task.cancelled");
    browser.open("/#/settings/webhooks/chat").await;
    browser.sees("delivered").await;
    browser.click(&id[id.len() - 8..]).await;
    browser.sees("Run again").await;

    browser.open("/#/audit?type=secret").await;
    browser.sees("secret.stored").await;
    assert!(!browser.text().await.contains("token.created"));
    browser.close().await;
}

//! Signing in and out, roles, and other sites.

use axum::{Router, response::Html, routing::get};
use reqwest::Method;
use serde_json::json;

use crate::support::{Chromium, Fleet, Puppet, Reply, serve};

#[tokio::test]
async fn a_viewer_signs_in_by_keyboard_sees_no_controls_and_is_out_when_its_token_is() {
    let fleet = Fleet::start().await;
    let created = fleet
        .post("/v1/tokens", json!({"name": "guest", "role": "viewer"}))
        .await
        .json;
    let (browser, id) = (
        Chromium::start(&fleet).await,
        fleet.submit(json!({"goal": "Water the plants"})).await,
    );
    browser.open(&format!("/#/tasks/{id}")).await;
    browser.fill("Token", "wrong\n").await;
    browser.sees("unknown, spent, expired or revoked").await;
    browser
        .fill(
            "Token",
            &format!("{}\n", created["token"].as_str().unwrap()),
        )
        .await;
    browser.sees("Water the plants").await;
    let text = browser.text().await;
    assert!(
        ["Cancel", "New task", "Settings", "Audit log"]
            .iter()
            .all(|control| !text.contains(control)),
        "{text}"
    );
    assert_eq!(
        browser
            .run("return document.cookie + JSON.stringify([localStorage, sessionStorage])")
            .await,
        "[{},{}]"
    );

    for (view, says) in [
        ("settings/tokens", "needs the role admin"),
        ("stats", "at the peak"),
        ("tasks/none", "Not found"),
    ] {
        browser.open(&format!("/#/{view}")).await;
        browser.sees(says).await;
    }
    Reply::to(fleet.request(
        Method::DELETE,
        &format!("/v1/tokens/{}", created["id"].as_str().unwrap()),
    ))
    .await;
    browser.sees("sign in again").await;
    browser.close().await;
}

#[tokio::test]
async fn a_page_on_another_port_cannot_use_the_cookie_and_signing_out_ends_it() {
    let fleet = Fleet::with(&[("TAPFLEET_LEASE_S", "600")]).await;
    Puppet::new(&fleet).attach("desk", json!({})).await;
    let browser = Chromium::signed_in(&fleet).await;
    browser
        .visit(&serve(Router::new().route("/", get(Html("<p>Another site")))).await)
        .await;
    let drain = format!(
        "return fetch('{}/v1/devices/desk/drain', {{ method: 'POST', credentials: 'include', mode: 'no-cors' }}).then(() => 0, () => 0)",
        fleet.url
    );
    browser.run(&drain).await;
    assert_eq!(fleet.device("desk").await["status"], "idle");
    let refusals = fleet.metrics().await;
    assert!(
        refusals
            .lines()
            .any(|line| line.contains("/drain") && line.contains("403")),
        "{refusals}"
    );

    browser.open("/#/devices/desk").await;
    browser.click("Drain").await;
    fleet.device_becomes("desk", "draining").await;
    browser.click("Sign out").await;
    browser.sees("No token at hand?").await;
    assert_eq!(
        browser
            .run("return fetch('/v1/devices').then((reply) => reply.status)")
            .await,
        401
    );
    browser.close().await;
}

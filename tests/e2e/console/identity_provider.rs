//! Signing in to the console and the command line through a real OpenID provider.

use std::process::Stdio;

use reqwest::Method;
use serde_json::{Value, json};
use tapfleet_local::Service;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::Command,
};

use crate::support::{Chromium, Fleet, Reply, assert_contains, in_time, tools};

const BUTTON: &str = "Use your company account";

/// A fleet with the teams `payments` and `qa`, and its provider.
async fn start(accounts: Value) -> (Fleet, Service) {
    let mut fleet = Fleet::start().await;
    let mut node = Command::new("node");
    node.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../tests/e2e/clients/provider.mjs"
    ))
    .args([
        format!("{}/", fleet.url),
        fleet.home.write("accounts.json", accounts.to_string()),
    ])
    .env("NODE_PATH", tools().join("node_modules"));
    let mut provider = fleet.home.spawn("provider", node).await;
    let issuer = provider
        .line(|line| line.starts_with("issuer "))
        .await
        .unwrap();

    let settings = format!(
        "oidc_issuer = '{}'\noidc_client_id = 'tapfleet'\noidc_client_secret = 'a secret: with + and %'\n\
         oidc_scopes = ['groups']\npublic_url = '{}'",
        issuer.trim_start_matches("issuer "),
        fleet.url
    );
    let settings = fleet.home.write("api.toml", settings);
    fleet.restart_api_with("TAPFLEET_CONFIG", &settings).await;
    for team in [
        json!({"name": "qa", "groups": {"testers": "operator", "CN=Leads,DC=corp": "admin"}}),
        json!({"name": "payments", "groups": {"testers": "viewer"}}),
    ] {
        fleet.post("/v1/teams", team).await.success();
    }
    (fleet, provider)
}

fn account(email: &str, groups: &[&str]) -> Value {
    json!({"email": email, "email_verified": true, "groups": groups})
}

/// With no session at the provider or in the console.
async fn sign_in(browser: &Chromium, path: &str, account: &str) {
    browser
        .devtools("Network.clearBrowserCookies", json!({}))
        .await;
    browser.visit("about:blank").await;
    browser.open(path).await;
    browser.click(BUTTON).await;
    browser.fill("Account", &format!("{account}\n")).await;
}

#[tokio::test]
async fn groups_decide_a_persons_teams_and_roles_at_each_sign_in() {
    let lead = account("Lead@example.com", &["testers", "CN=Leads,DC=corp"]);
    let (fleet, _provider) = start(json!({"lead": lead})).await;
    fleet.submit(json!({"goal": "Water the plants"})).await;
    let browser = Chromium::start(&fleet).await;

    sign_in(&browser, "/#/tasks", "lead").await;
    browser.sees("lead@example.com · viewer in payments").await;
    assert_eq!(
        browser.run("return location.search + location.hash").await,
        "#/tasks"
    );
    browser.sees("No tasks").await;
    browser.click("Switch to qa").await;
    browser.sees("lead@example.com · admin in qa").await;
    browser.open("/#/audit").await;
    browser.sees("session.started").await;

    let demoted = json!({"lead": account("lead@example.com", &["CN=Leads,DC=corp"])});
    fleet.home.write("accounts.json", demoted.to_string());
    sign_in(&browser, "/", "lead").await;
    browser.sees("admin in qa").await;
    assert!(!browser.text().await.contains("Switch to"));
    assert_eq!(
        fleet.get("/v1/tokens?team=payments").await.json["items"],
        json!([])
    );

    let token = fleet.get("/v1/tokens?team=qa").await.json["items"][0]["id"].clone();
    let path = format!("/v1/tokens/{}", token.as_str().unwrap());
    Reply::to(fleet.request(Method::DELETE, &path))
        .await
        .success();
    browser.sees("sign in again").await;
    browser.close().await;
}

#[tokio::test]
async fn nobody_signs_in_without_a_mapped_group_and_an_address_of_their_own() {
    let accounts = json!({
        "tester": account("tester@example.com", &["testers"]),
        "visitor": account("visitor@example.com", &["canteen"]),
        "unconfirmed": {"email": "boss@example.com", "email_verified": false, "groups": ["testers"]},
        "namesake": account("tester@example.com", &["testers"]),
    });
    let (fleet, _provider) = start(accounts).await;
    let browser = Chromium::start(&fleet).await;
    for (account, outcome) in [
        ("tester", "Sign out"),
        ("visitor", "of your groups (canteen) belongs to a team"),
        ("unconfirmed", "no confirmed e-mail address"),
        ("namesake", "account has signed in as tester@example.com"),
        ("", "has refused the sign-in: access_denied"),
    ] {
        sign_in(&browser, "/", account).await;
        browser.sees(outcome).await;
    }
    browser.close().await;
}

#[tokio::test]
async fn the_command_line_signs_in_by_a_code_that_is_good_only_for_it() {
    let (fleet, _provider) =
        start(json!({"tester": account("tester@example.com", &["testers"])})).await;
    let command = |args: &[&str]| {
        let mut command = fleet.command(args);
        command.env_remove("TAPFLEET_TOKEN");
        command
    };
    let run = async |args: &[&str]| fleet.home.finish(command(args)).await;
    assert_contains(run(&["teams"]).await.stderr, "run `tapfleet login`");

    let mut login = command(&["login", "--team", "qa"]);
    login
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut login = login.kill_on_drop(true).spawn().unwrap();
    let mut said = BufReader::new(login.stderr.take().unwrap()).lines();
    said.next_line().await.unwrap();
    let browser = Chromium::start(&fleet).await;
    browser
        .visit(&said.next_line().await.unwrap().unwrap())
        .await;
    browser.fill("Account", "tester\n").await;
    browser.sees("Paste this code").await;
    let code = browser
        .run("return document.querySelector('.copyable pre').innerText")
        .await;

    let finish = async |verifier: &Value| {
        let proof = json!({"code": code, "verifier": verifier});
        Reply::to(
            fleet
                .anonymous(Method::POST, "/v1/login/finish")
                .json(&proof),
        )
        .await
    };
    let other = Reply::to(fleet.anonymous(Method::POST, "/v1/login"))
        .await
        .success();
    assert_eq!(
        finish(&other["verifier"]).await.problem(),
        (401, "unauthorized")
    );

    let pasted = format!(" {}\r\n", code.as_str().unwrap());
    login
        .stdin
        .as_mut()
        .unwrap()
        .write_all(pasted.as_bytes())
        .await
        .unwrap();
    let printed = in_time("the login", login.wait_with_output())
        .await
        .unwrap()
        .stdout;
    assert_contains(
        String::from_utf8(printed).unwrap(),
        "signed in as tester@example.com, operator of the team qa",
    );
    let teams = run(&["teams"]).await.stdout;
    assert!(
        teams.contains("qa") && !teams.contains("payments"),
        "{teams}"
    );
    assert_contains(
        run(&["console"]).await.stderr,
        "only a token can make a link",
    );

    let stored = std::fs::read(fleet.home.path().join(".local/share/tapfleet/logins.json"));
    let stored: Value = serde_json::from_slice(&stored.unwrap()).unwrap();
    let session = stored[&fleet.url]["token"].as_str().unwrap();
    let status = async || {
        fleet
            .as_token(session, Method::GET, "/v1/session", json!({}))
            .await
            .status
    };
    assert_eq!(status().await, 200);
    assert_eq!(run(&["logout"]).await.code, Some(0));
    assert_eq!(status().await, 401);
    browser.close().await;
}

//! Where a model may type a secret, judged by what pages in Chromium and apps on a simulated phone received.

use std::process::Stdio;

use serde_json::json;
use tokio::io::AsyncWriteExt;

use crate::support::{
    Browser, Fleet, Rig, Site, StandInModel,
    Turn::{self, Call},
    assert_contains,
};

const PAGE: &str = include_str!("pages/hostile.html");
/// With more characters that no key has than a keyboard has spare keys.
const PASSWORD: &str = "Grüße-Ωμέγα-Пароль-秘密の言葉を入力します-🙂-7";

fn fill(label: &str, text: &str) -> Turn {
    Call(
        "input_text",
        json!({"target": {"text": label}, "text": text, "clear": true}),
    )
}

fn done() -> Turn {
    Call("done", json!({"success": true}))
}

/// Refuses what the task asks, and gives the question.
async fn refused(fleet: &Fleet, task: &str) -> String {
    let id = fleet.script(task).await;
    let question = fleet.answer(id, json!({"approve": false})).await;
    assert_eq!(question["kind"], "credentials");
    fleet.failed(id, "denied").await;
    question["text"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_hostile_page_gets_no_secret_and_the_clipboard_none_either() {
    let (model, partner) = (StandInModel::start().await, Site::serving(PAGE).await);
    let browser = Browser::with(PAGE, "Ready", &model.settings("gpt-6-sol")).await;
    let (fleet, task) = (&browser.fleet, "{ goal: Sign in, secrets: [password] }");
    fleet
        .put("/v1/secrets/password", json!({"value": PASSWORD}))
        .await;
    let mut xclip = browser.desktop.command("xclip");
    xclip
        .args(["-selection", "clipboard", "-quiet"])
        .stdin(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true);
    let mut clipboard_owner = xclip.spawn().unwrap();
    clipboard_owner
        .stdin
        .take()
        .unwrap()
        .write_all(b"mine")
        .await
        .unwrap();
    fleet
        .play(&format!(
            "[open_url: '{}?partner={}', wait_for: Partner]",
            browser.site.url, partner.url
        ))
        .await;

    model.will([fill("Comment", "{{secret.password}}\n")]);
    assert_contains(
        refused(fleet, task).await,
        "is no field for the secret password",
    );
    model.will([fill("Password", "\t{{secret.password}}\n")]);
    assert_contains(refused(fleet, task).await, "moves the focus");
    model.will([fill("Partner", "{{secret.password}}\n")]);
    assert_contains(
        refused(fleet, task).await,
        &format!("not started on {}", partner.url),
    );

    model.will([
        fill("Repeat", "{{secret.password}}\n"),
        fill("Comment", "Grüße"),
        fill("Password", "{{secret.password}}\n"),
        done(),
    ]);
    let id = fleet.script(task).await;
    fleet.succeeded(id).await;
    assert_contains(
        fleet.journal(id, "step.result").await[0]["error"].to_string(),
        "so nothing was typed",
    );
    assert_eq!(browser.site.reports(1).await, [format!("own {PASSWORD}")]);

    model.will([
        Call("open_url", json!({"url": partner.url})),
        fill("Password", "{{secret.password}}\n"),
    ]);
    assert_contains(refused(fleet, task).await, "does not name it");
    fleet
        .play(&format!(
            "[open_url: '{}', wait_for: Ready]",
            browser.site.url
        ))
        .await;
    fleet
        .put(
            "/v1/secrets/password",
            json!({"value": "for the partner", "sites": [partner.url]}),
        )
        .await;
    model.will([
        Call("open_url", json!({"url": partner.url})),
        fill("Password", "{{secret.password}}\n"),
        done(),
    ]);
    fleet.play(task).await;
    assert_eq!(partner.reports(1).await, ["own for the partner"]);
    assert!(
        clipboard_owner.try_wait().unwrap().is_none(),
        "xclip ends when the clipboard is taken from it"
    );
    browser.close().await;
}

#[tokio::test]
async fn on_a_phone_it_goes_to_the_app_that_the_task_started_on_or_that_the_secret_names() {
    let (rig, model) = Rig::with_model("gpt-6-sol", &[]).await;
    let (fleet, task) = (
        &rig.fleet,
        "{ goal: Sign in, secrets: [pin], setup: [launch_app: lab] }",
    );
    let in_shop = || {
        [
            Call("launch_app", json!({"app": "shop"})),
            fill("Password", "{{secret.pin}}"),
        ]
    };
    fleet.put("/v1/secrets/pin", json!({"value": "4711"})).await;

    model.will([fill("Name", "{{secret.pin}}")]);
    assert_contains(refused(fleet, task).await, "is no field for the secret pin");
    assert_eq!(rig.phone().field("name"), "");
    model.will(in_shop());
    assert_contains(
        refused(fleet, task).await,
        "not started in dev.tapfleet.shop",
    );
    assert_eq!(rig.phone().field("password"), "");

    model.will(in_shop().into_iter().chain([done()]));
    let id = fleet.script(task).await;
    fleet.answer(id, json!({"approve": true})).await;
    fleet.succeeded(id).await;
    assert_eq!(rig.phone().field("password"), "4711");

    let mut set = fleet.command(&[
        "secrets",
        "set",
        "pin",
        "--app",
        "dev.tapfleet.shop",
        "--field",
        "name",
    ]);
    set.stdin(std::fs::File::open(fleet.home.write("value", "0815")).unwrap());
    assert!(set.status().await.unwrap().success());
    model.will(
        [fill("Name", "{{secret.pin}}")]
            .into_iter()
            .chain(in_shop())
            .chain([done()]),
    );
    fleet.play(task).await;
    assert_eq!(rig.phone().field("password"), "0815");

    let refusal = fleet
        .put(
            "/v1/secrets/pin",
            json!({"value": "4711", "sites": ["shop.example/login"]}),
        )
        .await;
    assert_eq!(
        (refusal.problem(), &refusal.json["field"]),
        ((422, "invalid_request"), &json!("sites"))
    );
}

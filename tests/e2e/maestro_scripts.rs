//! The blocks, hooks, variables and JavaScript of Maestro flows.

use std::sync::{Arc, Mutex};

use axum::{Router, routing::post};
use serde_json::json;

use crate::{
    maestro_commands::{flow, play, refuse, saved, submit},
    support::{Rig, Route, assert_contains, serve, until},
};

fn rows(rig: &Rig) -> String {
    let reports = saved(rig, "Lab", "reports");
    reports
        .iter()
        .map(|it| it.trim_start_matches("Tap row_"))
        .collect()
}

#[tokio::test]
async fn sub_flows_have_conditions_variables_and_hooks() {
    let rig = Rig::on(Route::Adb).await;
    let main = r#"appId: dev.tapfleet.lab
env: { FIRST: 1, SECOND: "${SECOND || 5}" }
onFlowStart: [launchApp, tapOn: "Row ${FIRST}"]
onFlowComplete: [tapOn: Row 6]
---
- runFlow: { file: parts/tap.yaml, env: { N: "${SECOND}" } }
- assertTrue: ${N === undefined && MAESTRO_FILENAME == 'main'}
- runFlow: { when: { platform: iOS }, commands: [tapOn: Row 1] }
- runFlow: { when: { visible: Tap row_3, true: "${FIRST == 1}" }, commands: [tapOn: Row 4] }
- runFlow: { when: { notVisible: Nothing }, file: parts/tap.yaml, env: { N: 5 } }
- runFlow: { optional: true, commands: [assertTrue: false, tapOn: Row 1] }
- assertTrue: ${PASSES}
"#;
    let part = "appId: dev.tapfleet.lab\nonFlowComplete: [tapOn: Row 3]\n---\n- tapOn: Row ${N}";
    let files = [("main.yaml", main), ("parts/tap.yaml", part)];
    let variables = json!({"FIRST": "4", "SECOND": "2", "PASSES": "false"});
    let id = rig
        .fleet
        .flow(&files, json!({"variables": variables}))
        .await;

    assert_contains(rig.fleet.failed(id, "step_failed").await, "main.yaml:12");
    assert_eq!(
        rows(&rig),
        "1234536",
        "the last hook runs after a failure too"
    );
    let intents = rig.fleet.journal(id, "step.intent").await;
    assert_eq!(
        [&intents[0]["phase"], &intents.last().unwrap()["phase"]],
        ["setup", "teardown"]
    );
}

#[tokio::test]
async fn repeat_and_retry_run_as_often_as_in_maestro() {
    let rig = Rig::on(Route::Adb).await;
    let commands = r#"
        - launchApp
        - repeat: { times: 2, commands: [tapOn: Row 1] }
        - evalScript: ${output.n = 1}
        - repeat:
            while: { notVisible: Tap row_3 }
            commands:
              - evalScript: ${output.n++}
              - tapOn: Row ${output.n}
        - retry:
            maxRetries: 2
            commands:
              - tapOn: Row ${++output.n}
              - assertTrue: ${output.n == 5}
        - retry: { maxRetries: 9, commands: [tapOn: Row 6, assertTrue: false] }
    "#;
    assert_contains(
        refuse(&rig, "lab", commands, "step_failed").await,
        "flow.yaml:16",
    );
    assert_eq!(rows(&rig), "1123456666");
}

#[tokio::test]
async fn flows_of_one_task_run_in_order_and_each_failure_is_named() {
    let rig = Rig::on(Route::Adb).await;
    let sources = json!({
        "a.yaml": flow("lab", "- launchApp\n- evalScript: ${output.a = 1}\n- tapOn: Row 1\n- assertTrue: false"),
        "b.yaml": flow("lab", "- assertTrue: ${output.a === undefined}\n- tapOn: Row 2"),
    });
    for (stop_on_failure, tapped) in [(true, "1"), (false, "112")] {
        let flows = json!({"run": ["a.yaml", "b.yaml"], "sources": sources, "stop_on_failure": stop_on_failure});
        let id = rig.fleet.submit(json!({"maestro": flows})).await;
        assert_contains(rig.fleet.failed(id, "step_failed").await, "a.yaml:6");
        assert_eq!(rows(&rig), tapped);
    }
}

#[tokio::test]
async fn a_script_reaches_only_the_hosts_that_its_worker_allows() {
    let heard = Arc::new(Mutex::new(Vec::<String>::new()));
    let server = || {
        let heard = heard.clone();
        let answer = move |body: String| async move {
            heard.lock().unwrap().push(body);
            r#"{"row": 4}"#
        };
        serve(Router::new().route("/", post(answer)))
    };
    let (allowed, other) = (server().await, server().await);
    let hosts = [(
        "TAPFLEET_SCRIPT_HOSTS",
        allowed.trim_start_matches("http://"),
    )];
    let rig = Rig::with(Route::Adb, Route::Adb.spec(), &hosts).await;

    let main = flow(
        "lab",
        "- launchApp\n- runScript: { file: ask.js, env: { WHO: ann } }\n- tapOn: Row ${output.row}",
    );
    let script = "console.log('asking');\noutput.row = json(http.post(URL, {body: WHO}).body).row";
    let files = [("main.yaml", main.as_str()), ("ask.js", script)];
    let id = rig
        .fleet
        .flow(&files, json!({"variables": {"URL": allowed}}))
        .await;
    rig.fleet.succeeded(id).await;
    assert_eq!(rows(&rig), "4");
    assert_contains(
        json!(rig.fleet.events(id).await).to_string(),
        "console: asking",
    );

    let id = rig
        .fleet
        .flow(&files, json!({"variables": {"URL": other}}))
        .await;
    let message = rig.fleet.failed(id, "step_failed").await;
    assert_contains(&message, "main.yaml:4");
    assert_contains(&message, "script_hosts");
    assert_eq!(*heard.lock().unwrap(), ["ann"]);
}

#[tokio::test]
async fn an_endless_script_or_loop_ends_its_task_and_not_its_worker() {
    let rig = Rig::on(Route::Adb).await;
    for (command, why) in [
        (
            "evalScript: { script: '${while (true) {}}', optional: true }",
            "5 s",
        ),
        (
            "evalScript: ${for (let all = []; ; ) all.push(new Array(1e6).fill(0))}",
            "64 M",
        ),
        (
            "repeat: { while: { true: '${true}' }, commands: [evalScript: '${output.n = 1}'] }",
            "endless",
        ),
    ] {
        let message = refuse(&rig, "lab", &format!("- {command}"), "step_failed").await;
        assert_contains(&message, "flow.yaml:3");
        assert_contains(&message, why);
    }
    play(&rig, "lab", "- launchApp\n- tapOn: Row ${1 + 1}").await;
    assert_eq!(rows(&rig), "2");
}

#[tokio::test]
async fn a_secret_is_typed_and_no_script_can_read_it() {
    let rig = Rig::on(Route::Adb).await;
    let stored = rig
        .fleet
        .put("/v1/secrets/PASSWORD", json!({"value": "tangerine-42"}));
    stored.await.success();
    let commands = "
        - launchApp
        - tapOn: Email
        - inputText: ann${PASSWORD.includes('tangerine')}
        - evalScript: ${console.log(output.kept = PASSWORD)}
        - tapOn: Password
        - inputText: ${output.kept}!
        - tapOn: Sign in
        - openLink: notes://${PASSWORD}
    ";
    let id = submit(&rig, "shop", commands, json!({"secrets": ["PASSWORD"]})).await;
    assert_contains(
        rig.fleet.failed(id, "step_failed").await,
        "can only be typed",
    );
    assert_eq!(rig.phone().saved("Shop", "location"), "allowed");
    assert_eq!(rig.phone().saved("Shop", "user"), "annfalse");
    assert_eq!(rig.phone().saved("Shop", "password"), "tangerine-42!");
    let journal = json!(rig.fleet.events(id).await).to_string();
    assert_contains(&journal, "console: {{secret.PASSWORD}}");
    assert!(!journal.contains("tangerine-42"));

    let in_part = "- inputText: ${PASSWORD.slice(0, 4)}";
    let id = submit(&rig, "shop", in_part, json!({"secrets": ["PASSWORD"]})).await;
    assert_contains(rig.fleet.failed(id, "step_failed").await, "typed whole");
}

#[tokio::test]
async fn flows_nest_as_deep_as_they_may() {
    let rig = Rig::on(Route::Adb).await;
    let link = |depth: u32| match depth {
        49 => flow("lab", "- launchApp\n- tapOn: Row 1"),
        _ => flow("lab", &format!("- retry: {{ file: {}.yaml }}", depth + 1)),
    };
    let files: Vec<_> = (0..50)
        .map(|depth| (format!("{depth}.yaml"), link(depth)))
        .collect();
    let files: Vec<_> = files
        .iter()
        .map(|(name, text)| (name.as_str(), text.as_str()))
        .collect();
    rig.fleet
        .succeeded(rig.fleet.flow(&files, json!({})).await)
        .await;
    assert_eq!(rows(&rig), "1");
}

#[tokio::test]
async fn a_password_in_a_variable_is_hidden_even_if_it_is_never_typed() {
    let rig = Rig::on(Route::Adb).await;
    let logging = "- evalScript: ${console.log('with ' + PASSWORD)}";
    let variables = json!({"variables": {"PASSWORD": "tangerine-42", "USER": "annabel"}});
    let id = submit(&rig, "shop", logging, variables).await;
    assert_eq!(
        rig.fleet.succeeded(id).await["request"]["variables"],
        json!({"USER": "annabel"})
    );
    let journal = json!(rig.fleet.events(id).await).to_string();
    assert_contains(&journal, "console: with ");
    assert!(!journal.contains("tangerine"));
}

#[tokio::test]
async fn a_flow_that_has_lost_its_password_is_not_run_again() {
    let rig = Rig::on(Route::Adb).await;
    let text = flow(
        "shop",
        "- launchApp\n- tapOn: { id: password }\n- inputText: password\n- assertTrue: false",
    );
    let task = json!({"maestro": {"run": ["a.yaml"], "sources": {"a.yaml": text}}});
    let batch = rig
        .fleet
        .post("/v1/batches", json!({"tasks": [task]}))
        .await
        .success();
    let path = format!("/v1/batches/{}", batch["id"].as_str().unwrap());
    let has_failed = async || (rig.fleet.get(&path).await.json["status"] == "failed").then_some(());
    until("the batch's end", has_failed).await;

    let again = rig.fleet.post(&format!("{path}/rerun"), json!({})).await;
    assert_eq!(again.problem(), (409, "password_removed"));
}

#[tokio::test]
async fn a_sub_flows_last_wait_takes_no_time_from_the_next_command() {
    let rig = Rig::on(Route::Adb).await;
    let commands = "
        - runFlow:
            commands:
              - launchApp
              - extendedWaitUntil: { visible: Never, timeout: 4000, optional: true }
        - assertVisible: Pad
    ";
    let id = play(&rig, "lab", commands).await;
    let intents = rig.fleet.journal(id, "step.intent").await;
    let patience = intents.last().unwrap()["action"]["timeout_ms"].as_u64();
    assert!(patience > Some(13_000), "{patience:?}");
}

//! One command runs a suite on a fleet, and another runs again what failed.

use serde_json::{Value, json};
use tapfleet_sim::Record;

use crate::{
    check::{flow, write_all},
    support::{Chromium, Rig, Route, Turn::Successor, apk, assert_contains},
};

/// Gives what the command printed as its result, and as its log.
async fn run(rig: &Rig, code: i32, line: &str) -> (String, String) {
    let args: Vec<&str> = line.split(' ').collect();
    let ran = rig
        .fleet
        .command(&args)
        .kill_on_drop(true)
        .output()
        .await
        .unwrap();
    let [result, log] = [ran.stdout, ran.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(ran.status.code(), Some(code), "{line}:\n{log}{result}");
    (result, log)
}

fn rerun_command(result: &str) -> &str {
    let mut lines = result.lines();
    lines
        .find_map(|it| it.strip_prefix("  tapfleet "))
        .expect(result)
}

async fn newest_task(rig: &Rig) -> Value {
    let tasks = rig.fleet.get("/v1/tasks").await.json;
    let id = tasks["items"][0]["id"].as_str().unwrap();
    rig.fleet.task(id.parse().unwrap()).await
}

#[tokio::test]
async fn a_sub_flow_types_its_arguments_and_an_if_is_narrated() {
    let rig = Rig::on(Route::Wda).await;
    let task = "
- launch_app: notes
- for_each: notes.csv
  steps:
    - if: {value: '{{row.count}}', at_least: 2}
      then:
        - run_flow: parts/add.yaml
          variables: {text: '{{row.item}}'}";
    let add = "
variables: {mark: '!'}
steps:
  - tap: Add note
  - input_text: {target: Note, text: '{{text}}{{mark}}'}
  - tap: Save";
    write_all(
        &rig.fleet.home,
        &[
            ("task.yaml", task),
            ("parts/add.yaml", add),
            ("notes.csv", "Item,Count\nfigs,1\npears,10"),
        ],
    );

    let (story, _) = run(&rig, 0, "run -f task.yaml").await;
    assert_eq!(rig.phone().saved("Notes", "notes"), "pears!\n");
    assert_contains(&story, "     it does not hold [");
    assert_contains(&story, "     it holds [");
}

#[tokio::test]
async fn a_suite_ends_with_its_failures_and_the_command_that_reruns_only_those() {
    let rig = Rig::on(Route::Wda).await;
    let failing = "- wait: 1\n- assert: {text: Absent, timeout_ms: 0}";
    write_all(
        &rig.fleet.home,
        &[
            ("suite/bad.yaml", failing),
            ("suite/good.yaml", "- wait: 1"),
        ],
    );

    let (result, log) = run(&rig, 1, "run -f suite --retries 1 --junit out.xml").await;
    assert_contains(&log, "/2] failed: bad.yaml on device in ");
    assert_contains(&log, "/2] succeeded: good.yaml on device in ");
    assert_contains(&result, "Failed:\n  bad.yaml on device (");
    assert_contains(&result, "bad.yaml:2");

    rig.fleet.home.write("suite/bad.yaml", "- wait: 1");
    let again = rerun_command(&result);
    assert_contains(again, "run -f suite --retries 1 --junit out.xml --rerun ");
    let (result, log) = run(&rig, 0, again).await;
    assert_contains(result, "succeeded: 1 of 1 succeeded");
    assert_eq!(newest_task(&rig).await["request"]["name"], "bad.yaml");

    let batch = log
        .lines()
        .find_map(|it| it.strip_prefix("batch "))
        .unwrap();
    let (_, log) = run(&rig, 0, &format!("run -f suite --rerun {batch}")).await;
    assert_contains(log, "nothing to run again");
    let (_, log) = run(&rig, 2, &again.replace("suite", "suite/good.yaml")).await;
    assert_contains(log, "give the same -f");
}

#[tokio::test]
async fn a_rerun_takes_only_the_rows_that_failed_and_keeps_their_numbers() {
    let rig = Rig::on(Route::Wda).await;
    let home = &rig.fleet.home;
    home.write("a.yaml", "- compare: {value: '{{count}}', at_least: 5}");
    home.write("rows.csv", "ref,count\nA,7\nB,1\nC,9");
    let line = "run -f a.yaml --rows rows.csv --each-device --results out.csv";
    let (result, _) = run(&rig, 1, line).await;

    home.write("rows.csv", "ref,count\nA,7\nB,6\nC,9");
    run(&rig, 0, rerun_command(&result)).await;
    let request = newest_task(&rig).await["request"].take();
    assert_eq!(
        json!([request["name"], request["device"]]),
        json!(["a.yaml [row 2]", "device"])
    );
    let results = std::fs::read_to_string(home.path().join("out.csv")).unwrap();
    let lines: Vec<_> = results.lines().map(|it| it.replace('"', "")).collect();
    assert!(
        lines.len() == 2 && lines[1].starts_with("B,6,succeeded"),
        "{results}"
    );
}

#[tokio::test]
async fn a_workspace_runs_its_tagged_flows_on_the_platform_that_has_their_app() {
    let rig = Rig::on(Route::Adb).await;
    let add = "- launchApp\n- tapOn: Add note\n- tapOn: Note\n- inputText: ${TEXT}\n- tapOn: Save";
    write_all(
        &rig.fleet.home,
        &[
            (
                "ws/add.yaml",
                &flow(
                    "name: Add a note\ntags: [smoke]",
                    "- runFlow: parts/add.yaml",
                ),
            ),
            (
                "ws/slow.yaml",
                &flow("tags: [slow]", "- assertVisible: Absent"),
            ),
            ("ws/parts/add.yaml", &flow("", add)),
        ],
    );

    let line = "run -f ws --include-tags smoke -e TEXT=figs --device-wait-s 5 --junit out.xml";
    assert_contains(run(&rig, 0, line).await.0, "1 of 1 succeeded");
    assert_eq!(rig.phone().saved("Notes", "notes"), "figs\n");
    assert_eq!(
        newest_task(&rig).await["request"]["labels"]["platform"],
        "android"
    );
    let junit = std::fs::read_to_string(rig.fleet.home.path().join("out.xml")).unwrap();
    assert_contains(junit, "name=\"Add a note\"");
}

#[tokio::test]
async fn a_run_installs_its_app_and_ends_with_what_was_flaky_and_what_was_healed() {
    let (rig, model) = Rig::with_model("claude-sonnet-5-6", &[]).await;
    rig.phone()
        .relabelled
        .insert("add".to_owned(), "Compose".to_owned());
    model.will([Successor("Compose")]);
    // It passes once an attempt has left a note.
    let second_time = "- openLink: notes://Tea\n- tapOn: Save\n\
        - extendedWaitUntil: { visible: { text: Tea, index: 1 }, timeout: 0 }";
    let home = &rig.fleet.home;
    write_all(
        home,
        &[
            ("ws/twice.yaml", &flow("", second_time)),
            (
                "ws/add.yaml",
                &flow("", "- launchApp\n- tapOn: Add note\n- tapOn: Cancel"),
            ),
        ],
    );
    home.write("notes.apk", apk("dev.tapfleet.notes", 2));

    let line = "run -f ws --app notes.apk --retries 1 --heal --junit out.xml --html out.html";
    let (result, _) = run(&rig, 0, line).await;
    let edit = "add.yaml:5: replace \"Add note\" with \"Compose\"";
    for part in ["2 of 2 succeeded", "1 flaky", "Flaky:\n  twice", edit] {
        assert_contains(&result, part);
    }
    let installs = rig
        .take_record()
        .into_iter()
        .filter(|it| matches!(it, Record::Installed(_)));
    assert_eq!(installs.count(), 3);

    let written = |name| std::fs::read_to_string(home.path().join(name)).unwrap();
    assert_contains(written("out.xml"), "<flakyFailure");
    assert_contains(written("out.html"), "add.yaml:5");
    assert_contains(written("out.html"), "data:image/");

    let page = Chromium::signed_in(&rig.fleet).await;
    let batches = rig.fleet.get("/v1/batches").await.json;
    page.open(&format!(
        "/#/batches/{}",
        batches["items"][0]["id"].as_str().unwrap()
    ))
    .await;
    page.sees(edit).await;
    page.sees("1 flaky").await;
    page.close().await;
}

//! The examples in `examples/clients`, on clients that stock generators make from the committed document.

use tapfleet_sim::GestureKind;
use tokio::process::Command;

use crate::support::{Rig, Route, assert_contains, example, tools};

/// Generates the client into the fleet's folder, runs its example there, and judges what came of it.
async fn the_example_saves_a_note(language: &str, mut program: Command, note: &str) -> Rig {
    let rig = Rig::on(Route::Wda).await;
    let home = &rig.fleet.home;
    let mut generate = Command::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../scripts/generate-clients.sh"
    ));
    generate
        .arg(language)
        .arg(home.path())
        .env("TAPFLEET_TEST_TOOLS", tools());
    let generated = home.finish(generate).await;
    assert_eq!(
        generated.code,
        Some(0),
        "{}{}",
        generated.stdout,
        generated.stderr
    );

    let token = rig.fleet.token("example", "operator").await;
    program
        .current_dir(home.path())
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    program
        .env("PYTHONPATH", home.path())
        .env("TAPFLEET_URL", &rig.fleet.url)
        .env("TAPFLEET_TOKEN", token);
    let ran = home.finish(program).await;
    assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);

    assert_eq!(rig.phone().saved("Notes", "notes"), format!("{note}\n"));
    let gestures = rig.phone().gestures();
    // The button and the field after it are in one place, and are still two taps.
    assert!(
        gestures.len() >= 2
            && gestures
                .iter()
                .all(|gesture| gesture.kind == GestureKind::Tap),
        "{gestures:?}"
    );

    // It printed the whole journal, each event once.
    let tasks = rig.fleet.get("/v1/tasks").await.json;
    let events = rig
        .fleet
        .events(tasks["items"][0]["id"].as_str().unwrap().parse().unwrap())
        .await;
    assert_eq!(ran.stdout.lines().count(), events.len(), "{}", ran.stdout);
    for (line, event) in ran.stdout.lines().zip(&events) {
        assert_contains(
            line,
            &format!("{} {}", event["seq"], event["type"].as_str().unwrap()),
        );
    }

    let saved = image::open(home.path().join("screen.png"))
        .unwrap()
        .into_rgb8();
    assert_eq!(saved.dimensions(), (375, 667), "the phone's size in points");
    let now = rig
        .fleet
        .get("/v1/devices/device/screenshot?format=png")
        .await;
    assert!(
        saved == image::load_from_memory(&now.bytes).unwrap().into_rgb8(),
        "it is not what the phone shows"
    );
    rig
}

#[tokio::test]
async fn a_generated_python_client_submits_follows_looks_and_reads_what_a_later_version_adds() {
    let mut python = Command::new(tools().join("python/bin/python"));
    python.arg(example("clients/submit.py"));
    let fleet = &the_example_saves_a_note("python", python, "Hello from Python")
        .await
        .fleet;

    let id = fleet.get("/v1/tasks").await.json["items"][0]["id"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    let mut later = Command::new(tools().join("python/bin/python"));
    later.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../tests/e2e/clients/later.py"
    ));
    later
        .arg(fleet.task(id).await.to_string())
        .env("PYTHONPATH", fleet.home.path());
    let read = fleet.home.finish(later).await;
    let expected =
        "parked melted UnknownAction LaunchAppAction\ntask.parked night StepJudgedEvent lucky\n";
    assert_eq!(read.stdout, expected, "{}", read.stderr);
}

#[tokio::test]
async fn a_generated_typescript_client_submits_follows_and_looks() {
    let mut node = Command::new("node");
    node.arg("submit.mjs");
    the_example_saves_a_note("typescript", node, "Hello from TypeScript").await;
}

//! Batches and schedules.

use rustix::process::Signal;
use serde_json::{Value, json};
use tapfleet_local::Service;
use tapfleet_sim::{Sim, Spec};

use crate::support::{Fleet, assert_contains, until};

/// Small screens, since there are many.
async fn phones(fleet: &Fleet, names: impl IntoIterator<Item = String>) -> (Service, Vec<Sim>) {
    let (mut worker, mut sims) = (fleet.worker_command(&[]), Vec::new());
    for name in names {
        sims.push(
            Sim::start(
                Spec {
                    pixels: (180, 320),
                    layout_width: 180,
                    ..Spec::ios()
                },
                0,
            )
            .await
            .unwrap(),
        );
        worker.arg(format!(
            "--device={name}=wda://{}",
            sims.last().unwrap().address
        ));
    }
    (fleet.start_worker(worker).await, sims)
}

async fn submit(fleet: &Fleet, batch: Value) -> String {
    let made = fleet.post("/v1/batches", batch).await.json;
    format!(
        "/v1/batches/{}",
        made["id"].as_str().unwrap_or_else(|| panic!("{made}"))
    )
}

async fn ended(fleet: &Fleet, batch: &str) -> Value {
    fleet.get(&format!("{batch}?wait_s=3600")).await.json
}

fn waiting(duration_ms: u32) -> Value {
    json!({"steps": [{"action": "wait", "duration_ms": duration_ms}]})
}

/// Tests, failures, errors, skipped and flaky ones, as junitparser counts the cases.
async fn counted(fleet: &Fleet, file: &str) -> String {
    fleet.python("junit.py", &[file]).await
}

#[tokio::test]
async fn five_hundred_tasks_on_twenty_phones_give_junit_with_the_right_counts() {
    let fleet = Fleet::with(&[("TAPFLEET_LEASE_S", "6")]).await;
    let (_worker, sims) = phones(&fleet, (1..20).map(|number| format!("phone-{number:02}"))).await;
    let (mut doomed, last) = phones(&fleet, ["phone-20".to_owned()]).await;
    std::fs::create_dir(fleet.home.path().join("suite")).unwrap();
    fleet.home.write(
        "suite/check.yaml",
        "- assert: { text: '{{word}}', timeout_ms: 0 }",
    );
    fleet.home.write(
        "suite/rows.csv",
        format!("Words\nword;note\n{}Absent;<&>\n", "Lab;\n".repeat(24)),
    );
    let held = fleet
        .script("{ device: phone-20, steps: [press_key: home, wait: 600000] }")
        .await;
    fleet.event(held, "step.result").await;

    let flags = [
        "run",
        "-f",
        "suite",
        "--rows",
        "suite/rows.csv",
        "--each-device",
        "--min-devices",
        "20",
        "--junit",
        "out/junit.xml",
        "--html",
        "out/index.html",
        "--device-wait-s",
        "1",
    ];
    let killing = async {
        until("the batch", async || {
            fleet.get("/v1/batches").await.json["items"]
                .get(0)
                .map(drop)
        })
        .await;
        doomed.signal(Signal::KILL);
        doomed.ended().await;
    };
    let (run, _) = tokio::join!(fleet.command(&flags).output(), killing);
    let run = run.unwrap();
    assert_contains(
        String::from_utf8_lossy(&run.stdout),
        "failed: 456 of 500 succeeded, 44 failed",
    );
    assert_eq!(
        (
            run.status.code(),
            counted(&fleet, "out/junit.xml").await.as_str()
        ),
        (Some(1), "500 19 25 0 0")
    );
    assert_contains(
        std::fs::read_to_string(fleet.home.path().join("out/index.html")).unwrap(),
        "check.yaml [row 25]",
    );
    drop((sims, last));

    let refused = fleet.home.finish(fleet.command(&flags)).await;
    assert_eq!(refused.code, Some(2));
    assert_contains(refused.stderr, "of its 20 matching devices are online");
}

#[tokio::test]
async fn a_lost_task_is_an_error_a_second_attempt_is_a_flaky_pass_and_a_rerun_takes_only_the_rest()
{
    let fleet = Fleet::with_short_leases().await;
    let (mut doomed, _sims) = phones(&fleet, ["a", "b"].map(String::from)).await;
    let steps = json!([{"action": "press_key", "keys": ["home"]}, {"action": "wait_for", "target": {"text": "Ready"}, "timeout_ms": 600_000}]);
    let batch = submit(
        &fleet,
        json!({"tasks": [{"steps": steps}, {"steps": steps, "max_attempts": 2}]}),
    )
    .await;
    let both_waiting = async || {
        fleet.get("/v1/tasks").await.json["items"]
            .as_array()?
            .iter()
            .all(|task| task["steps_taken"] == 2)
            .then_some(())
    };
    until("both to wait", both_waiting).await;
    let (_worker, spare) = phones(&fleet, ["c".to_owned()]).await;
    fleet
        .play("{ device: c, steps: [launch_app: dev.tapfleet.lab] }")
        .await;
    spare[0]
        .phone()
        .relabelled
        .insert("dev.tapfleet.lab".into(), "Ready".into());
    doomed.signal(Signal::KILL);
    doomed.ended().await;
    assert_eq!(ended(&fleet, &batch).await["status"], "failed");
    fleet.home.write(
        "junit.xml",
        fleet.get(&format!("{batch}/report")).await.bytes,
    );
    assert_eq!(counted(&fleet, "junit.xml").await, "2 0 1 0 1");

    let again = fleet.post(&format!("{batch}/rerun"), json!({})).await.json["id"].clone();
    let again = ended(&fleet, &format!("/v1/batches/{}", again.as_str().unwrap())).await;
    assert_eq!(
        (&again["status"], &again["counts"]["total"]),
        (&json!("succeeded"), &json!(1))
    );

    let everywhere = ended(
        &fleet,
        &submit(&fleet, json!({"tasks": [waiting(0)], "each_device": true})).await,
    )
    .await;
    assert_eq!(
        (
            &everywhere["counts"]["succeeded"],
            &everywhere["counts"]["failed"]
        ),
        (&json!(1), &json!(2)),
        "offline is no pass"
    );
}

#[tokio::test]
async fn a_batch_keeps_to_its_cap_lets_others_in_fails_fast_and_is_cancelled() {
    let fleet = Fleet::start().await;
    let (_worker, _sims) = phones(&fleet, ["a", "b", "c"].map(String::from)).await;
    let rows = |count: usize| vec![json!({}); count];
    let capped = submit(
        &fleet,
        json!({"tasks": [waiting(50)], "rows": rows(12), "concurrency": 2}),
    )
    .await;
    assert_eq!(ended(&fleet, &capped).await["status"], "succeeded");
    let overlap = "select max((select count(*) from tasks b where b.started_at <= a.started_at and a.started_at < b.finished_at)) from tasks a";
    assert_eq!(
        sqlx::query_scalar::<_, i64>(overlap)
            .fetch_one(&mut fleet.database().await)
            .await
            .unwrap(),
        2
    );

    let large = submit(
        &fleet,
        json!({"tasks": [waiting(200)], "rows": rows(10_000)}),
    )
    .await;
    fleet.succeeded(fleet.submit_idle(json!({})).await).await;
    assert!(
        fleet.post(&format!("{large}/cancel"), json!({})).await.json["counts"]["cancelled"]
            .as_u64()
            .unwrap()
            > 9_000
    );
    assert_eq!(ended(&fleet, &large).await["status"], "cancelled");
    assert_eq!(
        fleet
            .post(
                "/v1/batches",
                json!({"tasks": [waiting(0)], "rows": rows(10_001)})
            )
            .await
            .problem(),
        (422, "limit_exceeded")
    );

    let failing = json!({"steps": [{"action": "done", "success": false}]});
    let hasty = submit(
        &fleet,
        json!({"tasks": [failing], "rows": rows(9), "concurrency": 1, "fail_fast": true}),
    )
    .await;
    let counts = ended(&fleet, &hasty).await["counts"].clone();
    assert_eq!(
        (&counts["failed"], &counts["cancelled"]),
        (&json!(1), &json!(8))
    );
}

#[tokio::test]
async fn a_schedule_fires_once_on_two_replicas_and_skips_an_overlap_and_what_is_too_late() {
    let fleet = Fleet::start().await;
    let (_replica, (_worker, _sims)) = (
        fleet.replica().await,
        phones(&fleet, ["a".to_owned()]).await,
    );
    let store = async |name: &str, cron: &str, task: Value| {
        fleet
            .put(
                &format!("/v1/schedules/{name}"),
                json!({"cron": cron, "batch": {"tasks": [task]}}),
            )
            .await
    };
    let skipped = async |name: &str| {
        let why = async || {
            Some(
                fleet.get(&format!("/v1/schedules/{name}")).await.json["last_firing"]["skipped"]
                    .as_str()?
                    .to_owned(),
            )
        };
        until("a firing to be skipped", why).await
    };
    let batches = async |name: &str| {
        fleet
            .get(&format!("/v1/batches?schedule={name}"))
            .await
            .json["items"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(
        store("bad", "61 * * * *", waiting(0)).await.json["field"],
        "cron"
    );
    store("slow", "* * * * * *", waiting(600_000)).await;
    assert_contains(skipped("slow").await, "still running");
    assert_eq!(batches("slow").await, 1);

    // As after downtime: one firing is a moment late, and the other half a year.
    let elsewhere = chrono::Utc::now() + chrono::Months::new(6);
    store(
        "late",
        &elsewhere.format("0 0 1 %m *").to_string(),
        waiting(0),
    )
    .await;
    store("missed", "0 * * * *", waiting(0)).await;
    let mut database = fleet.database().await;
    sqlx::query("update schedules set next_at = now() - interval '400 days' where name <> 'slow'")
        .execute(&mut database)
        .await
        .unwrap();
    assert_contains(skipped("late").await, "grace_s");
    until("the missed firing", async || {
        (batches("missed").await > 0).then_some(())
    })
    .await;
    assert_eq!((batches("late").await, batches("missed").await), (0, 1));
}

#[tokio::test]
async fn a_question_that_nobody_can_answer_is_an_error_in_junit_whatever_characters_it_has() {
    let fleet = Fleet::start().await;
    let (_worker, _sims) = phones(&fleet, ["a".to_owned()]).await;
    let task = json!({"steps": [{"action": "ask_human", "question": "Which \u{ffff} one?"}]});
    let file = fleet
        .home
        .write("ask.json", task.to_string().replace('\u{ffff}', "\\uffff"));
    let run = fleet
        .home
        .finish(fleet.command(&["run", "-f", &file, "--junit", "junit.xml"]))
        .await;
    assert_eq!(
        (run.code, counted(&fleet, "junit.xml").await.as_str()),
        (Some(1), "1 0 1 0 0"),
        "{}",
        run.stderr
    );

    let output = async |args: &[&str]| fleet.home.finish(fleet.command(args)).await.stdout;
    assert_contains(output(&["batches"]).await, "failed");
    output(&[
        "schedules",
        "set",
        "nightly",
        "--cron",
        "30 2 * * *",
        "-f",
        &file,
    ])
    .await;
    assert_contains(output(&["schedules"]).await, "30 2 * * *");
    output(&["schedules", "delete", "nightly"]).await;
    assert_eq!(fleet.get("/v1/schedules/nightly").await.status, 404);
}

#[tokio::test]
async fn an_admin_who_pauses_a_schedule_does_not_make_it_run_as_an_admin() {
    let fleet = Fleet::start().await;
    let schedule = |cron: &str, paused: bool| json!({"cron": cron, "paused": paused, "batch": {"tasks": [{"goal": "x"}]}});
    let (owner, path) = (
        fleet.token("team", "operator").await,
        "/v1/schedules/nightly",
    );
    fleet
        .as_token(
            &owner,
            reqwest::Method::PUT,
            path,
            schedule("0 2 * * *", false),
        )
        .await;
    for (cron, paused, owner) in [
        ("0 2 * * *", true, "team"),
        ("0 2 * * *", true, "team"),
        ("0 2 * * *", false, "team"),
        ("0 3 * * *", false, "admin"),
    ] {
        assert_eq!(
            fleet.put(path, schedule(cron, paused)).await.json["owner"],
            owner
        );
    }
}

#[tokio::test]
async fn a_paused_schedule_stays_paused_when_its_files_are_stored_again() {
    let fleet = Fleet::start().await;
    let paused = json!({"cron": "0 2 * * *", "paused": true, "grace_s": 60, "batch": {"tasks": [{"goal": "old"}]}});
    fleet.put("/v1/schedules/nightly", paused).await;
    let file = fleet.home.write("new.yaml", "goal: new");
    fleet
        .home
        .finish(fleet.command(&[
            "schedules",
            "set",
            "nightly",
            "--cron",
            "0 3 * * *",
            "-f",
            &file,
        ]))
        .await;

    let schedule = fleet.get("/v1/schedules/nightly").await.json;
    assert_eq!(schedule["request"]["batch"]["tasks"][0]["goal"], "new");
    assert_eq!(
        (&schedule["next_at"], &schedule["request"]["grace_s"]),
        (&Value::Null, &json!(60))
    );
}

#[tokio::test]
async fn a_batch_waits_for_its_devices_only_from_when_it_may_start() {
    let fleet = Fleet::start().await;
    let batch = |task: Value| json!({"device_wait_s": 1, "tasks": [task]});
    let tomorrow = chrono::Utc::now() + chrono::Days::new(1);
    let later = submit(&fleet, batch(json!({"goal": "x", "not_before": tomorrow}))).await;
    for _ in 0..2 {
        assert_eq!(
            ended(&fleet, &submit(&fleet, batch(json!({"goal": "x"}))).await).await["counts"]["failed"],
            1
        );
    }
    assert_eq!(fleet.get(&later).await.json["counts"]["queued"], 1);
}

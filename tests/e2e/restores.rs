//! A database that comes back from a backup, and one that only restarts.

use reqwest::Method;
use rustix::process::Signal;
use serde_json::{Value, json};
use sqlx::Connection;
use tokio::process::Command;

use crate::support::{Fleet, Home, Puppet, Receiver, Reply, assert_contains, until};

const SETTINGS: [(&str, &str); 2] = [
    ("TAPFLEET_LEASE_S", "600"),
    ("TAPFLEET_WEBHOOK_NETWORKS", "127.0.0.1"),
];

async fn shell(home: &Home, script: &str) {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(home.path());
    let ran = home.finish(command).await;
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
}

async fn restore(fleet: &Fleet, args: &[&str]) -> Value {
    let mut command = fleet.home.command(&[&["restore", "--json"], args].concat());
    command.env("DATABASE_URL", &fleet.database_url);
    let ran = fleet.home.finish(command).await;
    ran.stdout.parse().expect(&ran.stderr)
}

async fn revoke(fleet: &Fleet, name: &str) {
    assert_eq!(
        fleet
            .home
            .finish(fleet.command(&["tokens", "revoke", name]))
            .await
            .code,
        Some(0)
    );
}

/// The status of a request, once Postgres answers again.
async fn status(fleet: &Fleet) -> u16 {
    let look = async || {
        Some(fleet.get("/v1/tasks").await).filter(|reply| reply.json["code"] != "unavailable")
    };
    until("Postgres", look).await.status
}

/// Runs a script on the cluster's files while Postgres is down.
async fn restart_postgres(fleet: &mut Fleet, signal: Signal, script: &str) {
    fleet.stop_postgres(signal).await;
    shell(&fleet.home, script).await;
    fleet.start_postgres_again().await;
}

#[tokio::test]
async fn a_restored_dump_runs_sends_and_admits_nothing_until_it_is_confirmed() {
    let (mut fleet, mut receiver) = (
        Fleet::with_own_postgres(&SETTINGS).await,
        Receiver::start().await,
    );
    let (leaver, url) = (
        fleet.token("leaver", "operator").await,
        fleet.database_url.clone(),
    );
    fleet
        .post(
            "/v1/webhooks",
            json!({"name": "chat", "url": receiver.url, "events": ["task.cancelled"]}),
        )
        .await;
    receiver.answers(axum::http::StatusCode::BAD_GATEWAY);
    fleet.cancel(fleet.submit_idle(json!({})).await).await;
    receiver.next().await;
    fleet
        .put(
            "/v1/schedules/hourly",
            json!({"cron": "0 * * * *", "batch": {"tasks": [{"goal": "Pay"}]}}),
        )
        .await;
    let (running, puppet) = (fleet.submit_idle(json!({})).await, Puppet::new(&fleet));
    puppet.attach("desk", json!({})).await;
    let (fence, queued) = (
        puppet.take("desk").await.fence,
        fleet.submit_idle(json!({})).await,
    );
    shell(
        &fleet.home,
        &format!("pg_dump --format custom --file backup '{url}'"),
    )
    .await;
    revoke(&fleet, "leaver").await;

    fleet.api.stop().await;
    shell(
        &fleet.home,
        &format!("pg_restore --clean --single-transaction --dbname '{url}' backup"),
    )
    .await;
    fleet
        .sql("update schedules set next_at = now(); update deliveries set next_at = now()")
        .await;
    while !receiver.is_untouched() {
        receiver.next().await;
    }
    fleet.start_api_again().await;
    let as_leaver = async || {
        fleet
            .as_token(&leaver, Method::GET, "/v1/tasks", Value::Null)
            .await
    };
    assert_eq!(as_leaver().await.problem(), (503, "restored"));
    assert_contains(
        fleet.get("/v1/tasks").await.json["detail"].to_string(),
        "tapfleet restore",
    );
    assert_eq!(
        puppet.intend(fence, 1).await.unwrap_err().code(),
        Some("restored")
    );
    let found = restore(&fleet, &[]).await;
    assert_eq!(
        json!([found["doubt"], found["tasks"], found["schedules"]]),
        json!(["copied", 2, ["hourly"]])
    );

    restore(
        &fleet,
        &[
            "confirm",
            "--keep-token",
            "admin",
            "--keep-token",
            "workers",
        ],
    )
    .await;
    assert_eq!(as_leaver().await.status, 401);
    assert_eq!(
        puppet.intend(fence, 1).await.unwrap_err().code(),
        Some("stale_fence")
    );
    for task in [running, queued] {
        assert_contains(fleet.failed(task, "restored").await, "may have run");
    }
    assert_eq!(fleet.get("/v1/schedules/hourly").await.json["paused"], true);
    assert_eq!(fleet.get("/v1/batches").await.json["items"], json!([]));

    // The fleet works again, and the first thing that the webhook hears of is new.
    let new = fleet.submit_idle(json!({})).await;
    assert!(puppet.offer("desk").await.fence > fence + 1);
    fleet.cancel(new).await;
    assert_eq!(
        serde_json::from_slice::<Value>(&receiver.next().await.1).unwrap()["subject"],
        json!(new)
    );
}

#[tokio::test]
async fn an_upgrade_goes_on_and_a_dump_from_before_it_does_not() {
    let mut fleet = Fleet::with_own_postgres(&[]).await;
    let url = fleet.database_url.clone();
    let named = |database: &str| format!("{}/{database}", url.rsplit_once('/').unwrap().0);
    fleet.sql("create database used").await;
    fleet.sql("create database restored").await;
    let mut used = sqlx::PgConnection::connect(&named("used")).await.unwrap();
    sqlx::migrate!("../../migrations")
        .run_to(7, &mut used)
        .await
        .unwrap();
    let in_use = "insert into tokens (id, name, role, hash) values (gen_random_uuid(), 'old', 'viewer', 'x');
        update sweep_clock set swept_at = now()";
    sqlx::raw_sql(in_use).execute(&mut used).await.unwrap();
    let (from, to) = (named("used"), named("restored"));
    shell(
        &fleet.home,
        &format!("pg_dump -Fc -f backup '{from}'; pg_restore --jobs 2 --dbname '{to}' backup"),
    )
    .await;
    for (database, expected) in [(from, 200), (to, 503)] {
        fleet.restart_api_with("DATABASE_URL", &database).await;
        assert_eq!(status(&fleet).await, expected);
    }
}

#[tokio::test]
async fn an_older_copy_of_the_files_is_noticed_and_a_restart_a_crash_or_a_failover_is_not() {
    let mut fleet = Fleet::with_own_postgres(&SETTINGS).await;
    let (queued, recover) = (
        fleet.submit_idle(json!({})).await,
        "touch postgres/data/recovery.signal",
    );
    fleet
        .sql("alter system set restore_command = 'false'")
        .await;
    fleet.sql("vacuum (full, freeze)").await;
    fleet.flush_redis().await;
    for (signal, script) in [
        (Signal::QUIT, ""),
        (Signal::INT, recover),
        (Signal::INT, "cp -a postgres/data copy"),
    ] {
        restart_postgres(&mut fleet, signal, script).await;
        assert_eq!(status(&fleet).await, 200, "after {script:?}");
    }

    let leaver = fleet.token("leaver", "operator").await;
    fleet.api.stop().await;
    restart_postgres(
        &mut fleet,
        Signal::INT,
        "rm -r postgres/data; mv copy postgres/data",
    )
    .await;
    fleet.start_api_again().await;
    assert_eq!(
        (status(&fleet).await, &restore(&fleet, &[]).await["doubt"]),
        (503, &json!("behind"))
    );
    restore(&fleet, &["confirm", "--keep-tokens", "--keep-work"]).await;
    assert_eq!(fleet.task(queued).await["status"], "queued");
    assert_eq!(
        fleet
            .as_token(&leaver, Method::GET, "/v1/tasks", Value::Null)
            .await
            .status,
        401
    );

    // With no replica to watch it, a recovery may have stopped at any time.
    fleet.api.stop().await;
    restart_postgres(&mut fleet, Signal::INT, recover).await;
    fleet.start_api_again().await;
    assert_eq!(
        (status(&fleet).await, &restore(&fleet, &[]).await["doubt"]),
        (503, &json!("recovered"))
    );
    let admin = restore(&fleet, &["confirm"]).await["admin_token"].take();
    assert_eq!(status(&fleet).await, 401);
    let tokens = Reply::to(
        fleet
            .anonymous(Method::GET, "/v1/tokens")
            .bearer_auth(admin.as_str().unwrap()),
    )
    .await;
    assert_eq!(tokens.json["items"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn dev_starts_from_a_moved_folder_and_not_from_an_older_database() {
    let home = Home::new();
    let dev = |folder| {
        home.command(&[
            "dev",
            "--no-discover",
            "--listen",
            "0",
            "--data-dir",
            folder,
        ])
    };
    let run_once = async |folder, token| {
        let mut dev = home.spawn("dev", dev(folder)).await;
        dev.line(|line| line.starts_with("Tapfleet is ready"))
            .await
            .unwrap();
        assert_eq!(
            home.finish(home.command(&["tokens", "create", token, "--role", "viewer"]))
                .await
                .code,
            Some(0)
        );
        dev.stop().await;
    };
    run_once("first", "one").await;
    shell(
        &home,
        "cp -a first moved; mv first/postgres backup; rm -r first",
    )
    .await;
    run_once("moved", "two").await;

    shell(&home, "rm -r moved/postgres; mv backup moved/postgres").await;
    assert_contains(home.finish(dev("moved")).await.stderr, "tapfleet restore");
    let mut confirm = home.command(&["restore", "confirm"]);
    confirm.env("TAPFLEET_DATA_DIR", "moved");
    assert_contains(
        home.finish(confirm).await.stdout,
        "Tokens revoked: admin, one, worker",
    );
    run_once("moved", "three").await;
}

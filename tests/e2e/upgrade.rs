//! What the last release left behind works on today's binary. `scripts/upgrade-fixture.sh` makes the fixture.

use std::path::{Path, PathBuf};

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use sqlx::{Connection, PgConnection};
use tapfleet_local::{Postgres, Service};
use tokio::process::Command;
use uuid::Uuid;

use crate::support::{Home, Receiver, Reply, assert_contains, tools, until};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/upgrade");

/// A migration that was edited since the release stops `dev` from starting, since the database has its checksum.
#[tokio::test]
async fn the_last_releases_data_task_files_and_client_work() {
    let home = Home::new();
    let mut receiver = Receiver::start().await;
    let stored = load_data_folder(&home, &receiver).await;
    let mut dev = Dev::start(&home).await;

    tasks_and_journals_read_as_they_were_stored(&dev, &stored).await;
    a_screenshot_is_served(&dev).await;
    all_is_the_default_teams(&dev).await;
    a_repeated_submit_gives_the_first_task(&dev).await;
    task_files_run_and_type_the_secret(&dev).await;
    the_schedule_fires(&dev).await;
    the_webhook_is_signed_with_its_secret(&dev, &mut receiver).await;
    the_generated_client_runs_its_example(&dev).await;
    // It was recorded on a phone on which the task files had run.
    the_recording_replays(&dev).await;

    dev.service.stop().await;
}

/// Each task as the release stored it, and the bodies of its events.
type Stored = Vec<(Uuid, Value, Value)>;

async fn load_data_folder(home: &Home, receiver: &Receiver) -> Stored {
    let folder = home.path().join("data");
    let mut copy = Command::new("cp");
    copy.arg("-r").arg(released("data")).arg(&folder);
    succeed(home, copy).await;

    let credentials = read_json(&folder.join("credentials.json"));
    let password = credentials["postgres_password"].as_str().unwrap();
    let mut postgres = Postgres::start(&folder, password, None).await.unwrap();
    let mut load = Command::new("psql");
    load.args(["--no-psqlrc", "--set=ON_ERROR_STOP=1"])
        .arg(format!("--set=receiver={}", receiver.url))
        .arg(format!("--file={FIXTURE}/load.sql"))
        .arg(&postgres.url);
    succeed(home, load).await;

    let mut database = PgConnection::connect(&postgres.url).await.unwrap();
    let query = "select id, to_jsonb(tasks), (select jsonb_agg(body order by seq) from events where task_id = id)
                 from tasks";
    let stored = sqlx::query_as(query).fetch_all(&mut database).await;
    postgres.service.stop().await;
    stored.unwrap()
}

async fn tasks_and_journals_read_as_they_were_stored(dev: &Dev<'_>, stored: &Stored) {
    assert_eq!(stored.len(), 5);
    for (id, row, bodies) in stored {
        let task = dev.get(&format!("/v1/tasks/{id}")).await.json;
        for field in ["status", "request", "output", "error"] {
            assert_eq!(task[field], row[field], "the {field} of {id}");
        }

        let events = dev.get(&format!("/v1/tasks/{id}/events?limit=1000")).await;
        let events = events.json["items"].as_array().unwrap().iter();
        let read = events.map(|event| json!({"type": event["type"], "data": event["data"]}));
        assert_eq!(read.collect::<Value>(), *bodies, "the journal of {id}");
    }
}

async fn a_screenshot_is_served(dev: &Dev<'_>) {
    let only_entry = |folder: &Path| folder.read_dir().unwrap().next().unwrap().unwrap();
    let task = only_entry(&released("data/artifacts/tasks"));
    let file = only_entry(&task.path());

    let path = format!(
        "/v1/tasks/{}/artifacts/{}",
        task.file_name().display(),
        file.file_name().display()
    );
    assert!(dev.get(&path).await.bytes == std::fs::read(file.path()).unwrap());
}

async fn all_is_the_default_teams(dev: &Dev<'_>) {
    assert_eq!(dev.get("/v1/session").await.json["team"], "default");
    dev.cli(&["teams", "create", "new"]).await;
    let token = dev
        .cli(&["tokens", "create", "new", "--role=admin", "--team=new"])
        .await;

    for kind in [
        "tasks",
        "devices",
        "secrets",
        "schedules",
        "recordings",
        "webhooks",
    ] {
        let path = format!("/v1/{kind}");
        assert!(dev.get(&path).await.json["items"][0].is_object(), "{kind}");
        let request = dev.http.get(format!("{}{path}", dev.url()));
        let of_new = Reply::to(request.bearer_auth(token.trim())).await;
        assert_eq!(of_new.json["items"], json!([]), "{kind}");
    }
}

/// A request is known by the hash of its JSON, so a new field must be left out for as long as it has its default.
async fn a_repeated_submit_gives_the_first_task(dev: &Dev<'_>) {
    let submit = dev
        .request(Method::POST, "/v1/tasks")
        .header("idempotency-key", "nightly")
        .json(&read_json(&released("tasks/rare-actions.json")));
    let task = Reply::to(submit).await.json;
    assert_eq!(task["status"], "cancelled", "{task}");
}

async fn task_files_run_and_type_the_secret(dev: &Dev<'_>) {
    for (file, output) in [
        ("tasks/phone.yaml", r#"build = "Build 42""#),
        ("tasks/sign-in.yaml", r#"greeting = "Hello, ann@"#),
    ] {
        let file = released(file);
        let printed = dev.cli(&["run", "-f", file.to_str().unwrap()]).await;
        assert_contains(printed, output);
    }
}

async fn the_schedule_fires(dev: &Dev<'_>) {
    let url = dev.addresses["database_url"].as_str().unwrap();
    let mut database = PgConnection::connect(url).await.unwrap();
    let make_due = sqlx::raw_sql("update schedules set next_at = now()");
    make_due.execute(&mut database).await.unwrap();

    let fired = async || {
        let batches = dev.get("/v1/batches").await.json;
        batches["items"][0]["id"].as_str().map(str::to_owned)
    };
    let batch = until("the schedule's batch", fired).await;
    let batch = dev.get(&format!("/v1/batches/{batch}?wait_s=60")).await;
    assert_eq!(batch.json["status"], "succeeded", "{}", batch.json);
}

async fn the_webhook_is_signed_with_its_secret(dev: &Dev<'_>, receiver: &mut Receiver) {
    let submit = dev
        .request(Method::POST, "/v1/tasks")
        .json(&json!({"manual": true, "device": "absent"}));
    let task = Reply::to(submit).await.json;
    let id = task["id"].as_str().unwrap();
    dev.cli(&["tasks", "cancel", id]).await;

    let (headers, body) = receiver.next().await;
    let headers: Value = headers
        .iter()
        .map(|(name, value)| (name.as_str(), value.to_str().unwrap()))
        .collect();
    let secret = std::fs::read_to_string(released("webhook-secret")).unwrap();
    let mut verify = python_tool(dev.home, "python");
    verify
        .arg(format!("{FIXTURE}/../e2e/clients/webhook.py"))
        .args([secret.trim(), &headers.to_string()])
        .arg(dev.home.write("body", body));
    let verified = succeed(dev.home, verify).await;
    assert_eq!(verified.trim(), format!("task.cancelled {id}"));
}

async fn the_generated_client_runs_its_example(dev: &Dev<'_>) {
    let mut generate = python_tool(dev.home, "openapi-python-client");
    generate
        .args(["generate", "--meta=none", "--output-path=tapfleet_client"])
        .arg("--path")
        .arg(released("client/openapi.json"))
        .arg("--config")
        .arg(released("client/python-client.yaml"));
    succeed(dev.home, generate).await;

    let mut example = python_tool(dev.home, "python");
    example
        .arg(released("client/submit.py"))
        .env("PYTHONPATH", dev.home.path())
        .env("TAPFLEET_URL", dev.url())
        .env("TAPFLEET_TOKEN", &dev.token);
    assert_contains(succeed(dev.home, example).await, "task.succeeded");
    image::open(dev.home.path().join("screen.png")).unwrap();
}

async fn the_recording_replays(dev: &Dev<'_>) {
    let replay = [
        "run",
        "Open {{page}}",
        "--var=page=Display",
        "--replay=strict",
    ];
    assert_contains(dev.cli(&replay).await, "succeeded on sim-ios-1");
}

/// Today's `tapfleet dev`, in the release's folder.
struct Dev<'a> {
    home: &'a Home,
    service: Service,
    addresses: Value,
    /// The one that the release made.
    token: String,
    http: reqwest::Client,
}

impl<'a> Dev<'a> {
    async fn start(home: &'a Home) -> Self {
        let mut command = home.command(&["dev", "--no-discover", "--listen=0", "--sim=ios"]);
        command
            .env("TAPFLEET_DATA_DIR", "data")
            .env("TAPFLEET_WEBHOOK_NETWORKS", "127.0.0.1");
        let mut service = home.spawn("dev", command).await;
        let ready = service.line(|line| line.starts_with("Tapfleet is ready"));
        ready.await.unwrap();

        let credentials = read_json(&released("data/credentials.json"));
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]);
        Self {
            home,
            service,
            addresses: read_json(&home.path().join("data/dev.json")),
            token: credentials["token"].as_str().unwrap().to_owned(),
            http: http.build().unwrap(),
        }
    }

    fn url(&self) -> &str {
        self.addresses["url"].as_str().unwrap()
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let url = format!("{}{path}", self.url());
        self.http.request(method, url).bearer_auth(&self.token)
    }

    async fn get(&self, path: &str) -> Reply {
        let reply = Reply::to(self.request(Method::GET, path)).await;
        assert_eq!(reply.status, 200, "{path}: {}", reply.json);
        reply
    }

    async fn cli(&self, args: &[&str]) -> String {
        succeed(self.home, self.home.command(args)).await
    }
}

fn released(path: &str) -> PathBuf {
    Path::new(FIXTURE).join("release").join(path)
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn python_tool(home: &Home, name: &str) -> Command {
    let programs = tools().join("python/bin");
    let mut command = Command::new(programs.join(name));
    command
        .current_dir(home.path())
        .env_clear()
        .env("PATH", programs);
    command
}

/// Runs a command that must succeed, and gives what it printed.
async fn succeed(home: &Home, command: Command) -> String {
    let ran = home.finish(command).await;
    assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
    ran.stdout
}

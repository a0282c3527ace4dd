//! Postgres, Redis and the real binary as an API replica, with shortcuts for talking to it.

use futures::StreamExt;
use reqwest::{Method, RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};
use sqlx::{Connection, PgConnection};
use tapfleet_client::Client;
use tapfleet_local::{Desktop, Postgres, Redis, Service, Signal};
use tokio::process::Command;
use uuid::Uuid;

use super::{Home, database::Database, in_time, until};

pub const ADMIN_TOKEN: &str = "the-admin-token";
const SHARED: &str = "this fleet shares its Postgres; start it with `with_own_postgres`";

pub struct Fleet {
    pub api: Service,
    pub redis: Redis,
    pub database_url: String,
    /// Only a fleet from [`Fleet::with_own_postgres`] has one.
    postgres: Option<Postgres>,
    _database: Option<Database>,
    pub url: String,
    pub client: Client,
    pub worker_token: String,
    pub home: Home,
    settings: Vec<(&'static str, String)>,
    http: reqwest::Client,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
    /// Null if the body is not JSON.
    pub json: Value,
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = in_time("a reply", request.send()).await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let bytes = in_time("a body", response.bytes()).await.unwrap().to_vec();
        Self {
            status,
            headers,
            json: serde_json::from_slice(&bytes).unwrap_or_default(),
            bytes,
        }
    }

    /// The status and the `code` of a problem.
    #[track_caller]
    pub fn problem(&self) -> (u16, &str) {
        assert_eq!(
            self.headers["content-type"], "application/problem+json",
            "{}",
            self.json
        );
        (self.status, self.json["code"].as_str().unwrap())
    }

    /// Checks that a reply lacks a secret, and that it is the one that would have it: a success that has `beside`.
    #[track_caller]
    pub fn assert_lacks(&self, secret: &str, beside: &str) {
        let body = String::from_utf8_lossy(&self.bytes);
        assert!(
            self.status < 300 && body.contains(beside),
            "{beside:?} is not in this {}: {body}",
            self.status
        );
        assert!(!body.contains(secret), "{secret} has leaked: {body}");
    }

    #[track_caller]
    pub fn success(self) -> Value {
        assert!(self.status < 300, "{}", self.json);
        self.json
    }
}

pub fn types(events: &[Value]) -> Vec<&str> {
    events
        .iter()
        .map(|event| event["type"].as_str().unwrap())
        .collect()
}

impl Fleet {
    pub const PASSWORD: &str = "password";
    pub const SECRET_KEY: &str = "the-first-secret-key";

    pub async fn start() -> Self {
        Self::with(&[]).await
    }

    /// For tests in which leases run out.
    pub async fn with_short_leases() -> Self {
        Self::with(&[("TAPFLEET_LEASE_S", "3")]).await
    }

    pub async fn with(settings: &[(&'static str, &str)]) -> Self {
        let database = Database::create().await;
        let fleet = Self::on(Home::new(), &database.url, settings).await;
        Self {
            _database: Some(database),
            ..fleet
        }
    }

    /// For tests that stop, copy or reconfigure Postgres, and for benchmarks.
    pub async fn with_own_postgres(settings: &[(&'static str, &str)]) -> Self {
        let home = Home::new();
        let postgres = Postgres::start(home.path(), Self::PASSWORD, None)
            .await
            .unwrap();
        let fleet = Self::on(home, &postgres.url, settings).await;
        Self {
            postgres: Some(postgres),
            ..fleet
        }
    }

    async fn on(home: Home, database_url: &str, settings: &[(&'static str, &str)]) -> Self {
        let redis = Redis::start(home.path(), Self::PASSWORD, None)
            .await
            .unwrap();
        let own = [
            ("DATABASE_URL", database_url),
            ("REDIS_URL", &redis.url),
            ("TAPFLEET_ADMIN_TOKEN", ADMIN_TOKEN),
            ("TAPFLEET_SECRET_KEY", Self::SECRET_KEY),
        ];
        let settings: Vec<_> = own
            .iter()
            .chain(settings)
            .map(|(name, value)| (*name, value.to_string()))
            .collect();
        let (api, url) = start_api(&home, &settings, "127.0.0.1:0").await;
        let client = Client::new(&url, ADMIN_TOKEN).unwrap();
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .build()
            .unwrap();
        let mut fleet = Self {
            api,
            redis,
            database_url: database_url.to_owned(),
            postgres: None,
            _database: None,
            url,
            client,
            worker_token: String::new(),
            home,
            settings,
            http,
        };
        fleet.worker_token = fleet.token("workers", "worker").await;
        fleet
    }

    pub fn postgres(&self) -> &Service {
        &self.postgres.as_ref().expect(SHARED).service
    }

    pub async fn stop_postgres(&mut self, signal: Signal) {
        self.postgres().signal(signal);
        self.postgres.as_mut().expect(SHARED).service.ended().await;
    }

    pub async fn start_postgres_again(&mut self) {
        let port = self.postgres.as_ref().expect(SHARED).port;
        let started = Postgres::start(self.home.path(), Self::PASSWORD, Some(port)).await;
        self.postgres = Some(started.unwrap());
    }

    /// Another replica, and its URL.
    pub async fn replica(&self) -> (Service, String) {
        self.replica_with(&[]).await
    }

    pub async fn replica_with(&self, more: &[(&'static str, &str)]) -> (Service, String) {
        let more = more.iter().map(|(name, value)| (*name, value.to_string()));
        start_api(
            &self.home,
            &Vec::from_iter(self.settings.iter().cloned().chain(more)),
            "127.0.0.1:0",
        )
        .await
    }

    pub async fn start_api_again(&mut self) {
        self.api = start_api(
            &self.home,
            &self.settings,
            self.url.trim_start_matches("http://"),
        )
        .await
        .0;
    }

    pub async fn restart_api_with(&mut self, name: &'static str, value: &str) {
        self.api.stop().await;
        self.settings.push((name, value.to_owned()));
        self.start_api_again().await;
    }

    pub async fn put(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PUT, path).json(&body)).await
    }

    pub async fn database(&self) -> PgConnection {
        PgConnection::connect(&self.database_url).await.unwrap()
    }

    /// For what only time would bring about.
    pub async fn sql(&self, statement: &str) {
        sqlx::raw_sql(sqlx::AssertSqlSafe(statement))
            .execute(&mut self.database().await)
            .await
            .unwrap();
    }

    /// What a script of `clients` prints.
    pub async fn python(&self, script: &str, args: &[&str]) -> String {
        let mut python = Command::new(super::tools().join("python/bin/python"));
        python.arg(format!(
            "{}/../../tests/e2e/clients/{script}",
            env!("CARGO_MANIFEST_DIR")
        ));
        python.args(args).current_dir(self.home.path());
        let ran = self.home.finish(python).await;
        ran.stdout.trim().to_owned() + &ran.stderr
    }

    pub async fn flush_redis(&self) {
        let client = redis::Client::open(self.redis.url.as_str()).unwrap();
        redis::cmd("FLUSHALL")
            .exec_async(&mut client.get_multiplexed_async_connection().await.unwrap())
            .await
            .unwrap();
    }

    pub async fn token(&self, name: &str, role: &str) -> String {
        let created = self
            .post("/v1/tokens", json!({"name": name, "role": role}))
            .await
            .success();
        created["token"].as_str().unwrap().to_owned()
    }

    /// A client command of the binary, as the admin.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.home.command(args);
        command
            .env("TAPFLEET_URL", &self.url)
            .env("TAPFLEET_TOKEN", ADMIN_TOKEN);
        command
    }

    /// A worker for desktops, which may launch the calculator and the editor on them.
    pub fn worker_command(&self, desktops: &[(&str, &Desktop)]) -> Command {
        let mut command = self.command(&[
            "worker",
            "--allow-app=calculator=galculator",
            "--allow-app=editor=mousepad",
        ]);
        command.args(
            desktops
                .iter()
                .map(|(name, desktop)| format!("--device={name}={}", desktop.url())),
        );
        command
            .env("TAPFLEET_TOKEN", &self.worker_token)
            .env("REDIS_URL", &self.redis.worker_url)
            .env("TAPFLEET_DRAIN_S", "0");
        command
            .env("LANG", "C.UTF-8")
            .env("GSETTINGS_BACKEND", "memory");
        command
    }

    pub async fn worker(&self, desktops: &[(&str, &Desktop)]) -> Service {
        self.start_worker(self.worker_command(desktops)).await
    }

    pub async fn start_worker(&self, command: Command) -> Service {
        let mut worker = self.home.spawn("worker", command).await;
        worker.line(|line| line.ends_with(" ready")).await.unwrap();
        worker
    }

    /// A request without a token. `path` may be a whole URL.
    pub fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(
            method,
            if path.starts_with('/') {
                format!("{}{path}", self.url)
            } else {
                path.to_owned()
            },
        )
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.anonymous(method, path).bearer_auth(ADMIN_TOKEN)
    }

    pub async fn as_token(&self, token: &str, method: Method, path: &str, body: Value) -> Reply {
        Reply::to(self.anonymous(method, path).bearer_auth(token).json(&body)).await
    }

    /// The result of one MCP request, sent without a client.
    pub async fn mcp(&self, token: &str, method: &str, params: Value) -> Value {
        let request = self
            .anonymous(Method::POST, "/mcp")
            .bearer_auth(token)
            .header("accept", "application/json, text/event-stream")
            .json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let events = String::from_utf8(Reply::to(request).await.bytes).unwrap();
        let data = events.lines().rev().find_map(|it| it.strip_prefix("data:"));
        serde_json::from_str::<Value>(data.unwrap()).unwrap()["result"].take()
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn metrics(&self) -> String {
        String::from_utf8(self.get("/metrics").await.bytes).unwrap()
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn update_device(&self, name: &str, patch: Value) -> Value {
        Reply::to(
            self.request(Method::PATCH, &format!("/v1/devices/{name}"))
                .json(&patch),
        )
        .await
        .success()
    }

    pub async fn submit(&self, request: Value) -> Uuid {
        self.post("/v1/tasks", request).await.success()["id"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap()
    }

    /// Submits a task that does nothing, with these further fields.
    pub async fn submit_idle(&self, mut fields: Value) -> Uuid {
        fields["steps"] = json!([{"action": "wait", "duration_ms": 0}]);
        self.submit(fields).await
    }

    /// Submits a task as a task file would give it.
    pub async fn script(&self, task_file: &str) -> Uuid {
        let path = self
            .home
            .write(&format!("{}.yaml", Uuid::now_v7()), task_file);
        let read = self
            .home
            .finish(self.command(&["run", "--dry-run", "-f", &path]))
            .await;
        self.submit(read.stdout.parse().expect(&read.stderr)).await
    }

    /// Submits the first of these files as a Maestro flow. `fields` are the task's others.
    pub async fn flow(&self, files: &[(&str, &str)], mut fields: Value) -> Uuid {
        let sources = Value::from_iter(files.iter().copied());
        fields["maestro"] = json!({"run": [files[0].0], "sources": sources});
        self.submit(fields).await
    }

    /// Runs a command for as long as it takes. It must end with `code`. Gives what it printed.
    pub async fn run_to_its_end(&self, args: &[&str], code: i32) -> Vec<u8> {
        let ran = self
            .command(args)
            .kill_on_drop(true)
            .output()
            .await
            .unwrap();
        assert_eq!(
            ran.status.code(),
            Some(code),
            "{}",
            String::from_utf8_lossy(&ran.stderr)
        );
        ran.stdout
    }

    /// Runs a script that must succeed, and gives its steps' notes.
    pub async fn play(&self, task_file: &str) -> String {
        let id = self.script(task_file).await;
        self.succeeded(id).await;
        self.journal(id, "step.result")
            .await
            .iter()
            .map(|result| result["notes"].to_string())
            .collect()
    }

    /// Runs a script that must succeed, and gives its output.
    pub async fn output(&self, task_file: &str) -> Value {
        self.succeeded(self.script(task_file).await).await["output"].take()
    }

    /// Runs a script that must fail with `code`, and gives the message.
    pub async fn refuse(&self, task_file: &str, code: &str) -> String {
        self.failed(self.script(task_file).await, code).await
    }

    pub async fn task(&self, id: Uuid) -> Value {
        self.get(&format!("/v1/tasks/{id}")).await.success()
    }

    pub async fn cancel(&self, id: Uuid) -> Value {
        self.post(&format!("/v1/tasks/{id}/cancel"), Value::Null)
            .await
            .success()
    }

    /// The question of a task, once it waits.
    pub async fn question(&self, id: Uuid) -> Value {
        let task = self.get(&format!("/v1/tasks/{id}?wait_s=60")).await.json;
        assert_eq!(task["status"], "waiting", "{}", task["error"]);
        task["question"].clone()
    }

    /// Answers the question that the task comes to, and gives it.
    pub async fn answer(&self, id: Uuid, mut answer: Value) -> Value {
        let question = self.question(id).await;
        answer["question_id"] = question["id"].clone();
        let reply = self.post(&format!("/v1/tasks/{id}/answer"), answer).await;
        assert_eq!(reply.status, 200, "{}", reply.json);
        question
    }

    pub async fn ended(&self, id: Uuid) -> Value {
        self.get(&format!("/v1/tasks/{id}?wait_s=3600"))
            .await
            .success()
    }

    pub async fn succeeded(&self, id: Uuid) -> Value {
        let task = self.ended(id).await;
        if task["status"] != "succeeded" {
            panic!("{}, after:\n{}", task["error"], self.story(id).await);
        }
        task
    }

    async fn story(&self, id: Uuid) -> String {
        let events = self.events(id).await;
        let lines = events
            .iter()
            .map(|event| format!("{} {:.300}\n", event["type"], event["data"].to_string()));
        lines.skip(events.len().saturating_sub(30)).collect()
    }

    /// The message of a task that must fail with `code`.
    pub async fn failed(&self, id: Uuid, code: &str) -> String {
        let task = self.ended(id).await;
        assert_eq!(
            (&task["status"], &task["error"]["code"]),
            (&json!("failed"), &json!(code)),
            "{}",
            task["error"]
        );
        task["error"]["message"].as_str().unwrap().to_owned()
    }

    /// The journal so far, which must be numbered from 1 without gaps.
    pub async fn events(&self, id: Uuid) -> Vec<Value> {
        let mut page = self
            .get(&format!("/v1/tasks/{id}/events?limit=1000"))
            .await
            .success();
        let events: Vec<Value> = serde_json::from_value(page["items"].take()).unwrap();
        assert!(
            events
                .iter()
                .zip(1..)
                .all(|(event, seq)| event["seq"] == seq),
            "{events:?}"
        );
        events
    }

    /// The `data` of the events of one type.
    pub async fn journal(&self, id: Uuid, kind: &str) -> Vec<Value> {
        let events = self.events(id).await.into_iter();
        events
            .filter(|event| event["type"] == kind)
            .map(|mut event| event["data"].take())
            .collect()
    }

    /// Waits for the first event of a type.
    pub async fn event(&self, id: Uuid, kind: &str) -> Value {
        let mut events = self.client.follow(id).map(|event| json!(event.unwrap()));
        loop {
            let event = in_time(kind, events.next())
                .await
                .unwrap_or_else(|| panic!("the task ended without {kind}"));
            if event["type"] == kind {
                return event;
            }
        }
    }

    pub async fn device(&self, name: &str) -> Value {
        self.get(&format!("/v1/devices/{name}")).await.success()
    }

    pub async fn device_becomes(&self, name: &str, status: &str) -> Value {
        let look =
            async || Some(self.device(name).await).filter(|device| device["status"] == status);
        until(&format!("{name} to be {status}"), look).await
    }
}

async fn start_api(
    home: &Home,
    settings: &[(&'static str, String)],
    address: &str,
) -> (Service, String) {
    let mut command = home.command(&["api", "--listen", address]);
    command.envs(settings.iter().cloned());
    let mut api = home.spawn("api", command).await;
    let line = api
        .line(|line| line.contains("listening on"))
        .await
        .unwrap();
    (api, line.rsplit(' ').next().unwrap().to_owned())
}

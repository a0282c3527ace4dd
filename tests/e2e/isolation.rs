//! One team has one of everything. Another tries every route and tool, and learns nothing of it.
//!
//! The routes come from the OpenAPI document, so a new kind of thing or of body fails here until it has been added.

use std::collections::BTreeMap;

use futures::StreamExt;
use reqwest::Method;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::support::{
    Fleet, Listener, Puppet, Receiver, Reply, Team, apk, assert_contains, in_time, png, until,
};

/// The name of all that the owner has.
const MARK: &str = "classified";
/// They are the same for every team.
const COMMON: [&str; 6] = [
    "/healthz",
    "/readyz",
    "/metrics",
    "/v1/login",
    "/v1/models",
    "/v1/task-files/schema",
];
/// A fleet admin manages these for every team.
const MANAGED: [&str; 4] = ["/metrics", "/v1/teams", "/v1/tokens", "/v1/devices"];

/// The id or the name of one thing in each collection.
type Things = BTreeMap<&'static str, String>;

struct Operation {
    method: Method,
    path: String,
    spec: Value,
}

#[tokio::test]
async fn another_team_learns_nothing_from_any_route_stream_or_tool() {
    let fleet = Fleet::with(&[("TAPFLEET_WEBHOOK_NETWORKS", "127.0.0.1")]).await;
    let stranger = Team::create(&fleet, "qa").await;
    walk(&fleet, &stranger, &[]).await;
}

#[tokio::test]
async fn nor_does_a_fleet_admin_beyond_teams_tokens_and_devices() {
    let fleet = Fleet::with(&[("TAPFLEET_WEBHOOK_NETWORKS", "127.0.0.1")]).await;
    walk(&fleet, &Team::first(&fleet), &MANAGED).await;
}

async fn walk(fleet: &Fleet, stranger: &Team<'_>, exempt: &[&str]) {
    let (owner, receiver) = (
        Team::create(fleet, "payments").await,
        Receiver::start().await,
    );
    let worker = json!({"name": "lab", "role": "worker", "team": "payments"});
    let worker = fleet.post("/v1/tokens", worker).await.success();
    let puppet = Puppet::with_token(fleet, worker["token"].as_str().unwrap());
    let hook = json!({"name": "own", "url": receiver.url, "events": ["task.succeeded"]});
    stranger
        .call(Method::POST, "/v1/webhooks", hook)
        .await
        .success();
    let mut operations = operations(fleet).await;
    operations.retain(|it| !exempt.iter().any(|root| it.path.starts_with(root)));

    let before = read_everything(fleet, stranger, &operations).await;
    let owners_receiver = Receiver::start().await;
    let theirs = one_of_everything(fleet, &owner, &puppet, &owners_receiver).await;
    let owners_view = read_everything(fleet, &owner, &operations).await;
    for (path, seen) in read_everything(fleet, stranger, &operations).await {
        assert_eq!(seen, before[&path], "{path} has changed");
        let is_common = COMMON.contains(&path.as_str()) || path == "gui://permissions";
        assert!(
            is_common || seen != owners_view[&path],
            "{path} has nothing to hide"
        );
    }
    assert!(
        !read_streams(fleet, stranger, &operations)
            .await
            .contains(MARK)
    );
    assert_eq!(
        stranger.get("/v1/webhooks/own/deliveries").await.json["items"],
        json!([])
    );

    let absent: Things = theirs
        .iter()
        .map(|(kind, it)| (*kind, absent_like(it)))
        .collect();
    let of_theirs = name_everything(fleet, stranger, &operations, &theirs).await;
    let of_absent = name_everything(fleet, stranger, &operations, &absent).await;
    assert!(of_theirs.len() > 90, "only {} were tried", of_theirs.len());
    for ((request, theirs), (_, absent)) in of_theirs.iter().zip(&of_absent) {
        assert_eq!(theirs, absent, "{request}");
    }
    assert_eq!(
        read_everything(fleet, &owner, &operations).await,
        owners_view
    );
}

async fn operations(fleet: &Fleet) -> Vec<Operation> {
    let (document, mut operations) = (fleet.get("/openapi.json").await.json, Vec::new());
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, spec) in methods.as_object().unwrap() {
            let method = method.to_uppercase().parse().unwrap();
            operations.push(Operation {
                method,
                path: path.clone(),
                spec: spec.clone(),
            });
        }
    }
    operations
}

impl Operation {
    fn is_list(&self) -> bool {
        self.method == Method::GET && !self.path.contains('{')
    }

    fn is_stream(&self) -> bool {
        self.spec["responses"]["200"]["content"]["text/event-stream"].is_object()
    }
}

async fn one_of_everything(
    fleet: &Fleet,
    owner: &Team<'_>,
    puppet: &Puppet,
    receiver: &Receiver,
) -> Things {
    let make = async |method: Method, path: &str, body: Value| {
        owner.call(method, path, body).await.success()
    };
    let upload = async |method: Method, path: &str| {
        let request = fleet.anonymous(method, path).bearer_auth(&owner.token);
        Reply::to(request.body(apk(MARK, 1))).await.success()
    };
    let id = |made: &Value| made["id"].as_str().unwrap().to_owned();
    let named =
        ["apps", "devices", "schedules", "secrets", "webhooks"].map(|kind| (kind, MARK.to_owned()));
    let mut things = Things::from(named);

    let hook = json!({"name": MARK, "url": receiver.url, "events": ["task.succeeded"]});
    make(Method::POST, "/v1/webhooks", hook).await;
    make(
        Method::PUT,
        "/v1/secrets/classified",
        json!({"value": "sesame"}),
    )
    .await;
    upload(Method::PUT, "/v1/apps/classified").await;
    let file = upload(Method::POST, "/v1/files").await;
    // The second never starts, so the batch can still be cancelled.
    let learning = json!({"goal": MARK, "replay": "auto", "replay_namespace": MARK});
    let batch = json!({"name": MARK, "tasks": [learning, {"goal": MARK, "device": "unplugged"}]});
    make(
        Method::PUT,
        "/v1/schedules/classified",
        json!({"cron": "0 0 1 1 *", "batch": batch}),
    )
    .await;
    let flow = make(
        Method::PUT,
        &format!("/v1/flows/{}", Uuid::now_v7()),
        json!({"name": MARK, "text": MARK}),
    )
    .await;
    let token = make(
        Method::POST,
        "/v1/tokens",
        json!({"name": MARK, "role": "viewer"}),
    )
    .await;

    puppet.attach(MARK, json!({})).await;
    let batch = make(Method::POST, "/v1/batches", batch).await;
    let job = puppet.take(MARK).await;
    puppet.intend(job.fence, 1).await.unwrap();
    puppet
        .api
        .upload(job.fence, "screen.jpg", MARK.into())
        .await
        .unwrap();
    let nothing = json!({"shows": [], "lacks": [], "waited_ms": 0});
    let course =
        json!({"steps": [], "end": nothing, "screen": {"width": 1, "height": 1}, "pinned": {}});
    let lessons = json!([{"app": MARK, "goal": MARK, "steps": [MARK]}]);
    let outcome = json!({"outcome": "succeeded", "course": course, "lessons": lessons});
    puppet.end(job.fence, outcome).await.unwrap();
    // With nothing to do, the worker would be taken for dead during the walk.
    fleet
        .sql("update workers set expires_at = 'infinity'")
        .await;
    until("the owner's delivery", async || {
        (!receiver.is_untouched()).then_some(())
    })
    .await;

    for kind in ["recordings", "experience"] {
        things.insert(
            kind,
            id(&owner.get(&format!("/v1/{kind}")).await.json["items"][0]),
        );
    }
    things.extend([
        ("batches", id(&batch)),
        ("files", file["digest"].as_str().unwrap().to_owned()),
        ("flows", id(&flow)),
        ("tasks", job.task.to_string()),
        ("teams", "payments".to_owned()),
        ("tokens", id(&token)),
    ]);
    things
}

fn absent_like(thing: &str) -> String {
    match thing.len() {
        36 => Uuid::now_v7().to_string(),
        64 => "0".repeat(64),
        _ => format!("no-{}", thing.len()),
    }
}

/// Every reply that can be had without naming anything.
async fn read_everything(
    fleet: &Fleet,
    team: &Team<'_>,
    operations: &[Operation],
) -> BTreeMap<String, String> {
    let mut seen = BTreeMap::new();
    for Operation { path, .. } in operations
        .iter()
        .filter(|it| it.is_list() && !it.is_stream())
    {
        let reply = team.get(path).await;
        let text = match reply.json["buckets"].as_array() {
            // The clock moves them.
            Some(buckets) => ["succeeded", "queued"]
                .map(|field| {
                    buckets
                        .iter()
                        .filter(|it| it[field] != 0)
                        .count()
                        .min(1)
                        .to_string()
                })
                .join(" "),
            None => String::from_utf8(reply.bytes).unwrap(),
        };
        seen.insert(path.clone(), text);
    }

    let resources = fleet.mcp(&team.token, "resources/list", json!({})).await;
    for uri in resources["resources"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["uri"])
    {
        let read = fleet
            .mcp(&team.token, "resources/read", json!({"uri": uri}))
            .await;
        seen.insert(uri.as_str().unwrap().to_owned(), read.to_string());
    }
    let devices = fleet
        .mcp(
            &team.token,
            "tools/call",
            json!({"name": "gui_list_devices"}),
        )
        .await;
    seen.insert("gui_list_devices".to_owned(), devices.to_string());
    seen
}

/// Each from its beginning, up to a task of the reader's own or to its first whole picture of the fleet.
async fn read_streams(fleet: &Fleet, team: &Team<'_>, operations: &[Operation]) -> String {
    let (own, mut all) = (
        team.submit(json!({"goal": "x"})).await.to_string(),
        String::new(),
    );
    for Operation { path, .. } in operations
        .iter()
        .filter(|it| it.is_list() && it.is_stream())
    {
        let request = fleet.anonymous(Method::GET, path).bearer_auth(&team.token);
        let reply = request.header("last-event-id", "0").send().await.unwrap();
        let (mut chunks, mut text) = (reply.bytes_stream(), String::new());
        while !text.contains(&own) && !text.contains("is_first") {
            text += str::from_utf8(&in_time(path, chunks.next()).await.unwrap().unwrap()).unwrap();
        }
        all += &text;
    }
    all
}

/// Names these things in every path, query, body and tool that takes one. Gives each request with its reply.
async fn name_everything(
    fleet: &Fleet,
    team: &Team<'_>,
    operations: &[Operation],
    things: &Things,
) -> Vec<(String, String)> {
    let mut requests = Vec::new();
    for operation in operations
        .iter()
        .filter(|it| it.is_list() && !it.is_stream())
    {
        requests.extend(in_queries(operation, things));
    }
    requests.extend(in_bodies(things));
    for operation in operations.iter().filter(|it| it.path.contains('{')) {
        requests.extend(in_path(operation, things));
    }
    // Its own audit log would repeat the names that it has tried.
    requests
        .retain(|(_, path, _)| !path.starts_with("/v1/audit") || path.ends_with(&things["tasks"]));
    requests.retain(|(_, path, _)| {
        operations
            .iter()
            .any(|it| it.path.split('/').nth(2) == path.split(['/', '?']).nth(2))
    });

    let mut replies = Vec::new();
    for (method, path, body) in requests {
        let request = fleet
            .anonymous(method.clone(), &path)
            .bearer_auth(&team.token);
        let reply = Reply::to(if body.is_null() {
            request.body(apk("own", 1))
        } else {
            request.json(&body)
        })
        .await;
        assert!(
            reply.status != 400 && reply.status < 500,
            "{method} {path}: {}",
            reply.json
        );
        let text = format!("{} {}", reply.status, String::from_utf8_lossy(&reply.bytes));
        replies.push((format!("{method} {path} {body}"), text));
    }
    replies.extend(in_tools(fleet, team, things).await);

    // Its own ids and times differ from one request to the next.
    let alike = |text: String| {
        let (status, body) = text.split_at(3);
        let body = things
            .values()
            .fold(body.to_owned(), |body, thing| body.replace(thing, "THING"));
        status.to_owned() + &body.replace(|it: char| it.is_ascii_hexdigit() || it == '.', "")
    };
    replies
        .into_iter()
        .map(|(request, reply)| (request, alike(reply)))
        .collect()
}

type Request = (Method, String, Value);

fn in_queries(operation: &Operation, things: &Things) -> Vec<Request> {
    let parameters = operation.spec["parameters"]
        .as_array()
        .into_iter()
        .flatten();
    let with = |parameter: &Value| {
        let name = parameter["name"].as_str().unwrap();
        let kind = match name {
            "batch" => "batches",
            "task" | "subject" => "tasks",
            "team" => "teams",
            "device" | "schedule" | "suite" | "app" | "namespace" | "actor" => "devices",
            _ => return None,
        };
        Some((
            Method::GET,
            format!("{}?{name}={}", operation.path, things[kind]),
            json!({}),
        ))
    };
    parameters.filter_map(with).collect()
}

fn in_bodies(things: &Things) -> Vec<Request> {
    let install = |app: String| json!({"steps": [{"action": "install_app", "app": app}]});
    let tasks = [
        json!({"goal": "x", "device": things["devices"]}),
        json!({"goal": "x", "secrets": [things["secrets"]]}),
        json!({"goal": "x", "replay": "strict", "recording_id": things["recordings"]}),
        json!({"goal": "x", "files": {"a.txt": things["files"]}}),
        install(things["apps"].clone()),
        install(format!("any@{}", things["files"])),
    ];
    let mut bodies = vec![
        (
            "/v1/recordings",
            json!({"task_id": things["tasks"], "goal": "x"}),
        ),
        (
            "/v1/tokens",
            json!({"name": "spy", "role": "admin", "team": things["teams"]}),
        ),
        ("/v1/teams", json!({"name": things["teams"]})),
    ];
    for task in tasks {
        bodies.push(("/v1/batches", json!({"tasks": [task], "min_devices": 1})));
        bodies.push(("/v1/tasks", task));
    }
    bodies
        .into_iter()
        .map(|(path, body)| (Method::POST, path.to_owned(), body))
        .collect()
}

fn in_path(operation: &Operation, things: &Things) -> Option<Request> {
    let mut parts = Vec::from_iter(operation.path.split('/'));
    if COMMON.contains(&parts[..3].join("/").as_str()) {
        return None;
    }
    parts[3] = things.get(parts[2]).expect(&operation.path);

    let schema =
        operation.spec["requestBody"]["content"]["application/json"]["schema"]["$ref"].as_str();
    let body = match schema.and_then(|it| it.rsplit('/').next()) {
        None => Value::Null,
        Some("Action") => json!({"action": "launch_app", "app": "notes"}),
        Some("Answer") => json!({"question_id": Uuid::nil(), "approve": true}),
        Some("DevicePatch") => json!({"labels": {"a": "b"}}),
        Some("ImageSearch") => json!({"image": png(&image::DynamicImage::new_rgb8(8, 8))}),
        Some("NewFlow") => json!({"name": "own", "text": "own", "version": 1}),
        Some("NewReservation") => json!({"duration_s": 60}),
        Some("NewSecret") => json!({"value": "another"}),
        Some("ScheduleRequest") => {
            json!({"cron": "0 0 2 2 *", "batch": {"tasks": [{"goal": "x"}]}})
        }
        Some("SecretScope") => json!({"apps": ["own"]}),
        Some("TeamPatch") => json!({"limits": {"devices": 0}}),
        Some("WebhookRotation") => json!({}),
        Some(other) => panic!("give a valid {other} here"),
    };
    Some((
        operation.method.clone(),
        parts.join("/").replace("{name}", "screen.jpg"),
        body,
    ))
}

async fn in_tools(fleet: &Fleet, team: &Team<'_>, things: &Things) -> Vec<(String, String)> {
    let usual = json!({
        "x": 1, "y": 1, "to_x": 2, "to_y": 2, "text": "a", "key": "a", "keys": ["a"], "goal": "x",
        "action": {"action": "launch_app", "app": "notes"}, "image": "AAAA", "question_id": Uuid::nil(),
    });
    let (list, mut replies) = (
        fleet.mcp(&team.token, "tools/list", json!({})).await,
        Vec::new(),
    );
    for tool in list["tools"].as_array().unwrap() {
        let takes = |field: &str| tool["inputSchema"]["properties"][field].is_object();
        let fields = [("device", "devices"), ("task_id", "tasks")];
        assert!(
            fields.iter().any(|(field, _)| takes(field)) || tool["name"] == "gui_list_devices",
            "{tool}"
        );
        for (field, kind) in fields.into_iter().filter(|(field, _)| takes(field)) {
            let mut arguments = usual.as_object().unwrap().clone();
            arguments.retain(|name, _| takes(name));
            arguments.insert(field.to_owned(), json!(things[kind]));
            let call = json!({"name": tool["name"], "arguments": arguments});
            replies.push((
                call.to_string(),
                fleet.mcp(&team.token, "tools/call", call).await.to_string(),
            ));
        }
    }
    replies
}

#[tokio::test]
async fn things_of_the_same_name_in_two_teams_never_stand_in_for_each_other() {
    let fleet = Fleet::with(&[("TAPFLEET_WEBHOOK_NETWORKS", "127.0.0.1")]).await;
    let (owner, other) = (Team::first(&fleet), Team::create(&fleet, "qa").await);
    let (puppet, receiver) = (Puppet::new(&fleet), Receiver::start().await);
    let theirs = one_of_everything(&fleet, &owner, &puppet, &receiver).await;
    puppet.attach_shared(&fleet, "shared").await;
    let yearly = |task: Value| json!({"cron": "0 0 1 1 *", "batch": {"tasks": [task]}});
    let with_secret = yearly(json!({"goal": MARK, "device": "unplugged", "secrets": [MARK]}));
    fleet
        .put("/v1/schedules/classified", with_secret)
        .await
        .success();

    let call = async |method: Method, path: &str, body: Value| {
        other.call(method, path, body).await.success()
    };
    call(
        Method::PUT,
        "/v1/secrets/classified",
        json!({"value": "another"}),
    )
    .await;
    call(Method::DELETE, "/v1/secrets/classified", Value::Null).await;
    let hook = json!({"name": MARK, "url": receiver.url, "events": ["task.failed"]});
    call(Method::POST, "/v1/webhooks", hook).await;
    assert_eq!(
        other.get("/v1/webhooks/classified/deliveries").await.json["items"],
        json!([])
    );
    let upload = fleet
        .anonymous(Method::PUT, "/v1/apps/classified")
        .bearer_auth(&other.token);
    let app = Reply::to(upload.body(apk("own", 1))).await.success();

    let setup = json!([{"action": "install_app", "app": MARK}]);
    let task = json!({"goal": MARK, "replay": "auto", "replay_namespace": MARK, "setup": setup});
    call(Method::PUT, "/v1/schedules/classified", yearly(task)).await;
    fleet
        .sql("update schedules set next_at = now() where team = 'qa'")
        .await;
    let job = puppet.take("shared").await;
    let assignment = puppet.claim("shared", job.fence).await.unwrap();
    assert_eq!(
        (assignment.recording, json!(assignment.apps[MARK])),
        (None, app["digest"].clone())
    );
    let search = serde_json::from_value(json!({"app": MARK, "goal": MARK})).unwrap();
    assert_eq!(puppet.api.lessons(job.fence, &search).await.unwrap(), []);
    let wall = Listener::to(fleet.request(Method::GET, "/v1/wall"))
        .await
        .next()
        .await
        .unwrap();
    let shared = &wall["changed"][1];
    assert_eq!(
        (&shared["status"], &shared["task_id"]),
        (&json!("busy"), &Value::Null)
    );
    puppet.release(job.fence, "succeeded").await.unwrap();
    assert_eq!(other.ended(job.task).await["status"], "succeeded");
    assert_eq!(
        owner.get("/v1/schedules/classified").await.json["last_firing"],
        Value::Null
    );

    Reply::to(fleet.request(Method::DELETE, "/v1/teams/qa"))
        .await
        .success();
    for kind in [
        "apps",
        "flows",
        "recordings",
        "schedules",
        "secrets",
        "tokens",
        "webhooks",
    ] {
        assert_contains(
            owner.get(&format!("/v1/{kind}")).await.json.to_string(),
            &theirs[kind],
        );
    }
}

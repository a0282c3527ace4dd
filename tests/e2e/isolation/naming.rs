//! Requests that name a team's things.

use reqwest::Method;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{
    operations::{COMMON, Operation},
    things::Things,
};
use crate::support::{Fleet, Reply, Team, apk, png};

/// Names these things in every path, query, body and tool that takes one. Gives each request with its reply.
pub async fn name_everything(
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

//! One team has one of everything. Another tries every route and tool, and learns nothing of it.
//!
//! The routes come from the OpenAPI document, so a new kind of thing or of body fails here until it has been added.

mod naming;
mod operations;
mod same_names;
mod things;

use std::collections::BTreeMap;

use futures::StreamExt;
use reqwest::Method;
use serde_json::json;

use self::{
    naming::name_everything,
    operations::{COMMON, Operation, operations},
    things::{MARK, Things, absent_like, one_of_everything},
};
use crate::support::{Fleet, Puppet, Receiver, Team, in_time};

/// A fleet admin manages these for every team.
const MANAGED: [&str; 4] = ["/metrics", "/v1/teams", "/v1/tokens", "/v1/devices"];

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

//! The audit log, and the fleet's stream.

use reqwest::Method;
use serde_json::{Value, json};
use tapfleet_client::{Client, WorkerClient};
use tapfleet_protocol::{
    Platform,
    worker::{Attach, DeviceFacts},
};

use crate::support::{Fleet, Listener, Puppet, Reply, until};

fn told(entries: &[Value]) -> Vec<String> {
    entries
        .iter()
        .map(|entry| format!("{} {}", entry["actor"], entry["type"]).replace('"', ""))
        .collect()
}

#[tokio::test]
async fn the_log_says_who_did_what_and_filters_pages_and_exports() {
    let fleet = Fleet::start().await;
    let (ci, puppet) = (fleet.token("ci", "operator").await, Puppet::new(&fleet));
    let task = fleet
        .as_token(
            &ci,
            Method::POST,
            "/v1/tasks",
            json!({"goal": "x", "name": "Nightly"}),
        )
        .await
        .json;
    let id = task["id"].as_str().unwrap();
    puppet.attach("desk", json!({})).await;
    let fence = puppet.take("desk").await.fence;
    puppet.intend(fence, 1).await.unwrap();
    fleet.cancel(id.parse().unwrap()).await;
    puppet.release(fence, "stopped").await.unwrap();
    fleet
        .put("/v1/secrets/pin", json!({"value": "the-marker"}))
        .await;

    let list = async |query: &str| -> Vec<Value> {
        serde_json::from_value(fleet.get(&format!("/v1/audit?{query}")).await.json["items"].take())
            .unwrap()
    };
    let story = list(&format!("subject={id}")).await;
    assert_eq!(
        told(&story),
        [
            "workers task.cancelled",
            "admin task.cancel_requested",
            "workers task.started",
            "ci task.queued"
        ]
    );
    assert_eq!(
        story[0]["data"],
        json!({"name": "Nightly", "device": "desk"})
    );
    assert_eq!(
        told(&list("type=device").await),
        ["workers device.attached", "system device.online"]
    );
    assert_eq!(
        told(&list("actor=admin&type=secret.stored").await),
        ["admin secret.stored"]
    );
    let [cancelled, started] = [0, 2].map(|index| story[index]["at"].as_str().unwrap());
    assert_eq!(
        list(&format!("since={started}&before={cancelled}")).await,
        story[1..3]
    );

    assert_eq!(
        fleet
            .get("/v1/audit?since=-9999-01-01T00:00:00Z")
            .await
            .json["field"],
        "since"
    );

    let (all, first) = (list("").await, fleet.get("/v1/audit?limit=2").await.json);
    assert_eq!(
        list(&format!(
            "cursor={}",
            first["next_cursor"].as_str().unwrap()
        ))
        .await,
        all[2..]
    );
    let export = String::from_utf8(fleet.get("/v1/audit/export").await.bytes).unwrap();
    assert_eq!(
        export
            .lines()
            .map(|line| line.parse().unwrap())
            .collect::<Vec<Value>>(),
        all
    );
    fleet
        .get("/v1/audit/export")
        .await
        .assert_lacks("the-marker", "secret.stored");
}

#[tokio::test]
async fn a_listener_misses_nothing_however_late_a_commit_or_a_read_comes() {
    let fleet = Fleet::start().await;
    let ((_replica, replica), viewer) =
        (fleet.replica().await, fleet.token("viewer", "viewer").await);
    let mut admin =
        Listener::to(fleet.request(Method::GET, &format!("{replica}/v1/events/stream"))).await;

    let mut slow = fleet.database().await;
    let early = "begin; insert into audit_outbox (actor, type, subject, data) values ('slow', 'app.deleted', 'a', '{}')";
    sqlx::raw_sql(early).execute(&mut slow).await.unwrap();
    fleet.submit_idle(json!({})).await;
    let first = admin.next().await.unwrap();
    sqlx::raw_sql("commit").execute(&mut slow).await.unwrap();
    assert_eq!(
        told(&[first.clone(), admin.next().await.unwrap()]),
        ["admin task.queued", "slow app.deleted"]
    );

    // Many pages go by unread.
    let rows = vec![json!({}); 1_000];
    fleet
        .post(
            "/v1/batches",
            json!({"tasks": [{"goal": "x"}], "rows": rows}),
        )
        .await;
    Puppet::new(&fleet)
        .report_unreached("desk", "it is off")
        .await
        .unwrap();
    let resumed = fleet
        .anonymous(Method::GET, "/v1/events/stream")
        .bearer_auth(&viewer);
    let mut resumed = Listener::to(resumed.header("last-event-id", first["seq"].to_string())).await;
    let mut heard = Vec::new();
    for _ in 0..1_001 {
        heard.push(resumed.next().await.unwrap());
    }
    assert!(heard.is_sorted_by(|one, next| one["seq"].as_i64() < next["seq"].as_i64()));
    let mut kinds = told(&heard);
    kinds.dedup();
    assert_eq!(
        kinds,
        ["admin task.queued", "system device.unhealthy"],
        "a viewer hears only of tasks and devices"
    );
    assert_eq!(
        Reply::to(
            fleet
                .request(Method::GET, "/v1/events/stream")
                .header("last-event-id", "x")
        )
        .await
        .status,
        422
    );
}

#[tokio::test]
async fn a_device_that_a_new_process_takes_over_never_seems_offline() {
    let (fleet, process) = (Fleet::start().await, uuid::Uuid::now_v7());
    let client = Client::new(&fleet.url, &fleet.worker_token).unwrap();
    let facts = DeviceFacts {
        hardware_id: "one".into(),
        ..DeviceFacts::new(Platform::Linux)
    };
    let attach = Attach {
        facts,
        labels: Default::default(),
        replaces: Some(process),
        fault: None,
    };
    for process in [process, process, uuid::Uuid::now_v7()] {
        WorkerClient::new(client.clone(), process)
            .attach("desk", &attach)
            .await
            .unwrap();
    }
    let types = until("the last attach", async || {
        let log = fleet.get("/v1/audit?subject=desk").await.json["items"].take();
        let types: Vec<Value> = log
            .as_array()?
            .iter()
            .map(|entry| entry["type"].clone())
            .collect();
        (types
            .iter()
            .filter(|kind| *kind == "device.attached")
            .count()
            == 3)
            .then_some(types)
    })
    .await;
    assert!(!types.contains(&json!("device.offline")), "{types:?}");
}

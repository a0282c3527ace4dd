//! One of everything that a team can own.

use std::collections::BTreeMap;

use reqwest::Method;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::support::{Fleet, Puppet, Receiver, Reply, Team, apk, until};

/// The name of all that the owner has.
pub const MARK: &str = "classified";

/// The id or the name of one thing in each collection.
pub type Things = BTreeMap<&'static str, String>;

pub async fn one_of_everything(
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
    let lessons = json!([{"app": MARK, "goal": MARK, "steps": [MARK]}]);
    let outcome = json!({"outcome": "succeeded", "course": empty_course(), "lessons": lessons});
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

pub fn empty_course() -> Value {
    let nothing = json!({"shows": [], "lacks": [], "waited_ms": 0});
    json!({"steps": [], "end": nothing, "screen": {"width": 1, "height": 1}, "pinned": {}})
}

pub fn absent_like(thing: &str) -> String {
    match thing.len() {
        36 => Uuid::now_v7().to_string(),
        64 => "0".repeat(64),
        _ => format!("no-{}", thing.len()),
    }
}

//! Whom a schedule fires as, and what it needs to fire.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Fleet, Puppet, Reply, apk, assert_contains, until};

const PATH: &str = "/v1/schedules/nightly";

fn everywhere(paused: bool) -> Value {
    json!({"cron": "0 0 1 1 *", "grace_s": 31_536_000, "paused": paused, "batch": {"tasks": [{"goal": "x"}], "each_device": true}})
}

async fn token(fleet: &Fleet, mut terms: Value) -> String {
    (terms["name"], terms["role"]) = (json!("qa"), json!("operator"));
    fleet.post("/v1/tokens", terms).await.json["token"]
        .as_str()
        .unwrap()
        .to_owned()
}

async fn revoke(fleet: &Fleet) {
    assert_eq!(
        fleet
            .home
            .finish(fleet.command(&["tokens", "revoke", "qa"]))
            .await
            .code,
        Some(0)
    );
}

/// Makes it fire. Gives the batch's devices, and whether the task on `own` is an agent's.
async fn fire(fleet: &Fleet, worker: &Puppet) -> (Vec<Value>, bool) {
    fleet
        .sql("update schedules set next_at = now(), last_firing = null")
        .await;
    let look =
        async || Some(fleet.get(PATH).await.json["last_firing"].take()).filter(Value::is_object);
    let firing = until("a firing", look).await;
    let batch = format!(
        "/v1/batches/{}",
        firing["batch_id"]
            .as_str()
            .unwrap_or_else(|| panic!("{firing}"))
    );
    let fence = worker.offer("own").await.fence;
    let is_agents = worker.claim("own", fence).await.unwrap().is_agents;
    worker.release(fence, "succeeded").await.unwrap();
    let devices = fleet.get(&batch).await.json["devices"].take();
    fleet.post(&format!("{batch}/cancel"), Value::Null).await;
    (
        devices
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["device"].clone())
            .collect(),
        is_agents,
    )
}

#[tokio::test]
async fn a_schedule_follows_its_tokens_name_and_keeps_its_authors_limits() {
    let fleet = Fleet::with(&[("TAPFLEET_LEASE_S", "600")]).await;
    let worker = Puppet::new(&fleet);
    worker.attach("own", json!({"team": "qa"})).await;
    worker.attach("other", json!({})).await;
    let author = token(
        &fleet,
        json!({"labels": {"team": "qa"}, "may_answer": false}),
    )
    .await;
    fleet
        .as_token(&author, Method::PUT, PATH, everywhere(false))
        .await;
    revoke(&fleet).await;
    let stopped = fleet.get(PATH).await.json;
    assert_eq!(stopped["next_at"], Value::Null);
    assert_contains(
        stopped["stopped"].to_string(),
        "its token qa has expired or is revoked",
    );

    let successor = token(&fleet, json!({})).await;
    assert_eq!(fire(&fleet, &worker).await, (vec![json!("own")], true));
    for paused in [true, false] {
        assert_eq!(
            fleet
                .as_token(&successor, Method::PUT, PATH, everywhere(paused))
                .await
                .json["paused"],
            paused
        );
    }

    revoke(&fleet).await;
    assert_eq!(fleet.put(PATH, everywhere(true)).await.json["owner"], "qa");
    assert_eq!(
        fleet.put(PATH, everywhere(false)).await.json["owner"],
        "admin"
    );
    assert_eq!(fire(&fleet, &worker).await, (vec![json!("own")], true));

    let path = "/v1/schedules/second";
    fleet
        .as_token(
            &token(&fleet, json!({"labels": {"team": "qa"}})).await,
            Method::PUT,
            path,
            everywhere(false),
        )
        .await;
    revoke(&fleet).await;
    let successor = token(&fleet, json!({"labels": {"team": "qa"}})).await;
    assert_eq!(
        fleet
            .as_token(&successor, Method::DELETE, path, Value::Null)
            .await
            .status,
        204
    );
}

#[tokio::test]
async fn what_is_missing_cannot_be_scheduled_and_what_is_in_use_cannot_be_deleted() {
    let fleet = Fleet::with(&[("TAPFLEET_LEASE_S", "600")]).await;
    let schedule = async |task: Value| {
        fleet
            .put(
                PATH,
                json!({"cron": "0 0 1 1 *", "batch": {"tasks": [task]}}),
            )
            .await
    };
    for (task, missing) in [
        (json!({"goal": "x", "model": "eyes"}), "eyes"),
        (json!({"goal": "x", "secrets": ["pin"]}), "pin"),
        (
            json!({"steps": [{"action": "install_app", "app": "shop.apk"}]}),
            "shop.apk",
        ),
    ] {
        let refused = schedule(task).await;
        assert_eq!(refused.status, 422, "{}", refused.json);
        assert_contains(refused.json["detail"].to_string(), missing);
    }
    assert_eq!(fleet.get(PATH).await.status, 404);

    let model = json!({"model": "any", "base_url": "http://127.0.0.1:1/v1"});
    fleet.put("/v1/models/eyes", model.clone()).await;
    fleet
        .put(
            "/v1/models/brain",
            json!({"model": "any", "base_url": model["base_url"], "locator": "eyes"}),
        )
        .await;
    fleet
        .put("/v1/secrets/pin", json!({"value": "open sesame"}))
        .await;
    Puppet::new(&fleet).attach("desk", json!({})).await;
    fleet
        .update_device("desk", json!({"settings": {"model": "eyes"}}))
        .await;
    Reply::to(
        fleet
            .request(Method::PUT, "/v1/apps/shop.apk")
            .body(apk("shop", 1)),
    )
    .await;
    let setup = json!([{"action": "install_app", "app": "shop.apk"}]);
    assert_eq!(
        schedule(json!({"goal": "x", "model": "eyes", "secrets": ["pin"], "setup": setup}))
            .await
            .status,
        200
    );
    assert_eq!(fleet.get("/v1/tasks").await.json["items"], json!([]));
    let task = fleet.submit(json!({"goal": "x", "model": "eyes"})).await;

    let delete = async |path: &str| Reply::to(fleet.request(Method::DELETE, path)).await;
    let refused = delete("/v1/models/eyes").await;
    assert_eq!(refused.problem(), (409, "in_use"));
    let users = format!("the device desk, the model brain, the schedule nightly, the task {task}");
    assert_contains(refused.json["detail"].to_string(), &users);
    for path in ["/v1/secrets/pin", "/v1/apps/shop.apk"] {
        assert_contains(
            delete(path).await.json["detail"].to_string(),
            "the schedule nightly",
        );
    }
    assert_eq!(delete("/v1/models/brain").await.status, 204);
}

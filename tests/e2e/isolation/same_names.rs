//! Two teams that give their things the same names.

use reqwest::{Method, StatusCode};
use serde_json::{Value, json};

use super::things::{MARK, empty_course, one_of_everything};
use crate::support::{Fleet, Listener, Puppet, Receiver, Reply, Team, apk, assert_contains, until};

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

#[tokio::test]
async fn a_webhook_that_is_gone_stops_no_other_teams() {
    let fleet = Fleet::with(&[("TAPFLEET_WEBHOOK_NETWORKS", "127.0.0.1")]).await;
    let (first, qa) = (Team::first(&fleet), Team::create(&fleet, "qa").await);
    for (team, answer) in [
        (&first, StatusCode::TOO_MANY_REQUESTS),
        (&qa, StatusCode::GONE),
    ] {
        let mut receiver = Receiver::start().await;
        receiver.answers(answer);
        let hook = json!({"name": "chat", "url": receiver.url, "events": ["task.cancelled"]});
        team.call(Method::POST, "/v1/webhooks", hook)
            .await
            .success();
        let task = team.submit(json!({"goal": "x"})).await;
        let cancel = format!("/v1/tasks/{task}/cancel");
        team.call(Method::POST, &cancel, Value::Null)
            .await
            .success();
        receiver.next().await;
    }

    let is_disabled = async |team: &Team<'_>| {
        team.get("/v1/webhooks").await.json["items"][0]["disabled_at"].is_string()
    };
    until("the 410", async || is_disabled(&qa).await.then_some(())).await;
    assert!(!is_disabled(&first).await);
    let deliveries = first.get("/v1/webhooks/chat/deliveries").await.json;
    assert_eq!(deliveries["items"][0]["status"], "pending");
}

#[tokio::test]
async fn a_schedule_fires_as_its_own_author_whatever_another_teams_does() {
    let fleet = Fleet::start().await;
    let (first, qa) = (Team::first(&fleet), Team::create(&fleet, "qa").await);
    let operator = json!({"name": "ci", "role": "operator", "labels": {"rack": "1"}});
    let operator = qa
        .call(Method::POST, "/v1/tokens", operator)
        .await
        .success();
    let (path, yearly) = (
        "/v1/schedules/nightly",
        json!({"cron": "0 0 1 1 *", "grace_s": 31_536_000, "batch": {"tasks": [{"goal": "x"}]}}),
    );

    for token in [&first.token, operator["token"].as_str().unwrap()] {
        let put = fleet.as_token(token, Method::PUT, path, yearly.clone());
        put.await.success();
    }
    fleet.sql("update schedules set next_at = now()").await;
    for team in [&first, &qa] {
        let fired =
            async || Some(team.get(path).await.json["last_firing"].take()).filter(Value::is_object);
        let firing = until("the firing", fired).await;
        let batch = firing["batch_id"].as_str().expect("it was skipped");
        team.get(&format!("/v1/batches/{batch}")).await.success();
    }

    // An admin takes over the schedule of a token that is revoked.
    let revoke = format!("/v1/tokens/{}", operator["id"].as_str().unwrap());
    qa.call(Method::DELETE, &revoke, Value::Null)
        .await
        .success();
    let lead = json!({"name": "lead", "role": "admin"});
    let lead = qa.call(Method::POST, "/v1/tokens", lead).await.success();
    let put = fleet.as_token(lead["token"].as_str().unwrap(), Method::PUT, path, yearly);
    assert_eq!(put.await.success()["owner"], "lead");
    assert_eq!(first.get(path).await.json["owner"], "admin");
}

#[tokio::test]
async fn another_teams_recordings_queue_and_admins_count_for_nothing() {
    let fleet = Fleet::with(&[("TAPFLEET_WEBHOOK_NETWORKS", "127.0.0.1")]).await;
    let (first, qa) = (Team::first(&fleet), Team::create(&fleet, "qa").await);
    let (puppet, receiver) = (Puppet::new(&fleet), Receiver::start().await);
    one_of_everything(&fleet, &first, &puppet, &receiver).await;
    puppet.attach_shared(&fleet, "shared").await;
    let limits = json!({"limits": {"queued_tasks": 1}});
    first
        .call(Method::PATCH, "/v1/teams/qa", limits)
        .await
        .success();

    let task = qa
        .submit(json!({"goal": MARK, "replay": "auto", "replay_namespace": MARK}))
        .await;
    let job = puppet.take("shared").await;
    let devices = first.get("/v1/devices").await;
    devices.assert_lacks(&task.to_string(), "busy");
    puppet
        .end(
            job.fence,
            json!({"outcome": "succeeded", "course": empty_course()}),
        )
        .await
        .unwrap();
    assert_eq!(
        qa.get("/v1/recordings").await.json["items"][0]["version"],
        1
    );

    let tokens = first.get("/v1/tokens").await.json;
    let mut tokens = tokens["items"].as_array().unwrap().iter();
    let admin = tokens.find(|it| it["name"] == "admin").unwrap();
    let revoke = format!("/v1/tokens/{}", admin["id"].as_str().unwrap());
    let refused = first.call(Method::DELETE, &revoke, Value::Null).await;
    assert_eq!(refused.problem(), (409, "last_admin"));
}

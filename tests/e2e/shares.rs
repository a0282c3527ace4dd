//! Fair shares, teams' limits, reservations, and devices that are set aside.

use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Fleet, Puppet, Reply, Rig, Team, Turn, assert_contains};

fn goal() -> Value {
    json!({"goal": "x"})
}

async fn limit(fleet: &Fleet, team: &str, limits: Value) {
    let request = fleet.request(Method::PATCH, &format!("/v1/teams/{team}"));
    Reply::to(request.json(&json!({"limits": limits})))
        .await
        .success();
}

#[tokio::test]
async fn teams_split_shared_devices_evenly_whoever_came_first_or_asks_louder() {
    let fleet = Fleet::start().await;
    let (qa, puppet) = (Team::create(&fleet, "qa").await, Puppet::new(&fleet));
    let devices = ["a", "b", "c", "d"];
    for device in devices {
        puppet.attach_shared(&fleet, device).await;
    }
    let flood = json!({"tasks": [{"goal": "x", "priority": 100}], "rows": vec![json!({}); 100]});
    fleet.post("/v1/batches", flood).await.success();
    let mut own = Vec::new();
    for _ in 0..20 {
        own.push(qa.submit(goal()).await);
    }

    puppet.finish_next("a").await;
    assert_eq!(puppet.offer("a").await.task, own[0]);
    for device in devices.repeat(4) {
        puppet.finish_next(device).await;
    }
    for team in ["default", "qa"] {
        assert_eq!(
            fleet.get(&format!("/v1/teams/{team}")).await.json["usage"]["devices"],
            2,
            "{team}"
        );
    }
}

#[tokio::test]
async fn a_team_never_holds_more_devices_than_its_limit_on_any_number_of_replicas() {
    let fleet = Fleet::start().await;
    let ((_replica, replica), puppet) = (fleet.replica().await, Puppet::new(&fleet));
    for number in 0..8 {
        puppet.attach(&format!("d{number}"), json!({})).await;
    }
    limit(&fleet, "default", json!({"devices": 2})).await;

    let submit = |number: usize| {
        let url = format!("{}/v1/tasks", [&fleet.url, &replica][number % 2]);
        let request = json!({"goal": "x", "device": format!("d{number}")});
        Reply::to(fleet.request(Method::POST, &url).json(&request))
    };
    let tasks = join_all((0..8).map(submit)).await;
    let leases = puppet.beat(&[]).await.leases;
    assert_eq!(leases.len(), 2);
    let waiting = tasks
        .iter()
        .map(|it| it.json["id"].as_str().unwrap().parse().unwrap());
    let waiting = waiting
        .into_iter()
        .find(|id| leases.iter().all(|it| it.job.task != *id))
        .unwrap();
    assert_eq!(
        fleet.task(waiting).await["queued_reason"],
        "its team is at its limit of 2 devices at once"
    );

    limit(&fleet, "default", json!({})).await;
    for number in 0..8 {
        puppet.finish_next(&format!("d{number}")).await;
    }
}

#[tokio::test]
async fn a_teams_queue_limit_counts_all_its_tokens_and_refuses_only_the_requests_over_it() {
    let fleet = Fleet::start().await;
    let (qa, other) = (
        Team::create(&fleet, "qa").await,
        fleet.token("other", "operator").await,
    );
    fleet.submit(goal()).await;
    limit(&fleet, "default", json!({"queued_tasks": 3})).await;
    let submit = |token| fleet.as_token(token, Method::POST, "/v1/tasks", goal());
    for _ in 0..2 {
        submit(&other).await.success();
    }

    let replies = join_all(
        [&other, &qa.token]
            .repeat(10)
            .into_iter()
            .map(|it| submit(it)),
    )
    .await;
    assert_eq!(
        Vec::from_iter(replies.iter().map(|it| it.status)),
        [429, 201].repeat(10)
    );
    assert_contains(
        replies[0].json["detail"].as_str().unwrap(),
        "3 queued tasks for your team",
    );
    assert_eq!(
        qa.get("/v1/teams/qa").await.json["usage"]["queued_tasks"],
        10
    );
}

#[tokio::test]
async fn model_calls_stop_at_the_teams_limit_and_scripts_go_on() {
    let prices = [
        ("TAPFLEET_MODEL_INPUT_PRICE", "1000"),
        ("TAPFLEET_MODEL_OUTPUT_PRICE", "1000"),
    ];
    let (rig, model) = Rig::with_model("claude-sonnet-5-6", &prices).await;
    let fleet = &rig.fleet;
    limit(fleet, "default", json!({"monthly_spend_usd": 0.001})).await;

    model.will([Turn::Tap("Notes"), Turn::Tap("Add note")]);
    let first = fleet.submit(goal()).await;
    assert_contains(
        fleet.failed(first, "max_tokens").await,
        "limit on model spend",
    );
    let usage = fleet.task(first).await["usage"].take();
    assert_eq!(usage["model_calls"], 1);
    assert_eq!(
        fleet.get("/v1/teams/default").await.json["usage"]["monthly_spend_usd"],
        usage["cost_usd"]
    );

    model.will([]);
    fleet.failed(fleet.submit(goal()).await, "max_tokens").await;
    assert_eq!(model.requests().len(), 0);
    fleet.play("[launch_app: notes]").await;

    fleet
        .sql("update spend set month = month - interval '1 month'")
        .await;
    model.will([Turn::Tap("Add note")]);
    let next_month = fleet.ended(fleet.submit(goal()).await).await;
    assert_eq!(next_month["usage"]["model_calls"], 1);
}

#[tokio::test]
async fn under_a_limit_a_model_without_prices_is_not_called() {
    let (rig, model) = Rig::with_model("claude-sonnet-5-6", &[]).await;
    limit(&rig.fleet, "default", json!({"monthly_spend_usd": 100})).await;
    let id = rig.fleet.submit(goal()).await;
    assert_contains(
        rig.fleet.failed(id, "max_tokens").await,
        "set its input_price",
    );
    assert_eq!(model.requests().len(), 0);
}

#[tokio::test]
async fn a_reserved_device_runs_only_its_holders_tasks_that_name_it_until_the_time_is_up() {
    let fleet = Fleet::start().await;
    let (qa, puppet) = (Team::create(&fleet, "qa").await, Puppet::new(&fleet));
    let colleague = fleet.token("colleague", "operator").await;
    puppet.attach_shared(&fleet, "desk").await;
    let (path, hour) = ("/v1/devices/desk/reservation", json!({"duration_s": 3_600}));
    assert_eq!(
        fleet.put(path, hour.clone()).await.success()["reservation"]["by"],
        "admin"
    );

    let named = json!({"goal": "x", "device": "desk"});
    for token in [&colleague, &qa.token] {
        let call = |method, path, body| fleet.as_token(token, method, path, body);
        assert_eq!(
            call(Method::PUT, path, hour.clone()).await.problem(),
            (409, "reserved")
        );
        assert_eq!(call(Method::DELETE, path, Value::Null).await.status, 403);
        let task = call(Method::POST, "/v1/tasks", named.clone())
            .await
            .success();
        assert_contains(
            task["queued_reason"].as_str().unwrap(),
            "desk is reserved until",
        );
    }
    assert_eq!(
        qa.get("/v1/devices/desk").await.json["reservation"]["by"],
        Value::Null
    );
    fleet.submit(goal()).await;
    let own = fleet.submit(named).await;
    assert_eq!(puppet.finish_next("desk").await, own);
    assert_eq!(puppet.beat(&[]).await.leases, []);

    fleet.sql("update devices set reserved_until = now()").await;
    puppet.finish_next("desk").await;
    limit(&fleet, "qa", json!({"devices": 0})).await;
    assert_eq!(
        qa.call(Method::PUT, path, hour).await.problem(),
        (409, "limit_exceeded")
    );
}

#[tokio::test]
async fn a_device_is_set_aside_only_for_failures_whose_tasks_then_pass_elsewhere() {
    let fleet = Fleet::with(&[("TAPFLEET_QUARANTINE_AFTER", "3")]).await;
    let puppet = Puppet::new(&fleet);
    let failure =
        json!({"outcome": "failed", "error": {"code": "step_failed", "message": "no Pay"}});
    // The other device is drained, so the task can go only to this one.
    let run = async |device: &str, goal: &str, passes: bool| {
        for (name, is_wanted) in [("bad", device == "bad"), ("good", device == "good")] {
            fleet
                .sql(&format!(
                    "update devices set drained = not {is_wanted} where name = '{name}'"
                ))
                .await;
        }
        fleet.submit(json!({"goal": goal})).await;
        let outcome = if passes {
            json!({"outcome": "succeeded"})
        } else {
            failure.clone()
        };
        puppet
            .end(puppet.take(device).await.fence, outcome)
            .await
            .unwrap();
    };
    let is_aside = async || fleet.device("bad").await["status"] == "unhealthy";
    for name in ["bad", "good"] {
        puppet.attach(name, json!({})).await;
    }

    run("good", "broken since", true).await;
    for _ in 0..4 {
        run("bad", "broken since", false).await;
    }
    assert!(!is_aside().await, "the app may be at fault");

    for (device, goal, passes) in [
        ("bad", "a", false),
        ("good", "a", true),
        ("bad", "b", false),
        ("good", "b", true),
        ("bad", "c", true),
    ] {
        run(device, goal, passes).await;
    }
    for goal in ["d", "e"] {
        run("bad", goal, false).await;
        run("good", goal, true).await;
        assert!(!is_aside().await, "a pass has cleared its record");
    }
    run("bad", "f", false).await;
    assert_contains(
        fleet.device("bad").await["reason"].as_str().unwrap(),
        "set aside",
    );

    fleet
        .post("/v1/devices/bad/resume", Value::Null)
        .await
        .success();
    run("bad", "g", false).await;
    assert!(!is_aside().await);
}

#[tokio::test]
async fn a_reserved_device_does_not_hold_up_the_rest_of_a_batch() {
    let fleet = Fleet::start().await;
    let (puppet, colleague) = (
        Puppet::new(&fleet),
        fleet.token("colleague", "operator").await,
    );
    for name in ["a", "b"] {
        puppet.attach(name, json!({})).await;
    }
    let (path, hour) = ("/v1/devices/a/reservation", json!({"duration_s": 3_600}));
    fleet
        .as_token(&colleague, Method::PUT, path, hour)
        .await
        .success();

    let batch = json!({"tasks": [goal()], "each_device": true, "concurrency": 1});
    fleet.post("/v1/batches", batch).await.success();
    puppet.finish_next("b").await;
    fleet
        .as_token(&colleague, Method::DELETE, path, Value::Null)
        .await
        .success();
    puppet.finish_next("a").await;
}

#[tokio::test]
async fn a_batch_keeps_its_share_of_devices_that_come_free_together() {
    let fleet = Fleet::start().await;
    let (qa, puppet) = (Team::create(&fleet, "qa").await, Puppet::new(&fleet));
    let devices = ["a", "b", "c", "d", "e", "f"];
    for device in devices {
        puppet.attach_shared(&fleet, device).await;
    }
    let flood = json!({"tasks": [goal()], "rows": vec![json!({}); 100]});
    fleet.post("/v1/batches", flood).await.success();
    join_all((0..20).map(|_| qa.submit(goal()))).await;

    let jobs = join_all(devices.map(|it| puppet.take(it))).await;
    join_all(jobs.iter().map(|it| puppet.release(it.fence, "succeeded"))).await;
    join_all(devices.map(|it| puppet.offer(it))).await;
    let held = fleet.get("/v1/teams/default").await.json["usage"]["devices"].take();
    assert!((2..=4).contains(&held.as_i64().unwrap()), "{held}");
}

//! Managing teams, and what they have in common: names, workers and shared devices.

use reqwest::Method;
use serde_json::{Value, from_value, json};
use tapfleet_protocol::{
    Platform,
    worker::{DeviceFacts, Wipe},
};
use tapfleet_sim::Record;
use uuid::Uuid;

use crate::support::{Fleet, Puppet, Receiver, Rig, Route, Team, assert_contains};

#[tokio::test]
async fn a_fleet_admin_runs_teams_from_the_command_line() {
    let fleet = Fleet::start().await;
    let run = async |line: &str| {
        let ran = fleet
            .home
            .finish(fleet.command(&Vec::from_iter(line.split(' '))))
            .await;
        ran.stdout + &ran.stderr
    };
    Puppet::new(&fleet).attach("desk", json!({})).await;

    assert_contains(
        run("teams create qa --max-devices 2 --max-spend 12.5 --group OU=QA=operator").await,
        "0 of 2",
    );
    run("teams set qa --max-devices none --max-queued 7 --group leads=admin").await;
    let team = fleet.get("/v1/teams/qa").await.json;
    assert_eq!(
        team["limits"],
        json!({"queued_tasks": 7, "monthly_spend_usd": 12.5})
    );
    assert_eq!(
        team["groups"],
        json!({"OU=QA": "operator", "leads": "admin"})
    );

    let token = run("tokens create ci --role operator --team qa").await;
    let own = async || {
        fleet
            .as_token(token.trim(), Method::GET, "/v1/session", json!({}))
            .await
    };
    assert_eq!(own().await.json["team"], "qa");
    assert_contains(
        run("devices share desk").await,
        "desk cannot be wiped between two teams",
    );
    run("devices assign desk qa").await;
    assert!(!run("devices").await.contains("desk"));
    assert_contains(run("devices list --team qa").await, "desk");

    assert_contains(run("teams delete qa").await, "has devices or tasks");
    run("devices assign desk default").await;
    assert_contains(run("teams delete qa").await, "deleted qa");
    assert_eq!(own().await.status, 401);
    assert_contains(run("teams create qa").await, "the name qa is in use");
    assert_contains(
        run("tokens create late --role viewer --team qa").await,
        "is no team",
    );
    assert_contains(run("teams delete default").await, "so it stays");
}

#[tokio::test]
async fn a_teams_admin_cannot_change_what_all_teams_share() {
    let fleet = Fleet::start().await;
    let (qa, puppet) = (Team::create(&fleet, "qa").await, Puppet::new(&fleet));
    puppet.attach_shared(&fleet, "shared").await;
    puppet.attach("own", json!({})).await;
    fleet
        .update_device(
            "own",
            json!({"settings": {"variables": {"account": "ours"}}}),
        )
        .await;
    assert_eq!(
        fleet.update_device("own", json!({"team": "qa"})).await["settings"]["variables"],
        json!({})
    );

    for (method, path, body) in [
        (Method::PATCH, "/v1/teams/qa", json!({"limits": {}})),
        (
            Method::POST,
            "/v1/tokens",
            json!({"name": "lab", "role": "worker"}),
        ),
        (
            Method::PUT,
            "/v1/models/m",
            json!({"model": "m", "base_url": "http://127.0.0.1:1/v1"}),
        ),
        (Method::DELETE, "/v1/models/m", Value::Null),
        (Method::POST, "/v1/models/m/test", Value::Null),
        (Method::PATCH, "/v1/devices/shared", json!({"labels": {}})),
        (Method::POST, "/v1/devices/shared/drain", Value::Null),
        (Method::PATCH, "/v1/devices/own", json!({"team": "default"})),
        (Method::GET, "/metrics", Value::Null),
    ] {
        assert_eq!(
            qa.call(method, path, body).await.problem(),
            (403, "forbidden"),
            "{path}"
        );
    }
    let drained = qa
        .call(Method::POST, "/v1/devices/own/drain", Value::Null)
        .await;
    assert_eq!(drained.success()["status"], "draining");
    let moved = qa.get("/v1/audit?type=device.updated").await.json;
    assert_eq!(moved["items"][0]["actor"], "default/admin");
}

#[tokio::test]
async fn one_name_means_each_teams_own_secret_and_webhook_through_a_change_of_key() {
    let mut fleet = Fleet::with(&[("TAPFLEET_WEBHOOK_NETWORKS", "127.0.0.1")]).await;
    let mut teams = Vec::new();
    for (team, value) in [
        (Team::first(&fleet), "of default"),
        (Team::create(&fleet, "qa").await, "of qa"),
    ] {
        let receiver = Receiver::start().await;
        let hook = json!({"name": "chat", "url": receiver.url, "events": ["task.succeeded"]});
        team.call(Method::POST, "/v1/webhooks", hook)
            .await
            .success();
        team.call(Method::PUT, "/v1/secrets/pin", json!({"value": value}))
            .await
            .success();
        teams.push((team.token, value, receiver));
    }
    let keys = format!("the-second-secret-key,{}", Fleet::SECRET_KEY);
    fleet.restart_api_with("TAPFLEET_SECRET_KEY", &keys).await;
    fleet
        .restart_api_with("TAPFLEET_SECRET_KEY", "the-second-secret-key")
        .await;

    let puppet = Puppet::new(&fleet);
    puppet.attach_shared(&fleet, "desk").await;
    for (token, value, receiver) in &mut teams {
        let request = json!({"goal": "x", "secrets": ["pin"]});
        fleet
            .as_token(token, Method::POST, "/v1/tasks", request)
            .await
            .success();
        let job = puppet.take("desk").await;
        assert_eq!(
            puppet.claim("desk", job.fence).await.unwrap().secrets["pin"].0,
            *value
        );
        puppet.release(job.fence, "succeeded").await.unwrap();
        let (_, body) = receiver.next().await;
        assert_contains(str::from_utf8(&body).unwrap(), &job.task.to_string());
    }
    assert!(teams[0].2.is_untouched());
}

#[tokio::test]
async fn a_shared_phone_loses_one_teams_apps_data_and_screen_before_the_next_gets_it() {
    let rig = Rig::with(
        Route::Adb,
        Route::Adb.spec(),
        &[("TAPFLEET_KEPT_APPS", "dev.tapfleet.notes")],
    )
    .await;
    let (fleet, qa) = (&rig.fleet, Team::create(&rig.fleet, "qa").await);
    fleet.update_device("device", json!({"shared": true})).await;
    fleet
        .put("/v1/secrets/bank_pin", json!({"value": "open sesame"}))
        .await
        .success();
    rig.install_keyboard();
    rig.phone()
        .system
        .files
        .insert("/sdcard/Download/payroll.csv".to_owned(), Vec::new());
    let note = "launch_app: notes, tap: Add note, input_text: {target: {id: note}, text: 'Payroll {{secret.bank_pin}}'}, tap: Save";
    let running = rig
        .hold_after(note, "name: Payroll, secrets: [bank_pin]")
        .await;

    for path in ["screenshot", "elements", "apps"] {
        let reply = qa.get(&format!("/v1/devices/device/{path}")).await;
        assert_eq!(reply.problem(), (409, "other_teams_screen"));
    }
    let tap = json!({"name": "gui_press_key", "arguments": {"key": "a"}});
    let refusal = fleet.mcp(&qa.token, "tools/call", tap).await.to_string();
    assert_contains(&refusal, "held by another team");
    let seen = format!("{refusal} {}", qa.get("/v1/devices").await.json);
    assert_contains(&seen, "busy");
    for trace in ["Payroll", "shop", &running.to_string()] {
        assert!(!seen.contains(trace), "{seen}");
    }

    let theirs = qa
        .submit(json!({"steps": [{"action": "launch_app", "app": "notes"}]}))
        .await;
    rig.take_record();
    fleet.cancel(running).await;
    assert_eq!(qa.ended(theirs).await["status"], "succeeded");
    let record = rig.take_record();
    let place = |wanted: fn(&Record) -> bool| record.iter().rposition(wanted).unwrap();
    assert!(
        place(|it| matches!(it, Record::Uninstalled(_)))
            < place(|it| matches!(it, Record::Launched(_)))
    );
    let left = Vec::from_iter(rig.phone().installed.keys().cloned());
    assert_eq!(
        left,
        [
            "com.android.adbkeyboard",
            "com.android.settings",
            "dev.tapfleet.notes"
        ]
    );
    assert!(
        !rig.phone()
            .system
            .files
            .contains_key("/sdcard/Download/payroll.csv")
    );
    qa.get("/v1/devices/device/elements")
        .await
        .assert_lacks("Payroll", "Add note");
    qa.get("/v1/devices/device")
        .await
        .assert_lacks("shop", "notes");
    assert_eq!(fleet.get("/v1/devices/device/screenshot").await.status, 409);

    let typing = json!({"action": "input_text", "target": {"id": "note"}, "text": "open sesame"});
    let again = qa
        .submit(json!({"steps": [{"action": "tap", "target": {"text": "Add note"}}, typing]}))
        .await;
    assert_eq!(
        qa.ended(again).await["status"],
        "succeeded",
        "a team's next task finds its own state"
    );
    qa.get("/v1/devices/device/elements")
        .await
        .assert_lacks("bank_pin", "open sesame");
}

#[tokio::test]
async fn a_device_that_cannot_be_wiped_is_quarantined_and_its_task_goes_elsewhere() {
    let fleet = Fleet::start().await;
    let (qa, puppet) = (Team::create(&fleet, "qa").await, Puppet::new(&fleet));
    puppet.attach_shared(&fleet, "a").await;
    puppet.attach_shared(&fleet, "b").await;
    let task = qa.submit(json!({"goal": "x"})).await;

    let job = puppet.offer("a").await;
    assert_eq!(
        puppet.claim("a", job.fence).await.unwrap_err().code(),
        Some("needs_wipe")
    );
    puppet
        .api
        .report_wipe(job.fence, &Wipe::Failed)
        .await
        .unwrap();
    assert_eq!(puppet.finish_next("b").await, task);
    assert_contains(
        fleet.device("a").await["reason"].as_str().unwrap(),
        "could not be wiped",
    );
}

async fn type_a_secret(fleet: &Fleet, puppet: &Puppet, device: &str) {
    fleet.submit_idle(json!({"device": device})).await;
    let fence = puppet.take(device).await.fence;
    let values = json!([{"id": Uuid::now_v7(), "name": "pin", "value": "sesame"}]);
    let update = json!({"hidden": {"values": values, "exposure": {}}, "passwords": []});
    puppet
        .api
        .save_hidden(fence, &from_value(update).unwrap())
        .await
        .unwrap();
    puppet.release(fence, "succeeded").await.unwrap();
}

#[tokio::test]
async fn a_device_that_was_given_secrets_goes_to_another_team_only_by_way_of_a_wipe() {
    for key in [Fleet::SECRET_KEY, ""] {
        let fleet = Fleet::with(&[("TAPFLEET_SECRET_KEY", key)]).await;
        let (qa, puppet) = (Team::create(&fleet, "qa").await, Puppet::new(&fleet));
        let facts = json!({"hardware_id": "serial", "can_be_wiped": true});
        puppet
            .attach_hardware("old", json!({}), facts.clone())
            .await
            .unwrap();
        type_a_secret(&fleet, &puppet, "old").await;
        puppet.api.leave().await.unwrap();
        puppet
            .attach_hardware("new", json!({}), facts)
            .await
            .unwrap();

        for path in ["/v1/devices/old", "/v1/devices/new"] {
            let admin = Team::first(&fleet);
            let refused = admin.call(Method::PATCH, path, json!({"team": "qa"})).await;
            assert_eq!(refused.problem(), (409, "holds_secrets"));
            assert_contains(refused.json["detail"].as_str().unwrap(), "remove` for old,");
        }
        fleet.update_device("new", json!({"shared": true})).await;
        fleet.update_device("new", json!({"team": "qa"})).await;
        qa.submit(json!({"goal": "x"})).await;
        let claim = puppet.claim("new", puppet.offer("new").await.fence).await;
        assert_eq!(claim.unwrap_err().code(), Some("needs_wipe"));

        puppet.finish_next("new").await;
        let facts = DeviceFacts {
            hardware_id: "serial".to_owned(),
            ..DeviceFacts::new(Platform::Linux)
        };
        let attach = from_value(json!({"facts": facts, "labels": {}})).unwrap();
        assert_eq!(puppet.api.attach("new", &attach).await.unwrap().values, []);
    }
}

#[tokio::test]
async fn a_teams_worker_gets_neither_another_teams_device_nor_what_was_typed_on_it() {
    let fleet = Fleet::start().await;
    let qa = Team::create(&fleet, "qa").await;
    let lab = json!({"name": "lab", "role": "worker", "team": "qa"});
    let lab = fleet.post("/v1/tokens", lab).await.success();
    let (own, theirs) = (
        Puppet::new(&fleet),
        Puppet::with_token(&fleet, lab["token"].as_str().unwrap()),
    );
    own.attach("desk", json!({})).await;
    type_a_secret(&fleet, &own, "desk").await;
    own.api.leave().await.unwrap();

    let attach = async |puppet: &Puppet, name: &str| {
        let facts = DeviceFacts {
            hardware_id: "desk".to_owned(),
            ..DeviceFacts::new(Platform::Linux)
        };
        let attach = from_value(json!({"facts": facts, "labels": {}})).unwrap();
        let hidden = puppet.api.attach(name, &attach).await;
        puppet.api.leave().await.unwrap();
        hidden.map(|it| it.values.len())
    };
    assert_eq!(attach(&own, "renamed").await.unwrap(), 1);
    assert_eq!(attach(&theirs, "lookalike").await.unwrap(), 0);
    fleet
        .sql("update tokens set revoked_at = now() where name = 'workers'")
        .await;
    assert_eq!(
        attach(&theirs, "desk").await.unwrap_err().code(),
        Some("name_taken")
    );

    let path = format!("/v1/tokens/{}", lab["id"].as_str().unwrap());
    assert_eq!(
        qa.call(Method::DELETE, &path, Value::Null).await.status,
        403
    );
}

#[tokio::test]
async fn a_shared_device_that_comes_back_under_another_name_is_still_wiped() {
    let fleet = Fleet::start().await;
    let (qa, puppet) = (Team::create(&fleet, "qa").await, Puppet::new(&fleet));
    puppet.attach_shared(&fleet, "old").await;
    qa.submit(json!({"goal": "x"})).await;
    puppet.finish_next("old").await;
    puppet.api.leave().await.unwrap();

    puppet
        .attach_hardware("new", json!({}), json!({"hardware_id": "old"}))
        .await
        .unwrap();
    fleet.submit_idle(json!({})).await;
    let claim = puppet.claim("new", puppet.offer("new").await.fence).await;
    assert_eq!(claim.unwrap_err().code(), Some("needs_wipe"));
}

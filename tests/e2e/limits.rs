//! Requests that are small to send and large to serve, and tasks that kill their workers.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Fleet, Puppet, Reply, Rig, Route, assert_contains, in_time, png, types};

/// Definitions of which each is made of a reference to the next.
fn chain(length: usize, link: fn(Value) -> Value) -> Value {
    let links = (0..length).map(|at| {
        (
            at.to_string(),
            link(json!({"$ref": format!("#/$defs/{}", at + 1)})),
        )
    });
    let last = (length.to_string(), json!({"required": ["total"]}));
    json!({"$ref": "#/$defs/0", "$defs": links.chain([last]).collect::<Value>()})
}

fn taps(count: usize, target: impl Fn(usize) -> Value) -> Value {
    json!({"steps": (0..count).map(|at| json!({"action": "tap", "target": target(at)})).collect::<Value>()})
}

fn rows(count: usize) -> Value {
    (0..count)
        .map(|at| json!({"number": at.to_string()}))
        .collect()
}

#[track_caller]
fn assert_refused(reply: &Reply, cause: &str) {
    assert!(
        (400..500).contains(&reply.status),
        "{} where {cause:?} was expected",
        reply.status
    );
    assert_contains(reply.json["detail"].as_str().unwrap(), cause);
}

#[tokio::test]
async fn every_route_that_takes_a_task_holds_it_to_the_same_limits() {
    let fleet = Fleet::start().await;
    for (task, cause) in [
        (
            json!({"goal": "x", "output_schema": chain(3_500, |next| next)}),
            "subschemas deep",
        ),
        (
            json!({"goal": "x", "output_schema": chain(30, |next| json!({"allOf": [next, next]}))}),
            "too many",
        ),
        (
            json!({"goal": "x", "metadata": {"image": "A".repeat(5 << 20)}}),
            "limits.body_bytes",
        ),
        (
            json!({"goal": "x", "metadata": {"all": vec![json!({"": 0}); 100_000]}}),
            "limits.body_bytes",
        ),
        (
            taps(1, |_| json!({"text": r"\w{1000}", "match": "regex"})),
            "too large a regular expression",
        ),
        (
            taps(
                100,
                |at| json!({"text": format!("{at:a>5000}"), "match": "regex"}),
            ),
            "too much to check",
        ),
    ] {
        let batch = json!({"tasks": [task]});
        assert_refused(&fleet.post("/v1/tasks", task.clone()).await, cause);
        assert_refused(&fleet.post("/v1/batches", batch.clone()).await, cause);
        assert_refused(
            &fleet
                .put(
                    "/v1/schedules/s",
                    json!({"cron": "0 0 1 1 *", "batch": batch}),
                )
                .await,
            cause,
        );
        if cause != "limits.body_bytes" {
            assert_refused(
                &fleet
                    .post("/v1/task-files/parse", json!({"text": task.to_string()}))
                    .await,
                cause,
            );
        }
    }
    let id = fleet
        .submit(taps(
            100,
            |at| json!({"text": format!(r"\w{{1,50}}{at}"), "match": "regex"}),
        ))
        .await;
    let sent = json!({"action": "tap", "target": {"image": "AAAA"}});
    assert_refused(
        &fleet.post(&format!("/v1/tasks/{id}/actions"), sent).await,
        "must be a PNG",
    );

    let noise = image::RgbImage::from_fn(800, 800, |_, _| image::Rgb(rand::random()));
    let picture = png(&noise.into());
    let task = taps(1, |_| json!({"image": picture}));
    assert!(
        picture.len() > 2 << 20
            && fleet
                .post("/v1/batches", json!({"tasks": [task]}))
                .await
                .status
                == 201
    );
    let stored = fleet.task(fleet.submit(task).await).await;
    assert!(stored["request"]["steps"][0]["target"]["image"] == picture);
}

#[tokio::test]
async fn a_batch_is_measured_with_its_rows_and_each_row_gets_its_own_task() {
    let fleet = Fleet::start().await;
    let tapping = |count| taps(count, |_| json!({"text": "{{number}}"}));
    for (tasks, rows, cause) in [
        (json!([tapping(200)]), rows(10_000), "limits.batch_bytes"),
        (
            json!(vec![tapping(1); 300]),
            json!([{"number": "1".repeat(1_000_000)}]),
            "limits.batch_bytes",
        ),
        (
            json!([tapping(1)]),
            json!([{"number": "1".repeat(2_000_000)}]),
            "limits.body_bytes",
        ),
    ] {
        assert_refused(
            &fleet
                .post("/v1/batches", json!({"tasks": tasks, "rows": rows}))
                .await,
            cause,
        );
    }
    let mut task = tapping(30);
    (task["name"], task["variables"]) = (json!("count"), json!({"number": "none", "own": "kept"}));
    let made = fleet
        .post("/v1/batches", json!({"tasks": [task], "rows": rows(2_500)}))
        .await
        .json;
    assert_eq!(made["counts"]["queued"], 2_500);
    let last = fleet.get("/v1/tasks?limit=1").await.json["items"][0].take();
    let request = fleet
        .task(last["id"].as_str().unwrap().parse().unwrap())
        .await["request"]
        .take();
    assert_eq!(
        (&last["name"], &request["name"]),
        (&json!("count [row 2500]"), &last["name"])
    );
    assert_eq!(
        request["variables"],
        json!({"number": "2499", "own": "kept"})
    );
    assert_eq!(request["steps"].as_array().unwrap().len(), 30);
}

#[tokio::test]
async fn long_events_come_in_short_pages_and_cannot_pile_up_for_good() {
    let fleet = Fleet::start().await;
    let (puppet, id) = (Puppet::new(&fleet), fleet.submit_idle(json!({})).await);
    puppet.attach("desk", json!({})).await;
    let fence = puppet.take("desk").await.fence;
    let long = json!({"type": "task.progressed", "data": {"subgoals_done": 0, "fact": "a".repeat(400_000)}});
    for seq in 1..=15 {
        puppet.record(fence, seq, long.clone()).await.unwrap();
    }
    let page = fleet.get(&format!("/v1/tasks/{id}/events")).await.json;
    assert_eq!(
        (
            page["items"].as_array().unwrap().len(),
            &page["next_cursor"]
        ),
        (13, &json!("13"))
    );
    let page = fleet
        .get(&format!("/v1/tasks/{id}/events?after=13"))
        .await
        .json;
    assert_eq!(
        (
            page["items"].as_array().unwrap().len(),
            &page["next_cursor"]
        ),
        (4, &Value::Null)
    );

    fleet
        .sql("update leases set large_event_bytes = (256 << 20) - 1")
        .await;
    assert_eq!(
        puppet.record(fence, 16, long).await.unwrap_err().code(),
        Some("task_stopping")
    );
    assert_contains(fleet.failed(id, "max_steps").await, "long texts");
    let stream =
        Reply::to(fleet.request(Method::GET, &format!("/v1/tasks/{id}/events/stream"))).await;
    assert_eq!(
        String::from_utf8(stream.bytes)
            .unwrap()
            .matches("\ndata: ")
            .count(),
        18
    );
    assert!(
        fleet
            .get(&format!("/v1/tasks/{id}/report"))
            .await
            .bytes
            .len()
            < 200_000
    );
}

#[tokio::test]
async fn readers_that_stall_hold_a_bounded_amount_and_cost_other_tokens_nothing() {
    let fleet = Fleet::with(&[("TAPFLEET_LIMITS_BODY_BYTES", "16777216")]).await;
    let id = fleet
        .submit_idle(json!({"metadata": {"long": "a".repeat(15 << 20)}}))
        .await;
    let (token, path) = (
        fleet.token("stalling", "viewer").await,
        format!("/v1/tasks/{id}"),
    );
    let mut stalled = Vec::new();
    for _ in 0..9 {
        let request = fleet.anonymous(Method::GET, &path).bearer_auth(&token);
        stalled.push(in_time("a reply", request.send()).await.unwrap());
    }
    assert_eq!(
        stalled.iter().filter(|reply| reply.status() == 503).count(),
        1
    );
    assert_eq!(fleet.get(&path).await.status, 200);
}

#[tokio::test]
async fn a_task_that_kills_its_workers_ends_and_its_neighbour_does_not() {
    let fleet = Fleet::start().await;
    let (deadly, neighbour) = (
        fleet.submit_idle(json!({"device": "a"})).await,
        fleet.submit_idle(json!({"device": "b"})).await,
    );
    // Each worker dies without a word, and is started again on its host.
    let restart = async |dead: Option<&Puppet>| {
        let puppet = Puppet::new(&fleet);
        for device in ["a", "b"] {
            puppet.attach_in_place_of(device, dead).await;
        }
        puppet
    };
    let mut puppet = restart(None).await;
    for _ in 0..2 {
        tokio::join!(puppet.take("a"), puppet.take("b"));
        puppet = restart(Some(&puppet)).await;
    }
    puppet.take("a").await;
    let waiting = puppet.claim("b", puppet.offer("b").await.fence).await;
    assert_eq!(waiting.unwrap_err().code(), Some("not_its_turn"));
    puppet = restart(Some(&puppet)).await;

    assert_contains(
        fleet.failed(deadly, "worker_lost").await,
        "3 workers in a row",
    );
    assert_eq!(puppet.finish_next("b").await, neighbour);
    assert_eq!(
        types(&fleet.events(neighbour).await).last(),
        Some(&"task.succeeded")
    );
}

#[tokio::test]
async fn what_was_stored_before_a_limit_is_still_read_and_fails_alone() {
    let rig = Rig::on(Route::Wda).await;
    let (fleet, schema) = (&rig.fleet, chain(3_500, |next| next));
    let id = fleet
        .submit_idle(json!({"not_before": "2999-01-01T00:00:00Z"}))
        .await;
    let stored = json!({"output_schema": schema});
    fleet
        .sql(&format!(
            "update tasks set request = request || '{stored}', eligible_at = now()"
        ))
        .await;
    assert_contains(fleet.failed(id, "goal_not_met").await, "subschemas deep");
    assert!(fleet.task(id).await["request"]["output_schema"] == schema);

    let mut schedule = json!({"cron": "0 0 1 1 *", "batch": {"tasks": [{"goal": "x"}]}});
    fleet.put("/v1/schedules/old", schedule.clone()).await;
    schedule["batch"]["tasks"][0]["output_schema"] = schema;
    fleet
        .sql(&format!("update schedules set request = '{schedule}'"))
        .await;
    assert!(fleet.get("/v1/schedules/old").await.json["request"] == schedule);
    assert_refused(
        &fleet.put("/v1/schedules/old", schedule.clone()).await,
        "subschemas deep",
    );
    schedule["paused"] = json!(true);
    assert_eq!(fleet.put("/v1/schedules/old", schedule).await.status, 200);
    fleet
        .play(r"[launch_app: notes, assert: {text: '^Add \w{1,50}$', match: regex}]")
        .await;
}

#[tokio::test]
async fn a_repeated_key_gives_the_first_task_or_batch_whatever_was_deleted() {
    let fleet = Fleet::with(&[("TAPFLEET_LIMITS_QUEUED_TASKS", "3")]).await;
    let keyed = async |path: &str, key: &str, body: &Value| {
        let reply = Reply::to(
            fleet
                .request(Method::POST, path)
                .header("idempotency-key", key)
                .json(body),
        )
        .await;
        assert_eq!(reply.status, 201, "{path}: {}", reply.json);
        reply.json["id"].as_str().unwrap().to_owned()
    };
    fleet
        .put("/v1/secrets/pin", json!({"value": "the-stored-pin"}))
        .await;
    fleet
        .put(
            "/v1/models/small",
            json!({"model": "qwen3-vl", "api_key": "none", "base_url": "http://127.0.0.1:9/v1"}),
        )
        .await;
    Reply::to(
        fleet
            .request(Method::PUT, "/v1/apps/notes")
            .body(crate::support::apk("dev.tapfleet.notes", 2)),
    )
    .await;
    let task = json!({"secrets": ["pin"], "model": "small", "steps": [{"action": "install_app", "app": "notes"}]});
    let batch = json!({"tasks": [task]});
    let cancelled = keyed("/v1/batches", "cancelled", &batch).await;
    fleet
        .post(&format!("/v1/batches/{cancelled}/cancel"), Value::Null)
        .await;
    let rerun = format!("/v1/batches/{cancelled}/rerun");
    let send_all = async || {
        let repeated = keyed(&rerun, "again", &Value::Null).await;
        [
            keyed("/v1/tasks", "task", &task).await,
            keyed("/v1/batches", "batch", &batch).await,
            repeated,
        ]
    };
    let first = send_all().await;
    assert_eq!(
        fleet.post("/v1/tasks", task.clone()).await.problem(),
        (429, "queue_full")
    );
    assert_eq!(send_all().await, first);

    for (kind, id) in ["tasks", "batches", "batches"].iter().zip(&first) {
        fleet
            .post(&format!("/v1/{kind}/{id}/cancel"), Value::Null)
            .await;
    }
    for path in ["/v1/secrets/pin", "/v1/models/small", "/v1/apps/notes"] {
        assert_eq!(
            Reply::to(fleet.request(Method::DELETE, path)).await.status,
            204,
            "{path}"
        );
    }
    assert_eq!(send_all().await, first);
}

#[tokio::test]
async fn a_name_cannot_break_a_line_or_steer_the_terminal() {
    let fleet = Fleet::start().await;
    let (puppet, id) = (
        Puppet::new(&fleet),
        fleet
            .submit_idle(json!({"name": "a\tb\u{9b}2J\u{202e}"}))
            .await,
    );
    puppet.attach("desk", json!({})).await;
    let fence = puppet.take("desk").await.fence;
    puppet
        .record(
            fence,
            1,
            json!({"type": "task.detour", "data": {"reason": "x\nsucceeded"}}),
        )
        .await
        .unwrap();
    for args in [
        &["tasks"][..],
        &["tasks", "--json"],
        &["tasks", "events", &id.to_string()],
    ] {
        let printed = fleet.home.finish(fleet.command(args)).await.stdout;
        assert!(
            printed.len() > 20 && !printed.contains(['\t', '\u{9b}', '\u{202e}']),
            "{printed:?}"
        );
        assert!(!printed.contains("\nsucceeded"), "{printed:?}");
    }
}

//! The REST contract: submitting, problems, limits, pages and streams.

use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Fleet, Puppet, Reply, assert_contains, in_time, types};

#[tokio::test]
async fn an_idempotency_key_makes_one_task_however_often_it_is_sent() {
    let fleet = Fleet::start().await;
    let post = |goal: &str| {
        fleet
            .request(Method::POST, "/v1/tasks")
            .header("idempotency-key", "k")
            .json(&json!({"goal": goal}))
    };
    let replies = join_all((0..8).map(|_| Reply::to(post("once")))).await;
    assert!(
        replies
            .iter()
            .all(|reply| reply.status == 201 && reply.json["id"] == replies[0].json["id"])
    );
    assert_eq!(
        fleet
            .get(replies[0].headers["location"].to_str().unwrap())
            .await
            .json["request"],
        json!({"goal": "once"})
    );
    assert_eq!(
        Reply::to(post("another")).await.problem(),
        (422, "idempotency_key_reused")
    );
    assert_eq!(
        fleet.get("/v1/tasks").await.json["items"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    let other = fleet
        .anonymous(Method::POST, "/v1/tasks")
        .bearer_auth(fleet.token("other", "operator").await);
    let theirs = Reply::to(
        other
            .header("idempotency-key", "k")
            .json(&json!({"goal": "once"})),
    )
    .await;
    assert!(theirs.status == 201 && theirs.json["id"] != replies[0].json["id"]);
}

#[tokio::test]
async fn bad_requests_get_a_problem_that_names_the_field_or_the_limit() {
    let fleet = Fleet::start().await;
    let wait = json!({"action": "wait", "duration_ms": 1});
    let labels: Value = (0..65).map(|number| (format!("l{number}"), "x")).collect();
    let deep = (0..64).fold(json!(1), |inner, _| json!({"a": inner}));
    for (body, status, code, field, detail) in [
        (
            json!({"gaol": "x"}),
            422,
            "invalid_request",
            json!("gaol"),
            "did you mean \"goal\"",
        ),
        (
            json!({"steps": [wait, {"action": "tap"}]}),
            422,
            "invalid_request",
            json!("steps[1].target"),
            "required",
        ),
        (
            json!({"goal": "a\0"}),
            422,
            "invalid_request",
            json!("goal"),
            "NUL",
        ),
        (
            json!({"goal": "x".repeat(16_001)}),
            422,
            "limit_exceeded",
            json!("goal"),
            "limits.goal_chars",
        ),
        (
            json!({"steps": vec![&wait; 1_001]}),
            422,
            "limit_exceeded",
            json!("steps"),
            "limits.steps",
        ),
        (
            json!({"goal": "x", "labels": labels}),
            422,
            "limit_exceeded",
            json!("labels"),
            "limits.labels",
        ),
        (
            json!({"goal": "x", "metadata": deep}),
            422,
            "limit_exceeded",
            Value::Null,
            "limits.json_depth",
        ),
        (
            json!({"steps": [{"action": "tap", "target": {"image": "AAAA"}}]}),
            422,
            "invalid_request",
            json!("steps"),
            "64 megapixels",
        ),
        (
            json!({"goal": "x".repeat(1 << 20)}),
            413,
            "limit_exceeded",
            Value::Null,
            "limits.body_bytes",
        ),
    ] {
        let reply = fleet.post("/v1/tasks", body).await;
        assert_eq!(
            (reply.problem(), &reply.json["field"]),
            ((status, code), &field)
        );
        assert_contains(reply.json["detail"].as_str().unwrap(), detail);
    }
    assert_eq!(
        Reply::to(fleet.request(Method::POST, "/v1/tasks").body("{"))
            .await
            .problem(),
        (400, "malformed_request")
    );
    assert_eq!(
        Reply::to(fleet.request(Method::PUT, "/v1/tasks"))
            .await
            .problem(),
        (405, "method_not_allowed")
    );
    for query in [
        "limit=0",
        "limit=many",
        "status=lost",
        "colour=red",
        "cursor=1",
        "device=%00",
    ] {
        let reply = fleet.get(&format!("/v1/tasks?{query}")).await;
        assert_eq!(reply.problem(), (422, "invalid_request"), "{query}");
        assert_eq!(reply.json["field"], query.split('=').next().unwrap());
    }
    let absent = uuid::Uuid::now_v7();
    let of_absent = [
        "",
        "/events",
        "/events/stream",
        "/artifacts",
        "/artifacts/a",
    ]
    .map(|rest| format!("/v1/tasks/{absent}{rest}"));
    let others = [
        "/v1/tasks/7",
        "/v1/devices/none",
        "/v1/devices/%00",
        "/v1/devices/none/screenshot",
        "/v2",
    ];
    for path in of_absent.iter().map(String::as_str).chain(others) {
        assert_eq!(
            fleet.get(path).await.problem(),
            (404, "not_found"),
            "{path}"
        );
    }
    assert_eq!(
        fleet.get("/v1/tasks").await.json,
        json!({"items": [], "next_cursor": null})
    );
}

#[tokio::test]
async fn lists_come_in_pages_and_filter() {
    let fleet = Fleet::start().await;
    let puppet = Puppet::new(&fleet);
    for name in ["a", "a-1", "a1"] {
        puppet.attach(name, json!({})).await;
        fleet
            .submit_idle(json!({"name": name, "device": name}))
            .await;
    }
    puppet.finish_next("a-1").await;
    let names = async |path: &str| {
        let (mut names, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = fleet.get(&format!("{path}limit=1{cursor}")).await.json;
            names.extend(
                page["items"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|item| item["name"].as_str().unwrap().to_owned()),
            );
            let Some(next) = page["next_cursor"].as_str() else {
                return names;
            };
            cursor = format!("&cursor={next}");
        }
    };
    assert_eq!(names("/v1/tasks?").await, ["a1", "a-1", "a"]);
    assert_eq!(names("/v1/tasks?status=queued&").await, ["a1", "a"]);
    assert_eq!(names("/v1/tasks?device=a-1&").await, ["a-1"]);
    assert_eq!(names("/v1/devices?").await, ["a", "a-1", "a1"]);
    assert_eq!(names("/v1/devices?status=busy&").await, ["a", "a1"]);
    assert_eq!(names("/v1/tokens?").await, ["admin", "workers"]);
}

#[tokio::test]
async fn a_wait_ends_with_the_state_it_asks_for_or_with_its_time() {
    let fleet = Fleet::start().await;
    let (puppet, id) = (Puppet::new(&fleet), fleet.submit_idle(json!({})).await);
    assert_eq!(
        fleet.get(&format!("/v1/tasks/{id}?wait_s=1")).await.json["status"],
        "queued"
    );
    puppet.attach("desk", json!({})).await;
    let until_running = format!("/v1/tasks/{id}?wait_s=3600&until=running");
    let (running, job) = tokio::join!(fleet.get(&until_running), puppet.take("desk"));
    assert_eq!(running.json["status"], "running");
    tokio::join!(fleet.succeeded(id), puppet.release(job.fence, "succeeded"))
        .1
        .unwrap();
}

#[tokio::test]
async fn a_dropped_event_stream_resumes_on_another_replica_without_a_gap() {
    let fleet = Fleet::start().await;
    let (puppet, id) = (Puppet::new(&fleet), fleet.submit_idle(json!({})).await);
    let (_replica, replica_url) = fleet.replica().await;
    puppet.attach("desk", json!({})).await;
    let fence = puppet.take("desk").await.fence;
    let stream = |url: &str, last: &str| {
        fleet
            .request(Method::GET, &format!("{url}/v1/tasks/{id}/events/stream"))
            .header("last-event-id", last)
    };

    let (mut first, mut text) = (stream(&fleet.url, "").send().await.unwrap(), String::new());
    puppet.intend(fence, 1).await.unwrap();
    while !(text.contains("id: 3\n") && text.ends_with("\n\n")) {
        text +=
            str::from_utf8(&in_time("an event", first.chunk()).await.unwrap().unwrap()).unwrap();
    }
    drop(first);
    // More than a page goes by unheard.
    for seq in 2..=120 {
        puppet.intend(fence, seq).await.unwrap();
    }
    let second = stream(&replica_url, "3").send().await.unwrap();
    puppet.release(fence, "succeeded").await.unwrap();
    text += &in_time("the stream's end", second.text()).await.unwrap();

    let field = |name: &'static str| text.lines().filter_map(move |line| line.strip_prefix(name));
    let (heard, journal): (Vec<Value>, _) = (
        field("data: ").map(|data| data.parse().unwrap()).collect(),
        fleet.events(id).await,
    );
    assert_eq!((heard.len(), &heard), (123, &journal));
    assert_eq!(field("event: ").collect::<Vec<_>>(), types(&journal));
    assert_eq!(Reply::to(stream(&fleet.url, "123")).await.status, 204);
}

#[tokio::test]
async fn the_document_and_its_viewer_are_served_by_the_api_itself() {
    let fleet = Fleet::start().await;
    let open = async |path: &str| {
        let reply = Reply::to(fleet.anonymous(Method::GET, path)).await;
        assert_eq!(reply.status, 200, "{path}");
        String::from_utf8(reply.bytes).unwrap()
    };
    assert_eq!(
        open("/openapi.json").await,
        include_str!("../../openapi.json")
    );
    let page = open("/docs").await;
    let assets: Vec<&str> = ["src=\"", "href=\""]
        .iter()
        .flat_map(|attribute| page.split(attribute).skip(1))
        .collect();
    assert!(assets.len() > 3, "{page}");
    for asset in assets.iter().map(|rest| rest.split('"').next().unwrap()) {
        assert!(!asset.contains("//"), "{asset} is on another host");
        assert_eq!(
            Reply::to(fleet.anonymous(Method::GET, &format!("/docs/{asset}")))
                .await
                .status,
            200,
            "{asset}"
        );
    }
    assert_contains(
        open("/docs/swagger-initializer.js").await,
        r#""validatorUrl": "none""#,
    );
}

#[tokio::test]
async fn a_body_that_is_announced_as_endless_is_refused_before_its_end() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    let fleet = Fleet::with(&[
        ("TAPFLEET_LIMITS_BODY_BYTES", "1024"),
        ("TAPFLEET_LIMITS_LARGE_BODY_BYTES", "2048"),
    ])
    .await;
    let token = fleet.token("uploader", "operator").await;
    for route in ["POST /v1/tasks", "POST /v1/batches", "PUT /v1/apps/huge"] {
        let mut socket = tokio::net::TcpStream::connect(fleet.url.trim_start_matches("http://"))
            .await
            .unwrap();
        let head = format!(
            "{route} HTTP/1.1\r\nhost: fleet\r\nauthorization: Bearer {token}\r\ncontent-length: {}",
            1_u64 << 40
        );
        socket
            .write_all(format!("{head}\r\n\r\n{}", " ".repeat(3_000)).as_bytes())
            .await
            .unwrap();
        let mut status = [0; 12];
        in_time("a refusal", socket.read_exact(&mut status))
            .await
            .unwrap();
        assert_eq!(&status, b"HTTP/1.1 413", "{route}");
    }
}

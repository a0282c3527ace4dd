//! Metrics, logs, traces, retention, S3 and TLS.

use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::Message;
use reqwest::Method;
use serde_json::{Value, json};
use tapfleet_local::{Service, Signal, free_port};
use tapfleet_sim::{Sim, Spec};
use tokio::process::Command;

use crate::support::{
    Fleet, Receiver, Reply, Rig, Route, Turn, apk, assert_contains, tools, until,
};

const OPEN_NOTES: &str = "- launch_app: notes";

#[tokio::test]
async fn a_goal_shows_in_metrics_in_the_daily_log_and_as_a_trace() {
    let mut collector = Receiver::start().await;
    let settings = [
        ("GUI_AGENT_LOG_FILE", "logs/fleet.log"),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url.as_str()),
    ];
    let (mut rig, model) = Rig::with_model("gpt-6-sol", &settings).await;
    model.will([
        Turn::Tap("Notes"),
        Turn::Call("done", json!({"success": true})),
    ]);
    let id = rig.fleet.script("goal: Open the notes").await;
    rig.fleet.succeeded(id).await;
    rig.fleet.submit_idle(json!({"device": "absent"})).await;
    rig.fleet
        .sql("update tasks set eligible_at = now() - interval '1 hour'")
        .await;
    rig.fleet.get("/v1/audit").await;

    let page = rig
        .fleet
        .home
        .write("metrics", rig.fleet.get("/metrics").await.bytes);
    let samples: Value = rig
        .fleet
        .python("metrics.py", &[&page])
        .await
        .parse()
        .unwrap();
    for (sample, value) in [
        ("tasks queued", 1),
        ("devices idle", 1),
        ("step_seconds_count succeeded", 2),
        ("model_seconds_count plan gpt-6-sol", 1),
        ("model_tokens_total input gpt-6-sol", 500),
        ("http_requests_total /v1/tasks 201", 2),
    ] {
        assert_eq!(
            samples[format!("tapfleet_{sample}")].as_f64(),
            Some(value.into()),
            "{sample} in {samples}"
        );
    }
    assert!(samples["tapfleet_queue_age_seconds"].as_f64().unwrap() >= 3_600.0);

    rig.worker.stop().await;
    let mut spans = Vec::new();
    while !spans
        .iter()
        .any(|span: &opentelemetry_proto::tonic::trace::v1::Span| span.name == "task")
    {
        let sent = ExportTraceServiceRequest::decode(collector.next().await.1).unwrap();
        spans.extend(
            sent.resource_spans
                .into_iter()
                .flat_map(|it| it.scope_spans)
                .flat_map(|it| it.spans),
        );
    }
    let task = spans.pop().unwrap();
    assert_contains(format!("{:?}", task.attributes), &id.to_string());
    let children: Vec<&str> = spans
        .iter()
        .filter(|span| span.parent_span_id == task.span_id)
        .map(|span| span.name.as_str())
        .collect();
    assert_eq!(
        children,
        ["model", "model", "step", "model", "model", "step"]
    );
    let file = std::fs::read_dir(rig.fleet.home.path().join("logs"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    assert_contains(
        std::fs::read_to_string(file).unwrap(),
        &format!("task={id}"),
    );
}

#[tokio::test]
async fn json_logs_name_their_task() {
    let (fleet, sim) = (
        Fleet::start().await,
        Sim::start(Spec::ios(), 0).await.unwrap(),
    );
    let mut worker = fleet.worker_command(&[]);
    worker.arg(format!("--device=phone=wda://{}", sim.address));
    worker.env("TAPFLEET_LOG_FORMAT", "json");
    let (mut worker, id) = (
        fleet.home.spawn("worker", worker).await,
        fleet.submit_idle(json!({})).await,
    );
    let line: Value = worker
        .line(|line| line.contains("ended"))
        .await
        .unwrap()
        .parse()
        .unwrap();
    assert_eq!(
        json!([
            line["message"],
            line["spans"][0]["task"],
            line["spans"][0]["device"]
        ]),
        json!(["ended: succeeded", id, "phone"])
    );
}

#[tokio::test]
async fn old_artifacts_tasks_and_audit_entries_are_deleted_and_newer_ones_stay() {
    let mut rig = Rig::on(Route::Wda).await;
    let mut ids = Vec::new();
    for days in [40, 10, 1] {
        let id = rig.fleet.script(OPEN_NOTES).await;
        rig.fleet.succeeded(id).await;
        rig.fleet
            .sql(&format!(
                "update tasks set finished_at = now() - interval '{days} days' where id = '{id}'"
            ))
            .await;
        ids.push(id);
    }
    let queued = rig.fleet.submit_idle(json!({"device": "absent"})).await;
    rig.fleet
        .sql(
            "insert into audit (at, actor, type, subject, data) values ('2001-01-01', 'old', 'app.deleted', 'a', '{}')",
        )
        .await;
    let days = [
        ("TAPFLEET_RETENTION_DAYS", "30"),
        ("TAPFLEET_ARTIFACT_RETENTION_DAYS", "7"),
        ("TAPFLEET_AUDIT_RETENTION_DAYS", "90"),
    ];
    rig.worker.stop().await;
    let (fleet, _replica) = (&rig.fleet, rig.fleet.replica_with(&days).await);
    until("the old entry to go", async || {
        (fleet.get("/v1/audit?actor=old").await.json["items"] == json!([])).then_some(())
    })
    .await;

    let mut left = Vec::new();
    for id in ids {
        let listed = fleet.get(&format!("/v1/tasks/{id}/artifacts")).await;
        let folder = fleet
            .home
            .path()
            .join(format!(".local/share/tapfleet/artifacts/tasks/{id}"));
        left.push((
            listed.status,
            listed.json["items"][0].is_object(),
            folder.exists(),
        ));
    }
    assert_eq!(
        left,
        [(404, false, false), (200, false, false), (200, true, true)]
    );
    assert_eq!(fleet.task(queued).await["status"], "queued");
    let orphans = sqlx::query("select from events where task_id not in (select id from tasks)");
    assert!(
        orphans
            .fetch_all(&mut fleet.database().await)
            .await
            .unwrap()
            .is_empty()
    );
    assert!(fleet.get("/v1/audit").await.json["items"][0].is_object());
}

#[tokio::test]
#[ignore = "needs MinIO, which is installed where micromamba is"]
async fn screenshots_and_apps_go_through_a_real_s3_server() {
    let (minio, home, port) = (
        tools().join("s3/bin/minio"),
        crate::support::Home::new(),
        free_port().unwrap(),
    );
    std::fs::create_dir_all(home.path().join("data/bucket")).unwrap();
    let start_server = async || {
        let mut command = Command::new(&minio);
        command
            .args(["server", "data", "--address", &format!("127.0.0.1:{port}")])
            .current_dir(home.path());
        command
            .env_clear()
            .env("HOME", home.path())
            .env("PATH", std::env::var_os("PATH").unwrap());
        command.envs([
            ("MINIO_ROOT_USER", "tapfleet"),
            ("MINIO_ROOT_PASSWORD", "the-s3-key"),
            ("MINIO_SITE_REGION", "us-east-1"),
            ("MINIO_UPDATE", "off"),
            ("MINIO_BROWSER", "off"),
        ]);
        let mut server: Service = home.spawn("minio", command).await;
        server.line(|line| line.starts_with("API:")).await.unwrap();
        server
    };
    let mut server = start_server().await;

    let endpoint = format!("http://127.0.0.1:{port}");
    let settings = [
        ("TAPFLEET_ARTIFACTS_URL", "s3://bucket/fleet"),
        ("AWS_ENDPOINT_URL", &endpoint),
        ("AWS_ACCESS_KEY_ID", "tapfleet"),
        ("AWS_SECRET_ACCESS_KEY", "the-s3-key"),
    ];
    let rig = Rig::beside(
        Fleet::with(&settings).await,
        Route::Adb,
        Route::Adb.spec(),
        &[],
    )
    .await;
    let fleet = &rig.fleet;
    assert_eq!(
        Reply::to(
            fleet
                .request(Method::PUT, "/v1/apps/notes")
                .body(apk("dev.tapfleet.notes", 2))
        )
        .await
        .status,
        200
    );
    let id = fleet
        .script("[uninstall_app: notes, install_app: notes, launch_app: notes]")
        .await;
    fleet.succeeded(id).await;
    assert_eq!(rig.phone().front(), Some("Notes"));
    let name = fleet.get(&format!("/v1/tasks/{id}/artifacts")).await.json["items"][0]["name"]
        .as_str()
        .unwrap()
        .to_owned();
    let path = format!("/v1/tasks/{id}/artifacts/{name}");
    image::load_from_memory(&fleet.get(&path).await.bytes).unwrap();
    assert!(
        home.path()
            .join(format!("data/bucket/fleet/tasks/{id}/{name}"))
            .exists()
    );

    let metrics = fleet.metrics().await;
    assert_contains(&metrics, r#"artifacts/{name}/stored",status="200""#);
    assert!(
        !metrics.contains(r#"leases/{fence}/artifacts/{name}","#),
        "{metrics}"
    );

    for wrong in [
        ("AWS_SECRET_ACCESS_KEY", "another"),
        ("AWS_REGION", "eu-west-1"),
        ("TAPFLEET_ARTIFACTS_URL", "s3://absent"),
    ] {
        let mut replica = home.command(&["api", "--listen", "0"]);
        replica
            .env("DATABASE_URL", &fleet.database_url)
            .env("REDIS_URL", &fleet.redis.url);
        replica.envs(settings).envs([wrong]);
        assert_contains(home.finish(replica).await.stderr, "refuses this replica");
    }

    server.stop().await;
    let _starts_all_the_same = fleet.replica().await;
    assert_eq!(fleet.get(&path).await.problem(), (503, "unavailable"));
    fleet.play(OPEN_NOTES).await;

    // The worker has failed to reach the bucket, so for a while its screenshots go through the API.
    let _server = start_server().await;
    let id = fleet.script(OPEN_NOTES).await;
    fleet.succeeded(id).await;
    assert!(
        home.path()
            .join(format!("data/bucket/fleet/tasks/{id}"))
            .exists()
    );
    let metrics = fleet.metrics().await;
    assert_contains(&metrics, r#"leases/{fence}/artifacts/{name}",status="200""#);
}

#[tokio::test]
async fn every_link_can_be_tls_under_a_private_authority() {
    let mut fleet = Fleet::with_own_postgres(&[]).await;
    let sim = Sim::start(Spec::ios(), 0).await.unwrap();
    let new_key = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let signed = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    for (name, more) in [("ca", ""), ("server", signed)] {
        let mut openssl = Command::new("openssl");
        openssl.args(
            format!("{new_key} -subj /CN={name} -keyout {name}.key -out {name}.pem {more}")
                .split_whitespace(),
        );
        openssl.current_dir(fleet.home.path());
        assert_eq!(fleet.home.finish(openssl).await.code, Some(0));
    }
    let [authority, chain, key] = ["ca.pem", "server.pem", "server.key"]
        .map(|name| fleet.home.path().join(name).display().to_string());

    let data = fleet.home.path().join("postgres/data");
    for (from, to) in [
        (&chain, data.join("server.crt")),
        (&key, data.join("server.key")),
    ] {
        std::fs::copy(from, &to).unwrap();
        std::fs::set_permissions(&to, PermissionsExt::from_mode(0o600)).unwrap();
        chown(&to, Some(data.metadata().unwrap().uid()), None).unwrap();
    }
    fleet.api.stop().await;
    fleet.sql("alter system set ssl = on").await;
    fleet.stop_postgres(Signal::INT).await;
    fleet.start_postgres_again().await;
    let mut redis = redis::Client::open(fleet.redis.url.as_str())
        .unwrap()
        .get_multiplexed_async_connection()
        .await
        .unwrap();
    let port = free_port().unwrap().to_string();
    let secured = [
        "tls-cert-file",
        &chain,
        "tls-key-file",
        &key,
        "tls-auth-clients",
        "no",
        "tls-port",
        &port,
    ];
    redis::cmd("CONFIG")
        .arg("SET")
        .arg(&secured)
        .exec_async(&mut redis)
        .await
        .unwrap();
    let over_tls = |url: &str| {
        format!(
            "{}:{port}",
            url.replace("redis:", "rediss:").rsplit_once(':').unwrap().0
        )
    };

    let (_api, url) = fleet
        .replica_with(&[
            (
                "DATABASE_URL",
                &format!(
                    "{}?sslmode=verify-full&sslrootcert={authority}",
                    fleet.database_url
                ),
            ),
            ("REDIS_URL", &over_tls(&fleet.redis.url)),
            ("TAPFLEET_TLS_CERT", &chain),
            ("TAPFLEET_TLS_KEY", &key),
            ("TAPFLEET_CA_FILE", &authority),
        ])
        .await;
    assert!(url.starts_with("https://"));
    fleet.url = url;
    let mut worker = fleet.worker_command(&[]);
    worker.arg(format!("--device=phone=wda://{}", sim.address));
    worker
        .env("REDIS_URL", over_tls(&fleet.redis.worker_url))
        .env("TAPFLEET_CA_FILE", &authority);
    let _worker = fleet.start_worker(worker).await;

    let mut run = fleet.command(&[
        "run",
        "-f",
        &fleet.home.write("task.yaml", "- open_url: notes://hello"),
    ]);
    run.env("TAPFLEET_CA_FILE", &authority);
    assert_eq!(
        (fleet.home.finish(run).await.code, sim.phone().front()),
        (Some(0), Some("Notes"))
    );
    assert_contains(
        fleet.home.finish(fleet.command(&["tasks"])).await.stderr,
        "certificate",
    );
    let listeners = async || {
        let counts = redis::cmd("PUBSUB")
            .arg(&["NUMSUB", "tapfleet:wake", "tapfleet:news"])
            .query_async(&mut redis)
            .await;
        counts
            .ok()
            .filter(|counts: &Vec<(String, u32)>| counts.iter().all(|(_, count)| *count == 1))
    };
    until("both to have reached Redis", listeners).await;
}

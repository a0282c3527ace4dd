//! Tokens and unencrypted links. Nothing here connects to another host, or listens beyond loopback.

use serde_json::json;
use tapfleet_client::Client;

use crate::support::{Fleet, Home, assert_contains};

#[tokio::test]
async fn a_token_leaves_loopback_unencrypted_only_when_the_setting_says_so() {
    let fleet = Fleet::start().await;
    // It is no loopback address, and Linux takes it to this test's own API.
    let url = fleet.url.replace("127.0.0.1", "0.0.0.0");
    for args in [
        &["tasks"][..],
        &["console"],
        &["mcp"],
        &["worker", "--device=phone=wda://127.0.0.1:1"],
    ] {
        let mut command = fleet.command(args);
        command
            .env("TAPFLEET_URL", &url)
            .stdin(std::process::Stdio::null());
        assert_contains(fleet.home.finish(command).await.stderr, "allow_plain_http");
    }
    let mut allowed = fleet.command(&["tasks"]);
    allowed
        .env("TAPFLEET_URL", &url)
        .env("TAPFLEET_ALLOW_PLAIN_HTTP", "true");
    assert_eq!(fleet.home.finish(allowed).await.code, Some(0));

    // The address is for documentation, so no machine has it to listen on.
    for (server, is_allowed, says) in [
        ("api", "", "allow_plain_http"),
        ("dev", "", "allow_plain_http"),
        ("api", "true", "cannot be listened on"),
    ] {
        let mut command = fleet.home.command(&[server, "--listen", "192.0.2.1:0"]);
        command
            .env("DATABASE_URL", &fleet.database_url)
            .env("REDIS_URL", &fleet.redis.url);
        command.env("TAPFLEET_ALLOW_PLAIN_HTTP", is_allowed);
        assert_contains(fleet.home.finish(command).await.stderr, says);
    }
}

#[tokio::test]
async fn a_models_key_leaves_loopback_unencrypted_only_when_the_setting_says_so() {
    for (is_allowed, says) in [("", "allow_plain_http"), ("true", "answered 404")] {
        let fleet = Fleet::with(&[("TAPFLEET_ALLOW_PLAIN_HTTP", is_allowed)]).await;
        // This test's own API stands where the model's server would.
        let url = fleet.url.replace("127.0.0.1", "0.0.0.0") + "/no-model";
        fleet
            .put(
                "/v1/models/lan",
                json!({"model": "qwen3-vl", "api_key": "a-real-key", "base_url": url}),
            )
            .await;
        assert_contains(
            fleet.post("/v1/models/lan/test", json!(null)).await.json["detail"]
                .as_str()
                .unwrap(),
            says,
        );
    }
    let home = Home::new();
    let mut worker = home.command(&["worker", "--device=phone=wda://127.0.0.1:1"]);
    worker
        .env("TAPFLEET_MODEL", "qwen3-vl")
        .env("TAPFLEET_MODEL_API_KEY", "a-real-key");
    worker.env("TAPFLEET_MODEL_BASE_URL", "http://0.0.0.0:1/v1");
    assert_contains(home.finish(worker).await.stderr, "allow_plain_http");
}

#[test]
fn only_a_loopback_host_is_taken_for_one() {
    for url in [
        "http://localhost:1",
        "http://127.8.0.1",
        "http://[::1]:1",
        "http://[::ffff:127.0.0.1]",
        "https://a.example",
    ] {
        assert!(Client::new(url, "token").is_ok(), "{url}");
    }
    for url in [
        "HTTP://a.example",
        "http://10.0.0.1",
        "http://localhost.example",
        "http://127.0.0.1@a.example",
    ] {
        assert!(Client::new(url, "token").is_err(), "{url}");
    }
}

//! Tokens and unencrypted links. Nothing here connects to another host, or listens beyond loopback.

use tapfleet_client::Client;

use crate::support::{Fleet, assert_contains};

#[tokio::test]
async fn a_token_leaves_loopback_unencrypted_only_when_the_setting_says_so() {
    let fleet = Fleet::start().await;
    // It is no loopback address, and Linux takes it to this test's own API.
    let url = fleet.url.replace("127.0.0.1", "0.0.0.0");
    for args in [&["tasks"][..], &["console"], &["mcp"], &["worker", "--device=phone=wda://127.0.0.1:1"]] {
        let mut command = fleet.command(args);
        command.env("TAPFLEET_URL", &url).stdin(std::process::Stdio::null());
        assert_contains(fleet.home.finish(command).await.stderr, "allow_plain_http");
    }
    let mut allowed = fleet.command(&["tasks"]);
    allowed.env("TAPFLEET_URL", &url).env("TAPFLEET_ALLOW_PLAIN_HTTP", "true");
    assert_eq!(fleet.home.finish(allowed).await.code, Some(0));

    // The address is for documentation, so no machine has it to listen on.
    for (server, is_allowed, says) in
        [("api", "", "allow_plain_http"), ("dev", "", "allow_plain_http"), ("api", "true", "cannot be listened on")]
    {
        let mut command = fleet.home.command(&[server, "--listen", "192.0.2.1:0"]);
        command.env("DATABASE_URL", &fleet.postgres.url).env("REDIS_URL", &fleet.redis.url);
        command.env("TAPFLEET_ALLOW_PLAIN_HTTP", is_allowed);
        assert_contains(fleet.home.finish(command).await.stderr, says);
    }
}

#[test]
fn only_a_loopback_host_is_taken_for_one() {
    for url in
        ["http://localhost:1", "http://127.8.0.1", "http://[::1]:1", "http://[::ffff:127.0.0.1]", "https://a.example"]
    {
        assert!(Client::new(url, "token").is_ok(), "{url}");
    }
    for url in ["HTTP://a.example", "http://10.0.0.1", "http://localhost.example", "http://127.0.0.1@a.example"] {
        assert!(Client::new(url, "token").is_err(), "{url}");
    }
}

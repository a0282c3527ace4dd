//! Runs the peers that scripts/install-peers.sh has installed. Each script in `peers` prints its figures as JSON.

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use tapfleet_local::{Service, free_port};
use tokio::process::Command;

use crate::support::Home;

pub fn program(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("TAPFLEET_BENCH_PEERS").expect("run `make bench`")).join(path)
}

pub fn command(home: &Home, program: PathBuf) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", home.path())
        .current_dir(home.path());
    command
        .env("NODE_PATH", self::program("node_modules"))
        .env("DO_NOT_TRACK", "1")
        .env("CUA_TELEMETRY", "0");
    command.env("PYTHONDONTWRITEBYTECODE", "1");
    command
}

pub fn script(home: &Home, name: &str, args: &[&str]) -> Command {
    let mut command = command(
        home,
        if name.ends_with(".py") {
            program("python/bin/python")
        } else {
            "node".into()
        },
    );
    command
        .arg(format!(
            "{}/../../tests/bench/peers/{name}",
            env!("CARGO_MANIFEST_DIR")
        ))
        .args(args);
    command
}

pub async fn figures<T: DeserializeOwned>(home: &Home, script: Command) -> T {
    let ran = home.finish(script).await;
    serde_json::from_str(ran.stdout.lines().last().unwrap_or_default()).expect(&ran.stderr)
}

/// Returns when the worker's script says that it is ready.
pub async fn worker(home: &Home, name: &str, address: &str) -> Service {
    let mut worker = home
        .spawn("peer", script(home, name, &["work", address]))
        .await;
    worker.line(|line| line == "ready").await.unwrap();
    worker
}

/// Temporal's development server, on SQLite, and its address.
pub async fn temporal(home: &Home) -> (Service, String) {
    let (mut server, port) = (
        command(home, program("conda/bin/temporal")),
        free_port().unwrap().to_string(),
    );
    server.args([
        "server",
        "start-dev",
        "--headless",
        "--ip",
        "127.0.0.1",
        "--port",
        &port,
        "--db-filename",
        "temporal.db",
    ]);
    let mut server = home.spawn("temporal", server).await;
    server.line(|line| line.contains("Metrics:")).await.unwrap();
    (server, format!("127.0.0.1:{port}"))
}

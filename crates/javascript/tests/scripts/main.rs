//! Scripts as flows write them, run through the crate's public interface.

#![allow(clippy::unwrap_used)]

mod http;
mod language;
mod limits;
mod precheck;

use std::collections::BTreeMap;

use tapfleet_javascript::{Engine, Limits, Options, Script};

static NO_ENV: BTreeMap<String, String> = BTreeMap::new();

fn engine_with(allowed_hosts: &[&str], limits: Limits) -> Engine {
    let allowed_hosts = allowed_hosts.iter().map(ToString::to_string).collect();
    Engine::start_with(
        Options {
            platform: "android".into(),
            allowed_hosts,
        },
        limits,
    )
    .unwrap()
}

fn engine() -> Engine {
    engine_with(&[], Limits::default())
}

fn script(text: &str) -> Script<'_> {
    Script {
        text,
        name: "a.js",
        env: &NO_ENV,
        copied_text: None,
    }
}

async fn value(engine: &Engine, text: &str) -> String {
    engine
        .eval(script(text))
        .await
        .unwrap_or_else(|error| panic!("{text}: {error}"))
        .value
}

async fn error(engine: &Engine, text: &str) -> String {
    engine.eval(script(text)).await.expect_err(text).to_string()
}

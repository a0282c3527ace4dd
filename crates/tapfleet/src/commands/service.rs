//! What the long-running commands share: a log, and a signal to stop on.

use std::io::IsTerminal;

use anyhow::Context;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use crate::settings::Settings;

/// Starts the log, and gives a token that Ctrl-C, SIGTERM and a closed terminal cancel.
pub fn begin(settings: &Settings) -> anyhow::Result<CancellationToken> {
    let filter = settings.text("log")?.unwrap_or_else(|| "warn,tapfleet=info".to_owned());
    let filter =
        EnvFilter::try_new(filter).context("TAPFLEET_LOG must be a level or a filter, such as tapfleet=debug")?;
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(std::io::stderr);
    log.with_ansi(std::io::stderr().is_terminal()).log_internal_errors(false).init();

    let stop = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signals, stop) = (signal(kind)?, stop.clone());
        tokio::spawn(async move {
            signals.recv().await;
            stop.cancel();
        });
    }
    Ok(stop)
}

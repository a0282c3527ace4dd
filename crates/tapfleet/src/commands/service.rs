//! What the long-running commands share: a log, and a signal to stop on.

use std::io::IsTerminal;

use anyhow::Context;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use crate::{settings::Settings, terminal};

/// Starts the log, and gives a token that Ctrl-C, SIGTERM and a closed terminal cancel.
pub fn begin(settings: &Settings) -> anyhow::Result<CancellationToken> {
    let filter = settings.text("log")?.unwrap_or_else(|| "warn,tapfleet=info".to_owned());
    let filter =
        EnvFilter::try_new(filter).context("TAPFLEET_LOG must be a level or a filter, such as tapfleet=debug")?;
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(std::io::stderr);
    log.with_ansi(std::io::stderr().is_terminal()).log_internal_errors(false).init();

    let (stop, mut requests) = (CancellationToken::new(), terminal::stop_requests(true)?);
    let stopping = stop.clone();
    tokio::spawn(async move { requests.recv().await.inspect(|()| stopping.cancel()) });
    Ok(stop)
}

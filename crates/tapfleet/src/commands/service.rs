//! What the long-running commands share: a log, and the signals to stop on.

use tokio_util::sync::CancellationToken;

use crate::{settings::Settings, telemetry::Telemetry, terminal};

pub struct Service {
    /// Cancelled by Ctrl-C, SIGTERM and a closed terminal.
    pub stop: CancellationToken,
    /// Cancelled by a second one of those.
    pub hurry: CancellationToken,
    _telemetry: Telemetry,
}

pub fn begin(settings: &Settings, name: &str) -> anyhow::Result<Service> {
    tapfleet_local::allow_many_files();

    let stop = CancellationToken::new();
    let hurry = CancellationToken::new();
    let mut requests = terminal::stop_requests(true)?;
    let in_turn = [stop.clone(), hurry.clone()];
    tokio::spawn(async move {
        for token in in_turn {
            if requests.recv().await.is_some() {
                token.cancel();
            }
        }
    });
    Ok(Service {
        stop,
        hurry,
        _telemetry: Telemetry::start(settings, name)?,
    })
}

//! One heartbeat for the whole process. Its reply repeats all that Redis and the command stream may have lost.

use std::{collections::HashSet, sync::Arc, time::Duration};

use tapfleet_client::Result;
use tapfleet_protocol::worker::{Heartbeat, LeaseState};
use tokio::time::{Instant, sleep_until};

use crate::{binding::Binding, retry::with_retries, state::WorkerState, sync::lock};

const LONGEST_INTERVAL: Duration = Duration::from_secs(3);
const REFUSED: &str =
    "the API refuses this worker: check TAPFLEET_URL, and that TAPFLEET_TOKEN is a worker's token";

/// Waits for the API, and gives the length of a lease.
pub async fn first(worker: &WorkerState) -> anyhow::Result<Duration> {
    let lease = with_retries(&worker.stop, || beat(worker, Duration::from_secs(10))).await;
    lease.map_err(|error| anyhow::Error::new(error).context(REFUSED))
}

pub async fn until_refused(worker: &WorkerState, mut lease: Duration) -> anyhow::Error {
    let mut was_heard = true;
    loop {
        let began = Instant::now();
        let beaten = beat(worker, lease / 2).await;
        match &beaten {
            Ok(current) => lease = *current,
            Err(error) if matches!(error.code(), Some("unauthorized" | "forbidden")) => {
                return anyhow::Error::new(error.clone()).context(REFUSED);
            }
            Err(error) if was_heard => {
                tracing::warn!("{error}; input pauses if this lasts for a whole lease")
            }
            Err(_) => {}
        }
        was_heard = beaten.is_ok();
        sleep_until(began + (lease / if was_heard { 4 } else { 12 }).min(LONGEST_INTERVAL)).await;
    }
}

async fn beat(worker: &WorkerState, timeout: Duration) -> Result<Duration> {
    let (live, sent) = (worker.leases.live(), Instant::now());
    let reply = worker
        .api
        .heartbeat(
            &Heartbeat {
                fences: live.iter().map(|lease| lease.fence).collect(),
            },
            timeout,
        )
        .await?;
    let length = Duration::from_millis(reply.lease_ms);

    let may_go_on: HashSet<_> = reply
        .leases
        .iter()
        .filter(|state| !state.stop)
        .map(|state| state.job.fence)
        .collect();
    for lease in live {
        if may_go_on.contains(&lease.fence) {
            lease.renew(sent + length)
        } else {
            lease.stop.cancel()
        }
    }
    reply
        .leases
        .iter()
        .filter(|state| state.paused)
        .for_each(|state| worker.leases.pause(state.job.fence));
    // A lease that no loop holds may have been claimed by a release whose reply was lost.
    let awaits_loop =
        |state: &&LeaseState| !state.claimed || !worker.leases.is_live(state.job.fence);
    for state in reply.leases.iter().filter(awaits_loop) {
        worker.inboxes.offer(&state.device, state.job);
    }
    let attached: HashSet<&String> = reply.attached.iter().collect();
    lock(&worker.unreached).retain(|name, _| attached.contains(name));
    // A device that was attached after this heartbeat left is not what the reply speaks of.
    let is_detached =
        |binding: &&Arc<Binding>| binding.attached_at < sent && !attached.contains(&binding.name);
    lock(&worker.bindings)
        .values()
        .filter(is_detached)
        .for_each(|binding| binding.end.cancel());
    Ok(length)
}

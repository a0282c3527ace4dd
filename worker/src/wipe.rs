//! Rids a shared device of one team's apps and data, before another team's task.

use tapfleet_driver::DriverError;
use tapfleet_protocol::worker::Wipe;

use crate::{binding::Binding, lease::Lease, retry::with_retries, state::WorkerState};

/// It tells the API how it went, which then takes or refuses the claim.
pub async fn run(worker: &WorkerState, binding: &Binding, lease: &Lease) {
    let wiping = async {
        binding
            .device
            .wipe(&worker.device_options.kept_apps)
            .await?;
        let facts = binding.device.check().await?;
        let apps = facts.apps.clone();
        binding.set_facts(facts);
        Ok::<_, DriverError>(apps)
    };
    let wipe = match lease.stop.run_until_cancelled(wiping).await {
        None => return,
        Some(Ok(apps)) => Wipe::Done(apps),
        // The cause may name the last team's apps, so it stays here.
        Some(Err(error)) => {
            tracing::error!(device = binding.name, "it could not be wiped: {error}");
            Wipe::Failed
        }
    };
    let _ = with_retries(&lease.stop, || worker.api.report_wipe(lease.fence, &wipe)).await;
}

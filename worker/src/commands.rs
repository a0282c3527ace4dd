//! The command stream, for what cannot wait for a heartbeat: a stop, a pause, and an inspection of a device.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::StreamExt;
use tapfleet_protocol::worker::Command;

use crate::{inspection, state::WorkerState, sync::lock};

const RECONNECT_PAUSE: Duration = Duration::from_millis(250);
/// A repeat of an inspection may cross its answer.
const REPEAT_GRACE: Duration = Duration::from_secs(1);

/// It never returns.
pub async fn listen(worker: &Arc<WorkerState>) {
    // The API sends an inspection again until it is answered.
    let under_way = Arc::new(Mutex::new(HashSet::new()));
    loop {
        if let Ok(mut commands) = worker.api.commands().await {
            while let Some(command) = commands.next().await {
                match command {
                    Command::Stop { fence } => worker.leases.stop(fence),
                    Command::Pause { fence } => worker.leases.pause(fence),
                    Command::Inspection(inspection) if lock(&under_way).insert(inspection.id) => {
                        let (worker, under_way) = (worker.clone(), under_way.clone());
                        tokio::spawn(async move {
                            inspection::answer(&worker, &inspection).await;
                            tokio::time::sleep(REPEAT_GRACE).await;
                            lock(&under_way).remove(&inspection.id);
                        });
                    }
                    Command::Inspection(_) => {}
                }
            }
        }
        tokio::time::sleep(RECONNECT_PAUSE).await;
    }
}

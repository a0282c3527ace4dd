//! Takes a lease back from a worker whose loop has stopped.

use tapfleet_protocol::{
    ErrorCode, TaskError,
    worker::{Fence, Outcome, Release, TASK_STOPPING},
};

use super::record::record;
use crate::{
    Api,
    dispatch::{self, Worker, quarantine},
    error::{Error, Result},
    service::{experience, recordings},
    transitions::{self, Ending},
};

/// Ends the task, if nothing else has, and frees its device.
pub async fn release(api: &Api, worker: &Worker, fence: Fence, release: Release) -> Result<()> {
    match record(api, worker, fence, release.entries.iter().collect()).await {
        Err(error) if error.code() != TASK_STOPPING => return Err(error),
        _ => {}
    }

    let (outcome, fault) = (release.outcome, release.fault.as_deref());
    let mut locked = worker.lock_task(api, fence).await?;
    let device = locked
        .claimed_lease()
        .ok_or_else(Error::stale_fence)?
        .device
        .clone();
    quarantine::judge(api, &mut locked.tx, worker, &device, fault).await?;

    let task = locked.task.id;
    match &outcome {
        _ if locked.task.ended || locked.task.cancel_requested => {}
        Outcome::Succeeded { .. } => quarantine::note_successes(&mut locked.tx, &[task]).await?,
        Outcome::Failed { error } if error.code.may_pass_on_retry() => {
            quarantine::note_failure(api, &mut locked.tx, task, &device).await?;
        }
        _ => {}
    }

    let mut learned = Vec::new();
    let ending = match outcome {
        Outcome::Succeeded {
            summary,
            course,
            lessons,
        } => {
            learned = lessons;
            if let Some(course) = course {
                recordings::learn(&mut locked, &device, *course).await?;
            }
            Ok(Ending::Succeeded(summary))
        }
        Outcome::Failed { error } => Ok(Ending::Failed(error)),
        Outcome::Abandoned => Ok(Ending::Abandoned),
        Outcome::Stopped => Err(TaskError::new(
            ErrorCode::WorkerLost,
            format!("the worker of {device} stopped"),
        )),
        Outcome::Interrupted { cause } => Err(cause),
    };
    match ending {
        Ok(Ending::Failed(error)) => transitions::fail_or_retry(&mut locked, error).await?,
        Ok(ending) => {
            locked.free_device().await?;
            transitions::end(&mut locked, ending).await?;
            experience::keep(&mut locked, &learned).await;
        }
        Err(cause) => transitions::interrupt(&mut locked, cause).await?,
    }
    dispatch::commit(api, locked).await
}

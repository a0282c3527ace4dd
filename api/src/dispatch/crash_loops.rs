//! Finds the task that kills its workers, among those that only happen to be on one when it dies.
//!
//! A task is a suspect once two workers in a row have died at the same place in its journal. Its
//! neighbours may be as well, so a worker then runs only one suspect at a time, and a third death
//! there ends that one alone.

use tapfleet_protocol::{ErrorCode, TaskError};

use super::Worker;
use crate::{
    error::{Error, Result},
    locks::Lock,
    transitions::{self, Ending, LockedTask},
};

pub const SUSPECT_AFTER: i32 = 2;

/// Takes the lease from a worker that has gone without a word.
pub async fn lose_worker(locked: &mut LockedTask<'_>, why: String) -> Result<()> {
    let running = locked
        .lease
        .as_ref()
        .filter(|lease| lease.claimed && !locked.task.cancel_requested);
    let deaths = sqlx::query_scalar!(
        "update tasks set worker_deaths = case when died_at_entry = $2 then worker_deaths + 1 else 1 end, died_at_entry = $2
         where id = $1 and finished_at is null and $2::bigint is not null returning worker_deaths",
        locked.task.id,
        running.map(|lease| lease.last_entry)
    );
    let Some(deaths) = deaths
        .fetch_optional(&mut *locked.tx)
        .await?
        .filter(|deaths| *deaths > SUSPECT_AFTER)
    else {
        return transitions::interrupt(locked, TaskError::new(ErrorCode::WorkerLost, why)).await;
    };
    let why = format!(
        "{why}; {deaths} workers in a row have died at this point of the task, so no other gets it"
    );
    locked.free_device().await?;
    transitions::end(
        locked,
        Ending::Failed(TaskError::new(ErrorCode::WorkerLost, why)),
    )
    .await
}

/// Refuses the claim of a suspect while its worker runs another. The worker keeps the lease, and
/// asks again.
pub async fn take_turn(locked: &mut LockedTask<'_>, worker: &Worker, deaths: i32) -> Result<()> {
    if deaths < SUSPECT_AFTER {
        return Ok(());
    }
    Lock::CrashLoops
        .take(&mut locked.tx, &worker.id.to_string())
        .await?;
    let other = sqlx::query_scalar!(
        "select id from leases join tasks on id = task_id
         where worker_id = $1 and claimed and worker_deaths >= $2 and last_entry <= died_at_entry limit 1",
        worker.id,
        SUSPECT_AFTER
    );
    other
        .fetch_optional(&mut *locked.tx)
        .await?
        .map_or(Ok(()), |other| {
            Err(Error::too_many(
                "not_its_turn",
                format!("workers have died under this task and {other}, which goes first"),
            ))
        })
}

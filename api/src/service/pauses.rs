//! Pauses a running task, so that a caller can take its device over. Its running time stands still
//! meanwhile.

use tapfleet_protocol::{Task, TaskStatus, wire_name};
use uuid::Uuid;

use super::tasks;
use crate::{
    Api,
    caller::Caller,
    dispatch,
    error::{Error, Result},
    transitions::{self, LockedTask},
};

pub async fn pause(api: &Api, caller: &Caller, id: Uuid) -> Result<Task> {
    caller.scope.check_task(&api.db, id).await?;

    let mut locked = LockedTask::of_task(&api.db, &caller.name, id).await?;

    if !transitions::pause(&mut locked).await? && locked.status() != TaskStatus::Paused {
        return Err(refusal(
            &locked,
            "only a task that is running by itself can be paused",
        ));
    }
    dispatch::commit(api, locked).await?;
    tasks::read(api, id).await
}

pub async fn resume(api: &Api, caller: &Caller, id: Uuid) -> Result<Task> {
    caller.scope.check_task(&api.db, id).await?;

    let mut locked = LockedTask::of_task(&api.db, &caller.name, id).await?;
    match locked.status() {
        TaskStatus::Paused => transitions::resume(&mut locked).await?,
        TaskStatus::Running => {}
        _ => return Err(refusal(&locked, "only a paused task can be resumed")),
    }
    dispatch::commit(api, locked).await?;
    tasks::read(api, id).await
}

fn refusal(locked: &LockedTask<'_>, rule: &str) -> Error {
    let state = match locked.status() {
        TaskStatus::Running if locked.task.manual => "manual".to_owned(),
        TaskStatus::Running => "being cancelled".to_owned(),
        other => wire_name(&other),
    };
    Error::conflict("wrong_status", format!("{rule}, and this one is {state}"))
}

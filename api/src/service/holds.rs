//! A hold is a manual task that is made for its holder on first use, so that a run of calls keeps
//! its device.

use std::time::Duration;

use tapfleet_protocol::{
    Action, DeviceStatus, Invalid, Reservation, Task, TaskRequest, TaskStatus, WaitQuery,
};
use tokio::time::{Instant, timeout};
use uuid::Uuid;

use super::{
    actions, devices,
    submit::{self, SubmitOptions},
    tasks,
};
use crate::{
    Api,
    caller::Caller,
    error::{Error, Result},
    scope::Scope,
};

pub const BUSY: &str = "busy";
pub const OFFLINE: &str = "device_offline";
/// For a worker to claim a task, or to clean up after the one before.
const TIMEOUT: Duration = Duration::from_secs(30);
const FINISHING_S: u32 = 10;
const RIVAL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Holder {
    pub caller: Caller,
    /// Tells a token's clients apart. Empty if the token itself is the holder.
    pub client: String,
}

/// The holder's holds, on one device or on all.
pub async fn held(api: &Api, holder: &Holder, device: Option<&str>) -> Result<Vec<Uuid>> {
    if let Some(device) = device {
        holder.caller.scope.check_device(&api.db, device).await?;
    }

    let held = sqlx::query_scalar!(
        "select id from tasks where token_id = $1 and holder = $2 and finished_at is null
           and ($3::text is null or request->>'device' = $3)",
        holder.caller.token_id,
        holder.client,
        device
    );
    Ok(held.fetch_all(&api.db).await?)
}

/// The task that a call names as its hold. It must not have ended, and its device must be in scope.
pub async fn named(api: &Api, scope: &Scope, id: Uuid) -> Result<Task> {
    let task = tasks::get(api, scope, id).await?;
    if task.status.has_ended() {
        let remedy = "leave task_id out, and look again, since the screen may have changed";
        let detail = format!("task {id} was released or left idle: {remedy}");
        return Err(Error::conflict("hold_ended", detail));
    }
    if let Some(device) = &task.device {
        scope.check_device(&api.db, device).await?;
    }
    Ok(task)
}

/// A running hold on the device. One that is on another display than the one asked for makes way
/// for a new one.
pub async fn take(api: &Api, holder: &Holder, device: &str, display: Option<u32>) -> Result<Uuid> {
    let old = held(api, holder, Some(device)).await?.pop();
    if let Some(old) = old
        && (display.is_none() || tasks::read(api, old).await?.request.display == display)
        && touch(api, &holder.caller.scope, old).await?
    {
        return started(api, holder, old, device).await.map(|()| old);
    }
    let request = TaskRequest {
        name: Some(format!("held by {} over MCP", holder.caller.name)),
        manual: true,
        device: Some(device.to_owned()),
        display,
        timeout_s: Some(86_400),
        queue_timeout_s: Some(TIMEOUT.as_secs() as u32),
        ..TaskRequest::default()
    };
    // One holder has one hold, so the old one gives that place up first. It keeps the device until
    // it is done.
    sqlx::query!("update tasks set holder = null where id = $1", old)
        .execute(&api.db)
        .await?;
    match (take_over(api, holder, old, request, None).await, old) {
        // Nothing could find it now, and it would keep the device from its own holder.
        (Err(error), Some(old)) => release(api, holder, old).await.and(Err(error)),
        (taken, _) => taken,
    }
}

/// Starts a task on a device that is free, or that `hold` has. Nothing else gets in between the
/// two.
pub async fn take_over(
    api: &Api,
    holder: &Holder,
    hold: Option<Uuid>,
    request: TaskRequest,
    key: Option<&str>,
) -> Result<Uuid> {
    let device = request.device.clone().unwrap_or_default();
    check_free(api, holder, &device, hold).await?;
    let options = SubmitOptions {
        holder: request.manual.then_some(&holder.client),
        is_next: true,
    };
    let id = submit::submit_as(api, &holder.caller, request, key, options)
        .await?
        .id;
    let handover = async {
        if let Some(hold) = hold {
            release(api, holder, hold).await?;
        }
        started(api, holder, id, &device).await
    };
    match handover.await {
        Ok(()) => Ok(id),
        Err(error) => tasks::cancel(api, &holder.caller, id).await.and(Err(error)),
    }
}

/// The task that the holder's token made with this key.
pub async fn made_with(api: &Api, holder: &Holder, key: &str) -> Result<Option<Uuid>> {
    let made = sqlx::query_scalar!(
        "select id from tasks where token_id = $1 and idempotency_key = $2",
        holder.caller.token_id,
        key
    );
    Ok(made.fetch_optional(&api.db).await?)
}

/// Refuses a task that is no hold of this token's.
pub async fn check_own(api: &Api, holder: &Holder, task: Uuid) -> Result<()> {
    holder.caller.scope.check_task(&api.db, task).await?;

    let own = sqlx::query!(
        "select from tasks where id = $1 and token_id = $2 and request ? 'manual'",
        task,
        holder.caller.token_id
    );
    let foreign = || Invalid::new("task_id", "is not a hold of yours: leave it out").into();
    own.fetch_optional(&api.db)
        .await?
        .map(drop)
        .ok_or_else(foreign)
}

/// A hold that cannot finish soon, because it is queued, waiting or in a long action, is cancelled.
pub async fn release(api: &Api, holder: &Holder, hold: Uuid) -> Result<()> {
    holder.caller.scope.check_task(&api.db, hold).await?;

    let done = Action::Done {
        success: true,
        summary: Some("the device was released".to_owned()),
        output: None,
    };
    if tasks::status(api, hold).await? == TaskStatus::Running {
        match actions::send(api, &holder.caller, hold, done.into(), None).await {
            Err(error) if error.code() != actions::NOT_TAKING => return Err(error),
            _ => {}
        }
        let query = WaitQuery {
            wait_s: Some(FINISHING_S),
            until: None,
        };
        tasks::wait(api, &holder.caller.scope, hold, query).await?;
    }
    tasks::cancel(api, &holder.caller, hold).await.map(drop)
}

/// Counts as using a manual task, and says whether that is not ending already.
pub async fn touch(api: &Api, scope: &Scope, task: Uuid) -> Result<bool> {
    scope.check_task(&api.db, task).await?;

    let touched = sqlx::query_scalar!(
        r#"update leases set active_at = case when active_at is not null then now() end where task_id = $1
           returning active_at is not null as "open!""#,
        task
    );
    Ok(touched.fetch_optional(&api.db).await?.unwrap_or(true))
}

async fn started(api: &Api, holder: &Holder, task: Uuid, device: &str) -> Result<()> {
    let (deadline, mut news) = (Instant::now() + TIMEOUT, api.bus.subscribe(task));
    while tasks::status(api, task).await? == TaskStatus::Queued {
        if Instant::now() >= deadline {
            return Err(Error::unavailable(
                "device_timeout",
                format!("the worker of {device} did not take the task: try again"),
            ));
        }
        check_free(api, holder, device, Some(task)).await?;
        let _ = timeout(RIVAL_INTERVAL, news.woken()).await;
    }
    Ok(())
}

/// A task that is ending is in nobody's way.
async fn check_free(api: &Api, holder: &Holder, name: &str, own: Option<Uuid>) -> Result<()> {
    let device = devices::get(api, &holder.caller.scope, name).await?;
    if !matches!(device.status, DeviceStatus::Idle | DeviceStatus::Busy) {
        return Err(Error::conflict(
            OFFLINE,
            format!(
                "{name} cannot be used: {}",
                device.reason.unwrap_or_default()
            ),
        ));
    }
    if let Some(Reservation { by, until }) = device.reservation
        && by.as_ref() != Some(&holder.caller.name)
    {
        let detail = format!(
            "{name} is reserved until {}: use another device",
            until.format("%FT%TZ")
        );
        return Err(Error::conflict(BUSY, detail));
    }
    let rival = sqlx::query!(
        r#"select t.id, t.team, t.status, k.name from leases l join tasks t on t.id = l.task_id join tokens k on k.id = t.token_id
           where l.device = $1 and t.id is distinct from $2 and t.finished_at is null and not t.cancel_requested
             and l.active_at is not null and (t.token_id, t.holder) is distinct from ($3::uuid, $4::text)"#,
        name,
        own,
        holder.caller.token_id,
        holder.client
    );
    let Some(rival) = rival.fetch_optional(&api.db).await? else {
        return Ok(());
    };
    let task = match rival.team == holder.caller.team() {
        true => format!(
            "{}'s task {}, which is {}",
            rival.name, rival.id, rival.status
        ),
        false => "another team".to_owned(),
    };
    Err(Error::conflict(
        BUSY,
        format!("{name} is held by {task}: try again when that has ended, or use another device"),
    ))
}

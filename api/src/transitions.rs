//! Changes a task, its lease and its journal together, under the task's row lock.
//!
//! The lock is what numbers events without gaps and lets only the first ending win. It is always taken before a
//! lease's or a device's.

use serde::Deserialize;
use serde_json::{Value, json};
use sqlx::{PgConnection, Postgres, Transaction, types::Json};
use tapfleet_protocol::{
    EventBody, TaskError, TaskStatus, from_wire_name, wire_name, worker::Fence,
};
use uuid::Uuid;

use crate::{
    Api,
    dispatch::{assign, batch_queue},
    error::{Error, Result},
};

/// The actor of what sweeps do.
pub const SYSTEM: &str = "system";
/// How often a task that has sent no input may lose its worker or device and go back to the queue.
const FREE_REQUEUES: i32 = 5;

pub struct LockedTask<'a> {
    api: &'a Api,
    actor: &'a str,
    pub tx: Transaction<'static, Postgres>,
    pub task: TaskRow,
    pub lease: Option<Lease>,
    follow_up: FollowUp,
}

#[derive(Debug, Deserialize)]
pub struct TaskRow {
    pub id: Uuid,
    pub ended: bool,
    pub cancel_requested: bool,
    pub manual: bool,
    pub names_secrets: bool,
    pub token_id: Uuid,
    status: String,
    selector_id: Option<i64>,
    batch_id: Option<Uuid>,
}

#[derive(Debug, Deserialize)]
pub struct Lease {
    pub device: String,
    pub fence: Fence,
    pub worker_id: Uuid,
    pub claimed: bool,
    pub input_sent: bool,
    pub last_entry: i64,
    pub pause_expired: bool,
    pub has_secret_answer: bool,
}

pub enum Ending {
    Succeeded(Option<String>),
    Failed(TaskError),
    Cancelled,
}

impl Ending {
    fn into_columns(self) -> (TaskStatus, Option<String>, Option<Value>, EventBody) {
        match self {
            Self::Succeeded(summary) => (
                TaskStatus::Succeeded,
                summary.clone(),
                None,
                EventBody::Succeeded { summary },
            ),
            Self::Failed(mut error) => {
                shorten(&mut error.message);
                (
                    TaskStatus::Failed,
                    None,
                    Some(json!(error)),
                    EventBody::Failed { error },
                )
            }
            Self::Cancelled => (TaskStatus::Cancelled, None, None, EventBody::Cancelled {}),
        }
    }
}

/// Cuts the middle out of a text that quotes a long step, since lists and reports have a thousand such texts.
pub fn shorten(text: &mut String) {
    const END_BYTES: usize = 4 << 10;
    if text.len() > 3 * END_BYTES {
        let (start, end) = (
            text.floor_char_boundary(END_BYTES),
            text.ceil_char_boundary(text.len() - END_BYTES),
        );
        *text = format!("{}…{}", &text[..start], &text[end..]);
    }
}

/// Ends at one stroke the tasks of a batch, or of one of its lanes, that have no device. One that is locked is left.
pub async fn end_unplaced(
    tx: &mut PgConnection,
    actor: &str,
    batch: Uuid,
    selector: Option<i64>,
    ending: Ending,
) -> Result<()> {
    let (status, _, error, event) = ending.into_columns();
    let ended = sqlx::query!(
        "with ended as (
             update tasks set status = $3, error = $4, finished_at = clock_timestamp(),
                 queue_state = null, selector_id = null, deadline = null
             where id in (
                 select id from tasks where batch_id = $1 and status = 'queued' and queue_state <> 'assigned'
                   and selector_id = coalesce($2, selector_id) for no key update skip locked
             ) returning id, attempt
         )
         insert into events (task_id, seq, at, attempt, actor, body)
         select id, (select max(seq) + 1 from events where task_id = id), clock_timestamp(), attempt, $5, $6 from ended",
        batch,
        selector,
        wire_name(&status),
        error,
        actor,
        json!(event)
    );
    Ok(ended.execute(tx).await.map(drop)?)
}

/// What is done after the commit. If the replica dies first, sweeps and heartbeats do it later.
#[derive(Default)]
struct FollowUp {
    journalled: bool,
    alerted_worker: Option<Uuid>,
    freed_device: Option<String>,
    requeued: bool,
}

impl<'a> LockedTask<'a> {
    pub async fn of_task(api: &'a Api, actor: &'a str, id: Uuid) -> Result<Self> {
        let mut tx = api.db.begin().await?;
        let locked = sqlx::query!("select from tasks where id = $1 for no key update", id);
        locked
            .fetch_optional(&mut *tx)
            .await?
            .ok_or_else(|| Error::not_found(format!("task {id}")))?;
        // A statement of its own, so that it sees a lease that was made while the lock was awaited.
        let read = Self::read(api, actor, tx, Some(id), None).await?;
        read.ok_or_else(|| Error::internal(format!("task {id} went while it was locked")))
    }

    /// The task that holds this fence, if one still does.
    pub async fn of_fence(api: &'a Api, actor: &'a str, fence: Fence) -> Result<Option<Self>> {
        let locked = Self::read(api, actor, api.db.begin().await?, None, Some(fence)).await?;
        Ok(locked.filter(|locked| {
            locked
                .lease
                .as_ref()
                .is_some_and(|lease| lease.fence == fence)
        }))
    }

    /// The lease is locked as well, which makes the statement read it as the task's last holder left it.
    async fn read(
        api: &'a Api,
        actor: &'a str,
        mut tx: Transaction<'static, Postgres>,
        id: Option<Uuid>,
        fence: Option<Fence>,
    ) -> Result<Option<Self>> {
        let row = sqlx::query!(
            r#"select to_jsonb(task) as "task!: Json<TaskRow>", to_jsonb(lease) as "lease: Json<Lease>" from (
                   select id, finished_at is not null as ended, cancel_requested, request ? 'manual' as manual, token_id,
                       status, request ? 'secrets' as names_secrets, selector_id, batch_id from tasks
                   where id = coalesce($1, (select task_id from leases where fence = $2)) for no key update
               ) task left join lateral (
                   select device, fence, worker_id, claimed, input_sent, last_entry, pause_expired,
                       sealed_answer is not null as has_secret_answer from leases where task_id = task.id for no key update
               ) lease on true"#,
            id,
            fence
        );
        let Some(row) = row.fetch_optional(&mut *tx).await? else {
            return Ok(None);
        };
        let (task, lease) = (row.task.0, row.lease.map(|lease| lease.0));
        Ok(Some(Self {
            api,
            actor,
            tx,
            task,
            lease,
            follow_up: FollowUp::default(),
        }))
    }

    /// As it was when the lock was taken.
    pub fn status(&self) -> TaskStatus {
        from_wire_name(&self.task.status).unwrap_or(TaskStatus::Running)
    }

    /// Has the task's worker read its state anew, once this is committed.
    pub fn alert_worker(&mut self) {
        self.follow_up.alerted_worker = self.lease.as_ref().map(|lease| lease.worker_id);
    }

    pub async fn append(&mut self, body: &EventBody) -> Result<()> {
        self.append_as(self.actor, body).await
    }

    pub async fn append_as(&mut self, actor: &str, body: &EventBody) -> Result<()> {
        sqlx::query!(
            "insert into events (task_id, seq, at, attempt, actor, body)
             select id, (select coalesce(max(seq), 0) + 1 from events where task_id = $1), clock_timestamp(), attempt, $2, $3
             from tasks where id = $1",
            self.task.id,
            actor,
            json!(body)
        )
        .execute(&mut *self.tx)
        .await?;
        self.follow_up.journalled = true;
        Ok(())
    }

    /// Ends the task, unless it has ended. A claimed lease stays until its worker has stopped and cleaned up.
    pub async fn end(&mut self, ending: Ending) -> Result<()> {
        let (status, summary, error, event) = ending.into_columns();
        let ended = sqlx::query!(
            "update tasks set status = $2, summary = $3, error = $4, finished_at = clock_timestamp(),
                 queue_state = null, selector_id = null, deadline = null, question = null
             where id = $1 and finished_at is null",
            self.task.id,
            wire_name(&status),
            summary,
            error
        );
        if ended.execute(&mut *self.tx).await?.rows_affected() == 0 {
            return Ok(());
        }
        self.task.ended = true;
        self.append(&event).await?;
        match &self.lease {
            Some(lease) if lease.claimed => self.alert_worker(),
            _ => self.free_device().await?,
        }
        Ok(())
    }

    /// Asks a running task to stop, and ends a queued one.
    pub async fn cancel(&mut self) -> Result<()> {
        let asked = sqlx::query!(
            "update tasks set cancel_requested = true, holder = null where id = $1 and finished_at is null and not cancel_requested",
            self.task.id
        );
        if asked.execute(&mut *self.tx).await?.rows_affected() == 0 {
            return Ok(());
        }
        self.task.cancel_requested = true;
        match &self.lease {
            Some(lease) if lease.claimed => {
                self.alert_worker();
                self.append(&EventBody::CancelRequested {}).await
            }
            _ => self.end(Ending::Cancelled).await,
        }
    }

    /// Takes the lease away, and decides what becomes of a task that it was still running.
    pub async fn interrupt(&mut self, cause: TaskError) -> Result<()> {
        let input_sent = self.lease.as_ref().is_some_and(|lease| lease.input_sent);
        self.free_device().await?;
        if self.task.cancel_requested {
            return self.end(Ending::Cancelled).await;
        }
        let requeued = sqlx::query!(
            "update tasks set status = 'queued', queue_state = 'ready', device = null, question = null,
                 attempt = attempt + $2::bool::int, free_requeues = free_requeues + (not $2)::int,
                 deadline = now() + make_interval(secs => (request->>'queue_timeout_s')::int)
             where id = $1 and finished_at is null
               and case when $2 then attempt < coalesce((request->>'max_attempts')::int, 1) else free_requeues < $3 end",
            self.task.id,
            input_sent,
            FREE_REQUEUES
        );
        if requeued.execute(&mut *self.tx).await?.rows_affected() == 1 {
            self.follow_up.requeued = true;
            return self.append(&EventBody::Requeued { cause }).await;
        }
        let why_not_again = match input_sent {
            true => {
                "input had been sent, so it is run again only if max_attempts allows".to_owned()
            }
            false => format!("it had gone back to the queue {FREE_REQUEUES} times already"),
        };
        self.end(Ending::Failed(TaskError::new(
            cause.code,
            format!("{}; {why_not_again}", cause.message),
        )))
        .await
    }

    pub async fn free_device(&mut self) -> Result<()> {
        if let Some(lease) = self.lease.take() {
            sqlx::query!("delete from leases where fence = $1", lease.fence)
                .execute(&mut *self.tx)
                .await?;
            self.follow_up.freed_device = Some(lease.device);
        }
        Ok(())
    }

    pub async fn commit(mut self) -> Result<()> {
        let FollowUp {
            journalled,
            alerted_worker,
            mut freed_device,
            requeued,
        } = self.follow_up;
        // Under a backlog the device is then never seen idle, so submitters do not race for it.
        let next = match freed_device
            .clone()
            .filter(|_| self.task.batch_id.is_none())
        {
            Some(device) => assign::lease_best(self.api, &mut *self.tx, &[device]).await?,
            None => None,
        };
        self.tx.commit().await?;
        if let Some(next) = next {
            next.announce(self.api);
            freed_device = None;
        }
        for topic in journalled
            .then_some(self.task.id)
            .into_iter()
            .chain(alerted_worker)
        {
            self.api.bus.wake(topic);
        }
        // Before the device looks for work, or a batch that is to fail fast would start one more task on it.
        let batch = self.task.batch_id.filter(|_| self.task.ended && journalled);
        if let Some(batch) = batch {
            batch_queue::advance(self.api, batch).await;
        }
        if let Some(device) = freed_device {
            assign::find_task(self.api, &device).await;
            if let Some(batch) = batch {
                batch_queue::advance(self.api, batch).await;
            }
        }
        if let Some(selector) = self.task.selector_id.filter(|_| requeued) {
            assign::find_device(self.api, selector).await;
        }
        Ok(())
    }
}

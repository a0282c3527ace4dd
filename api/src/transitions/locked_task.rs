//! A transaction that holds a task's row lock, in which its status, lease and journal change
//! together.
//!
//! The lock is what numbers events without gaps and lets only the first ending win. It is always
//! taken before a lease's or a device's.

use std::collections::HashMap;

use serde::Deserialize;
use sqlx::{PgConnection, PgPool, Postgres, Transaction, types::Json};
use tapfleet_protocol::{EventBody, TaskStatus, worker::Fence};
use uuid::Uuid;

use crate::{
    error::{Error, Result},
    journal,
};

/// End it with `dispatch::commit`. Dropping it rolls it back.
pub struct LockedTask<'a> {
    pub(super) actor: &'a str,
    pub tx: Transaction<'static, Postgres>,
    pub task: TaskRow,
    pub lease: Option<Lease>,
    pub follow_up: FollowUp,
}

#[derive(Debug, Deserialize)]
pub struct TaskRow {
    pub id: Uuid,
    pub ended: bool,
    pub cancel_requested: bool,
    pub manual: bool,
    pub names_secrets: bool,
    pub token_id: Uuid,
    pub status: TaskStatus,
    pub selector_id: Option<i64>,
    pub batch_id: Option<Uuid>,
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

/// What a group needs to know of a task that it has locked.
pub struct Running {
    pub task: Uuid,
    pub batch_id: Option<Uuid>,
    pub fence: Fence,
    pub device: String,
    pub worker_id: Uuid,
    pub last_entry: i64,
}

/// What is done after the commit. If the replica dies first, sweeps and heartbeats do it later.
#[derive(Default)]
pub struct FollowUp {
    pub journalled: bool,
    pub alerted_worker: Option<Uuid>,
    pub freed_device: Option<String>,
    pub requeued: bool,
}

impl<'a> LockedTask<'a> {
    pub async fn of_task(db: &PgPool, actor: &'a str, id: Uuid) -> Result<Self> {
        let mut tx = crate::db::begin_keyed(db).await?;
        let locked = sqlx::query!("select from tasks where id = $1 for no key update", id);
        locked
            .fetch_optional(&mut *tx)
            .await?
            .ok_or_else(|| Error::not_found(format!("task {id}")))?;
        // A statement of its own, so that it sees a lease that was made while the lock was awaited.
        let read = Self::read(actor, tx, Some(id), None).await?;
        read.ok_or_else(|| Error::internal(format!("task {id} went while it was locked")))
    }

    /// The task that holds this fence, if one still does.
    pub async fn of_fence(db: &PgPool, actor: &'a str, fence: Fence) -> Result<Option<Self>> {
        let locked =
            Self::read(actor, crate::db::begin_keyed(db).await?, None, Some(fence)).await?;
        Ok(locked.filter(|locked| {
            locked
                .lease
                .as_ref()
                .is_some_and(|lease| lease.fence == fence)
        }))
    }

    /// The lease is locked as well, which makes the statement read it as the task's last holder
    /// left it.
    async fn read(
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
            actor,
            tx,
            task,
            lease,
            follow_up: FollowUp::default(),
        }))
    }

    /// The lease, once its worker has claimed it.
    pub fn claimed_lease(&self) -> Option<&Lease> {
        self.lease.as_ref().filter(|lease| lease.claimed)
    }

    pub fn is_leased_to(&self, worker: Uuid) -> bool {
        self.lease
            .as_ref()
            .is_some_and(|lease| lease.worker_id == worker)
    }

    /// As it was when the lock was taken.
    pub fn status(&self) -> TaskStatus {
        self.task.status
    }

    /// Has the task's worker read its state anew, once this is committed.
    pub fn alert_worker(&mut self) {
        self.follow_up.alerted_worker = self.lease.as_ref().map(|lease| lease.worker_id);
    }

    pub async fn append(&mut self, body: &EventBody) -> Result<()> {
        self.append_as(self.actor, body).await
    }

    pub async fn append_as(&mut self, actor: &str, body: &EventBody) -> Result<()> {
        journal::append(&mut self.tx, self.task.id, actor, body).await?;
        self.follow_up.journalled = true;
        Ok(())
    }

    /// For `dispatch::commit`.
    pub fn into_parts(self) -> (Transaction<'static, Postgres>, TaskRow, FollowUp) {
        (self.tx, self.task, self.follow_up)
    }

    pub async fn free_device(&mut self) -> Result<()> {
        if let Some(lease) = self.lease.take() {
            free_devices(&mut self.tx, &[lease.fence]).await?;
            self.follow_up.freed_device = Some(lease.device);
        }
        Ok(())
    }
}

/// Locks the running tasks of these fences that nobody has asked to stop, with their leases, and with their devices if
/// they `are_ending`. It leaves out whatever is locked already, so it holds many locks and is never part of a deadlock.
pub async fn lock_running(
    tx: &mut PgConnection,
    fences: &[Fence],
    are_ending: bool,
) -> Result<HashMap<Fence, Running>> {
    let rows = sqlx::query_as!(
        Running,
        r#"select task_id as task, batch_id, fence, device, worker_id, last_entry
           from unnest($1::bigint[]) wanted, lateral (
               select task_id, fence, device, worker_id, last_entry from leases
               where fence = wanted and claimed and not pause_expired for no key update skip locked
           ) lease, lateral (
               select batch_id, status, cancel_requested from tasks where id = lease.task_id offset 0 for no key update skip locked
           ) task
           where status = 'running' and not cancel_requested
             and (not $2 or exists (select from devices where name = lease.device for no key update skip locked))"#,
        fences,
        are_ending
    );
    let rows = rows.fetch_all(tx).await?.into_iter();
    Ok(rows.map(|row| (row.fence, row)).collect())
}

/// The caller holds their tasks' locks.
pub async fn free_devices(tx: &mut PgConnection, fences: &[Fence]) -> Result<()> {
    let freed = sqlx::query!("delete from leases where fence = any($1)", fences);
    Ok(freed.execute(tx).await.map(drop)?)
}

//! Accepts a batch. All of its tasks are stored at once, and held back from matching.

use std::collections::HashMap;

use serde_json::{Value, json};
use sqlx::{PgConnection, types::Json};
use tapfleet_protocol::{
    Batch, BatchRequest, BatchStatus, ErrorCode, EventBody, Invalid, Labels, Limits, TaskError, TaskRequest,
};
use uuid::Uuid;

use crate::{
    Api,
    dispatch::{feed, selectors},
    error::{Error, Result},
    ledger::{self, Ending, SYSTEM},
    locks::Lock,
    service::{admission, apps, audit, callers::Caller, idempotency::request_hash, models, queue_limit, submit},
};

const MOST_STORED_BYTES: usize = 256 << 20;

/// With a key that the caller has used before, gives that first batch and makes no second one.
pub async fn submit(api: &Api, caller: &Caller, request: BatchRequest, key: Option<&str>) -> Result<Batch> {
    let (hash, mut tx) = (request_hash(key, &request), api.db.begin().await?);
    if let Some(key) = key {
        Lock::BatchKey.take(&mut tx, &format!("{} {key}", caller.token_id)).await?;
    }
    let first = sqlx::query!(
        "select id, request_hash from batches where token_id = $1 and idempotency_key = $2",
        caller.token_id,
        key
    );
    let id = match first.fetch_optional(&mut *tx).await? {
        Some(first) if first.request_hash == hash => first.id,
        Some(first) => return Err(Error::key_reused(format!("batch {}", first.id))),
        None => {
            let id = create(api, &mut tx, caller, &request).await?;
            sqlx::query!("update batches set idempotency_key = $2, request_hash = $3 where id = $1", id, key, hash)
                .execute(&mut *tx)
                .await?;
            id
        }
    };
    tx.commit().await?;
    feed::advance(api, id).await;
    super::get(api, id).await
}

/// A new batch of the tasks that did not succeed, each for the same devices as before.
pub async fn rerun(api: &Api, caller: &Caller, id: Uuid) -> Result<Batch> {
    if super::get(api, id).await?.status == BatchStatus::Running {
        return Err(Error::conflict("batch_not_ended", "the batch is still running: wait for its end, or cancel it"));
    }
    let mut tx = api.db.begin().await?;
    let old = sqlx::query!(
        r#"select b.name, concurrency, fail_fast, each_device, device_wait_s, k.labels as "reach: Json<Labels>",
               (select min(request->>'device') from tasks where batch_id = $1 and status <> 'succeeded'
                  and k.labels <> '{}' and not device_within(request->>'device', k.labels)) as beyond
           from batches b join tokens k on k.id = b.token_id where b.id = $1"#,
        id
    );
    let old = old.fetch_one(&mut *tx).await?;
    if let Some(device) = old.beyond {
        return Err(Error::forbidden(format!("{device} is beyond the labels of the token that made the batch")));
    }
    let within_reach = |Json(mut task): Json<TaskRequest>| {
        task.labels.extend(old.reach.0.clone().into_iter().filter(|_| task.device.is_none()));
        task
    };
    let tasks = sqlx::query_scalar!(
        r#"select request as "request: Json<TaskRequest>" from tasks where batch_id = $1 and status <> 'succeeded' order by id"#,
        id
    );
    let request = BatchRequest {
        name: old.name.clone(),
        tasks: tasks.fetch_all(&mut *tx).await?.into_iter().map(within_reach).collect(),
        each_device: old.each_device,
        concurrency: old.concurrency.map(i32::unsigned_abs),
        fail_fast: old.fail_fast,
        device_wait_s: Some(old.device_wait_s.unsigned_abs()),
        ..BatchRequest::default()
    };
    if request.tasks.is_empty() {
        return Err(Error::conflict("nothing_to_rerun", "every task of the batch succeeded"));
    }
    let new = create(api, &mut tx, caller, &request).await?;
    tx.commit().await?;
    feed::advance(api, new).await;
    super::get(api, new).await
}

/// Call [`feed::advance`] after the commit.
pub async fn create(api: &Api, tx: &mut PgConnection, caller: &Caller, request: &BatchRequest) -> Result<Uuid> {
    // Checking and copying a large batch takes a while.
    sqlx::query!("set local idle_in_transaction_session_timeout = '1min'").execute(&mut *tx).await?;
    request.validate(&api.limits)?;
    let mut making = Making {
        id: Uuid::now_v7(),
        caller,
        request,
        limits: api.limits,
        selectors: HashMap::new(),
        tasks: 0,
        bytes: 0,
    };
    sqlx::query!(
        "insert into batches (id, token_id, name, concurrency, fail_fast, each_device, device_wait_s) values ($1, $2, $3, $4, $5, $6, $7)",
        making.id,
        caller.token_id,
        request.name,
        request.concurrency.map(u32::cast_signed),
        request.fail_fast,
        request.each_device,
        request.device_wait_s.unwrap_or(300).cast_signed()
    )
    .execute(&mut *tx)
    .await?;
    for (index, task) in request.tasks.iter().enumerate() {
        making.add(tx, task).await.map_err(|error| error.under(&format!("tasks[{index}]")))?;
    }
    queue_limit::check(api, tx, caller, making.tasks).await?;
    audit::record(tx, &caller.name, "batch.submitted", &making.id.to_string(), json!({"tasks": making.tasks})).await?;
    Ok(making.id)
}

struct Making<'a> {
    id: Uuid,
    caller: &'a Caller,
    request: &'a BatchRequest,
    limits: Limits,
    selectors: HashMap<String, i64>,
    tasks: usize,
    bytes: usize,
}

impl Making<'_> {
    async fn add(&mut self, tx: &mut PgConnection, task: &TaskRequest) -> Result<()> {
        submit::check_images(task)?;
        models::check_exists(tx, "model", task.model.as_deref()).await?;
        admission::check(tx, self.caller, task).await?;
        let selector = self.selector(tx, task).await?;
        if !self.request.each_device && self.request.min_devices.is_none() {
            return self.insert(tx, task, selector).await;
        }
        let matching = sqlx::query!(
            r#"select name, status as "status!", reason from device_selectors join devices on name = device where selector_id = $1 order by name"#,
            selector
        );
        let matching = matching.fetch_all(&mut *tx).await?;
        let usable = matching.iter().filter(|device| ["idle", "busy"].contains(&device.status.as_str())).count();
        let least = self.request.min_devices.unwrap_or(0) as usize;
        if usable < least || matching.is_empty() {
            let why = format!(
                "{usable} of its {} matching devices are online and healthy, and it needs {}",
                matching.len(),
                least.max(1)
            );
            return Err(Error::conflict(
                "too_few_devices",
                format!("{why}: check `tapfleet devices`, and the task's labels"),
            ));
        }
        if !self.request.each_device {
            return self.insert(tx, task, selector).await;
        }
        for device in matching {
            let pinned = TaskRequest { device: Some(device.name.clone()), labels: Default::default(), ..task.clone() };
            let selector = self.selector(tx, &pinned).await?;
            self.insert(tx, &pinned, selector).await?;
            if !["idle", "busy"].contains(&device.status.as_str()) {
                let fault = device.reason.filter(|_| device.status != "offline").map(|fault| format!(": {fault}"));
                let why = format!(
                    "{} was {} when the batch was submitted{}",
                    device.name,
                    device.status,
                    fault.unwrap_or_default()
                );
                ledger::end_unplaced(
                    tx,
                    SYSTEM,
                    self.id,
                    Some(selector),
                    Ending::Failed(TaskError::new(ErrorCode::DeviceLost, why)),
                )
                .await?;
            }
        }
        Ok(())
    }

    async fn selector(&mut self, tx: &mut PgConnection, task: &TaskRequest) -> Result<i64> {
        let needs = json!([task.device, task.labels, task.secrets, task.replay_namespace]).to_string();
        if let Some(known) = self.selectors.get(&needs) {
            return Ok(*known);
        }
        let selector = selectors::for_request(tx, self.caller, task).await?;
        Ok(*self.selectors.entry(needs).or_insert(selector))
    }

    /// One task for each row.
    async fn insert(&mut self, tx: &mut PgConnection, task: &TaskRequest, selector: i64) -> Result<()> {
        let count = self.request.rows.as_ref().map_or(1, Vec::len);
        (self.tasks, self.bytes) = (self.tasks + count, self.bytes + count * json!(task).to_string().len());
        if self.tasks > self.limits.batch_tasks {
            return Err(Limits::exceeded("", "batch_tasks", self.limits.batch_tasks, "tasks in a batch").into());
        }
        if self.bytes > MOST_STORED_BYTES {
            return Err(Invalid::new(
                "",
                format!("its copies come to over {} MiB: split the batch", MOST_STORED_BYTES >> 20),
            )
            .into());
        }
        let requests: Vec<TaskRequest> = match &self.request.rows {
            Some(rows) => rows.iter().zip(1..).map(|(row, number)| for_row(task, row, number)).collect(),
            None => vec![task.clone()],
        };
        let ids: Vec<Uuid> = requests.iter().map(|_| Uuid::now_v7()).collect();
        sqlx::query!(
            "with lane as (insert into batch_lanes (batch_id, selector_id) values ($3, $5) on conflict do nothing),
             task as (
                 insert into tasks (id, batch_id, token_id, request, title, selector_id, priority, queue_state, eligible_at, deadline)
                 select id, $3, $4, request, title, $5, $6, 'held',
                     greatest($7, now()), greatest($7, now()) + make_interval(secs => $8)
                 from unnest($1::uuid[], $2::jsonb[], $11::text[]) as new (id, request, title) returning id
             )
             insert into events (task_id, seq, attempt, actor, body) select id, 1, 1, $9, $10 from task",
            &ids,
            &requests.iter().map(|request| json!(request)).collect::<Vec<Value>>(),
            self.id,
            self.caller.token_id,
            selector,
            task.priority.unwrap_or(0),
            task.not_before,
            task.queue_timeout_s.map(f64::from),
            self.caller.name,
            json!(EventBody::Queued {}),
            &requests.iter().map(submit::title).collect::<Vec<_>>() as &[Option<String>]
        )
        .execute(&mut *tx)
        .await?;
        apps::pin(tx, ids.into_iter().zip(&requests)).await
    }
}

fn for_row(task: &TaskRequest, row: &tapfleet_protocol::Variables, number: usize) -> TaskRequest {
    let title: String = task.name.as_deref().or(task.goal.as_deref()).unwrap_or("task").chars().take(180).collect();
    let mut own = TaskRequest { name: Some(format!("{title} [row {number}]")), ..task.clone() };
    own.variables.extend(row.clone());
    own
}

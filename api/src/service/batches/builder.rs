//! Stores a batch's tasks. Postgres makes the copies for its rows, so their number costs a replica
//! no memory.

use serde_json::json;
use sqlx::PgConnection;
use tapfleet_protocol::{Action, BatchRequest, ErrorCode, Step, TaskError, TaskRequest, Variables};
use uuid::Uuid;

use crate::{
    Api,
    audit::{self, SYSTEM},
    caller::Caller,
    error::{Error, Result},
    service::{
        admission, apps,
        checks::{BatchSize, stored_bytes},
        files, models, queue_limit,
    },
    transitions::{self, Ending},
};

/// About how much one statement stores.
const BYTES_AT_ONCE: usize = 1 << 20;
const ROWS_AT_ONCE: usize = 1_000;

pub struct BatchBuilder<'a> {
    api: &'a Api,
    id: Uuid,
    caller: &'a Caller,
    request: &'a BatchRequest,
    selectors: admission::Selectors,
    added: usize,
    size: BatchSize,
}

impl<'a> BatchBuilder<'a> {
    /// Takes all of the request but its tasks.
    pub async fn begin(
        api: &'a Api,
        tx: &mut PgConnection,
        caller: &'a Caller,
        request: &'a BatchRequest,
    ) -> Result<Self> {
        let id = Uuid::now_v7();
        sqlx::query!(
            "insert into batches (id, token_id, name, concurrency, fail_fast, each_device, device_wait_s, team)
             values ($1, $2, $3, $4, $5, $6, $7, $8)",
            id,
            caller.token_id,
            request.name,
            request.concurrency.map(u32::cast_signed),
            request.fail_fast,
            request.each_device,
            request.device_wait_s.unwrap_or(300).cast_signed(),
            caller.team()
        )
        .execute(tx)
        .await?;
        Ok(Self {
            api,
            id,
            caller,
            request,
            selectors: admission::Selectors::default(),
            added: 0,
            size: BatchSize::of_rows(request),
        })
    }

    pub async fn add(&mut self, tx: &mut PgConnection, task: &TaskRequest) -> Result<()> {
        self.place(tx, task)
            .await
            .map_err(|error| error.under(&format!("tasks[{}]", self.added)))?;
        self.added += 1;
        Ok(())
    }

    pub async fn finish(self, tx: &mut PgConnection) -> Result<Uuid> {
        let (caller, tasks) = (self.caller, self.size.tasks);
        queue_limit::check(self.api, tx, caller, tasks).await?;
        audit::record(
            tx,
            caller,
            "batch.submitted",
            &self.id.to_string(),
            json!({"tasks": tasks}),
        )
        .await?;
        Ok(self.id)
    }

    async fn place(&mut self, tx: &mut PgConnection, task: &TaskRequest) -> Result<()> {
        models::check_exists(tx, "model", task.model.as_deref()).await?;
        admission::check(tx, self.caller, task).await?;
        let (selector, bytes) = (
            self.selectors.of(tx, self.caller, task).await?,
            stored_bytes(task, serde_json::to_vec(task)?.len(), self.request)?,
        );
        let needs_devices = self.request.each_device || self.request.min_devices.is_some();
        let matching = if needs_devices {
            self.enough_devices(tx, selector).await?
        } else {
            Vec::new()
        };
        if !self.request.each_device {
            self.size.add(bytes, 1, &self.api.limits)?;
            return self.insert(tx, task, bytes, selector).await;
        }
        self.size.add(bytes, matching.len(), &self.api.limits)?;
        for device in matching {
            let pinned = TaskRequest {
                device: Some(device.name.clone()),
                labels: Default::default(),
                ..task.clone()
            };
            let selector = self.selectors.of(tx, self.caller, &pinned).await?;
            self.insert(tx, &pinned, bytes, selector).await?;
            if !device.is_usable() {
                transitions::end_unplaced(
                    tx,
                    SYSTEM,
                    self.id,
                    Some(selector),
                    Ending::Failed(device.loss()),
                )
                .await?;
            }
        }
        Ok(())
    }

    async fn enough_devices(&self, tx: &mut PgConnection, selector: i64) -> Result<Vec<Matching>> {
        let matching = sqlx::query_as!(
            Matching,
            r#"select name, status as "status!", reason from device_selectors join devices on name = device where selector_id = $1 order by name"#,
            selector
        );
        let matching = matching.fetch_all(tx).await?;
        let usable = matching.iter().filter(|device| device.is_usable()).count();
        let least = self.request.min_devices.unwrap_or(0) as usize;
        if usable >= least && !matching.is_empty() {
            return Ok(matching);
        }
        let why = format!(
            "{usable} of its {} matching devices are online and healthy, and it needs {}",
            matching.len(),
            least.max(1)
        );
        Err(Error::conflict(
            "too_few_devices",
            format!("{why}: check `tapfleet devices`, and the task's labels"),
        ))
    }

    /// One task for each row.
    async fn insert(
        &self,
        tx: &mut PgConnection,
        task: &TaskRequest,
        bytes: usize,
        selector: i64,
    ) -> Result<()> {
        let Some(rows) = &self.request.rows else {
            let change = task
                .name_with(&task.variables)
                .map_or(json!({}), |name| json!({"name": name}));
            let ids =
                transitions::create_in_batch(tx, self.caller, self.id, task, selector, &[change])
                    .await?;
            return pin(tx, self.caller.team(), &ids, std::slice::from_ref(task)).await;
        };

        let at_once = (BYTES_AT_ONCE / bytes).clamp(1, ROWS_AT_ONCE);
        let names_file = |step: &&Step| {
            matches!(step.action, Action::InstallApp { .. }) || step.action.given_file().is_some()
        };
        let outline = TaskRequest {
            name: task.name.clone(),
            steps: Some(task.all_steps().filter(names_file).cloned().collect()),
            ..TaskRequest::default()
        };
        let shared = TaskRequest {
            files: Default::default(),
            ..task.clone()
        };
        for (index, rows) in rows.chunks(at_once).enumerate() {
            let own: Vec<TaskRequest> = rows
                .iter()
                .zip(index * at_once + 1..)
                .map(|(row, number)| for_row(task, &outline, row, number))
                .collect();
            let change = |own: &TaskRequest| {
                json!(TaskRequest {
                    steps: None,
                    ..own.clone()
                })
            };
            let changes: Vec<_> = own.iter().map(change).collect();
            let ids =
                transitions::create_in_batch(tx, self.caller, self.id, &shared, selector, &changes)
                    .await?;
            pin(tx, self.caller.team(), &ids, &own).await?;
        }
        Ok(())
    }
}

/// What is a row's own of its task: its name, its variables and its files.
fn for_row(
    task: &TaskRequest,
    outline: &TaskRequest,
    row: &Variables,
    number: usize,
) -> TaskRequest {
    let variables = task.variables_with(row);
    let name = outline.name_with(&variables);
    let title: String = name
        .or_else(|| transitions::title(task))
        .unwrap_or_else(|| "task".to_owned())
        .chars()
        .take(180)
        .collect();
    let file = |name: String| task.files.get(&name).map(|digest| (name, digest.clone()));
    let files = match outline.chooses_files() {
        true => task.files.clone(),
        false => outline
            .uploads(&variables)
            .into_iter()
            .filter_map(file)
            .collect(),
    };
    TaskRequest {
        name: Some(format!("{title} [row {number}]")),
        files,
        variables,
        ..outline.clone()
    }
}

async fn pin(tx: &mut PgConnection, team: &str, ids: &[Uuid], tasks: &[TaskRequest]) -> Result<()> {
    apps::pin(tx, team, ids.iter().copied().zip(tasks)).await?;
    files::pin(tx, team, ids.iter().copied().zip(tasks)).await
}

struct Matching {
    name: String,
    status: String,
    reason: Option<String>,
}

impl Matching {
    fn is_usable(&self) -> bool {
        ["idle", "busy"].contains(&self.status.as_str())
    }

    fn loss(self) -> TaskError {
        let Self {
            name,
            status,
            reason,
        } = self;
        let fault = reason
            .filter(|_| status != "offline")
            .map(|fault| format!(": {fault}"))
            .unwrap_or_default();
        TaskError::new(
            ErrorCode::DeviceLost,
            format!("{name} was {status} when the batch was submitted{fault}"),
        )
    }
}

//! Accepts tasks. Those that arrive together are stored in one transaction.

use std::{collections::BTreeMap, sync::Arc};

use sqlx::PgConnection;
use tapfleet_batcher::Batcher;
use tapfleet_protocol::{Action, Step, Task, TaskRequest};
use uuid::Uuid;

use super::{
    admission, apps, checks, files,
    idempotency::request_hash,
    models, queue_limit,
    queued_reason::{self, Standing},
    tasks,
};
use crate::{
    Api,
    caller::Caller,
    db::column,
    dispatch::{SUCCESSOR_PRIORITY, assign, leasing::Leased},
    error::{Error, Result},
    transitions::{self, NewTask},
};

const SMALL_BYTES: usize = 16 << 10;

pub struct Submitter {
    api: Arc<Api>,
    groups: Batcher<Arc<NewTask>, Option<Task>, Error>,
}

/// What only the API itself may say of a task.
#[derive(Clone, Copy, Default)]
pub struct SubmitOptions<'a> {
    /// Makes a manual task the one hold that this holder has on its device. If there is one
    /// already, that is given.
    pub holder: Option<&'a str>,
    /// It takes over from a hold.
    pub is_next: bool,
}

impl Submitter {
    pub fn start(api: Arc<Api>) -> Self {
        let shared = api.clone();
        let groups = Batcher::start(move |tasks: Vec<Arc<NewTask>>| {
            let api = shared.clone();
            async move { store(&api, &column(&tasks, Arc::as_ref)).await }
        });
        Self { api, groups }
    }

    /// With a key that the caller has used before, gives that first task and makes no second one.
    pub async fn submit(
        &self,
        caller: &Caller,
        request: TaskRequest,
        key: Option<&str>,
    ) -> Result<Task> {
        let new = match check(&self.api, caller, request, key, SubmitOptions::default()).await? {
            Checked::New(new) => Arc::<NewTask>::from(new),
            Checked::Repeat(first) => return Ok(*first),
        };
        if may_share(&self.api, &new) {
            match self.groups.run(new.clone()).await {
                Ok(stored) => return or_first(&self.api, &new, stored).await,
                Err(error) if error.is_outage() => return Err(error),
                // It may be another request that was refused.
                Err(_) => {}
            }
        }
        store_alone(&self.api, &new).await
    }
}

/// No other request should wait for a large one, for the locks on uploads, or for one that is likely to be refused.
fn may_share(api: &Api, new: &NewTask) -> bool {
    let installs = |step: &Step| matches!(step.action, Action::InstallApp { .. });
    let has_uploads = !new.request.files.is_empty() || new.request.all_steps().any(installs);
    new.json.len() <= SMALL_BYTES && !has_uploads && !queue_limit::is_nearly_full(api, &new.caller)
}

pub async fn submit_as(
    api: &Api,
    caller: &Caller,
    request: TaskRequest,
    key: Option<&str>,
    options: SubmitOptions<'_>,
) -> Result<Task> {
    match check(api, caller, request, key, options).await? {
        Checked::New(new) => store_alone(api, &new).await,
        Checked::Repeat(first) => Ok(*first),
    }
}

enum Checked {
    New(Box<NewTask>),
    Repeat(Box<Task>),
}

async fn check(
    api: &Api,
    caller: &Caller,
    request: TaskRequest,
    key: Option<&str>,
    options: SubmitOptions<'_>,
) -> Result<Checked> {
    let mut new = Box::new(NewTask {
        id: Uuid::now_v7(),
        caller: caller.clone(),
        priority: match options.is_next {
            true => SUCCESSOR_PRIORITY,
            false => request.priority.unwrap_or(0),
        },
        idempotency_key: key.map(str::to_owned),
        request_hash: request_hash(key, &request),
        holder: options.holder.map(str::to_owned),
        request,
        json: String::new(),
    });
    // Before any check: what the first request needed may be gone, and its task is there all the
    // same.
    if key.is_some()
        && let Some(first) = first(api, &new).await?
    {
        return Ok(Checked::Repeat(Box::new(first)));
    }

    new.request = checks::task(api, caller, new.request).await?;
    new.request.name = new.request.name_with(&new.request.variables);
    new.json = serde_json::to_string(&new.request)?;
    Ok(Checked::New(new))
}

async fn store_alone(api: &Api, new: &NewTask) -> Result<Task> {
    let stored = store(api, &[new]).await?.pop().flatten();
    or_first(api, new, stored).await
}

/// Stores all or none. A task whose key or holder has one already gives nothing.
async fn store(api: &Api, tasks: &[&NewTask]) -> Result<Vec<Option<Task>>> {
    let mut tx = api.begin_keyed().await?;
    let selectors = admit(&mut tx, tasks).await?;
    let created = transitions::create(&mut tx, tasks, &selectors).await?;

    let mut added = BTreeMap::new();
    for (task, selector) in tasks.iter().zip(&selectors) {
        if created.contains_key(&task.id) {
            let (team, own) = (task.caller.team(), [(task.id, &task.request)]);
            queue_limit::check(api, &mut tx, &task.caller, 1).await?;
            apps::pin(&mut tx, team, own).await?;
            files::pin(&mut tx, team, own).await?;
            *added.entry(*selector).or_default() += 1;
        }
    }
    let added = Vec::from_iter(added);
    let leased = assign::lease_idle(api, &mut tx, &added).await?;
    tx.commit().await?;
    let leased = place_the_rest(api, &added, leased).await;

    let (mut reasons, mut stored) = (queued_reason::Reasons::default(), Vec::new());
    for (task, selector) in tasks.iter().zip(selectors) {
        let Some(created_at) = created.get(&task.id) else {
            stored.push(None);
            continue;
        };
        let later = task.request.not_before.filter(|time| time > created_at);
        let standing = match (later, leased.iter().find(|it| it.job.task == task.id)) {
            (Some(time), _) => Standing::Deferred(time),
            (_, Some(lease)) => Standing::Assigned(&lease.device),
            _ => Standing::Ready(selector),
        };
        // The task is stored, and an error would have its caller submit it again.
        let reason = reasons.explain(api, &task.request, standing).await.ok();
        stored.push(Some(tasks::just_queued(task, *created_at, reason)));
    }
    Ok(stored)
}

/// Checks each task against what is stored, and gives its selector.
async fn admit(tx: &mut PgConnection, tasks: &[&NewTask]) -> Result<Vec<i64>> {
    let (mut known, mut selectors) = (admission::Selectors::default(), Vec::new());
    for NewTask {
        caller, request, ..
    } in tasks
    {
        models::check_exists(tx, "model", request.model.as_deref()).await?;
        admission::check(tx, caller, request).await?;
        selectors.push(known.of(tx, caller, request).await?);
    }
    Ok(selectors)
}

/// After the commit. Gives all the leases.
async fn place_the_rest(api: &Api, added: &[(i64, usize)], mut leased: Vec<Leased>) -> Vec<Leased> {
    leased.iter().for_each(|it| it.announce(api));
    for (selector, tasks) in added {
        let placed = leased.iter().filter(|it| it.selector == *selector).count();
        leased.extend(assign::find_devices(api, *selector, tasks.saturating_sub(placed)).await);
    }
    leased
}

async fn or_first(api: &Api, new: &NewTask, stored: Option<Task>) -> Result<Task> {
    let ended = || {
        Error::unavailable(
            "unavailable",
            "the hold on the device ended just now: try again",
        )
    };
    match stored {
        Some(task) => Ok(task),
        None => first(api, new).await?.ok_or_else(ended),
    }
}

/// The task that has this one's key, or is this hold.
async fn first(api: &Api, new: &NewTask) -> Result<Option<Task>> {
    let first = sqlx::query!(
        "select id, request_hash from tasks where token_id = $1
           and (idempotency_key = $2 or (holder = $3 and request->>'device' = $4 and finished_at is null))",
        new.caller.token_id,
        new.idempotency_key,
        new.holder,
        new.request.device
    );
    let Some(first) = first.fetch_optional(&api.db).await? else {
        return Ok(None);
    };
    if first.request_hash != new.request_hash {
        return Err(Error::key_reused(format!("task {}", first.id)));
    }
    tasks::read(api, first.id).await.map(Some)
}

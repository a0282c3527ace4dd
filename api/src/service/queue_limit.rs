//! Bounds how many tasks a token and a team may have queued.

use sqlx::PgConnection;

use crate::{
    Api,
    caller::Caller,
    error::{Error, Result},
    state::Queue,
    sync::lock,
};

pub const QUEUE_FULL: &str = "queue_full";
/// A replica takes this share of the room that it has counted, and leaves the rest to other
/// replicas.
const SHARE: usize = 16;

/// Call it in the transaction that has added the tasks.
pub async fn check(api: &Api, tx: &mut PgConnection, caller: &Caller, added: usize) -> Result<()> {
    let most = api.limits.queued_tasks;
    if !has_room(api, tx, Queue::OfToken(caller.token_id), most, added).await? {
        return Err(full(most, "a token", "raise limits.queued_tasks"));
    }
    if let Some(most) = caller.team_queue_limit
        && !has_room(
            api,
            tx,
            Queue::OfTeam(caller.team().to_owned()),
            most,
            added,
        )
        .await?
    {
        return Err(full(most, "your team", "ask for a higher limit"));
    }
    Ok(())
}

/// Whether its next task will have a whole queue counted.
pub fn is_nearly_full(api: &Api, caller: &Caller) -> bool {
    let of_token = (Queue::OfToken(caller.token_id), api.limits.queued_tasks);
    let of_team = caller
        .team_queue_limit
        .map(|most| (Queue::OfTeam(caller.team().to_owned()), most));
    let quotas = lock(&api.queue_quotas);
    of_team
        .into_iter()
        .chain([of_token])
        .any(|key| quotas.get(&key) == Some(&0))
}

async fn has_room(
    api: &Api,
    tx: &mut PgConnection,
    queue: Queue,
    most: usize,
    added: usize,
) -> Result<bool> {
    let key = (queue, most);
    if let Some(left) = lock(&api.queue_quotas)
        .get_mut(&key)
        .filter(|left| **left >= added)
    {
        *left -= added;
        return Ok(true);
    }

    let queued = match &key.0 {
        Queue::OfToken(token) => sqlx::query_scalar!(
            r#"select count(*) as "count!" from tasks where token_id = $1 and status = 'queued'"#,
            token
        ),
        Queue::OfTeam(team) => sqlx::query_scalar!(
            r#"select count(*) as "count!" from tasks where team = $1 and status = 'queued'"#,
            team
        ),
    };
    let room = most.checked_sub(queued.fetch_one(tx).await?.unsigned_abs() as usize);
    lock(&api.queue_quotas).insert(key, room.unwrap_or(0) / SHARE);
    Ok(room.is_some())
}

fn full(most: usize, whose: &str, remedy: &str) -> Error {
    let detail = format!(
        "over the limit of {most} queued tasks for {whose}: wait for some, cancel some, or {remedy}"
    );
    Error::too_many(QUEUE_FULL, detail)
}

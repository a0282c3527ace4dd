//! Whom a schedule fires as.
//!
//! It goes by its token's name, as secrets and recordings do, so that a token can be replaced.
//! Whichever token that is, the schedule keeps the limits of the one that wrote it.

use sqlx::{PgConnection, types::Json};
use tapfleet_protocol::{BatchRequest, Labels, Role};

use crate::{
    caller::Caller,
    error::{Error, Result},
    scope::Scope,
    service::callers,
};

/// The inner error says why the schedule has nobody to fire as.
pub async fn of(
    db: &mut PgConnection,
    team: &str,
    schedule: &str,
) -> Result<std::result::Result<Caller, String>> {
    let row = sqlx::query!(
        r#"select coalesce(s.successor, author.name) as "name!", author.may_answer, author.labels as "labels: Json<Labels>",
               (select id from tokens where team = s.team and name = coalesce(s.successor, author.name) and revoked_at is null) as live
           from schedules s join tokens author on author.id = s.token_id where s.team = $1 and s.name = $2"#,
        team,
        schedule
    );
    let row = row
        .fetch_optional(&mut *db)
        .await?
        .ok_or_else(|| missing(schedule))?;
    let live = match row.live {
        Some(id) => callers::with_id(db, id).await?,
        None => None,
    };
    let stopped = |why: &str| {
        let remedy = "make an operator's token of that name, or have an admin resume the schedule";
        Ok(Err(format!("its token {} {why}: {remedy}", row.name)))
    };
    let Some(mut owner) = live else {
        return stopped("has expired or is revoked");
    };
    if !owner.role.includes(Role::Operator) {
        return stopped("is no operator any more");
    }
    owner.may_answer &= row.may_answer;
    let mut labels = owner.scope.labels().clone();
    for (key, value) in &row.labels.0 {
        let own = labels.insert(key.clone(), value.clone());
        if own.is_some_and(|own| own != *value) {
            return stopped(&format!("no longer reaches the devices with {key}={value}"));
        }
    }
    owner.scope = Scope::new(team, &owner.name, labels);
    Ok(Ok(owner))
}

/// The batch with the owner's labels in its tasks, so that they also hold when somebody else runs
/// one again.
pub fn with_owner_labels(owner: &Caller, mut batch: BatchRequest) -> BatchRequest {
    for task in batch.tasks.iter_mut().filter(|task| task.device.is_none()) {
        for (key, value) in owner.scope.labels() {
            task.labels
                .entry(key.clone())
                .or_insert_with(|| value.clone());
        }
    }
    batch
}

pub fn missing(name: &str) -> Error {
    Error::not_found(format!("schedule named {name:?}"))
}

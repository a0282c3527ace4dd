//! Task files that are saved in the fleet, for the console's editor.

use serde_json::json;
use sqlx::PgConnection;
use tapfleet_protocol::{Flow, FlowQuery, NewFlow, Page};
use uuid::Uuid;

use super::paging::Limit;
use crate::{
    Api, audit,
    caller::Caller,
    error::{Error, Result},
    scope::Scope,
};

/// Its caller chooses the id, so a repeat makes no second flow. It never replaces a version that its caller has not seen.
pub async fn put(api: &Api, caller: &Caller, id: Uuid, new: NewFlow) -> Result<Flow> {
    let mut tx = api.begin().await?;
    let saved = sqlx::query!(
        "insert into flows as f (id, token_id, name, text, saved_by, team) values ($1, $2, $3, $4, $5, $8)
         on conflict (team, id) do update set name = $3, text = $4, saved_by = $5, saved_at = now(), version = f.version + 1
         where f.version = $6 and ($7::jsonb is null or made_within(f.token_id, $7))",
        id,
        caller.token_id,
        new.name,
        new.text,
        caller.name,
        new.version,
        caller.scope.filter(),
        caller.team()
    );
    let is_saved = saved.execute(&mut *tx).await?.rows_affected() == 1;
    let flow = read(&mut tx, &caller.scope, id).await?;

    if is_saved {
        let data = json!({"name": flow.name, "version": flow.version});
        audit::record(&mut tx, caller, "flow.saved", &id.to_string(), data).await?;
        tx.commit().await?;
    } else if (&flow.name, flow.text.as_ref()) != (&new.name, Some(&new.text)) {
        let detail = format!(
            "{} has saved version {} since this was opened: save yours as a copy, or open theirs",
            flow.saved_by, flow.version
        );
        return Err(Error::conflict("flow_changed", detail));
    }
    Ok(flow)
}

pub async fn get(api: &Api, scope: &Scope, id: Uuid) -> Result<Flow> {
    read(&mut *api.db.acquire().await?, scope, id).await
}

/// The newest first.
pub async fn list(api: &Api, scope: &Scope, query: FlowQuery) -> Result<Page<Flow>> {
    let limit = Limit::new(query.limit);
    let flows = sqlx::query_as!(
        Flow,
        "select id, name, null as text, version, saved_by, saved_at from flows
         where team = $4 and ($1::uuid is null or id < $1) and ($3::jsonb is null or made_within(token_id, $3)) order by id desc limit $2",
        query.cursor,
        limit.rows(),
        scope.filter(),
        scope.team()
    );
    Ok(limit.page(flows.fetch_all(&api.db).await?, |flow| flow.id.to_string()))
}

pub async fn delete(api: &Api, caller: &Caller, id: Uuid) -> Result<()> {
    let mut tx = api.begin().await?;
    let deleted = sqlx::query_scalar!(
        "delete from flows where team = $3 and id = $1 and ($2::jsonb is null or made_within(token_id, $2)) returning name",
        id,
        caller.scope.filter(),
        caller.team()
    );
    let name = deleted
        .fetch_optional(&mut *tx)
        .await?
        .ok_or_else(|| missing(id))?;
    audit::record(
        &mut tx,
        caller,
        "flow.deleted",
        &id.to_string(),
        json!({"name": name}),
    )
    .await?;
    Ok(tx.commit().await?)
}

async fn read(db: &mut PgConnection, scope: &Scope, id: Uuid) -> Result<Flow> {
    let flow = sqlx::query_as!(
        Flow,
        r#"select id, name, text as "text?", version, saved_by, saved_at from flows
           where team = $3 and id = $1 and ($2::jsonb is null or made_within(token_id, $2))"#,
        id,
        scope.filter(),
        scope.team()
    );
    flow.fetch_optional(db).await?.ok_or_else(|| missing(id))
}

fn missing(id: Uuid) -> Error {
    Error::not_found(format!("flow {id}"))
}

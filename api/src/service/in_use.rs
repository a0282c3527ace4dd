//! Keeps what a schedule depends on from being deleted.

use serde_json::json;
use sqlx::PgConnection;

use crate::error::{Error, Result};

/// Refuses to let a `secret` or an `app` go that a schedule names.
pub async fn check_unused(tx: &mut PgConnection, team: &str, kind: &str, name: &str) -> Result<()> {
    let user = sqlx::query_scalar!(
        r#"select name from schedules where team = $3 and jsonb_path_exists(request->'batch', (case $1
               when 'secret' then '$.tasks[*].secrets[*] ? (@ == $name)'
               else '$.tasks[*].** ? (@.action == "install_app" && @.app == $name)'
           end)::jsonpath, $2) order by name limit 1"#,
        kind,
        json!({"name": name}),
        team
    );
    let Some(user) = user.fetch_optional(tx).await? else {
        return Ok(());
    };
    let remedy = "change or delete that first, or store another under this name";
    Err(Error::conflict(
        "in_use",
        format!("the {kind} {name} is used by the schedule {user}: {remedy}"),
    ))
}

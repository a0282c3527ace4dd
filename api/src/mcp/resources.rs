//! The `gui://` resources.

use rmcp::model::Resource;
use serde_json::{Value, json};
use tapfleet_protocol::{Device, DeviceQuery, Role};

use crate::{
    Api,
    error::Result,
    service::{
        audit_log, devices,
        holds::{self, Holder},
    },
};

const AUDIT_ENTRIES: i64 = 1_000;
const RESOURCES: [(&str, &str); 3] = [
    ("status", "The fleet's devices, and the holds that you have"),
    (
        "permissions",
        "What your token may do, and what each device's system has granted",
    ),
    ("audit-log", "The newest 1,000 entries of who did what"),
];

pub fn list() -> Vec<Resource> {
    let describe = |(name, description): (&str, &str)| {
        Resource::new(format!("gui://{name}"), name)
            .with_description(description)
            .with_mime_type("application/json")
    };
    RESOURCES.map(describe).into()
}

pub async fn read(api: &Api, holder: &Holder, uri: &str) -> Result<Option<Value>> {
    let caller = &holder.caller;
    let devices = async |describe: fn(&Device) -> Value| -> Result<Value> {
        let page = devices::list(
            api,
            caller,
            DeviceQuery {
                limit: Some(1_000),
                ..DeviceQuery::default()
            },
        )
        .await?;
        Ok(page.items.iter().map(describe).collect())
    };
    Ok(Some(match uri.trim_end_matches('/') {
        "gui://status" => json!({
            "version": env!("CARGO_PKG_VERSION"),
            "devices": devices(|it| json!({"name": it.name, "status": it.status, "reason": it.reason, "task_id": it.task_id})).await?,
            "holds": holds::held(api, holder, None).await?,
        }),
        "gui://permissions" => json!({
            "token": caller.name,
            "team": caller.team(),
            "role": caller.role,
            "labels": caller.scope.labels(),
            "may_act": caller.role.includes(Role::Operator),
            "may_answer": caller.role.includes(Role::Operator) && caller.may_answer,
            "devices": devices(|it| json!({"name": it.name, "permissions": it.permissions, "capabilities": it.capabilities})).await?,
        }),
        "gui://audit-log" => {
            json!({"entries": audit_log::newest_with_steps(api, caller, AUDIT_ENTRIES).await?})
        }
        _ => return Ok(None),
    }))
}

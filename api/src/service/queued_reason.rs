//! Says why a task that is ready to run has no device.

use tapfleet_protocol::TaskRequest;

use crate::{Api, error::Result};

pub async fn explain(api: &Api, request: &TaskRequest, selector: i64) -> Result<String> {
    // Any one device of the best status tells the story, however large the fleet is.
    let best = sqlx::query!(
        "with matching as not materialized (
             select d.name, d.status, d.reason from device_selectors ds join devices d on d.name = ds.device where ds.selector_id = $1
         )
         (select * from matching where status in ('idle', 'busy') limit 1)
         union all (select * from matching order by status = 'offline', name limit 1) limit 1",
        selector
    );
    let labels: Vec<String> = request
        .labels
        .iter()
        .map(|(key, value)| format!("{key}={value}"))
        .collect();
    let Some(device) = best.fetch_optional(&api.db).await? else {
        return Ok(match &request.device {
            _ if !request.secrets.is_empty() => {
                "no device both matches it and has the admin's labels that its secrets need"
                    .to_owned()
            }
            Some(name) => format!("no device is named {name}"),
            None if labels.is_empty() => "the fleet has no devices: start a worker".to_owned(),
            None => format!("no device has the labels {}", labels.join(", ")),
        });
    };
    let name = device.name.unwrap_or_default();
    Ok(match (device.status.as_deref(), device.reason) {
        (Some("offline"), _) => format!("no matching device is online: {name} is offline"),
        (Some("draining"), _) => format!("no matching device takes work: {name} is draining"),
        (_, Some(reason)) => format!("no matching device is healthy: {name}: {reason}"),
        _ => "every matching device that is online is busy".to_owned(),
    })
}

//! Says why a queued task is not running.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use tapfleet_protocol::TaskRequest;

use crate::{Api, error::Result};

pub enum Standing<'a> {
    Deferred(DateTime<Utc>),
    Held,
    /// With its selector.
    Ready(i64),
    /// To this device.
    Assigned(&'a str),
}

/// It asks Postgres once for each selector.
#[derive(Default)]
pub struct Reasons(HashMap<i64, String>);

impl Reasons {
    pub async fn explain(
        &mut self,
        api: &Api,
        request: &TaskRequest,
        standing: Standing<'_>,
    ) -> Result<String> {
        Ok(match standing {
            Standing::Deferred(time) => {
                format!("it may not start before {}", time.format("%FT%TZ"))
            }
            Standing::Held => "it waits for its turn in its batch".to_owned(),
            Standing::Assigned(device) => {
                format!("it was given to {device}, whose worker has yet to claim it")
            }
            Standing::Ready(selector) => match self.0.get(&selector) {
                Some(known) => known.clone(),
                None => {
                    let why = why_no_device(api, request, selector).await?;
                    self.0.entry(selector).or_insert(why).clone()
                }
            },
        })
    }
}

async fn why_no_device(api: &Api, request: &TaskRequest, selector: i64) -> Result<String> {
    // Any one device of the best status tells the story, however large the fleet is.
    let best = sqlx::query!(
        "with matching as not materialized (
             select d.name, d.status, d.reason, s.team,
                 case when not is_free_for(reserved_until, reserved_team, reserved_by, s.team, s.token) then reserved_until end as reserved
             from selectors s join device_selectors ds on ds.selector_id = s.id join devices d on d.name = ds.device where s.id = $1
         )
         select name, status, reason, reserved, (
             select max_devices from teams t where t.name = best.team and max_devices <= (select count(*) from leases where team = t.name)
         ) as reached_limit from (
             (select * from matching where status in ('idle', 'busy') and reserved is null limit 1)
             union all (select * from matching order by status = 'offline', name limit 1) limit 1
         ) best",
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
    if let Some(most) = device.reached_limit {
        return Ok(format!(
            "its team is at its limit of {most} devices at once"
        ));
    }
    if let (Some("idle" | "busy"), Some(until)) = (device.status.as_deref(), device.reserved) {
        return Ok(format!(
            "no matching device is free: {name} is reserved until {}",
            until.format("%FT%TZ")
        ));
    }
    Ok(match (device.status.as_deref(), device.reason) {
        (Some("offline"), _) => format!("no matching device is online: {name} is offline"),
        (Some("draining"), _) => format!("no matching device takes work: {name} is draining"),
        (_, Some(reason)) => format!("no matching device is healthy: {name}: {reason}"),
        _ => "every matching device that is online is busy".to_owned(),
    })
}

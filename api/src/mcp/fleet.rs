//! The tools that list devices and what they have, and give them up.

use serde_json::{Value, json};
use tapfleet_protocol::{AppList, Device, DeviceQuery, worker::Subject};

use super::{
    arguments::arguments,
    call::{Call, OnDevice, Tool},
    reply::Reply,
};
use crate::{
    error::Result,
    service::{devices, holds, inspection},
};

arguments! {
    pub struct ListDevices {}

    pub struct ListDisplays {
        ..on: OnDevice,
    }

    pub struct ListApps {
        ..on: OnDevice,
    }

    pub struct ReleaseDevice {
        ..on: OnDevice,
    }
}

impl Tool for ListDevices {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        let query = DeviceQuery {
            limit: Some(1_000),
            ..DeviceQuery::default()
        };
        let page = devices::list(call.api, call.caller(), query).await?;
        Ok(json!({"devices": page.items.iter().map(brief).collect::<Value>()}).into())
    }
}

impl Tool for ListDisplays {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        let name = call.device(&self.on).await?;
        let device = devices::get(call.api, call.scope(), &name).await?;
        Ok(json!({"device": device.name, "displays": device.displays}).into())
    }
}

impl Tool for ListApps {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        let device = call.device(&self.on).await?;
        let apps: AppList =
            inspection::read(call.api, call.scope(), &device, Subject::Apps).await?;
        Ok(json!({"device": device, "apps": apps.items, "complete": apps.complete}).into())
    }
}

impl Tool for ReleaseDevice {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        let holder = &call.sender.holder;
        let held = match self.on.task_id {
            Some(task) => {
                holds::check_own(call.api, holder, task).await?;
                vec![task]
            }
            None => holds::held(call.api, holder, self.on.device.as_deref()).await?,
        };

        for hold in &held {
            holds::release(call.api, holder, *hold).await?;
        }
        Ok(json!({"released": held}).into())
    }
}

fn brief(device: &Device) -> Value {
    let all = json!({
        "name": device.name, "platform": device.platform, "labels": device.labels,
        "status": device.status, "reason": device.reason, "task_id": device.task_id,
    });
    Reply::default().with(all).facts
}

//! One call of a tool: whose it is, and which device and hold it means.

use std::sync::Arc;

use rmcp::{RoleServer, service::RequestContext};
use serde_json::{Value, json};
use tapfleet_protocol::{DeviceQuery, DeviceStatus, Invalid, Role};
use uuid::Uuid;

use super::{
    arguments::{Arguments, arguments},
    reply::Reply,
};
use crate::{
    Api,
    caller::Caller,
    error::{Error, Result},
    scope::Scope,
    service::{
        devices,
        holds::{self, Holder},
        queue_limit::QUEUE_FULL,
    },
};

pub type Context = RequestContext<RoleServer>;

/// Who made a request.
#[derive(Clone)]
pub struct Sender {
    pub holder: Holder,
    /// Where a cancel of this request is announced.
    pub cancel_topic: Uuid,
}

pub struct Call<'a> {
    pub api: &'a Arc<Api>,
    pub sender: &'a Sender,

    pub context: &'a Context,
}

/// A tool is the struct of its arguments.
pub trait Tool: Arguments + Send {
    fn run(self, call: &Call<'_>) -> impl Future<Output = Result<Reply>> + Send;
}

arguments! {
    /// How a call chooses its device.
    pub struct OnDevice {
        pub device: Option<String>,
        pub task_id: Option<Uuid>,
    }

    /// How a call chooses its device and its display.
    pub struct OnScreen {
        pub display: Option<u32>,
        ..pub on: OnDevice,
    }
}

impl Call<'_> {
    pub fn caller(&self) -> &Caller {
        &self.sender.holder.caller
    }

    pub fn scope(&self) -> &Scope {
        &self.caller().scope
    }

    /// Returns when the client says that it has cancelled the call. A closed stream may be no more
    /// than a timeout.
    pub fn cancelled(&self) -> impl Future<Output = ()> + use<> {
        let mut announcements = self.api.bus.subscribe(self.sender.cancel_topic);
        async move { while announcements.next().await.is_empty() {} }
    }

    /// The device that is named, or that of the named task, or the only one.
    pub async fn device(&self, on: &OnDevice) -> Result<String> {
        let held = match on.task_id {
            Some(id) => holds::named(self.api, self.scope(), id).await?.device,
            None => None,
        };
        match (held, &on.device) {
            (Some(held), Some(named)) if held != *named => {
                Err(Invalid::new("task_id", format!("is a task on {held}, not on {named}")).into())
            }
            (Some(held), _) => Ok(held),
            (None, Some(named)) => Ok(named.clone()),
            (None, None) => self.only_device().await,
        }
    }

    /// The task that the call names, or else the holder's own hold, which is made if need be.
    pub async fn hold(&self, screen: &OnScreen, device: &str) -> Result<Uuid> {
        self.caller().require(Role::Operator)?;
        let Some(id) = screen.on.task_id else {
            return holds::take(self.api, &self.sender.holder, device, screen.display).await;
        };

        let task = holds::named(self.api, self.scope(), id).await?;
        if screen.display.is_some() && screen.display != task.request.display {
            let rule = "is not one that the task named: leave it out to stay on the task's, or leave task_id out to change";
            return Err(Invalid::new("display", rule).into());
        }
        holds::touch(self.api, self.scope(), id).await?;
        Ok(id)
    }

    /// Reading a screen needs no hold, so a call that gets none only says why.
    pub async fn try_hold(&self, screen: &OnScreen, device: &str) -> Result<Value> {
        match self.hold(screen, device).await {
            Ok(task) => Ok(json!({"device": device, "task_id": task})),
            Err(error) if error.code() == holds::BUSY => {
                Ok(json!({"device": device, "busy": error.to_string()}))
            }
            Err(error) if ["forbidden", holds::OFFLINE, QUEUE_FULL].contains(&error.code()) => {
                Ok(json!({"device": device}))
            }
            Err(error) => Err(error),
        }
    }

    async fn only_device(&self) -> Result<String> {
        let mut usable = Vec::new();
        for status in [DeviceStatus::Idle, DeviceStatus::Busy] {
            let query = DeviceQuery {
                status: Some(status),
                limit: Some(10),
                ..DeviceQuery::default()
            };
            usable.extend(
                devices::list(self.api, self.caller(), query)
                    .await?
                    .items
                    .into_iter()
                    .map(|device| device.name),
            );
        }
        usable.sort();
        usable.dedup();
        match usable.as_slice() {
            [only] => Ok(only.clone()),
            [] => Err(Error::conflict(
                "device_offline",
                "no device can be used: gui_list_devices says why. If it lists none, the user must start a worker, or give `tapfleet mcp` --device desktop=desktop:// for their screen or --discover for their phones",
            )),
            several => Err(Invalid::new(
                "device",
                format!(
                    "is required, since there are several, such as {}",
                    several.join(", ")
                ),
            )
            .into()),
        }
    }
}

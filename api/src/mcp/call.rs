//! One call of a tool: whose it is, which device it means, and the shape of its answer.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD};
use rmcp::{
    RoleServer,
    model::{CallToolResult, ContentBlock},
    service::RequestContext,
};
use serde_json::{Value, json};
use tapfleet_protocol::{DeviceQuery, DeviceStatus, Invalid, Role, Task};
use uuid::Uuid;

use super::catalogue::{Arguments, Entry, Kind};
use crate::{
    Api,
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
    pub arguments: Arguments,
    pub context: &'a Context,
}

#[derive(Clone, Default)]
pub struct Reply {
    pub facts: Value,
    pub jpeg: Option<bytes::Bytes>,
    pub is_error: bool,
}

impl Call<'_> {
    pub async fn run(&self, tool: &Entry) -> Result<CallToolResult> {
        if !tool.only_looks() {
            self.sender.holder.caller.require(Role::Operator)?;
        }
        // A repeat only follows its own first task, whatever has become of the device and the hold that it names.
        let first = match self.arguments.idempotency_key.as_deref() {
            Some(key) => holds::made_with(self.api, &self.sender.holder, Some(key)).await?,
            None => None,
        };
        let reply = match tool.kind {
            Kind::ExecuteTask => self.execute_task(first).await,
            Kind::AnswerTask => self.answer_task().await,
            // Whatever they have begun is safely stored, so they can be dropped.
            kind => tokio::select! {
                reply = self.brief(kind) => reply,
                _ = self.context.ct.run_until_cancelled(self.cancelled()) => Err(Error::conflict("cancelled", "the call was cancelled")),
            },
        };
        let Reply {
            facts,
            jpeg,
            is_error,
        } = reply?;
        let image = jpeg.map(|jpeg| ContentBlock::image(STANDARD.encode(jpeg), "image/jpeg"));
        let content = [ContentBlock::text(facts.to_string())]
            .into_iter()
            .chain(image)
            .collect();
        Ok(if is_error {
            CallToolResult::error(content)
        } else {
            CallToolResult::success(content)
        })
    }

    async fn brief(&self, kind: Kind) -> Result<Reply> {
        match kind {
            Kind::Screenshot => self.screenshot().await,
            Kind::CursorPosition => self.cursor_position().await,
            Kind::ListDisplays => self.list_displays().await,
            Kind::FindImage => self.find_image(None).await,
            Kind::WaitForImage => {
                self.find_image(self.arguments.timeout_ms.or(Some(10_000)))
                    .await
            }
            Kind::ListDevices => self.list_devices().await,
            Kind::ListElements => self.list_elements().await,
            Kind::ListApps => self.list_apps().await,
            Kind::ReleaseDevice => self.release().await,
            Kind::GetTask => self.get_task().await,
            Kind::CancelTask => self.cancel_task().await,
            acting => self.act(acting).await,
        }
    }

    pub fn scope(&self) -> &Scope {
        &self.sender.holder.caller.scope
    }

    /// Returns when the client says that it has cancelled the call. A closed stream may be no more than a timeout.
    pub fn cancelled(&self) -> impl Future<Output = ()> + use<> {
        let mut announcements = self.api.bus.subscribe(self.sender.cancel_topic);
        async move { while announcements.next().await.is_empty() {} }
    }

    /// The device that is named, or that of the handle, or the only one.
    pub async fn device(&self) -> Result<String> {
        match (
            self.handle().await?.and_then(|task| task.device),
            &self.arguments.device,
        ) {
            (Some(held), Some(named)) if held != *named => {
                Err(Invalid::new("task_id", format!("is a task on {held}, not on {named}")).into())
            }
            (Some(held), _) => Ok(held),
            (None, Some(named)) => Ok(named.clone()),
            (None, None) => self.only_device().await,
        }
    }

    /// The task that the call names, or else the holder's own hold, which is made if need be.
    pub async fn hold(&self, device: &str) -> Result<Uuid> {
        self.sender.holder.caller.require(Role::Operator)?;
        let Some(task) = self.handle().await? else {
            return holds::take(
                self.api,
                &self.sender.holder,
                device,
                self.arguments.display,
            )
            .await;
        };
        if self.arguments.display.is_some() && self.arguments.display != task.request.display {
            return Err(Invalid::new(
                "display",
                "is not one that the task named: leave it out to stay on the task's, or leave task_id out to change",
            )
            .into());
        }
        holds::touch(self.api, self.scope(), task.id)
            .await
            .map(|_| task.id)
    }

    /// Looking needs no hold, so a look that gets none only says why.
    pub async fn hold_to_look(&self, device: &str) -> Result<Value> {
        match self.hold(device).await {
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

    async fn release(&self) -> Result<Reply> {
        let (api, holder) = (self.api, &self.sender.holder);
        let held = match self.arguments.task_id {
            Some(task) => holds::check_own(api, holder, task)
                .await
                .map(|()| vec![task])?,
            None => holds::held(api, holder, self.arguments.device.as_deref()).await?,
        };
        for hold in &held {
            holds::release(api, holder, *hold).await?;
        }
        Ok(json!({"released": held}).into())
    }

    async fn handle(&self) -> Result<Option<Task>> {
        let Some(id) = self.arguments.task_id else {
            return Ok(None);
        };
        holds::named(self.api, self.scope(), id).await.map(Some)
    }

    async fn only_device(&self) -> Result<String> {
        let mut usable = Vec::new();
        for status in [DeviceStatus::Idle, DeviceStatus::Busy] {
            let query = DeviceQuery {
                status: Some(status),
                limit: Some(10),
                cursor: None,
            };
            usable.extend(
                devices::list(self.api, self.scope(), query)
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

impl From<Value> for Reply {
    fn from(facts: Value) -> Self {
        Self {
            facts,
            ..Self::default()
        }
    }
}

impl Reply {
    /// Adds the fields of an object that have something to say.
    pub fn with(mut self, more: Value) -> Self {
        let is_empty = |value: &Value| {
            value.is_null() || *value == json!([]) || *value == json!({}) || value == ""
        };
        for (name, value) in more
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !is_empty(value))
        {
            self.facts[name] = value.clone();
        }
        self
    }
}

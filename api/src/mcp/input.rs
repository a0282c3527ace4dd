//! The tools that send one action.

use serde_json::json;
use tapfleet_protocol::{ActionOutcome, ActionResult, Button, Coordinates, Direction, template};

use super::{
    arguments::arguments,
    call::{Call, OnScreen, Tool},
    points::{Destination, Place, Unscaled, UnscaledAction},
    reply::Reply,
    screen,
};
use crate::{error::Result, service::actions};

arguments! {
    /// What every tool that sends an action takes.
    pub struct Input {
        screenshot: Option<bool>,
        purpose: Option<String>,
        ..screen: OnScreen,
    }

    /// The same for an action that may have points.
    pub struct PointerInput {
        coordinate_mode: Option<Coordinates>,
        ..input: Input,
    }

    pub struct Click {
        button: Option<Button>,
        ..place: Place,
        ..input: PointerInput,
    }

    pub struct DoubleClick {
        button: Option<Button>,
        ..place: Place,
        ..input: PointerInput,
    }

    pub struct MoveMouse {
        ..place: Place,
        ..input: PointerInput,
    }

    pub struct Drag {
        duration_ms: Option<u32>,
        ..from: Place,
        ..to: Destination,
        ..input: PointerInput,
    }

    pub struct Scroll {
        direction: Option<Direction>,
        amount: Option<u32>,
        ..place: Place,
        ..input: PointerInput,
    }

    pub struct Type {
        text: String,
        clear: Option<bool>,
        ..place: Place,
        ..input: PointerInput,
    }

    pub struct PressKey {
        key: String,
        ..input: Input,
    }

    pub struct Hotkey {
        keys: Vec<String>,
        ..input: Input,
    }

    pub struct Act {
        action: Unscaled,
        ..input: PointerInput,
    }
}

impl Tool for Click {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        let action = UnscaledAction::new(json!({"action": "tap", "button": self.button}))
            .with("target", self.place.required()?);
        self.input.send(call, action).await
    }
}

impl Tool for DoubleClick {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        let action = UnscaledAction::new(json!({"action": "double_tap", "button": self.button}))
            .with("target", self.place.required()?);
        self.input.send(call, action).await
    }
}

impl Tool for MoveMouse {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        let action =
            UnscaledAction::new(json!({"action": "move"})).with("target", self.place.required()?);
        self.input.send(call, action).await
    }
}

impl Tool for Drag {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        let action =
            UnscaledAction::new(json!({"action": "drag", "duration_ms": self.duration_ms}))
                .with("from", self.from.required()?)
                .with("to", self.to.required()?);
        self.input.send(call, action).await
    }
}

impl Tool for Scroll {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        let action = UnscaledAction::new(
            json!({"action": "scroll", "direction": self.direction, "amount": self.amount}),
        )
        .with("within", self.place.optional()?);
        self.input.send(call, action).await
    }
}

impl Tool for Type {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        let text = template::escape(&self.text);
        let clear = self.clear.unwrap_or(false);
        let action =
            UnscaledAction::new(json!({"action": "input_text", "text": text, "clear": clear}))
                .with("target", self.place.optional()?);
        self.input.send(call, action).await
    }
}

impl Tool for PressKey {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        let action = UnscaledAction::new(json!({"action": "press_key", "keys": [self.key]}));
        self.input.send(call, action, None).await
    }
}

impl Tool for Hotkey {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        let action = UnscaledAction::new(json!({"action": "press_key", "keys": self.keys}));
        self.input.send(call, action, None).await
    }
}

impl Tool for Act {
    async fn run(self, call: &Call<'_>) -> Result<Reply> {
        self.input.send(call, self.action.into()).await
    }
}

impl PointerInput {
    async fn send(self, call: &Call<'_>, action: UnscaledAction) -> Result<Reply> {
        self.input.send(call, action, self.coordinate_mode).await
    }
}

impl Input {
    async fn send(
        self,
        call: &Call<'_>,
        action: UnscaledAction,
        coordinates: Option<Coordinates>,
    ) -> Result<Reply> {
        let device = call.device(&self.screen.on).await?;
        let task = call.hold(&self.screen, &device).await?;

        let sizes = screen::sizes(call, &device, None);
        let mut step = action.into_step(coordinates, sizes).await?;
        step.purpose = step.purpose.or(self.purpose);

        let result = actions::perform(call.api, call.caller(), task, step, None).await?;
        let reply = reply(result).with(json!({"device": device, "task_id": task}));
        if self.screenshot != Some(true) {
            return Ok(reply);
        }

        // The action has been taken, and a failed screenshot must not hide that.
        match screen::with_screenshot(call, reply.clone(), &device, self.screen.display).await {
            Ok(reply) => Ok(reply),
            Err(error) => Ok(reply.with(json!({"screenshot_error": error.to_string()}))),
        }
    }
}

fn reply(result: ActionResult) -> Reply {
    let ActionResult {
        outcome, result, ..
    } = result;
    let advice = match outcome {
        ActionOutcome::NotRun => Some("nothing was sent to the device: look again, and repeat it"),
        ActionOutcome::Unknown => Some("it may have reached the device: look before you repeat it"),
        ActionOutcome::Waiting => Some(
            "it is held until a person approves it: tell your user, and follow it with gui_get_task",
        ),
        _ => None,
    };
    let result = result.unwrap_or_default();
    let facts = json!({
        "outcome": outcome, "advice": advice, "error": result.error, "verdict": result.verdict, "notes": result.notes,
        "output": result.output,
    });
    Reply {
        is_error: outcome != ActionOutcome::Succeeded,
        ..Reply::default().with(facts)
    }
}

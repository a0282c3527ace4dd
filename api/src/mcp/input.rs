//! The tools that send one action.

use serde_json::{Value, json};
use tapfleet_protocol::{
    ActionOutcome, ActionResult, AxisOrder, Coordinates, Invalid, Reading, Step, decode, loose_name,
};
use tapfleet_screen::Space;

use super::{
    call::{Call, Reply},
    catalogue::{Arguments, Kind},
};
use crate::{error::Result, service::actions};

/// Without their separators.
const TARGET_FIELDS: [&str; 7] = [
    "target", "from", "to", "within", "rightof", "below", "until",
];

impl Call<'_> {
    pub async fn act(&self, kind: Kind) -> Result<Reply> {
        let (device, mut action) = (self.device().await?, action(kind, &self.arguments)?);
        let task = self.hold(&device).await?;
        if !points(&mut action).is_empty() {
            let coordinates = self
                .arguments
                .coordinate_mode
                .unwrap_or(Coordinates::ImageAbsolute);
            let space = Space {
                coordinates,
                order: AxisOrder::Xy,
                sizes: self.sizes(&device, None).await?,
            };
            points(&mut action)
                .into_iter()
                .try_for_each(|point| to_device_pixels(point, &space))?;
        }
        let mut step: Step = decode(action, Reading::Lenient)?;
        step.purpose = step.purpose.or(self.arguments.purpose.clone());
        let acted =
            actions::perform(self.api, &self.sender.holder.caller, task, step, None).await?;
        let reply = reply(acted).with(json!({"device": device, "task_id": task}));
        if !self.arguments.screenshot {
            return Ok(reply);
        }
        // The action has been taken, and a failed screenshot must not hide that.
        let unseen = reply.clone();
        let failed = |error: crate::error::Error| {
            unseen.with(json!({"screenshot_error": error.to_string()}))
        };
        Ok(self
            .with_screenshot(reply, &device)
            .await
            .unwrap_or_else(failed))
    }
}

fn action(kind: Kind, given: &Arguments) -> Result<Value> {
    let place = |field: &str, x: Option<f64>, y: Option<f64>, target: &Option<Value>| match (
        x, y, target,
    ) {
        (None, None, target) => Ok(target.clone()),
        (Some(x), Some(y), None) => Ok(Some(json!({"x": x, "y": y}))),
        _ => Err(Invalid::new(field, "give either this or a whole point")),
    };
    let (target, to) = (
        place("target", given.x, given.y, &given.target)?,
        place("to", given.to_x, given.to_y, &given.to)?,
    );
    let needed = |field: &str, place: Option<Value>| {
        place.ok_or_else(|| Invalid::new(field, "is required, or else a point"))
    };
    Ok(match kind {
        Kind::Click => {
            json!({"action": "tap", "target": needed("target", target)?, "button": given.button})
        }
        Kind::DoubleClick => {
            json!({"action": "double_tap", "target": needed("target", target)?, "button": given.button})
        }
        Kind::MoveMouse => json!({"action": "move", "target": needed("target", target)?}),
        Kind::Drag => {
            json!({"action": "drag", "from": needed("target", target)?, "to": needed("to", to)?, "duration_ms": given.duration_ms})
        }
        Kind::Scroll => {
            json!({"action": "scroll", "within": target, "direction": given.direction, "amount": given.amount})
        }
        Kind::Type => {
            let literal = given
                .text
                .as_deref()
                .map(tapfleet_protocol::template::escape);
            json!({"action": "input_text", "text": literal, "target": target, "clear": given.clear})
        }
        Kind::PressKey => json!({"action": "press_key", "keys": [given.key]}),
        Kind::Hotkey => json!({"action": "press_key", "keys": given.keys}),
        _ => given.action.clone(),
    })
}

/// The targets that are points, also among anchors. A point may be a fraction, so it is scaled before it is decoded,
/// and has to be found in any spelling that the decoder takes.
fn points(within: &mut Value) -> Vec<&mut Value> {
    let fields = within.as_object_mut().into_iter().flatten();
    let targets = fields.filter(|(field, _)| TARGET_FIELDS.contains(&loose_name(field).as_str()));
    targets
        .flat_map(|(_, target)| {
            if coordinate(target, "x").is_some() {
                vec![target]
            } else {
                points(target)
            }
        })
        .collect()
}

fn coordinate<'a>(point: &'a mut Value, axis: &str) -> Option<&'a mut Value> {
    let mut fields = point.as_object_mut()?.iter_mut();
    fields
        .find(|(field, value)| loose_name(field) == axis && !value.is_null())
        .map(|(_, value)| value)
}

fn to_device_pixels(point: &mut Value, space: &Space) -> Result<()> {
    let mut number = |axis| {
        coordinate(point, axis)
            .and_then(|it| it.as_f64().or_else(|| it.as_str()?.trim().parse().ok()))
    };
    let given = number("x")
        .zip(number("y"))
        .filter(|(x, y)| x.is_finite() && y.is_finite());
    let placed = given
        .ok_or("a point needs the numbers x and y".to_owned())
        .and_then(|(x, y)| space.point(x, y));
    let pixel = placed.map_err(|why| Invalid::new("", why))?.area.center();
    for (axis, pixels) in [("x", pixel.x), ("y", pixel.y)] {
        coordinate(point, axis)
            .into_iter()
            .for_each(|value| *value = pixels.into());
    }
    Ok(())
}

fn reply(
    ActionResult {
        outcome, result, ..
    }: ActionResult,
) -> Reply {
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

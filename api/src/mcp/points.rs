//! A client's points are those of the screenshot, and a device's are its own pixels.
//!
//! Whatever may hold a point is read as an [`Unscaled`], which nothing outside this module can look
//! into. The only way on from there is [`UnscaledAction::into_step`], which scales.

use serde::Deserialize;
use serde_json::{Value, json};
use tapfleet_protocol::{
    AxisOrder, Coordinates, Invalid, Reading, Step, decode, loose_name, worker::PictureSizes,
};
use tapfleet_screen::Space;

use super::arguments::arguments;
use crate::error::{Error, Result};

/// Without their separators.
const TARGET_FIELDS: [&str; 7] = [
    "target", "from", "to", "within", "rightof", "below", "until",
];

/// A target or a whole action, as the client wrote it.
#[derive(Deserialize)]
pub struct Unscaled(Value);

arguments! {
    /// Where to act.
    pub struct Place {
        x: Option<f64>,
        y: Option<f64>,
        target: Option<Unscaled>,
    }

    /// Where a drag ends.
    pub struct Destination {
        to_x: Option<f64>,
        to_y: Option<f64>,
        to: Option<Unscaled>,
    }
}

impl Place {
    pub fn optional(self) -> Result<Option<Unscaled>> {
        point_or_target("target", self.x, self.y, self.target)
    }

    pub fn required(self) -> Result<Unscaled> {
        self.optional()?.ok_or_else(|| missing("target"))
    }
}

impl Destination {
    pub fn required(self) -> Result<Unscaled> {
        point_or_target("to", self.to_x, self.to_y, self.to)?.ok_or_else(|| missing("to"))
    }
}

pub struct UnscaledAction(Value);

impl From<Unscaled> for UnscaledAction {
    fn from(Unscaled(action): Unscaled) -> Self {
        Self(action)
    }
}

impl UnscaledAction {
    /// Takes the action's other fields. Its targets are added by [`Self::with`].
    pub fn new(action: Value) -> Self {
        Self(action)
    }

    pub fn with(mut self, field: &str, target: impl Into<Option<Unscaled>>) -> Self {
        if let Some(Unscaled(target)) = target.into() {
            self.0[field] = target;
        }
        self
    }

    /// `sizes` costs a round trip to the device, so it is awaited only if there is a point.
    pub async fn into_step(
        mut self,
        coordinates: Option<Coordinates>,
        sizes: impl Future<Output = Result<PictureSizes>>,
    ) -> Result<Step> {
        let points = points(&mut self.0);
        if !points.is_empty() {
            let space = Space {
                coordinates: coordinates.unwrap_or(Coordinates::ImageAbsolute),
                order: AxisOrder::Xy,
                sizes: sizes.await?,
            };
            for point in points {
                to_device_pixels(point, &space)?;
            }
        }
        Ok(decode(self.0, Reading::Lenient)?)
    }
}

fn point_or_target(
    field: &str,
    x: Option<f64>,
    y: Option<f64>,
    target: Option<Unscaled>,
) -> Result<Option<Unscaled>> {
    match (x, y, target) {
        (None, None, target) => Ok(target),
        (Some(x), Some(y), None) => Ok(Some(Unscaled(json!({"x": x, "y": y})))),
        _ => Err(Invalid::new(field, "give either this or a whole point").into()),
    }
}

fn missing(field: &str) -> Error {
    Invalid::new(field, "is required, or else a point").into()
}

/// The targets that are points, also among anchors. A point may be a fraction, so it is scaled
/// before it is decoded, and has to be found in any spelling that the decoder takes.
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
        if let Some(value) = coordinate(point, axis) {
            *value = pixels.into();
        }
    }
    Ok(())
}

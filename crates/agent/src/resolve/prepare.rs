//! Fits a step's targets to the device, before anything looks for them.

use std::time::Duration;

use tapfleet_driver::DriverError;
use tapfleet_protocol::{Offset, Point, Rect, Target};

use super::obstacle::is_named;
use crate::{context::Context, fault::Fault, planned::Planned};

const NO_FOCUS: &str =
    "this device does not tell which element has the focus: name the element in another way";

/// A target that cannot be fitted becomes the step's flaw.
pub async fn prepare_targets(cx: &mut Context<'_>, planned: &mut Planned) -> Result<(), Fault> {
    for (_, target) in planned.step.action.targets_mut() {
        match prepare(cx, target).await {
            Err(flaw @ Fault::Step(_)) => {
                planned.flaw.get_or_insert(flaw);
                planned.patience = Duration::ZERO;
            }
            prepared => prepared?,
        }
    }
    Ok(())
}

async fn prepare(cx: &mut Context<'_>, target: &mut Target) -> Result<(), Fault> {
    if target.needs_focus() && !cx.conventions.marks_focus {
        return Err(DriverError::Unsupported(NO_FOCUS.to_owned()).into());
    }
    if let Some(point) = target
        .point
        .as_ref()
        .filter(|_| is_named(target) && !target.is_named())
    {
        let screen = cx.screen.frame().await?.size();
        *target = Target::at(point_in(point, screen.into(), "the screen")?);
    }
    Ok(())
}

pub fn point_in(point: &str, area: Rect, name: &str) -> Result<Point, Fault> {
    let offset: Offset = point.parse().map_err(Fault::step)?;
    offset.in_area(area).ok_or_else(|| {
        let Rect { width, height, .. } = area;
        Fault::step(format!(
            "{point} is outside {name}, which is {width} by {height} pixels"
        ))
    })
}

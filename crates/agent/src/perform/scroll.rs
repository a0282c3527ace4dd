//! `scroll` and `scroll_to`.

use tapfleet_driver::Input;
use tapfleet_gesture::Aim;
use tapfleet_protocol::{Direction, Point, Rect, Size, StepResult, Target};

use super::input::{Burst, InputSender};
use crate::{
    context::Context,
    fault::{Fault, unless_step_fails},
    planned::Planned,
    resolve::{Scroll, View},
};

/// A bound for content that never ends, such as a feed.
const MOST_SCROLLS: u32 = 100;
const MOST_NUDGES: u32 = 4;
const MOST_PX_A_NOTCH: u32 = 120;

/// Stops at the end of the content, and says whether there may be more.
pub async fn once(
    cx: &mut Context<'_>,
    sender: &mut InputSender,
    inputs: &[Input],
    result: &mut StepResult,
) -> Result<bool, Fault> {
    let at_once = if cx.is_touch() { 1 } else { inputs.len() };
    for inputs in inputs.chunks(at_once) {
        if !sender
            .send(
                cx,
                Burst {
                    inputs,
                    is_scroll: true,
                    ..Burst::default()
                },
                result,
            )
            .await?
        {
            result.notes.push("the content is at its end".to_owned());
            return Ok(false);
        }
    }
    Ok(true)
}

/// Scrolls until the target can be touched. `inputs` are the first scroll.
pub async fn until_in_view(
    cx: &mut Context<'_>,
    sender: &mut InputSender,
    planned: &Planned,
    target: &Target,
    scroll: Scroll<'_>,
    mut inputs: Vec<Input>,
    result: &mut StepResult,
) -> Result<(), Fault> {
    let mut nudges = 0;
    for _ in 0..MOST_SCROLLS {
        let has_moved = once(cx, sender, &inputs, result).await?;
        match scroll.view(cx, planned, target).await? {
            View::Partial(way, _) if has_moved && nudges < MOST_NUDGES => {
                nudges += 1;
                // The container may have moved, and the scrolls so far do as well for the way that they went.
                let nudge = unless_step_fails(scroll.nudge(way).resolve(cx, planned).await)?;
                if let Some(nudge) = nudge.filter(|nudge| !nudge.inputs.is_empty()) {
                    inputs = nudge.inputs;
                }
            }
            View::Full | View::Partial(_, None) => return Ok(()),
            View::Partial(_, Some(cover)) => {
                return Err(Fault::step(format!(
                    "{target} does not scroll out from under {cover}"
                )));
            }
            View::Missing(miss) if !has_moved => {
                return Err(Fault::step(format!("the content ended, and {miss}")));
            }
            View::Missing(_) => {}
        }
    }
    Err(Fault::step(format!(
        "{target} did not show in {MOST_SCROLLS} scrolls"
    )))
}

/// Scrolls so little that the next view of `area` shares rows with this one. A wheel turns at `point`.
pub fn half_a_view(
    cx: &mut Context<'_>,
    area: Rect,
    point: Point,
    direction: Direction,
    screen: Size,
) -> Vec<Input> {
    if cx.is_touch() {
        return vec![Input::Pointer(cx.humanizer.scroll(area, direction, screen))];
    }
    let over = cx.humanizer.hover(
        Aim {
            point,
            bounds: area,
        },
        screen,
    );
    let notches = (area.height / 2 / MOST_PX_A_NOTCH).max(1);
    vec![Input::Pointer(over), Input::Wheel { direction, notches }]
}

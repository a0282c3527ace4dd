//! The gesture that moves a slider near a value.

use tapfleet_driver::Input;
use tapfleet_gesture::Aim;
use tapfleet_protocol::{Button, Point, Range, Rect, Size};
use tapfleet_screen::{Field, number_in};

use crate::context::Context;

const DRAG_MS: u32 = 400;
/// A thumb stops short of each end by half its width, which is at most this share of the track.
const MOST_INSET: f64 = 0.08;

/// A slider that does not tell its range is pressed in the middle, for a start.
pub fn toward(cx: &mut Context<'_>, slider: Field<'_>, value: f64, screen: Size) -> Input {
    let share = slider
        .element
        .details
        .range
        .map_or(0.5, |range| share_of(range, value));
    to_share(cx, slider, share, screen)
}

/// `share` counts from 0 at the left or the bottom to 1.
pub fn to_share(cx: &mut Context<'_>, slider: Field<'_>, share: f64, screen: Size) -> Input {
    let (bounds, range) = (slider.element.bounds, slider.element.details.range);
    let to = place_of(bounds, share);
    // An iPhone's slider moves only by its thumb.
    let thumb = range
        .zip(number_in(&slider.value()))
        .filter(|_| cx.is_touch());
    Input::Pointer(match thumb {
        Some((range, now)) => cx.humanizer.drag(
            place_of(bounds, share_of(range, now)),
            to,
            screen,
            0,
            DRAG_MS,
        ),
        None => {
            let bounds = Rect {
                x: to.x,
                y: to.y,
                width: 1,
                height: 1,
            };
            cx.humanizer
                .tap(Aim { point: to, bounds }, screen, Button::Left)
        }
    })
}

pub fn share_of(range: Range, value: f64) -> f64 {
    (value - range.least) / (range.most - range.least)
}

fn place_of(track: Rect, share: f64) -> Point {
    let (length, thickness) = (
        f64::from(track.width.max(track.height)),
        f64::from(track.width.min(track.height)),
    );
    let inset = (thickness / 2.0).min(length * MOST_INSET);
    let along = (inset + share * (length - 2.0 * inset)).round() as i32;
    track.clamp(match track.width >= track.height {
        true => Point {
            x: track.x + along,
            ..track.center()
        },
        false => Point {
            y: track.bottom() - along,
            ..track.center()
        },
    })
}

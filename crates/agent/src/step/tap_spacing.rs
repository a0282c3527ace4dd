//! Keeps separate taps separate: a device reads two quick ones in one place as a double tap.

use std::time::Duration;

use tapfleet_protocol::{Gesture, Point, Size};
use tokio::time::Instant;

/// Android waits 300 ms for a second tap.
const FINGER_GAP: Duration = Duration::from_millis(350);
/// Windows, macOS and Chromium wait 500 ms for a second click.
const MOUSE_GAP: Duration = Duration::from_millis(520);
/// Desktops allow a few pixels between the two clicks.
const MOUSE_REACH_PX: f64 = 16.0;

#[derive(Default)]
pub struct TapSpacing {
    last_tap: Option<(Point, Instant)>,
}

impl TapSpacing {
    pub fn note(&mut self, sent: &Gesture, ended_at: Instant) {
        let stays_at = |point: &Point| {
            sent.strokes
                .iter()
                .flat_map(|s| &s.points)
                .all(|on| on.point() == *point)
        };
        if sent.button.is_some() {
            self.last_tap = sent
                .first_point()
                .filter(stays_at)
                .map(|point| (point, ended_at));
        }
    }

    /// The moment before which `next` would be read as the second half of a double tap.
    pub fn earliest(&self, next: &Gesture, screen: Size, is_touched: bool) -> Option<Instant> {
        let (point, at) = self.last_tap?;
        // Android allows 100 dp between the taps, and the narrowest phones are 320 dp wide.
        let finger_reach = f64::from(screen.width.min(screen.height)) / 3.0;
        let (reach, gap) = if is_touched {
            (finger_reach, FINGER_GAP)
        } else {
            (MOUSE_REACH_PX, MOUSE_GAP)
        };
        (next.button.is_some() && next.first_point()?.distance_to(point) <= reach).then(|| at + gap)
    }
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::{Button, Stroke, Waypoint};

    use super::*;

    fn through(button: Option<Button>, xs: [i32; 2]) -> Gesture {
        let points = xs.map(|x| Waypoint { x, y: 0, at_ms: 0 }).to_vec();
        Gesture {
            button,
            strokes: vec![Stroke { points }],
        }
    }

    #[test]
    fn only_a_press_near_the_last_tap_waits() {
        let (tap, hover) = (
            |x| through(Some(Button::Left), [x, x]),
            |x| through(None, [x, x]),
        );
        let swipe = through(Some(Button::Left), [0, 50]);
        let cases = [
            (vec![], tap(0), true, None),
            (vec![tap(0)], tap(300), true, Some(FINGER_GAP)),
            (vec![tap(0)], tap(301), true, None),
            (vec![tap(0)], swipe.clone(), true, Some(FINGER_GAP)),
            (vec![tap(0), swipe], tap(0), true, None),
            (vec![tap(0)], tap(16), false, Some(MOUSE_GAP)),
            (vec![tap(0)], tap(17), false, None),
            (vec![tap(0)], hover(0), false, None),
            (vec![tap(0), hover(0)], tap(0), false, Some(MOUSE_GAP)),
        ];
        for (sent, next, is_touched, gap) in cases {
            let (mut tap_spacing, now) = (TapSpacing::default(), Instant::now());
            sent.iter()
                .for_each(|gesture| tap_spacing.note(gesture, now));
            let earliest = tap_spacing.earliest(
                &next,
                Size {
                    width: 900,
                    height: 2000,
                },
                is_touched,
            );
            assert_eq!(earliest.map(|at| at - now), gap, "{next:?} after {sent:?}");
        }
    }
}

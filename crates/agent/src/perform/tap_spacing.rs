//! Keeps separate taps separate: a device reads two quick ones in one place as a double tap.

use tapfleet_driver::Pointer;
use tapfleet_protocol::{Gesture, Point, Size};
use tokio::time::Instant;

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
    pub fn earliest(&self, next: &Gesture, screen: Size, pointer: Pointer) -> Option<Instant> {
        let (point, at) = self.last_tap?;
        let is_near = next.first_point()?.distance_to(point) <= pointer.double_tap_distance(screen);
        (next.button.is_some() && is_near).then(|| at + pointer.double_tap_gap())
    }
}

#[cfg(test)]
mod tests {
    use tapfleet_driver::Pointer::{Finger, Mouse};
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
            (vec![], tap(0), Finger, None),
            (vec![tap(0)], tap(300), Finger, Some(350)),
            (vec![tap(0)], tap(301), Finger, None),
            (vec![tap(0)], swipe.clone(), Finger, Some(350)),
            (vec![tap(0), swipe], tap(0), Finger, None),
            (vec![tap(0)], tap(16), Mouse, Some(520)),
            (vec![tap(0)], tap(17), Mouse, None),
            (vec![tap(0)], hover(0), Mouse, None),
            (vec![tap(0), hover(0)], tap(0), Mouse, Some(520)),
        ];
        for (sent, next, pointer, gap) in cases {
            let (mut tap_spacing, now) = (TapSpacing::default(), Instant::now());
            sent.iter()
                .for_each(|gesture| tap_spacing.note(gesture, now));
            let earliest = tap_spacing.earliest(
                &next,
                Size {
                    width: 900,
                    height: 2000,
                },
                pointer,
            );
            assert_eq!(
                earliest.map(|at| (at - now).as_millis()),
                gap,
                "{next:?} after {sent:?}"
            );
        }
    }
}

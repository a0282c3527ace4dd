//! Turns points into gestures like a finger's. The random source is an argument, so a seed repeats a run exactly.

mod fingers;
mod path;
mod scatter;
mod style;
#[cfg(test)]
mod tests;
mod w3c;

use rand::{Rng, RngExt};
use tapfleet_protocol::{
    Button, Direction, Gesture, Humanize, Point, Rect, Size, Stroke, Waypoint,
};

pub use w3c::w3c_actions;

use crate::style::Style;

/// How long a tap stays down.
const TAP_MS: u32 = 50;
/// How long a drag rests before it lets go, so that the drop is not taken for a fling.
const DROP_MS: u32 = 100;
/// How long a finger travels to scroll.
const SCROLL_MS: u32 = 350;

/// What to press: a point, and the area that an offset must stay in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Aim {
    pub point: Point,
    pub bounds: Rect,
}

impl Aim {
    pub fn center_of(bounds: Rect) -> Self {
        Self {
            point: bounds.center(),
            bounds,
        }
    }
}

pub struct Humanizer<R> {
    style: Style,
    random: R,
}

impl<R: Rng> Humanizer<R> {
    pub fn new(settings: Humanize, random: R) -> Self {
        Self {
            style: Style::from(settings),
            random,
        }
    }

    pub fn hover(&mut self, aim: Aim, screen: Size) -> Gesture {
        let point = self.land(aim, screen);
        Gesture {
            button: None,
            strokes: vec![Stroke {
                points: vec![Waypoint::new(point, 0)],
            }],
        }
    }

    pub fn tap(&mut self, aim: Aim, screen: Size, button: Button) -> Gesture {
        self.long_press(aim, screen, button, TAP_MS)
    }

    pub fn long_press(
        &mut self,
        aim: Aim,
        screen: Size,
        button: Button,
        duration_ms: u32,
    ) -> Gesture {
        let point = self.land(aim, screen);
        Gesture {
            button: Some(button),
            strokes: vec![press(point, 0, self.vary(duration_ms))],
        }
    }

    /// All land on one point: desktops allow only a few pixels between them.
    pub fn taps(
        &mut self,
        aim: Aim,
        screen: Size,
        button: Button,
        interval_ms: u32,
        times: u32,
    ) -> Gesture {
        let point = self.land(aim, screen);
        let mut strokes = vec![press(point, 0, self.vary(TAP_MS))];
        for _ in 1..times {
            let start = strokes.last().map_or(0, Stroke::end_ms) + self.vary(interval_ms);
            strokes.push(press(point, start, self.vary(TAP_MS)));
        }
        Gesture {
            button: Some(button),
            strokes,
        }
    }

    pub fn swipe(&mut self, from: Point, to: Point, screen: Size, duration_ms: u32) -> Gesture {
        let points = self.travel(from, to, screen, 0, duration_ms);
        Gesture {
            button: Some(Button::Left),
            strokes: vec![Stroke { points }],
        }
    }

    /// A swipe that first rests for `pick_up_ms`, and rests again before it lets go.
    pub fn drag(
        &mut self,
        from: Point,
        to: Point,
        screen: Size,
        pick_up_ms: u32,
        duration_ms: u32,
    ) -> Gesture {
        let departure = self.vary(pick_up_ms);
        let mut points = vec![Waypoint::new(from, 0)];
        points.extend(self.travel(from, to, screen, departure, duration_ms));
        self.coming_to_rest(points)
    }

    /// A finger's swipe across 30 to 50% of `area`, away from the side that is to be revealed, and without a fling.
    pub fn scroll(&mut self, area: Rect, reveal: Direction, screen: Size) -> Gesture {
        let half = (0.4 + self.style.scroll_spread * self.random.random_range(-1.0..=1.0)) / 2.0;
        let (across, along) = (
            (f64::from(area.width) * half).round() as i32,
            (f64::from(area.height) * half).round() as i32,
        );
        let (x, y) = match reveal {
            Direction::Up => (0, -along),
            Direction::Down => (0, along),
            Direction::Left => (-across, 0),
            Direction::Right => (across, 0),
        };
        let center = area.center();
        let [from, to] = [1, -1].map(|side| Point {
            x: center.x + side * x,
            y: center.y + side * y,
        });
        let points = self.travel(from, to, screen, 0, SCROLL_MS);
        self.coming_to_rest(points)
    }

    fn coming_to_rest(&mut self, mut points: Vec<Waypoint>) -> Gesture {
        let rest = self.vary(DROP_MS);
        points.extend(points.last().map(|last| Waypoint {
            at_ms: last.at_ms + rest,
            ..*last
        }));
        Gesture {
            button: Some(Button::Left),
            strokes: vec![Stroke { points }],
        }
    }

    fn travel(
        &mut self,
        from: Point,
        to: Point,
        screen: Size,
        start_ms: u32,
        duration_ms: u32,
    ) -> Vec<Waypoint> {
        let duration_ms = self.vary(duration_ms);
        let points = path::arc(from, to, screen.into(), &self.style, &mut self.random);
        let legs = (points.len() - 1) as u64;
        let at_ms = |leg: u64| start_ms + (u64::from(duration_ms) * leg / legs) as u32;
        points
            .into_iter()
            .zip(0..)
            .map(|(point, leg)| Waypoint::new(point, at_ms(leg)))
            .collect()
    }

    fn land(&mut self, aim: Aim, screen: Size) -> Point {
        match aim.bounds.intersection(screen.into()) {
            Some(allowed) => scatter::point(
                aim.point,
                allowed,
                self.style.tap_radius_px,
                &mut self.random,
            ),
            None => aim.point,
        }
    }

    fn vary(&mut self, duration_ms: u32) -> u32 {
        scatter::duration(duration_ms, self.style.duration_spread, &mut self.random)
    }
}

fn press(point: Point, start_ms: u32, duration_ms: u32) -> Stroke {
    Stroke {
        points: vec![
            Waypoint::new(point, start_ms),
            Waypoint::new(point, start_ms + duration_ms),
        ],
    }
}

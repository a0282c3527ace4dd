//! The way from the places that an application tells to those on the screen.

use tapfleet_protocol::{Point, Rect};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mapping {
    pub factor: f64,
    /// Where the application's origin is.
    pub origin: (f64, f64),
}

impl Mapping {
    pub const NONE: Self = Self {
        factor: 1.0,
        origin: (0.0, 0.0),
    };

    pub fn apply(self, own: Rect) -> Rect {
        let scaled = |units: f64| units * self.factor;
        Rect {
            x: (self.origin.0 + scaled(own.x.into())).round() as i32,
            y: (self.origin.1 + scaled(own.y.into())).round() as i32,
            width: scaled(own.width.into()).round() as u32,
            height: scaled(own.height.into()).round() as u32,
        }
    }

    pub fn undo(self, point: Point) -> Point {
        Point {
            x: ((f64::from(point.x) - self.origin.0) / self.factor) as i32,
            y: ((f64::from(point.y) - self.origin.1) / self.factor) as i32,
        }
    }
}

//! Between the pixels of a screenshot and the units of a phone's input and tree: points, or an overridden size.

use tapfleet_driver::DriverError;
use tapfleet_protocol::{Gesture, Point, Rect, Size};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scale {
    pub frame: Size,
    pub input: Size,
}

impl Scale {
    /// The picture says how the phone is turned: a reported size may be the natural one, or a moment older.
    pub fn new(frame: Size, Size { width, height }: Size) -> Result<Self, DriverError> {
        let (short, long) = (width.min(height), width.max(height));
        if short == 0 {
            return Err(DriverError::Failed(format!(
                "the phone gives its screen's size as {width}x{height}: restart it"
            )));
        }
        let (width, height) = if frame.width > frame.height {
            (long, short)
        } else {
            (short, long)
        };
        Ok(Self {
            frame,
            input: Size { width, height },
        })
    }

    pub fn to_input(self, gesture: &Gesture) -> Gesture {
        let convert = |at: i32, from: u32, to: u32| {
            ((f64::from(at) + 0.5) * f64::from(to) / f64::from(from)) as i32
        };
        gesture.mapped(|Point { x, y }| Point {
            x: convert(x, self.frame.width, self.input.width),
            y: convert(y, self.frame.height, self.input.height),
        })
    }

    pub fn to_frame(self, area: Rect) -> Rect {
        area.scaled(self.input, self.frame)
    }
}

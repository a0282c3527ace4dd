//! A point that is given by its place in an area, as in `50%, 90%`.

use std::str::FromStr;

use crate::{Point, Rect, quoted};

/// From an area's top left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Offset {
    /// Of its width and its height.
    Percent(f64, f64),
    Pixels(f64, f64),
}

impl Offset {
    /// Nothing if it lies outside. 100% is the last pixel.
    pub fn in_area(self, area: Rect) -> Option<Point> {
        let of = |percent: f64, length: u32| {
            (f64::from(length) * percent / 100.0).min(f64::from(length) - 1.0)
        };
        let (x, y) = match self {
            Self::Percent(x, y) => (of(x, area.width), of(y, area.height)),
            Self::Pixels(x, y) => (x, y),
        };
        let point = Point {
            x: area.x.saturating_add(x as i32),
            y: area.y.saturating_add(y as i32),
        };
        area.contains(point).then_some(point)
    }
}

/// One `%` makes both numbers percentages, as it does in Maestro.
impl FromStr for Offset {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_percent = text.contains('%');
        let most = if is_percent { 100.0 } else { 100_000.0 };
        let number = |part: &str| {
            let number: f64 = part.replace('%', "").trim().parse().ok()?;
            (0.0..=most).contains(&number).then_some(number)
        };
        match text.split_once(',').map(|(x, y)| (number(x), number(y))) {
            Some((Some(x), Some(y))) if is_percent => Ok(Self::Percent(x, y)),
            Some((Some(x), Some(y))) => Ok(Self::Pixels(x, y)),
            _ => Err(format!(
                "{} is no point: give two percentages up to 100, as in \"50%, 90%\", or two numbers of pixels",
                quoted(text)
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_stays_inside_its_area() {
        let area = Rect {
            x: 10,
            y: 20,
            width: 200,
            height: 100,
        };
        let place = |text: &str| text.parse::<Offset>().map(|it| it.in_area(area));
        assert_eq!(place("50%,100 %"), Ok(Some(Point { x: 110, y: 119 })));
        assert_eq!(place(" 5, 7"), Ok(Some(Point { x: 15, y: 27 })));
        assert_eq!(place("200, 7"), Ok(None));
        for text in ["101%, 0%", "50%", "-1, 2", "NaN, 2", "1, 2, 3", ""] {
            assert!(place(text).is_err(), "{text}");
        }
    }
}

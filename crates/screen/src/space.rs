//! Between the numbers in which a model names points and the device's pixels.

use tapfleet_protocol::{AxisOrder, Coordinates, Point, Rect, Size, worker::PictureSizes};

/// How far past an edge a point may be, as a share of that axis, and still be taken to mean the edge.
const TOLERANCE: f64 = 0.02;
const TILE: f64 = 28.0;
/// The bounds of smart resizing, in tiles.
const TILES: (f64, f64) = (100.0, 16_384.0);

#[derive(Clone, Copy, Debug)]
pub struct Space {
    pub coordinates: Coordinates,
    pub order: AxisOrder,
    /// Of the picture that the model was sent.
    pub sizes: PictureSizes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placed {
    pub area: Rect,
    pub was_clamped: bool,
}

impl Space {
    /// The numbers that stand for the right and the bottom edge.
    pub fn extent(&self) -> (f64, f64) {
        let of = |size: Size| (f64::from(size.width), f64::from(size.height));
        match self.coordinates {
            Coordinates::ImageAbsolute => of(self.sizes.image),
            Coordinates::SmartResize => of(smart_resize(self.sizes.image, TILES.1)),
            Coordinates::Normalized1000 => (1_000.0, 1_000.0),
            Coordinates::Normalized999 => (999.0, 999.0),
            Coordinates::Normalized01 => (1.0, 1.0),
        }
    }

    /// A point whose axes were named.
    pub fn point(&self, x: f64, y: f64) -> Result<Placed, String> {
        self.place([x, y, x, y])
    }

    /// A point of two numbers or a box of four, in the model's own order.
    pub fn list(&self, numbers: &[f64]) -> Result<Placed, String> {
        match (numbers, self.order) {
            (&[x, y], AxisOrder::Xy) | (&[y, x], AxisOrder::Yx) => self.point(x, y),
            (&[x, y, right, bottom], AxisOrder::Xy) | (&[y, x, bottom, right], AxisOrder::Yx) => {
                self.place([x, y, right, bottom])
            }
            _ => Err("a point is two numbers, and a box is four".to_owned()),
        }
    }

    /// A device pixel as the model would name it, x first.
    pub fn name(&self, point: Point) -> String {
        let (Size { width, height }, extent) = (self.sizes.physical, self.extent());
        let (x, y) = (
            f64::from(point.x) * extent.0 / f64::from(width),
            f64::from(point.y) * extent.1 / f64::from(height),
        );
        let digits = if self.coordinates == Coordinates::Normalized01 {
            3
        } else {
            0
        };
        format!("({x:.digits$}, {y:.digits$})")
    }

    fn place(&self, [x, y, right, bottom]: [f64; 4]) -> Result<Placed, String> {
        let (Size { width, height }, extent) = (self.sizes.physical, self.extent());
        let shares = [
            x / extent.0,
            y / extent.1,
            right / extent.0,
            bottom / extent.1,
        ];
        if !shares
            .iter()
            .all(|share| (-TOLERANCE..=1.0 + TOLERANCE).contains(share))
        {
            return Err(format!(
                "({x}, {y}) is outside the screenshot, whose far corner is ({}, {})",
                extent.0, extent.1
            ));
        }
        let pixel = |share: f64, edge: u32| {
            ((share * f64::from(edge)).round() as i32).clamp(0, edge as i32 - 1)
        };
        let (x, y, right, bottom) = (
            pixel(shares[0], width),
            pixel(shares[1], height),
            pixel(shares[2], width),
            pixel(shares[3], height),
        );
        let area = Rect {
            x: x.min(right),
            y: y.min(bottom),
            width: x.abs_diff(right).max(1),
            height: y.abs_diff(bottom).max(1),
        };
        Ok(Placed {
            area,
            was_clamped: shares.iter().any(|share| !(0.0..=1.0).contains(share)),
        })
    }
}

/// The size that Qwen2.5-VL and UI-TARS 1.5 see a picture at: whole tiles, and not too few or too many.
fn smart_resize(size: Size, most_tiles: f64) -> Size {
    let (across, along) = (f64::from(size.width) / TILE, f64::from(size.height) / TILE);
    let fitted = |tiles: f64, round: fn(f64) -> f64| {
        [across, along].map(|edge| round(edge * (tiles / (across * along)).sqrt()))
    };
    let [width, height] = match [across.round_ties_even(), along.round_ties_even()] {
        [across, along] if across * along > most_tiles => fitted(most_tiles, f64::floor),
        [across, along] if across * along < TILES.0 => fitted(TILES.0, f64::ceil),
        rounded => rounded,
    };
    Size {
        width: (width.max(1.0) * TILE) as u32,
        height: (height.max(1.0) * TILE) as u32,
    }
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::{AxisOrder::*, Coordinates::*, Display};

    use super::*;

    fn size(width: u32, height: u32) -> Size {
        Size { width, height }
    }

    /// A 3840x1080 desktop at twice the density, sent as 1440x405.
    fn space(coordinates: Coordinates, order: AxisOrder) -> Space {
        Space {
            coordinates,
            order,
            sizes: PictureSizes {
                image: size(1440, 405),
                logical: size(3840, 1080),
                physical: size(7680, 2160),
            },
        }
    }

    const CORNERS: [(Coordinates, f64, f64); 5] = [
        (ImageAbsolute, 1440.0, 405.0),
        (SmartResize, 1428.0, 392.0),
        (Normalized1000, 1000.0, 1000.0),
        (Normalized999, 999.0, 999.0),
        (Normalized01, 1.0, 1.0),
    ];

    #[test]
    fn every_mode_and_order_reaches_the_same_pixel() {
        for (coordinates, right, bottom) in CORNERS {
            let (x, y) = (right * 0.75, bottom * 0.25);
            let (xy, yx) = (space(coordinates, Xy), space(coordinates, Yx));
            let boxed = yx.list(&[y / 2.0, x - right / 10.0, y * 1.5, x + right / 10.0]);
            for placed in [
                xy.point(x, y),
                yx.point(x, y),
                xy.list(&[x, y]),
                yx.list(&[y, x]),
                boxed,
            ]
            .map(Result::unwrap)
            {
                assert_eq!(
                    (placed.area.center(), placed.was_clamped),
                    (Point { x: 5760, y: 540 }, false),
                    "{coordinates:?}"
                );
            }
        }
    }

    #[test]
    fn every_mode_and_order_reaches_the_same_point_of_a_display_left_of_and_above_the_primary() {
        let display = Display {
            origin: Point { x: -3840, y: -200 },
            ..Display::sole(size(7680, 2160), 2.0)
        };
        for (coordinates, right, bottom) in CORNERS {
            for (shares, global) in [
                ((0.75, 0.25), Point { x: -960, y: 70 }),
                ((1.01, -0.01), Point { x: -1, y: -200 }),
            ] {
                let (x, y) = (right * shares.0, bottom * shares.1);
                for placed in [
                    space(coordinates, Xy).list(&[x, y]),
                    space(coordinates, Yx).list(&[y, x]),
                ] {
                    assert_eq!(
                        display.to_global(placed.unwrap().area.center()),
                        global,
                        "{coordinates:?}"
                    );
                }
            }
        }
        assert_eq!(
            display.to_pixel(Point { x: -960, y: 70 }),
            Point { x: 5760, y: 540 }
        );
    }

    #[test]
    fn slightly_outside_is_clamped_and_farther_is_refused() {
        for ((coordinates, right, bottom), order) in CORNERS
            .into_iter()
            .flat_map(|mode| [(mode, Xy), (mode, Yx)])
        {
            let place = |x: f64, y: f64| {
                space(coordinates, order).list(&if order == Xy { [x, y] } else { [y, x] })
            };
            let at = |x: f64, y: f64| {
                place(x, y).map(|placed| (placed.area.x, placed.area.y, placed.was_clamped))
            };
            assert_eq!(at(right, bottom), Ok((7679, 2159, false)));
            assert_eq!(at(right * 1.01, bottom * -0.01), Ok((7679, 0, true)));
            assert!(at(right * 1.03, 0.0).is_err() && at(0.0, f64::NAN).is_err());
        }
    }

    #[test]
    fn the_mode_decides_and_never_the_numbers() {
        let sizes = PictureSizes {
            image: size(1024, 768),
            logical: size(1024, 768),
            physical: size(1024, 768),
        };
        let at = |coordinates| {
            Space {
                coordinates,
                order: Xy,
                sizes,
            }
            .point(688.0, 320.0)
            .unwrap()
            .area
            .center()
        };
        assert_eq!(
            (at(ImageAbsolute), at(Normalized1000)),
            (Point { x: 688, y: 320 }, Point { x: 705, y: 246 })
        );
    }

    #[test]
    fn smart_resizing_gives_the_published_sizes() {
        assert_eq!(smart_resize(size(1080, 2400), TILES.1), size(1092, 2408));
        assert_eq!(smart_resize(size(1080, 2400), 1_280.0), size(672, 1484));
        assert_eq!(smart_resize(size(1920, 1080), TILES.1), size(1932, 1092));
    }
}

//! Finds a picture on a screen.
//!
//! A template is boiled down to a small grid of cell means. The grid is laid over the screen in strides of half a cell,
//! the best places are refined to the pixel, and only the best few of those are compared in full and in colour.

use base64::{Engine, engine::general_purpose::STANDARD};
use tapfleet_protocol::{ImageFormat, Rect, Size};

use crate::frame::read_header;
use crate::{Encoding, Frame, Picture, picture};

const RULE: &str = "must be a PNG or a JPEG in base64, of at most 64 megapixels";
const USUAL_CONFIDENCE: f64 = 0.9;
const CELLS_AN_EDGE: usize = 12;
/// Each square of this many strides gives one candidate, so that one good place does not crowd the others out.
const TILE: usize = 4;
const REFINED: usize = 64;
const COMPARED: usize = 12;

pub struct Template {
    picture: Frame,
    confidence: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighting {
    /// Absent if the best place is not good enough.
    pub area: Option<Rect>,
    pub score: f64,
}

fn unwrapped(text: &str) -> Option<Vec<u8>> {
    STANDARD
        .decode(
            text.split_once(";base64,")
                .map_or(text, |(_, data)| data)
                .replace(char::is_whitespace, ""),
        )
        .ok()
}

impl Template {
    pub fn from_base64(text: &str, confidence: Option<f64>) -> Result<Self, String> {
        Self::new(
            unwrapped(text)
                .and_then(|bytes| Frame::decode(&bytes).ok())
                .ok_or(RULE)?,
            confidence,
        )
    }

    /// As much of [`Template::from_base64`] as the picture's header tells.
    pub fn check_header(text: &str) -> Result<(), &'static str> {
        unwrapped(text)
            .and_then(|bytes| read_header(&bytes).ok().map(drop))
            .ok_or(RULE)
    }

    pub fn new(picture: Frame, confidence: Option<f64>) -> Result<Self, String> {
        let pixels = picture.pixels().as_chunks::<4>().0;
        if pixels.iter().all(|pixel| pixel[..3] == pixels[0][..3]) {
            return Err(
                "is of one colour, and would fit any empty area: cut out something with a shape"
                    .to_owned(),
            );
        }
        Ok(Self {
            picture,
            confidence: confidence.unwrap_or(USUAL_CONFIDENCE),
        })
    }

    pub fn to_base64(&self) -> Option<String> {
        let lossless = Encoding {
            format: ImageFormat::Png,
            max_long_edge: u32::MAX,
            ..Encoding::default()
        };
        Some(STANDARD.encode(Picture::encode(&self.picture, lossless).ok()?.bytes))
    }

    /// It may have been cut from the full-size screen, or from a screenshot of one of the usual sizes.
    pub fn find(&self, screen: &Frame) -> Sighting {
        let usual = [
            u32::MAX,
            Encoding::default().max_long_edge,
            Encoding::AGENT_EDGE,
        ]
        .map(|max_long_edge| {
            picture::fit(
                screen.logical_size(),
                Encoding {
                    max_long_edge,
                    ..Encoding::default()
                },
            )
        });
        let mut sizes: Vec<Size> = [screen.size()].into_iter().chain(usual).collect();
        sizes.dedup();
        let mut score = 0.0_f64;
        for size in sizes.into_iter().filter(|_| !screen.is_refused()) {
            // Shrinking the screen as the screenshot was shrunk gives the very pixels that the template has.
            let Ok(pixels) = picture::resize(screen, size) else {
                continue;
            };
            let Some((area, found)) =
                best_place(Pixels::new(&pixels, size), Pixels::of(&self.picture))
            else {
                continue;
            };
            if found >= self.confidence {
                return Sighting {
                    area: Some(area.scaled(size, screen.size())),
                    score: found,
                };
            }
            score = score.max(found);
        }
        Sighting { area: None, score }
    }
}

#[derive(Clone, Copy)]
struct Pixels<'a> {
    all: &'a [[u8; 4]],
    width: usize,
    height: usize,
}

impl<'a> Pixels<'a> {
    fn new(bytes: &'a [u8], size: Size) -> Self {
        Self {
            all: bytes.as_chunks().0,
            width: size.width as usize,
            height: size.height as usize,
        }
    }

    fn of(frame: &'a Frame) -> Self {
        Self::new(frame.pixels(), frame.size())
    }
}

/// The sum of the brightness above and left of each point, from which any box's mean is four reads.
struct Sums {
    table: Vec<u32>,
    pitch: usize,
}

impl Sums {
    fn of(pixels: Pixels<'_>) -> Self {
        let pitch = pixels.width + 1;
        let mut table = vec![0_u32; pitch * (pixels.height + 1)];
        for (y, row) in pixels.all.chunks(pixels.width).enumerate() {
            let (above, own) = table[y * pitch..].split_at_mut(pitch);
            let mut running = 0_u32;
            for ((&[blue, green, red, _], above), own) in
                row.iter().zip(&above[1..]).zip(&mut own[1..])
            {
                running = running
                    .wrapping_add(u32::from(blue) + 4 * u32::from(green) + 2 * u32::from(red));
                // Sums wrap, and their differences are right all the same.
                *own = above.wrapping_add(running);
            }
        }
        Self { table, pitch }
    }

    fn cell(&self, x: usize, y: usize, (width, height): (usize, usize)) -> f32 {
        let (top, bottom) = (y * self.pitch + x, (y + height) * self.pitch + x);
        let columns = |row: usize| self.table[row + width].wrapping_sub(self.table[row]);
        columns(bottom).wrapping_sub(columns(top)) as f32
    }
}

/// A template as the brightness of its cells, each with its offset in pixels.
struct Grid {
    cell: (usize, usize),
    stride: (usize, usize),
    cells: Vec<(usize, usize, f32)>,
}

impl Grid {
    fn of(template: Pixels<'_>) -> Self {
        let edge = |length: usize| {
            if length <= CELLS_AN_EDGE {
                1
            } else {
                length.div_ceil(2 * CELLS_AN_EDGE) * 2
            }
        };
        let (cell, sums) = (
            (edge(template.width), edge(template.height)),
            Sums::of(template),
        );
        let offsets = (0..template.height / cell.1).flat_map(|row| {
            (0..template.width / cell.0).map(move |column| (column * cell.0, row * cell.1))
        });
        let cells = offsets
            .map(|(x, y)| (x, y, sums.cell(x, y, cell)))
            .collect();
        Self {
            cell,
            stride: (cell.0.div_ceil(2), cell.1.div_ceil(2)),
            cells,
        }
    }

    fn distance_at(&self, sums: &Sums, (left, top): (usize, usize)) -> f32 {
        self.cells
            .iter()
            .map(|(x, y, own)| (sums.cell(left + x, top + y, self.cell) - own).powi(2))
            .sum()
    }

    /// The best place of each tile, among those a whole number of strides from the corner and no farther than `last`.
    fn scan(
        &self,
        sums: &Sums,
        screen: Pixels<'_>,
        last: (usize, usize),
    ) -> Vec<(f32, (usize, usize))> {
        let (across, down) = self.stride;
        let (pitch, rows) = (
            (screen.width - self.cell.0) / across + 1,
            (screen.height - self.cell.1) / down + 1,
        );
        let mut coarse = Vec::with_capacity(pitch * rows);
        (0..rows).for_each(|row| {
            coarse
                .extend((0..pitch).map(|column| sums.cell(column * across, row * down, self.cell)))
        });

        let mut distances = vec![0.0_f32; last.0 / across + 1];
        let tiles_across = distances.len().div_ceil(TILE);
        let mut tiles = vec![(f32::MAX, (0, 0)); tiles_across * (last.1 / down / TILE + 1)];
        for row in 0..=last.1 / down {
            distances.fill(0.0);
            for (x, y, own) in &self.cells {
                let seen = &coarse[(row + y / down) * pitch + x / across..];
                distances
                    .iter_mut()
                    .zip(seen)
                    .for_each(|(distance, seen)| *distance += (seen - own) * (seen - own));
            }
            for (column, distance) in distances.iter().enumerate() {
                let best = &mut tiles[row / TILE * tiles_across + column / TILE];
                if *distance < best.0 {
                    *best = (*distance, (column * across, row * down));
                }
            }
        }
        tiles
    }
}

fn best_place(screen: Pixels<'_>, template: Pixels<'_>) -> Option<(Rect, f64)> {
    let last = (
        screen.width.checked_sub(template.width)?,
        screen.height.checked_sub(template.height)?,
    );
    let (grid, sums) = (Grid::of(template), Sums::of(screen));
    let around = |(x, y): (usize, usize)| {
        let span = |at: usize, stride: usize, last: usize| {
            at.saturating_sub(stride - 1)..=(at + stride - 1).min(last)
        };
        let columns = span(x, grid.stride.0, last.0);
        span(y, grid.stride.1, last.1).flat_map(move |y| columns.clone().map(move |x| (x, y)))
    };
    let refine = |place| {
        nearest(
            around(place)
                .map(|near| (grid.distance_at(&sums, near), near))
                .collect(),
            1,
        )
    };
    let refined = nearest(grid.scan(&sums, screen, last), REFINED)
        .flat_map(|(_, place)| refine(place))
        .collect();
    let scored =
        nearest(refined, COMPARED).map(|(_, place)| (place, concordance(screen, template, place)));
    let ((x, y), score) = scored.reduce(|best, next| if next.1 > best.1 { next } else { best })?;
    Some((
        Rect {
            x: x as i32,
            y: y as i32,
            width: template.width as u32,
            height: template.height as u32,
        },
        score,
    ))
}

/// Among equals, the first in reading order wins.
fn nearest(
    mut places: Vec<(f32, (usize, usize))>,
    count: usize,
) -> impl Iterator<Item = (f32, (usize, usize))> {
    let order = |a: &(f32, (usize, usize)), b: &(f32, (usize, usize))| {
        a.0.total_cmp(&b.0)
            .then((a.1.1, a.1.0).cmp(&(b.1.1, b.1.0)))
    };
    if places.len() > count {
        places.select_nth_unstable_by(count, order);
        places.truncate(count);
    }
    places.sort_by(order);
    places.into_iter()
}

/// Lin's coefficient. Unlike a correlation, it also falls for another colour or a faded copy, and a flat area gets 0.
fn concordance(screen: Pixels<'_>, template: Pixels<'_>, (left, top): (usize, usize)) -> f64 {
    let (mut squared_error, mut sums, mut products) = (0_u64, [(0_u64, 0_u64); 3], 0_u64);
    for (y, row) in template.all.chunks(template.width).enumerate() {
        for (own, seen) in row
            .iter()
            .zip(&screen.all[(top + y) * screen.width + left..])
        {
            for (channel, sums) in sums.iter_mut().enumerate() {
                let (own, seen) = (u64::from(own[channel]), u64::from(seen[channel]));
                *sums = (sums.0 + own, sums.1 + seen);
                (squared_error, products) = (
                    squared_error + own.abs_diff(seen).pow(2),
                    products + own * seen,
                );
            }
        }
    }
    let by_chance: f64 = sums
        .iter()
        .map(|(own, seen)| *own as f64 * *seen as f64 / template.all.len() as f64)
        .sum();
    let agreement = 2.0 * (products as f64 - by_chance);
    if agreement < 1.0 {
        0.0
    } else {
        agreement / (agreement + squared_error as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCREEN: Size = Size {
        width: 640,
        height: 360,
    };

    fn drawn(size: Size, colour: impl Fn(u32, u32) -> [u8; 4]) -> Frame {
        let pixels = (0..size.height)
            .flat_map(|y| (0..size.width).map(move |x| (x, y)))
            .flat_map(|(x, y)| colour(x, y));
        Frame::from_bgrx(size, size, pixels.collect()).unwrap()
    }

    /// Black specks on white, as small text is.
    fn speck(x: u32, y: u32) -> [u8; 4] {
        let mixed =
            (x.wrapping_mul(0x9e37_79b1) ^ y.wrapping_mul(0x85eb_ca6b)).wrapping_mul(0xc2b2_ae35);
        [if (mixed ^ (mixed >> 15)).wrapping_mul(0x27d4_eb2f) >> 30 == 0 {
            0
        } else {
            255
        }; 4]
    }

    fn cut(frame: &Frame, area: Rect) -> Template {
        Template::new(frame.cut(area).unwrap(), None).unwrap()
    }

    #[test]
    fn a_cut_of_any_shape_is_found_to_the_pixel_wherever_it_is() {
        let screen = drawn(SCREEN, speck);
        for (x, y, width, height) in [
            (0, 0, 64, 64),
            (576, 296, 64, 64),
            (101, 77, 64, 64),
            (13, 200, 400, 24),
            (333, 5, 9, 11),
            (7, 9, 13, 300),
            (0, 0, 640, 360),
        ] {
            let area = Rect {
                x,
                y,
                width,
                height,
            };
            assert_eq!(
                cut(&screen, area).find(&screen),
                Sighting {
                    area: Some(area),
                    score: 1.0
                }
            );
        }
    }

    #[test]
    fn a_flat_area_another_colour_and_a_faded_copy_are_no_hits() {
        let button = |fill: [u8; 4]| {
            drawn(SCREEN, move |x, y| {
                if (100..140).contains(&x) && (50..70).contains(&y) {
                    fill
                } else {
                    [255; 4]
                }
            })
        };
        let template = cut(
            &button([0, 0, 200, 0]),
            Rect {
                x: 90,
                y: 40,
                width: 60,
                height: 40,
            },
        );
        assert_eq!(
            template.find(&button([255; 4])),
            Sighting {
                area: None,
                score: 0.0
            }
        );
        assert_eq!(
            [button([0, 200, 0, 0]), button([128, 128, 228, 0])]
                .map(|other| template.find(&other).area),
            [None; 2]
        );
        assert!(template.find(&button([6, 4, 195, 0])).area.is_some());
        assert_eq!(
            template
                .find(&drawn(
                    Size {
                        width: 9,
                        height: 9
                    },
                    speck
                ))
                .area,
            None
        );
        assert!(
            Template::new(button([255; 4]), None).is_err()
                && Template::from_base64("no picture", None).is_err()
        );
    }

    #[test]
    fn a_cut_of_a_dense_screens_screenshot_is_found_in_full_size_pixels() {
        let screen = drawn(
            Size {
                width: 1280,
                height: 720,
            },
            |x, y| speck(x / 4, y / 4),
        )
        .with_logical_size(SCREEN)
        .unwrap();
        let shot = Frame::from_bgrx(
            SCREEN,
            SCREEN,
            picture::resize(&screen, SCREEN).unwrap().into_owned(),
        )
        .unwrap();
        let found = cut(
            &shot,
            Rect {
                x: 31,
                y: 45,
                width: 40,
                height: 30,
            },
        )
        .find(&screen);
        assert_eq!(
            found.area,
            Some(Rect {
                x: 62,
                y: 90,
                width: 80,
                height: 60
            })
        );
    }
}

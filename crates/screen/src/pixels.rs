//! Compares frames, and draws on copies of them.

use tapfleet_protocol::{Rect, Size};

use crate::Frame;

const THUMBNAIL_EDGE: usize = 32;
/// Of 255. Less is noise.
const NOTICEABLE: u64 = 8;
const GREY: [u8; 4] = [128, 128, 128, 0];
const RED: [u8; 4] = [0, 0, 255, 0];

#[doc(hidden)]
impl Frame {
    /// A white frame with a red box, to try a vision model on.
    pub fn with_red_box(size: Size, area: Rect) -> Result<Self, crate::BadFrame> {
        Ok(Self::from_bgrx(size, size, vec![255; Self::byte_length(size)?])?.painted(&[area], RED))
    }

    /// Nothing if the area is empty, or not all on the frame.
    pub fn cut(&self, area: Rect) -> Option<Self> {
        area.intersection(self.size().into())
            .filter(|inside| *inside == area && !self.is_refused())?;
        self.cropped(area)
    }

    pub(crate) fn masked(&self, areas: &[Rect]) -> Self {
        self.painted(areas, GREY)
    }

    pub fn outlined(&self, area: Rect) -> Self {
        let outer = Rect {
            x: area.x - 4,
            y: area.y - 4,
            width: area.width + 8,
            height: area.height + 8,
        };
        let (across, along) = (Rect { height: 4, ..outer }, Rect { width: 4, ..outer });
        self.painted(
            &[
                across,
                along,
                Rect {
                    y: area.bottom(),
                    ..across
                },
                Rect {
                    x: area.right(),
                    ..along
                },
            ],
            RED,
        )
    }

    /// The smallest rectangle that holds every difference inside `area`.
    pub fn difference(&self, other: &Frame, area: Rect) -> Option<Rect> {
        if self.size() != other.size() || self.is_refused() || other.is_refused() {
            return Some(area);
        }
        let area = area.intersection(self.size().into())?;
        let mut found: Option<(usize, i32, usize, i32)> = None;
        for y in area.y..area.bottom() {
            let (own, theirs) = (self.row(area, y), other.row(area, y));
            let mut pairs = own.iter().zip(theirs).map(|(a, b)| a[..3] != b[..3]);
            if own != theirs
                && let (Some(first), Some(last)) = (
                    pairs.clone().position(|differs| differs),
                    pairs.rposition(|differs| differs),
                )
            {
                found = Some(found.map_or((first, y, last, y), |(left, top, right, _)| {
                    (left.min(first), top, right.max(last), y)
                }));
            }
        }
        found.map(|(left, top, right, bottom)| Rect {
            x: area.x + left as i32,
            y: top,
            width: (right - left + 1) as u32,
            height: bottom.abs_diff(top) + 1,
        })
    }

    /// The share of the cells of two grey thumbnails that differ.
    pub(crate) fn thumbnail_difference(&self, other: &Frame) -> f64 {
        let differing = self
            .thumbnail()
            .into_iter()
            .zip(other.thumbnail())
            .filter(|(own, theirs)| own.abs_diff(*theirs) > NOTICEABLE);
        differing.count() as f64 / (THUMBNAIL_EDGE * THUMBNAIL_EDGE) as f64
    }

    fn thumbnail(&self) -> Vec<u64> {
        let (width, height) = (self.size().width as usize, self.size().height as usize);
        let mut cells = vec![(0_u64, 0_u64); THUMBNAIL_EDGE * THUMBNAIL_EDGE];
        for (y, row) in self.pixels().as_chunks::<4>().0.chunks(width).enumerate() {
            let line = &mut cells[y * THUMBNAIL_EDGE / height * THUMBNAIL_EDGE..][..THUMBNAIL_EDGE];
            for (column, (sum, count)) in line.iter_mut().enumerate() {
                let run =
                    &row[column * width / THUMBNAIL_EDGE..(column + 1) * width / THUMBNAIL_EDGE];
                *sum += run
                    .iter()
                    .map(|&[blue, green, red, _]| {
                        u64::from(blue) + u64::from(green) + u64::from(red)
                    })
                    .sum::<u64>();
                *count += 3 * run.len() as u64;
            }
        }
        cells
            .into_iter()
            .map(|(sum, count)| sum / count.max(1))
            .collect()
    }

    fn row(&self, area: Rect, y: i32) -> &[[u8; 4]] {
        &self.pixels().as_chunks().0[y as usize * self.size().width as usize + area.x as usize..]
            [..area.width as usize]
    }

    fn painted(&self, areas: &[Rect], colour: [u8; 4]) -> Self {
        let (mut copy, size) = (self.clone(), self.size());
        for area in areas.iter().filter_map(|area| {
            area.intersection(size.into())
                .filter(|_| !self.is_refused())
        }) {
            for y in area.y..area.bottom() {
                copy.pixels_mut()[y as usize * size.width as usize + area.x as usize..]
                    [..area.width as usize]
                    .fill(colour);
            }
        }
        copy
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_has_a_place_and_a_share() {
        let (size, area) = (
            Size {
                width: 320,
                height: 320,
            },
            Rect {
                x: 10,
                y: 20,
                width: 160,
                height: 80,
            },
        );
        let (blank, boxed) = (
            Frame::with_red_box(size, Rect::default()).unwrap(),
            Frame::with_red_box(size, area).unwrap(),
        );
        assert_eq!(boxed.difference(&blank, size.into()), Some(area));
        assert_eq!(boxed.difference(&blank, Rect { x: 170, ..area }), None);
        assert_eq!(boxed.thumbnail_difference(&blank), 0.125);
    }
}

//! Full-size pictures that a script keeps or compares, and several as one animation.

use std::time::Duration;

use tapfleet_protocol::{ImageFormat, Rect, Size};

use crate::{Encoding, Frame, Picture, PictureError, picture};

/// Two colours are alike within a tenth of the distance between black and white, as in Maestro.
const MOST_SQUARED_DISTANCE: u32 = 3 * 255 * 255 / 100;
const ANIMATION_EDGE: u32 = 800;

/// How two frames of one size differ.
pub struct Likeness {
    pub percent: f64,
    /// The first frame, pale, with each pixel that differs in red.
    pub marked: Frame,
}

#[doc(hidden)]
impl Frame {
    pub fn to_png(&self) -> Result<Vec<u8>, PictureError> {
        let whole = self.clone().with_logical_size(self.size());
        let encoding = Encoding {
            format: ImageFormat::Png,
            max_long_edge: u32::MAX,
            ..Encoding::default()
        };
        Picture::encode(&whole.map_err(picture::codec)?, encoding).map(|it| it.bytes)
    }

    /// Nothing if no part of the area is on the screen.
    pub fn cropped(&self, area: Rect) -> Option<Self> {
        let area = area.intersection(self.size().into())?;
        let rows = self.pixels().chunks_exact(4 * self.size().width as usize);
        let rows = rows.skip(area.y as usize).take(area.height as usize);
        let columns = 4 * area.x as usize..4 * area.right() as usize;
        let pixels = rows
            .flat_map(|row| &row[columns.clone()])
            .copied()
            .collect();
        let size = Size {
            width: area.width,
            height: area.height,
        };
        Self::from_bgrx(size, size, pixels).ok()
    }

    /// Nothing if their sizes differ.
    pub fn likeness(&self, other: &Frame) -> Option<Likeness> {
        if self.size() != other.size() || self.is_refused() || other.is_refused() {
            return None;
        }
        let (mut marked, mut alike) = (self.clone(), 0_u32);
        let others = other.pixels().as_chunks::<4>().0;
        for (own, other) in marked.pixels_mut().iter_mut().zip(others) {
            let squared = |channel: usize| u32::from(own[channel].abs_diff(other[channel])).pow(2);
            let is_alike = (0..3).map(squared).sum::<u32>() <= MOST_SQUARED_DISTANCE;
            alike += u32::from(is_alike);
            *own = if is_alike {
                own.map(|it| it / 4 + 191)
            } else {
                [0, 0, 255, 0]
            };
        }
        Some(Likeness {
            percent: 100.0 * f64::from(alike) / others.len() as f64,
            marked,
        })
    }
}

/// Screens in the order in which they were seen, kept small.
#[derive(Default)]
pub struct Animation {
    size: Size,
    /// Each as a JPEG, with when it was first seen.
    frames: Vec<(Vec<u8>, Duration)>,
}

impl Animation {
    pub fn frames(&self) -> usize {
        self.frames.len()
    }

    /// The first frame gives the size of all.
    pub fn add(&mut self, frame: &Frame, at: Duration) -> Result<(), PictureError> {
        let encoding = Encoding {
            max_long_edge: ANIMATION_EDGE,
            ..Encoding::default()
        };
        let picture = Picture::encode(frame, encoding)?;
        if self.frames.is_empty() {
            self.size = picture.sizes.image;
        }
        if self
            .frames
            .last()
            .is_none_or(|(last, _)| *last != picture.bytes)
        {
            self.frames.push((picture.bytes, at));
        }
        Ok(())
    }

    /// As an animated PNG, which browsers play.
    pub fn to_png(&self) -> Result<Vec<u8>, PictureError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size.width, self.size.height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder
            .set_animated(self.frames.len() as u32, 0)
            .map_err(picture::codec)?;
        let mut writer = encoder.write_header().map_err(picture::codec)?;

        for (index, (jpeg, at)) in self.frames.iter().enumerate() {
            let next = self.frames.get(index + 1);
            let shown = next.map_or(Duration::from_secs(2), |(_, next)| next.saturating_sub(*at));
            let frame = Frame::decode(jpeg).map_err(picture::codec)?;
            let rgb = picture::to_rgb(&picture::resize(&frame, self.size)?);
            writer
                .set_frame_delay(shown.as_millis().try_into().unwrap_or(u16::MAX), 1_000)
                .and_then(|()| writer.write_image_data(&rgb))
                .map_err(picture::codec)?;
        }
        writer.finish().map_err(picture::codec)?;
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(greys: [u8; 4]) -> Frame {
        let size = Size {
            width: 2,
            height: 2,
        };
        Frame::from_bgrx(size, size, greys.map(|grey| [grey; 4]).concat()).unwrap()
    }

    #[test]
    fn a_slight_shade_is_alike_and_another_size_is_no_answer() {
        let likeness = frame([0; 4]).likeness(&frame([0, 25, 26, 0])).unwrap();
        assert_eq!(likeness.percent, 75.0);
        assert_eq!(likeness.marked.pixels()[8..11], [0, 0, 255]);
        let corner = tapfleet_protocol::Rect::from(Size {
            width: 1,
            height: 2,
        });
        assert!(
            frame([0; 4])
                .likeness(&frame([0; 4]).cut(corner).unwrap())
                .is_none()
        );
    }

    #[test]
    fn an_animation_has_each_screen_once() {
        let mut animation = Animation::default();
        for (second, grey) in [0, 0, 255].into_iter().enumerate() {
            animation
                .add(&frame([grey; 4]), Duration::from_secs(second as u64))
                .unwrap();
        }
        let file = std::io::Cursor::new(animation.to_png().unwrap());
        let reader = png::Decoder::new(file).read_info().unwrap();
        assert_eq!(reader.info().animation_control.unwrap().num_frames, 2);
    }
}

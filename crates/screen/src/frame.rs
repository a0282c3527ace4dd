//! The pixels of one capture.

use std::{fmt, io::Cursor};

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use libjpeg_turbo_rs::PixelFormat;
use tapfleet_protocol::Size;

const MAX_PIXELS: u64 = 64_000_000;

/// An upright, full-size capture: rows of blue, green, red and one byte that means nothing, not even alpha.
#[derive(Clone)]
pub struct Frame {
    size: Size,
    logical: Size,
    pixels: Vec<u8>,
    /// It has been through JPEG, so its colours are only near the screen's.
    pub(crate) is_lossy: bool,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BadFrame {
    #[error("the capture is {0}, which is empty or over the limit of 64 megapixels")]
    Size(Size),
    #[error("the capture has {bytes} bytes, which does not fit its size of {size}")]
    Length { size: Size, bytes: usize },
    #[error("the capture is not a picture: {0}")]
    Undecodable(String),
}

impl Frame {
    /// `logical` is the size in the units that the platform lays its screen out in.
    pub fn from_bgrx(size: Size, logical: Size, pixels: Vec<u8>) -> Result<Self, BadFrame> {
        Self::byte_length(logical)?;
        if Self::byte_length(size)? != pixels.len() {
            return Err(BadFrame::Length {
                size,
                bytes: pixels.len(),
            });
        }
        Ok(Self {
            size,
            logical,
            pixels,
            is_lossy: false,
        })
    }

    /// Stands for a screen that the device refuses to capture. It has a size and no pixels, so no picture is made of it.
    pub fn refused(size: Size) -> Result<Self, BadFrame> {
        Self::byte_length(size).map(|_| Self {
            size,
            logical: size,
            pixels: Vec::new(),
            is_lossy: false,
        })
    }

    pub fn is_refused(&self) -> bool {
        self.pixels.is_empty()
    }

    /// Reads a PNG or a JPEG, whose logical size is its own until [`Frame::with_logical_size`].
    pub fn decode(bytes: &[u8]) -> Result<Self, BadFrame> {
        let (decoder, size) = read_header(bytes)?;
        if image::guess_format(bytes).is_ok_and(|format| format == ImageFormat::Jpeg) {
            let decoded =
                libjpeg_turbo_rs::decompress_to(bytes, PixelFormat::Bgra).map_err(undecodable)?;
            let frame = Self::from_bgrx(size, size, decoded.data)?;
            return Ok(Self {
                is_lossy: true,
                ..frame
            });
        }

        let mut pixels = vec![0; Self::byte_length(size)?];
        let targets = pixels.as_chunks_mut::<4>().0.iter_mut();
        match DynamicImage::from_decoder(decoder).map_err(undecodable)? {
            DynamicImage::ImageRgba8(rgba) => targets
                .zip(rgba.as_chunks().0)
                .for_each(|(to, &[r, g, b, _])| *to = [b, g, r, 0]),
            other => targets
                .zip(other.into_rgb8().as_chunks().0)
                .for_each(|(to, &[r, g, b])| *to = [b, g, r, 0]),
        }
        Self::from_bgrx(size, size, pixels)
    }

    pub fn with_logical_size(self, logical: Size) -> Result<Self, BadFrame> {
        Self::byte_length(logical).map(|_| Self { logical, ..self })
    }

    /// How many bytes a frame of this size has. Ask before allocating them.
    pub fn byte_length(size: Size) -> Result<usize, BadFrame> {
        let count = u64::from(size.width) * u64::from(size.height);
        if (1..=MAX_PIXELS).contains(&count) {
            Ok(count as usize * 4)
        } else {
            Err(BadFrame::Size(size))
        }
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn logical_size(&self) -> Size {
        self.logical
    }

    #[doc(hidden)]
    pub fn pixels(&self) -> &[u8] {
        &self.pixels
    }

    pub(crate) fn pixels_mut(&mut self) -> &mut [[u8; 4]] {
        self.pixels.as_chunks_mut().0
    }

    /// Whether it is refused, or black but for its top and bottom, where a phone draws its bars over a secure screen.
    #[doc(hidden)]
    pub fn is_black(&self) -> bool {
        let (pixels, bar) = (self.pixels.as_chunks::<4>().0, self.pixels.len() / 4 / 12);
        pixels[bar..pixels.len() - bar]
            .iter()
            .all(|pixel| pixel[..3] == [0; 3])
    }

    /// Whether the two show exactly the same.
    #[doc(hidden)]
    pub fn same_as(&self, other: &Frame) -> bool {
        let same_colour = |(a, b): (&[u8; 4], &[u8; 4])| a[..3] == b[..3];
        // Comparing whole blocks first keeps the usual case, no change, at the speed of memcmp.
        let same_block = |(a, b): (&[u8], &[u8])| {
            a == b || a.as_chunks().0.iter().zip(b.as_chunks().0).all(same_colour)
        };
        (self.size, self.is_refused()) == (other.size, other.is_refused())
            && self
                .pixels
                .chunks(4096)
                .zip(other.pixels.chunks(4096))
                .all(same_block)
    }
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Frame({})", self.size)
    }
}

fn undecodable(error: impl ToString) -> BadFrame {
    BadFrame::Undecodable(error.to_string())
}

/// Refuses a picture that is too large, without decoding it.
pub(crate) fn read_header(bytes: &[u8]) -> Result<(impl ImageDecoder, Size), BadFrame> {
    let decoder = image::guess_format(bytes)
        .and_then(|it| ImageReader::with_format(Cursor::new(bytes), it).into_decoder());
    let decoder = decoder.map_err(undecodable)?;
    let size = Size {
        width: decoder.dimensions().0,
        height: decoder.dimensions().1,
    };
    Frame::byte_length(size).map(|_| (decoder, size))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAIR: Size = Size {
        width: 2,
        height: 1,
    };

    #[test]
    fn only_colour_counts_as_a_change() {
        let frame = |pixels: [u8; 8]| Frame::from_bgrx(PAIR, PAIR, pixels.to_vec()).unwrap();
        assert!(frame([1, 2, 3, 0, 4, 5, 6, 0]).same_as(&frame([1, 2, 3, 9, 4, 5, 6, 9])));
        assert!(!frame([1, 2, 3, 0, 4, 5, 6, 0]).same_as(&frame([1, 2, 3, 0, 4, 5, 7, 0])));
    }

    #[test]
    fn impossible_captures_are_errors() {
        assert!(matches!(
            Frame::from_bgrx(PAIR, PAIR, vec![0; 7]),
            Err(BadFrame::Length { .. })
        ));
        assert!(Frame::from_bgrx(Size::default(), PAIR, vec![]).is_err());
        assert!(Frame::decode(b"\x89PNG\r\n\x1a\ncut off").is_err());
        assert!(
            Frame::byte_length(Size {
                width: 8001,
                height: 8000
            })
            .is_err()
        );
    }
}

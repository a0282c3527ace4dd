//! ZRLE, the encoding that nearly every server has: tiles of palettes and runs, in one zlib stream.

use anyhow::{Context, ensure};
use flate2::{Decompress, FlushDecompress};
use tapfleet_protocol::Size;

const TILE: usize = 64;
/// A tile's kind and its palette.
const TILE_HEAD_BYTES: usize = 1 + 127 * 3;

type Pixel = [u8; 4];

/// The stream goes on from one area to the next, for as long as the connection does.
pub struct Decoder(Decompress);

impl Default for Decoder {
    fn default() -> Self {
        Self(Decompress::new(true))
    }
}

/// What an area of this size can take, packed or not.
pub fn most_bytes(size: Size) -> usize {
    let (width, height) = (size.width as usize, size.height as usize);
    let tiles = width.div_ceil(TILE) * height.div_ceil(TILE);
    5 * width * height + (tiles + 1) * TILE_HEAD_BYTES
}

impl Decoder {
    pub fn decode(&mut self, mut packed: &[u8], size: Size) -> anyhow::Result<Vec<u8>> {
        let mut data = Vec::with_capacity(most_bytes(size));
        while !packed.is_empty() {
            let before = self.0.total_in();
            self.0
                .decompress_vec(packed, &mut data, FlushDecompress::Sync)?;
            let taken = (self.0.total_in() - before) as usize;
            ensure!(taken > 0, "it unpacks to more than its area holds");
            packed = &packed[taken..];
        }
        pixels_of(&data, size).context("a tile is cut short or malformed")
    }
}

fn pixels_of(data: &[u8], size: Size) -> Option<Vec<u8>> {
    let (width, height) = (size.width as usize, size.height as usize);
    let (mut data, mut pixels) = (Data(data), vec![[0; 4]; width * height]);
    for top in (0..height).step_by(TILE) {
        for left in (0..width).step_by(TILE) {
            let across = TILE.min(width - left);
            let tile = data.tile(across, TILE.min(height - top))?;
            for (row, y) in tile.chunks_exact(across).zip(top..) {
                pixels[y * width + left..][..across].copy_from_slice(row);
            }
        }
    }
    Some(pixels.into_flattened())
}

struct Data<'a>(&'a [u8]);

impl Data<'_> {
    fn tile(&mut self, width: usize, height: usize) -> Option<Vec<Pixel>> {
        let (kind, count) = (self.byte()?, width * height);
        let palette = self.pixels((kind & 127).into())?;
        match kind {
            0 => self.pixels(count),
            1 => Some(vec![palette[0]; count]),
            2..=16 => self.packed(&palette, width, height),
            128 | 130.. => self.runs(&palette, count),
            _ => None,
        }
    }

    /// Each row is whole bytes of indexes, the leftmost in the highest bits.
    fn packed(&mut self, palette: &[Pixel], width: usize, height: usize) -> Option<Vec<Pixel>> {
        let bits = match palette.len() {
            2 => 1,
            3 | 4 => 2,
            _ => 4,
        };
        let mut tile = Vec::with_capacity(width * height);
        for _ in 0..height {
            let row = self.0.split_off(..(width * bits).div_ceil(8))?;
            for start in (0..width * bits).step_by(bits) {
                let index = (row[start / 8] << (start % 8)) >> (8 - bits);
                tile.push(*palette.get(usize::from(index))?);
            }
        }
        Some(tile)
    }

    fn runs(&mut self, palette: &[Pixel], count: usize) -> Option<Vec<Pixel>> {
        let mut tile = Vec::with_capacity(count);
        while tile.len() < count {
            let (pixel, length) = if palette.is_empty() {
                (self.pixel()?, self.run_length()?)
            } else {
                let index = self.byte()?;
                let length = if index > 127 { self.run_length()? } else { 1 };
                (*palette.get(usize::from(index & 127))?, length)
            };
            tile.resize(
                Some(tile.len() + length).filter(|end| *end <= count)?,
                pixel,
            );
        }
        Some(tile)
    }

    fn run_length(&mut self) -> Option<usize> {
        let mut length = 1;
        loop {
            let part = self.byte()?;
            length += usize::from(part);
            if part < 255 {
                return Some(length);
            }
        }
    }

    fn pixels(&mut self, count: usize) -> Option<Vec<Pixel>> {
        (0..count).map(|_| self.pixel()).collect()
    }

    fn pixel(&mut self) -> Option<Pixel> {
        let (&[blue, green, red], rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some([blue, green, red, 0])
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::{Compression, write::ZlibEncoder};
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    const SIZE: Size = Size {
        width: 3,
        height: 2,
    };

    #[test]
    fn each_kind_of_tile_is_decoded_or_refused() {
        for (data, shades) in [
            (
                &[0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5, 6, 6, 6][..],
                Some([1, 2, 3, 4, 5, 6]),
            ),
            (&[1, 7, 7, 7], Some([7; 6])),
            (
                &[2, 1, 1, 1, 2, 2, 2, 0b1010_0000, 0b0110_0000],
                Some([2, 1, 2, 1, 2, 2]),
            ),
            (
                &[3, 1, 1, 1, 2, 2, 2, 3, 3, 3, 0b1001_0000, 0],
                Some([3, 2, 1, 1, 1, 1]),
            ),
            (&[128, 1, 1, 1, 3, 2, 2, 2, 1], Some([1, 1, 1, 1, 2, 2])),
            (
                &[130, 1, 1, 1, 2, 2, 2, 1, 128, 4],
                Some([2, 1, 1, 1, 1, 1]),
            ),
            (&[3, 1, 1, 1, 2, 2, 2, 3, 3, 3, 0b1100_0000, 0], None),
            (&[128, 1, 1, 1, 6], None),
            (&[1, 7, 7], None),
        ] {
            let pixels = shades.map(|shades| shades.map(|it| [it, it, it, 0]).concat());
            assert_eq!(pixels_of(data, SIZE), pixels, "{data:?}");
        }
    }

    #[test]
    fn what_unpacks_to_too_much_is_refused() {
        let mut zlib = ZlibEncoder::new(Vec::new(), Compression::fast());
        zlib.write_all(&vec![1; 1_000_000]).unwrap();
        let error = Decoder::default()
            .decode(&zlib.finish().unwrap(), SIZE)
            .unwrap_err();
        assert_eq!(error.to_string(), "it unpacks to more than its area holds");
    }

    #[test]
    fn any_bytes_give_all_of_the_area_or_nothing() {
        let mut random = StdRng::seed_from_u64(1);
        let decoded = (0..5_000).filter_map(|_| pixels_of(&random.random::<[u8; 32]>(), SIZE));
        let lengths: Vec<usize> = decoded.map(|pixels| pixels.len()).collect();
        assert!(!lengths.is_empty() && lengths.iter().all(|length| *length == 24));
    }
}

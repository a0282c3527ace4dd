//! Our copy of the server's screen.

use anyhow::ensure;
use tapfleet_protocol::{Point, Rect, Size};
use tapfleet_screen::{BadFrame, Frame};

pub struct Framebuffer {
    size: Size,
    pixels: Vec<u8>,
    /// How many pixels are yet to come since the screen got its size.
    missing: u64,
    /// How often the top left pixel has come.
    pub corner_updates: u64,
    pub machine: Machine,
}

/// What a server has given away of what it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    Unknown,
    /// Its input goes to an emulated keyboard and mouse.
    Virtual {
        has_tablet: bool,
    },
}

impl Framebuffer {
    pub fn new(size: Size) -> anyhow::Result<Self> {
        let too_large = |_| {
            anyhow::anyhow!(
                "its screen is {size}, which is empty or over 64 megapixels: give it another size"
            )
        };
        Ok(Self {
            size,
            pixels: vec![0; Frame::byte_length(size).map_err(too_large)?],
            missing: Rect::from(size).area(),
            corner_updates: 0,
            machine: Machine::Unknown,
        })
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn is_whole(&self) -> bool {
        self.missing == 0
    }

    pub fn frame(&self) -> Result<Frame, BadFrame> {
        Frame::from_bgrx(self.size, self.size, self.pixels.clone())
    }

    pub fn resize(&mut self, size: Size) -> anyhow::Result<()> {
        // Some servers announce the size that they have already.
        if size != self.size {
            *self = Self {
                corner_updates: self.corner_updates,
                machine: self.machine,
                ..Self::new(size)?
            };
        }
        Ok(())
    }

    /// Ask before making room for an area's pixels.
    pub fn check(&self, area: Rect) -> anyhow::Result<()> {
        let screen = Rect::from(self.size);
        ensure!(
            area.right() <= screen.right() && area.bottom() <= screen.bottom(),
            "it sent an area of {} that does not fit its screen of {}",
            area.size(),
            self.size
        );
        Ok(())
    }

    /// `area` has passed [`Self::check`], and `pixels` are its rows.
    pub fn draw(&mut self, area: Rect, pixels: &[u8]) {
        if area.area() == 0 {
            return;
        }
        for (row, new) in self
            .rows(area)
            .zip(pixels.chunks_exact(4 * area.width as usize))
        {
            self.pixels[row].copy_from_slice(new);
        }
        self.missing = self.missing.saturating_sub(area.area());
        self.corner_updates += u64::from((area.x, area.y) == (0, 0));
    }

    pub fn copy(&mut self, Point { x, y }: Point, to: Rect) -> anyhow::Result<()> {
        let from = Rect { x, y, ..to };
        self.check(from)?;
        let rows: Vec<&[u8]> = self.rows(from).map(|row| &self.pixels[row]).collect();
        self.draw(to, &rows.concat());
        Ok(())
    }

    fn rows(&self, area: Rect) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let stride = 4 * self.size.width as usize;
        (area.y..area.bottom()).map(move |y| {
            let start = y as usize * stride + 4 * area.x as usize;
            start..start + 4 * area.width as usize
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(x: i32, width: u32) -> Rect {
        Rect {
            x,
            y: 0,
            width,
            height: 1,
        }
    }

    #[test]
    fn a_screen_is_whole_once_all_of_it_has_come_and_a_copy_may_overlap_its_source() {
        let mut screen = Framebuffer::new(row(0, 3).size()).unwrap();
        screen.draw(row(0, 2), &[[1; 4], [2; 4]].concat());
        assert!(!screen.is_whole());
        screen.copy(Point::default(), row(1, 2)).unwrap();
        assert!(screen.is_whole());
        assert_eq!(
            screen.frame().unwrap().pixels(),
            [[1; 4], [1; 4], [2; 4]].concat()
        );

        assert!(screen.check(row(2, 2)).is_err());
        assert!(screen.copy(Point { x: 2, y: 0 }, row(0, 2)).is_err());
        screen.resize(row(0, 3).size()).unwrap();
        assert!(screen.is_whole());
        screen.resize(row(0, 4).size()).unwrap();
        assert!(!screen.is_whole());
    }
}

//! A line of text as a picture of its own: black on white, whatever its colours were.

use image::{
    GrayImage, Luma,
    imageops::{self, FilterType},
};
use tapfleet_protocol::Rect;

use crate::{
    edges::{Colour, Edges},
    lines::Line,
};

const WHITE: Luma<u8> = Luma([255]);
const MARGIN: u32 = 12;
/// Tesseract refuses a wider page.
const WIDEST: f32 = 30_000.0;
/// The word that a short label is put after. Tesseract reads lines, and makes "a" of a lone 7.
pub const LEAD: &str = "THE";
/// Its letters, each as strokes on a grid of 16 by 24: left, top, width and height.
const LEAD_STROKES: [&[[u32; 4]]; 3] = [
    &[[0, 0, 16, 3], [6, 0, 3, 24]],
    &[[0, 0, 3, 24], [13, 0, 3, 24], [0, 10, 16, 3]],
    &[[0, 0, 3, 24], [0, 0, 14, 3], [0, 10, 14, 3], [0, 21, 14, 3]],
];

/// With one pixel around the line's bounds.
pub struct Ink {
    pub picture: GrayImage,
    ascent: u32,
}

pub struct Page {
    pub picture: GrayImage,
    /// Where the ink begins, and how many times it is enlarged.
    pub left: u32,
    pub scale: f32,
    pub has_lead: bool,
    /// It has room for one character only.
    pub is_narrow: bool,
}

impl Ink {
    pub fn of(edges: &Edges<'_>, line: &Line) -> Self {
        let Rect {
            x,
            y,
            width,
            height,
        } = line.bounds;
        let mut picture = GrayImage::from_fn(width + 2, height + 2, |across, down| {
            let (x, y) = (x - 1 + across as i32, y - 1 + down as i32);
            let shade = strength(edges.colour(x, y), line.background);
            Luma([if edges.is_ruled(x, y) { 0 } else { shade }])
        });
        let strongest = u32::from(picture.iter().copied().max().unwrap_or_default().max(1));
        for shade in picture.iter_mut() {
            *shade = 255 - (u32::from(*shade) * 255 / strongest) as u8;
        }
        Self {
            picture,
            ascent: line.ascent,
        }
    }

    /// A dash, an equals sign or a dot. OCR cannot tell their size without letters beside them, and their shape can.
    pub fn sign(&self) -> Option<&'static str> {
        let (width, height) = (self.picture.width() - 2, self.picture.height() - 2);
        let share = |y: u32| {
            let row = (1..=width).map(|x| u32::from(255 - self.picture[(x, y)][0]));
            row.sum::<u32>() * 100 / (255 * width)
        };
        // Its outer rows may be faint.
        let rows: Vec<bool> = (1..=height).map(|y| share(y) >= 45).collect();
        let bars = rows.chunk_by(|a, b| a == b).filter(|it| it[0]).count();
        let is_bare = (1..=height).any(|y| share(y) < 20);
        match bars {
            1 if width >= height * 2 && width <= height * 12 && self.is_solid() => Some("-"),
            1 if width.max(height) <= 4 => Some("."),
            2 if width > height && is_bare && self.is_solid() => Some("="),
            _ => None,
        }
    }

    /// Whether each row is about as dark at its middle as near its ends.
    fn is_solid(&self) -> bool {
        let width = self.picture.width();
        let inner = |y: u32| (2..width - 2).map(move |x| self.picture[(x, y)][0]);
        (0..self.picture.height()).all(|y| {
            let spread = inner(y).max().zip(inner(y).min());
            spread.is_none_or(|(most, least)| most - least < 100)
        })
    }

    /// With capitals of `size` pixels.
    pub fn page(&self, size: u32) -> Page {
        let (width, height) = self.picture.dimensions();
        let has_lead = width <= height * 5 / 2;
        // A sign such as * is smaller than the capitals of its font.
        let scale = (size as f32 / self.ascent.max(if has_lead { 11 } else { 8 }) as f32)
            .min(WIDEST / width as f32);
        let scaled = |length: u32| ((length as f32 * scale).round() as u32).max(1);
        let ink = imageops::resize(
            &self.picture,
            scaled(width),
            scaled(height),
            FilterType::CatmullRom,
        );

        let left = MARGIN + if has_lead { size * 3 } else { 0 };
        let tall = ink.height().max(size) + 2 * MARGIN;
        let mut picture = GrayImage::from_pixel(left + ink.width() + MARGIN, tall, WHITE);
        let top = (tall - ink.height()) / 2;
        imageops::replace(&mut picture, &ink, left.into(), top.into());
        if has_lead {
            let is_whole = self.ascent + 2 < height;
            let own_top = if is_whole {
                top + scaled(1)
            } else {
                (tall - size) / 2
            };
            write_lead(&mut picture, own_top, size);
        }
        Page {
            picture,
            left,
            scale,
            has_lead,
            is_narrow: width * 10 <= height * 11,
        }
    }
}

fn strength(colour: Colour, background: Colour) -> u8 {
    let of = |channel: usize| u32::from(colour[channel].abs_diff(background[channel]));
    ((of(0) * 2 + of(1) * 5 + of(2) * 3) / 10) as u8
}

fn write_lead(page: &mut GrayImage, top: u32, size: u32) {
    let scaled = |length: u32| (length * size + 12) / 24;
    for (strokes, letter) in LEAD_STROKES.into_iter().zip(0..) {
        for &[x, y, width, height] in strokes {
            let stroke = GrayImage::new(scaled(width), scaled(height));
            let left = MARGIN + scaled(letter * 20 + x);
            imageops::replace(page, &stroke, left.into(), (top + scaled(y)).into());
        }
    }
}

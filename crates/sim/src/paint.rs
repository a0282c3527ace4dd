//! Draws a window to pixels.

use std::convert::Infallible;

use embedded_graphics::{
    mono_font::{MonoTextStyle, iso_8859_1::FONT_8X13},
    pixelcolor::BinaryColor,
    prelude::{DrawTarget, Drawable, OriginDimensions, Pixel, Point, Size},
    text::{Baseline, Text},
};
use image::{
    ExtendedColorType, ImageEncoder,
    codecs::png::{CompressionType, FilterType, PngEncoder},
};

use crate::page::{Area, Kind, STATUS_BAR, Widget};

type Colour = [u8; 3];

const PAPER: Colour = [250, 250, 250];
const INK: Colour = [30, 30, 36];
const FAINT: Colour = [150, 150, 160];
const SHADE: Colour = [230, 232, 238];
const ACCENT: Colour = [32, 96, 200];
const SHAPE: Colour = [220, 60, 50];

struct Canvas {
    pixels: Vec<u8>,
    size: (u32, u32),
    /// Pixels for each layout unit.
    scale: f64,
    clip: Area,
    ink: Colour,
}

/// The window as a PNG of `size` pixels, or a black one if there is no window to show.
pub fn png(window: Option<&Widget>, size: (u32, u32)) -> Vec<u8> {
    let mut pixels = vec![0; size.0 as usize * size.1 as usize * 3];
    if let Some(window) = window {
        let scale = f64::from(size.0) / window.area.width;
        let mut canvas = Canvas {
            pixels,
            size,
            scale,
            clip: window.area,
            ink: INK,
        };
        canvas.draw(window);
        let status_bar = Area {
            height: STATUS_BAR,
            ..window.area
        };
        canvas.fill(status_bar, INK);
        canvas.write("Simulated phone", status_bar, PAPER, true);
        pixels = canvas.pixels;
    }
    let mut png = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut png, CompressionType::Fast, FilterType::Up);
    encoder
        .write_image(&pixels, size.0, size.1, ExtendedColorType::Rgb8)
        .map_or(Vec::new(), |()| png)
}

impl Canvas {
    fn draw(&mut self, widget: &Widget) {
        let (area, outer_clip) = (widget.area, self.clip);
        match widget.kind {
            Kind::Window | Kind::Canvas => self.fill(area, PAPER),
            Kind::List => self.clip = area,
            Kind::Text => self.write(&widget.text, area, INK, false),
            Kind::Row => self.fill(area, SHADE),
            Kind::TabBar | Kind::Sheet | Kind::Keyboard => self.fill(area, FAINT),
            Kind::Key => self.write(&widget.text, area, INK, true),
            Kind::Title | Kind::Button | Kind::Floating => self.label(widget, ACCENT),
            Kind::Drawing => self.label(widget, SHAPE),
            Kind::Icon => {
                self.fill(
                    Area {
                        height: 56.0,
                        ..area
                    }
                    .inset((area.width - 52.0) / 2.0, 2.0),
                    ACCENT,
                );
                self.write(
                    &widget.text,
                    Area {
                        y: area.y + 58.0,
                        height: 20.0,
                        ..area
                    },
                    INK,
                    true,
                );
            }
            Kind::Picker => self.label(widget, SHAPE),
            Kind::Slider(value) => {
                let track = area.inset(0.0, 18.0);
                self.fill(track, FAINT);
                self.fill(
                    Area {
                        width: track.width * f64::from(value) / 100.0,
                        ..track
                    },
                    ACCENT,
                );
            }
            Kind::Switch(on) => {
                let track = Area {
                    x: area.x + area.width - 52.0,
                    width: 48.0,
                    ..area
                }
                .inset(0.0, 10.0);
                self.write(&widget.text, area, INK, false);
                self.fill(track, if on { ACCENT } else { FAINT });
                self.fill(
                    Area {
                        x: track.x + if on { 24.0 } else { 0.0 },
                        width: 24.0,
                        ..track
                    }
                    .inset(3.0, 3.0),
                    PAPER,
                );
            }
            Kind::Field | Kind::Password => {
                self.fill(area, if widget.focused { ACCENT } else { FAINT });
                self.fill(area.inset(2.0, 2.0), PAPER);
                match widget.shown_value().replace('•', "*").as_str() {
                    "" => self.write(&widget.text, area, FAINT, false),
                    value => self.write(value, area, INK, false),
                }
            }
        }
        widget.children.iter().for_each(|child| self.draw(child));
        self.clip = outer_clip;
    }

    fn label(&mut self, widget: &Widget, background: Colour) {
        self.fill(widget.area, background);
        self.write(&widget.text, widget.area, PAPER, true);
    }

    fn write(&mut self, text: &str, area: Area, ink: Colour, centred: bool) {
        let text: String = text
            .replace('\n', " ")
            .chars()
            .take((area.width / 8.0) as usize)
            .collect();
        let indent = if centred {
            (area.width - text.chars().count() as f64 * 8.0) / 2.0
        } else {
            6.0
        };
        let origin = Point::new(
            (area.x + indent) as i32,
            (area.y + area.height / 2.0) as i32,
        );
        self.ink = ink;
        let Ok(_) = Text::with_baseline(
            &text,
            origin,
            MonoTextStyle::new(&FONT_8X13, BinaryColor::On),
            Baseline::Middle,
        )
        .draw(self);
    }

    fn fill(&mut self, area: Area, colour: Colour) {
        let Some(area) = area.clipped(self.clip) else {
            return;
        };
        let pixel = |at: f64, most: u32| ((at * self.scale).round() as usize).min(most as usize);
        let (left, right) = (
            pixel(area.x, self.size.0),
            pixel(area.x + area.width, self.size.0),
        );
        let run = colour.repeat(right - left);
        for row in pixel(area.y, self.size.1)..pixel(area.y + area.height, self.size.1) {
            self.pixels[(row * self.size.0 as usize + left) * 3..][..run.len()]
                .copy_from_slice(&run);
        }
    }
}

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        Size::new(self.size.0, self.size.1)
    }
}

/// A font's pixel is one layout unit.
impl DrawTarget for Canvas {
    type Color = BinaryColor;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<BinaryColor>>>(
        &mut self,
        pixels: I,
    ) -> Result<(), Infallible> {
        for Pixel(at, _) in pixels {
            self.fill(
                Area {
                    x: at.x.into(),
                    y: at.y.into(),
                    width: 1.0,
                    height: 1.0,
                },
                self.ink,
            );
        }
        Ok(())
    }
}

//! Finds the lines of text and the boxes on a screen, without reading any.

use tapfleet_protocol::{Point, Rect};
use tapfleet_screen::Frame;

use crate::{
    borders::{self, Outline, Parts, holds},
    edges::Edges,
    ink::Ink,
    lines::{self, Line},
};

/// A screen with more is a texture, and would take a minute.
const MOST_LINES: usize = 500;
const MOST_SHAPES: usize = 30_000;
/// Anything smaller is a speck, unless it is on a key.
const SMALLEST: u32 = 5;
/// In the units that the platform lays its screen out in.
const SMALLEST_KEY: u32 = 22;

#[derive(Default)]
pub struct Layout {
    pub texts: Vec<Text>,
    pub outlines: Vec<Outline>,
    /// Those that open a menu.
    pub arrows: Vec<Rect>,
    /// Pictures and textures, in which text cannot be told from the rest.
    pub clutter: Vec<Rect>,
}

#[derive(Clone, Copy)]
pub struct Text {
    pub bounds: Rect,
    pub ascent: u32,
    /// It runs into a border, so its last word may go on behind that.
    pub is_cut: bool,
    /// It is in a box too small for a key, such as a checkbox or a button of a title bar.
    pub is_symbol: bool,
    /// It is a row of squares that stand apart, as icons do.
    pub is_spaced: bool,
    pub is_stacked: bool,
}

/// Gives what has its middle where it `is_wanted`, and the ink of each text.
pub fn of(frame: &Frame, is_wanted: impl Fn(Point) -> bool) -> (Layout, Vec<Ink>) {
    let screen = Rect::from(frame.size());
    let mut edges = Edges::of(frame.pixels().as_chunks().0, frame.size());
    let Parts {
        letters,
        mut outlines,
        mut clutter,
    } = borders::separate(&mut edges);
    if letters.len() > MOST_SHAPES {
        let clutter = vec![screen];
        return (
            Layout {
                clutter,
                ..Layout::default()
            },
            Vec::new(),
        );
    }

    let is_wanted = |area: Rect| is_wanted(area.center());
    outlines.retain(|it| is_wanted(it.bounds));
    let is_speck = |it: Rect| {
        let is_on = |key: &Outline| {
            holds(key.bounds, it) && it.center().x.abs_diff(key.bounds.center().x) <= 2
        };
        it.width.max(it.height) < SMALLEST && !outlines.iter().any(is_on)
    };
    let (arrows, mut lines): (Vec<Line>, Vec<Line>) = lines::of(&edges, letters)
        .into_iter()
        .filter(|line| !is_speck(line.bounds) && is_wanted(line.bounds))
        .partition(Line::is_arrow);
    if lines.len() > MOST_LINES {
        lines.sort_by_key(|line| std::cmp::Reverse(line.bounds.width));
        clutter.extend(lines.drain(MOST_LINES..).map(|line| line.bounds));
        lines.sort_by_key(|line| (line.bounds.y, line.bounds.x));
    }
    clutter.retain(|area| is_wanted(*area));

    let smallest_key = SMALLEST_KEY * frame.size().width / frame.logical_size().width;
    let boxes = outlines.iter().map(|outline| outline.bounds);
    let small_boxes: Vec<Rect> = boxes
        .filter(|it| it.width.max(it.height) < smallest_key)
        .collect();
    let text = |line: &Line| {
        let (right, top, bottom) = (line.bounds.right(), line.bounds.y, line.bounds.bottom() - 1);
        let is_border = |x: i32| edges.is_ruled(x, top) && edges.is_ruled(x, bottom);
        Text {
            bounds: line.bounds,
            ascent: line.ascent,
            is_stacked: line.is_stacked(),
            is_spaced: line.is_spaced(),
            is_symbol: small_boxes.iter().any(|it| holds(*it, line.bounds)),
            is_cut: right >= screen.right() - 1 || is_border(right - 1) || is_border(right),
        }
    };
    let layout = Layout {
        texts: lines.iter().map(text).collect(),
        outlines,
        arrows: arrows.iter().map(|arrow| arrow.bounds).collect(),
        clutter,
    };
    (
        layout,
        lines.iter().map(|line| Ink::of(&edges, line)).collect(),
    )
}

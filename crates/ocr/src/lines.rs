//! Puts letters together into lines of text. A wide gap, a border or another background ends a line.

use tapfleet_protocol::Rect;

use crate::{
    borders::holds,
    edges::{Colour, Edges, Run, Sets, Shape, differ},
};

/// In heights of a capital. A space of a fixed-width font is narrower, and the gap in a menu bar is wider.
const WIDEST_SPACE: f32 = 1.2;

pub struct Line {
    pub bounds: Rect,
    pub background: Colour,
    /// From its top to its baseline.
    pub ascent: u32,
    /// From left to right.
    shapes: Vec<Shape>,
}

pub fn of(edges: &Edges<'_>, letters: Vec<Shape>) -> Vec<Line> {
    let alone = letters.into_iter().map(|it| Line::new(edges, vec![it]));
    let mut lines: Vec<Line> = alone.collect();
    // A line that has grown is taller, and so reaches further.
    for pairs in [side_by_side, side_by_side, with_marks, side_by_side] {
        lines = joined(edges, lines, pairs);
    }
    let mut lines: Vec<Line> = lines
        .into_iter()
        .map(|line| line.without_icons(edges))
        .collect();
    lines.sort_by_key(|line| (line.bounds.y, line.bounds.x));
    lines
}

type Pairs = Vec<(usize, usize)>;

fn joined(
    edges: &Edges<'_>,
    mut lines: Vec<Line>,
    pairs: fn(&Edges<'_>, &[Line]) -> Pairs,
) -> Vec<Line> {
    lines.sort_by_key(|line| line.bounds.y);
    let mut sets = Sets::new(lines.len());
    for (one, other) in pairs(edges, &lines) {
        sets.join(one, other);
    }
    let merged = |mut group: Vec<Line>| match group.len() {
        1 => group.remove(0),
        _ => Line::new(edges, group.into_iter().flat_map(|it| it.shapes).collect()),
    };
    sets.groups(lines.into_iter()).map(merged).collect()
}

/// Each line with those that begin in it or just below it. They are in the order of their tops.
fn neighbours(lines: &[Line]) -> impl Iterator<Item = (usize, usize)> {
    lines.iter().enumerate().flat_map(move |(index, line)| {
        let reach =
            line.bounds.bottom() + line.bounds.height.max(line.bounds.width.min(24)) as i32 + 2;
        let later = (index + 1..lines.len()).take_while(move |it| lines[*it].bounds.y <= reach);
        later.map(move |other| (index, other))
    })
}

fn side_by_side(edges: &Edges<'_>, lines: &[Line]) -> Pairs {
    let are_one = |&(upper, lower): &(usize, usize)| {
        let (upper, lower) = (&lines[upper], &lines[lower]);
        holds(upper.bounds, lower.bounds)
            || are_bars(edges, upper, lower)
            || upper.goes_on_in(lower, edges)
    };
    neighbours(lines).filter(are_one).collect()
}

/// A dot, an accent or an underscore goes to its nearest line only, or it would join two.
fn with_marks(_: &Edges<'_>, lines: &[Line]) -> Pairs {
    let mut hosts: Vec<Option<(i32, usize)>> = vec![None; lines.len()];
    for (mark, host) in neighbours(lines).flat_map(|(a, b)| [(a, b), (b, a)]) {
        let (small, large) = (lines[mark].bounds, lines[host].bounds);
        let apart = small.y.max(large.y) - small.bottom().min(large.bottom());
        let is_mark = small.height * 5 <= large.height * 2 && small.width <= large.height;
        if is_mark && apart.max(gap(small, large)) * 3 <= lines[host].ascent as i32 + 2 {
            hosts[mark] = hosts[mark].into_iter().chain([(apart, host)]).min();
        }
    }
    let hosts = hosts.into_iter().enumerate();
    hosts
        .filter_map(|(mark, host)| Some((mark, host?.1)))
        .collect()
}

/// Those of an equals sign.
fn are_bars(edges: &Edges<'_>, upper: &Line, lower: &Line) -> bool {
    let (top, bottom) = (upper.bounds, lower.bounds);
    let is_bar = |line: &Line| {
        let is_across = |run: &Run| run.length() + 3 >= line.bounds.width;
        line.bounds.width >= line.bounds.height * 3
            && edges.level_lines(&line.shapes[0]).iter().any(is_across)
    };
    top.x
        .abs_diff(bottom.x)
        .max(top.width.abs_diff(bottom.width))
        <= 1
        && (bottom.y - top.bottom()) * 2 <= top.width as i32
        && is_bar(upper)
        && is_bar(lower)
}

/// The columns between the two, or less than none if they share some.
fn gap(a: Rect, b: Rect) -> i32 {
    a.x.max(b.x) - a.right().min(b.right())
}

impl Line {
    fn new(edges: &Edges<'_>, mut shapes: Vec<Shape>) -> Self {
        shapes.sort_by_key(|shape| shape.bounds.x);
        let bounds = around(&shapes);
        let tallest = shapes
            .iter()
            .map(|it| it.bounds.height)
            .max()
            .unwrap_or_default();
        Self {
            bounds,
            background: edges.background(bounds),
            ascent: ascent(&shapes, bounds).min(tallest + tallest / 3),
            shapes,
        }
    }

    fn goes_on_in(&self, other: &Self, edges: &Edges<'_>) -> bool {
        let (own, others) = (self.bounds, other.bounds);
        let apart = gap(own, others);
        let size = self.ascent.max(other.ascent);
        if apart as f32 > size as f32 * WIDEST_SPACE {
            return false;
        }
        let (top, bottom) = (own.y.max(others.y), own.bottom().min(others.bottom()));
        let (low, high) = (own.height.min(others.height), own.height.max(others.height));
        // A large icon must not join the two lines beside it.
        let is_dwarfed = low * 2 < high
            && self.shapes.len().max(other.shapes.len()) == 1
            && low >= 7
            && apart > low as i32 / 2;
        if (bottom - top) * 2 < low as i32 || is_dwarfed {
            return false;
        }
        let from = own.right().min(others.right());
        let is_parted =
            (from..from + apart).any(|x| edges.is_ruled(x, top) && edges.is_ruled(x, bottom - 1));
        !is_parted && (apart <= 2 || !differ(self.background, other.background))
    }

    /// Without a bullet, a radio button or an icon before it, and a caret or the arrow of a menu after it.
    fn without_icons(mut self, edges: &Edges<'_>) -> Self {
        if let [before @ .., last] = &self.shapes[..]
            && !before.is_empty()
            && ((gap(around(before), last.bounds) >= 3 && points_down(last))
                || is_caret(last.bounds, around(before)))
        {
            self.shapes.pop();
        }
        let first = self.shapes[0].bounds;
        let own = self
            .shapes
            .iter()
            .take_while(|it| it.bounds.x < first.right() + 3)
            .count();
        if own < self.shapes.len() {
            let (icon, text) = (around(&self.shapes[..own]), around(&self.shapes[own..]));
            let size = ascent(&self.shapes[own..], text);
            let is_square = icon.width.abs_diff(icon.height) * 4 <= icon.height;
            let is_sunk = icon.bottom() > text.y + size as i32 && icon.y <= text.y + 1;
            let is_bullet = (3..=size / 2).contains(&icon.height)
                && icon.center().y.abs_diff(text.y + size as i32 * 3 / 5) <= size / 5;
            let is_icon = is_bullet || (is_sunk && icon.height > size);
            if is_square && is_icon && gap(icon, text) * 3 >= size as i32 {
                self.shapes.drain(..own);
            }
        }
        Self::new(edges, self.shapes)
    }

    /// Whether two lines have run together, of which OCR would read one.
    pub fn is_stacked(&self) -> bool {
        self.ascent >= 7 && self.bounds.height * 10 > self.ascent * 17
    }

    pub fn is_spaced(&self) -> bool {
        let height = self.bounds.height;
        let mut blocks: Vec<Rect> = Vec::new();
        for shape in &self.shapes {
            match blocks.last_mut() {
                Some(last) if gap(*last, shape.bounds) * 5 < height as i32 * 2 => {
                    *last = last.union(shape.bounds)
                }
                _ => blocks.push(shape.bounds),
            }
        }
        blocks.len() > 1 && blocks.iter().all(|it| it.width * 2 <= height * 3)
    }

    pub fn is_arrow(&self) -> bool {
        matches!(&self.shapes[..], [only] if points_down(only))
    }
}

/// It reaches above and below the text, as no l does.
fn is_caret(bar: Rect, text: Rect) -> bool {
    bar.width * 6 <= bar.height && bar.y < text.y && bar.bottom() > text.bottom()
}

fn points_down(shape: &Shape) -> bool {
    let Rect {
        x, width, height, ..
    } = shape.bounds;
    // The first row of edges is the one above the ink.
    let span = |y: i32| {
        let row = || shape.runs.iter().filter(move |run| run.y == y);
        row()
            .map(|run| run.start)
            .min()
            .zip(row().map(|run| run.end).max())
    };
    let (y, bottom) = (shape.bounds.y, shape.bounds.bottom());
    let rows = [y + 1, bottom - 1 - height as i32 / 3, bottom - 1];
    let [Some(top), Some(lower), Some(tip)] = rows.map(span) else {
        return false;
    };
    let is_central = (tip.0 + tip.1).abs_diff(2 * x + width as i32 - 1) <= 2;
    height >= 3
        && (height * 14..=height * 24).contains(&(width * 10))
        && top.1.abs_diff(top.0) * 10 >= width * 8
        && lower.1.abs_diff(lower.0) * 10 <= width * 8
        && tip.1.abs_diff(tip.0) * 2 <= width + 1
        && is_central
}

fn around(shapes: &[Shape]) -> Rect {
    let all = shapes.iter().map(|shape| shape.bounds);
    all.reduce(Rect::union).unwrap_or_default()
}

/// The baseline is where the rows stop being full.
fn ascent(shapes: &[Shape], bounds: Rect) -> u32 {
    if bounds.width < bounds.height * 3 / 2 {
        return bounds.height;
    }
    let mut rows = vec![0; bounds.height as usize + 1];
    for run in shapes.iter().flat_map(|shape| &shape.runs) {
        rows[(run.y + 1 - bounds.y) as usize] += run.length();
    }
    let fullest = rows.iter().copied().max().unwrap_or_default();
    let baseline = rows.iter().rposition(|row| row * 2 >= fullest);
    (baseline.unwrap_or_default() as u32).max(bounds.height * 2 / 3)
}

//! Where a screen's colour changes, and the connected shapes that this gives.

use tapfleet_protocol::{Rect, Size};

/// Less than disabled text differs from its background, and more than a gradient does from pixel to pixel.
const CONTRAST: u8 = 24;
const UPRIGHT: u8 = 1;
const LEVEL: u8 = 2;
const RULED: u8 = 4;

pub type Colour = [u8; 4];

/// A pixel has an edge if the one to its right or the one below it has another colour.
pub struct Edges<'a> {
    pixels: &'a [Colour],
    flags: Vec<u8>,
    width: i32,
    height: i32,
}

/// Pixels of one row, without the one at `end`.
#[derive(Clone, Copy)]
pub struct Run {
    pub y: i32,
    pub start: i32,
    pub end: i32,
}

/// Edges that touch each other: a letter, a few letters, an icon or a border.
pub struct Shape {
    /// Of its ink, which begins one pixel after its first edge.
    pub bounds: Rect,
    pub runs: Vec<Run>,
}

pub fn distance(a: Colour, b: Colour) -> u8 {
    let of = |channel: usize| a[channel].abs_diff(b[channel]);
    of(0).max(of(1)).max(of(2))
}

pub fn differ(a: Colour, b: Colour) -> bool {
    distance(a, b) > CONTRAST
}

impl<'a> Edges<'a> {
    pub fn of(pixels: &'a [Colour], size: Size) -> Self {
        let width = size.width as usize;
        let mut flags = vec![0; pixels.len()];
        let rows = pixels.chunks_exact(width);
        for ((row, next), flags) in rows.clone().zip(rows.skip(1)).zip(flags.chunks_mut(width)) {
            for ((pair, below), flag) in row.windows(2).zip(next).zip(flags) {
                if pair[0] != pair[1] || pair[0] != *below {
                    *flag = u8::from(differ(pair[0], pair[1])) * UPRIGHT
                        + u8::from(differ(pair[0], *below)) * LEVEL;
                }
            }
        }
        Self {
            pixels,
            flags,
            width: size.width as i32,
            height: size.height as i32,
        }
    }

    /// Beyond the screen, the nearest pixel's.
    pub fn colour(&self, x: i32, y: i32) -> Colour {
        self.pixels[self.index(x, y)]
    }

    /// The median of the pixels around an area.
    pub fn background(&self, area: Rect) -> Colour {
        let mut ring = self.ring(area);
        let middle = ring.len() / 2;
        let brightness = |it: &Colour| it[..3].iter().map(|part| u32::from(*part)).sum::<u32>();
        *ring.select_nth_unstable_by_key(middle, brightness).1
    }

    /// Whether one colour goes nearly all the way round an area.
    pub fn stands_free(&self, area: Rect) -> bool {
        let (ring, background) = (self.ring(area), self.background(area));
        ring.iter().filter(|it| differ(**it, background)).count() * 6 < ring.len()
    }

    fn ring(&self, area: Rect) -> Vec<Colour> {
        let (left, top) = (area.x - 1, area.y - 1);
        let rows = (left..=area.right()).flat_map(|x| [(x, top), (x, area.bottom())]);
        let columns = (top..=area.bottom()).flat_map(|y| [(left, y), (area.right(), y)]);
        rows.chain(columns)
            .map(|(x, y)| self.colour(x, y))
            .collect()
    }

    /// Whether the pixel belongs to a border or a line, and so to no letter.
    pub fn is_ruled(&self, x: i32, y: i32) -> bool {
        self.flags[self.index(x, y)] & RULED != 0
    }

    pub fn shapes(&self) -> Vec<Shape> {
        let row = |y| Run {
            y,
            start: 0,
            end: self.width,
        };
        self.shapes_in(&(0..self.height).map(row).collect::<Vec<_>>())
    }

    /// The shapes of those edges in `within` that are not ruled. Its runs go from the top left.
    pub fn shapes_in(&self, within: &[Run]) -> Vec<Shape> {
        let is_free = |flags: u8| flags != 0 && flags & RULED == 0;
        let parts = within.iter().flat_map(|run| self.parts(*run, is_free));
        connected(&parts.collect::<Vec<_>>())
    }

    /// The shape's straight edges from left to right.
    pub fn level_lines(&self, shape: &Shape) -> Vec<Run> {
        let parts = |run: &Run| self.parts(*run, |flags| flags == LEVEL);
        shape.runs.iter().flat_map(parts).collect()
    }

    /// The same from top to bottom, each as its column and its rows.
    pub fn upright_lines(&self, shape: &Shape) -> Vec<(i32, std::ops::Range<i32>)> {
        let is_upright =
            |x, y| (0..self.height).contains(&y) && self.flags[self.index(x, y)] & UPRIGHT != 0;
        let tops = shape
            .pixels()
            .filter(|&(x, y)| is_upright(x, y) && !is_upright(x, y - 1));
        let line = |(x, top): (i32, i32)| {
            let length = (top..).take_while(|y| is_upright(x, *y)).count();
            (x, top..top + length as i32)
        };
        tops.map(line).collect()
    }

    pub fn rule(&mut self, pixels: impl Iterator<Item = (i32, i32)>) {
        for (x, y) in pixels {
            let index = self.index(x, y);
            self.flags[index] |= RULED;
        }
    }

    fn parts(&self, run: Run, is_in: impl Fn(u8) -> bool) -> impl Iterator<Item = Run> {
        let row = &self.flags[self.index(0, run.y)..][..run.end as usize];
        let mut at = run.start as usize;
        std::iter::from_fn(move || {
            let start = at + row[at..].iter().position(|flags| is_in(*flags))?;
            at = start + row[start..].iter().take_while(|it| is_in(**it)).count();
            Some(Run {
                y: run.y,
                start: start as i32,
                end: at as i32,
            })
        })
    }

    fn index(&self, x: i32, y: i32) -> usize {
        (y.clamp(0, self.height - 1) * self.width + x.clamp(0, self.width - 1)) as usize
    }
}

impl Run {
    pub fn length(self) -> u32 {
        self.end.abs_diff(self.start)
    }

    pub fn pixels(self) -> impl Iterator<Item = (i32, i32)> {
        (self.start..self.end).map(move |x| (x, self.y))
    }
}

impl Shape {
    fn new(runs: Vec<Run>) -> Self {
        let (left, right) = runs.iter().fold((i32::MAX, 0), |(left, right), run| {
            (left.min(run.start), right.max(run.end))
        });
        let (top, bottom) = (runs[0].y, runs[runs.len() - 1].y + 1);
        let bounds = Rect {
            x: left + 1,
            y: top + 1,
            width: (right - left - 1).max(1) as u32,
            height: (bottom - top - 1).max(1) as u32,
        };
        Self { bounds, runs }
    }

    pub fn pixels(&self) -> impl Iterator<Item = (i32, i32)> {
        self.runs.iter().flat_map(|run| run.pixels())
    }

    /// The share of its bounds that is edges.
    pub fn density(&self) -> f32 {
        let count: u32 = self.runs.iter().map(|run| run.length()).sum();
        count as f32 / ((self.bounds.width + 1) * (self.bounds.height + 1)) as f32
    }
}

/// Joins the runs that touch, also by a corner.
fn connected(runs: &[Run]) -> Vec<Shape> {
    let mut sets = Sets::new(runs.len());
    let mut above = 0;
    for (index, run) in runs.iter().enumerate() {
        while (runs[above].y, runs[above].end) < (run.y - 1, run.start) {
            above += 1;
        }
        let touches = |other: &usize| runs[*other].y < run.y && runs[*other].start <= run.end;
        for other in (above..index).take_while(touches) {
            sets.join(index, other);
        }
    }
    sets.groups(runs.iter().copied()).map(Shape::new).collect()
}

/// Disjoint sets of the numbers from 0.
pub struct Sets(Vec<usize>);

impl Sets {
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }

    /// Sorts the items, one for each number, into their sets.
    pub fn groups<T>(mut self, items: impl Iterator<Item = T>) -> impl Iterator<Item = Vec<T>> {
        let mut groups: Vec<Vec<T>> = self.0.iter().map(|_| Vec::new()).collect();
        for (index, item) in items.enumerate() {
            groups[self.root(index)].push(item);
        }
        groups.into_iter().filter(|group| !group.is_empty())
    }

    fn root(&mut self, mut of: usize) -> usize {
        while self.0[of] != of {
            self.0[of] = self.0[self.0[of]];
            of = self.0[of];
        }
        of
    }
}

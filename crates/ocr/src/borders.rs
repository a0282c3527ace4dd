//! Tells borders and lines from the shapes that may be letters.

use tapfleet_protocol::Rect;

use crate::edges::{Edges, Run, Shape, differ};

const TALLEST_LETTER: u32 = 220;
/// A straight edge of this length inside a border is no part of a letter that touches it.
const LINE: u32 = 18;
const LONGEST_DASH: u32 = 60;
const SMALLEST_BOX: u32 = 11;

/// A rectangle, perhaps with round corners: a button, a field, a checkbox or a panel.
#[derive(Clone, Copy, Debug)]
pub struct Outline {
    pub bounds: Rect,
    /// It is drawn as a line, and is not only where a fill ends.
    pub is_stroked: bool,
}

#[derive(Default)]
pub struct Parts {
    pub letters: Vec<Shape>,
    pub outlines: Vec<Outline>,
    /// What is neither, such as a photo.
    pub clutter: Vec<Rect>,
}

/// Also marks the borders in `edges`.
pub fn separate(edges: &mut Edges<'_>) -> Parts {
    let shapes = edges.shapes();
    // They are in the order of their tops.
    let places: Vec<Rect> = shapes.iter().map(|shape| shape.bounds).collect();
    let mut parts = Parts::default();
    for (index, shape) in shapes.into_iter().enumerate() {
        let bounds = shape.bounds;
        let later = places[index + 1..].iter().copied();
        let beside = later.take_while(|it| it.y < bounds.bottom() && bounds.height >= SMALLEST_BOX);
        let inner: Vec<Rect> = beside.filter(|it| holds(bounds, *it)).take(3).collect();

        if is_box(edges, &shape, &inner) || is_round_key(bounds, &inner) {
            parts.outlines.push(Outline {
                bounds,
                is_stroked: is_stroked(edges, bounds),
            });
        } else if !is_ruling(edges, &shape, &inner) {
            parts.letters.push(shape);
            continue;
        }
        take_apart(edges, &shape, &mut parts);
    }
    parts
}

pub fn holds(outer: Rect, inner: Rect) -> bool {
    outer.intersection(inner) == Some(inner)
}

fn is_box(edges: &Edges<'_>, shape: &Shape, inner: &[Rect]) -> bool {
    let Rect { width, height, .. } = shape.bounds;
    // A bold I is solid, and a squarish 0 is narrow.
    let is_narrow = width * 10 < height * 9 && inner.iter().all(|it| it.height * 3 > height);
    if width.min(height) < SMALLEST_BOX || (is_narrow && height <= TALLEST_LETTER) {
        return false;
    }
    let level = edges.level_lines(shape);
    let spans_at = |y: i32| {
        let mut near = level.iter().filter(|run| run.y.abs_diff(y) <= 2);
        near.any(|run| {
            run.length() * 10 >= (width * 6).min(width.saturating_sub(height).max(LINE) * 10)
        })
    };
    if !spans_at(shape.bounds.y) || !spans_at(shape.bounds.bottom() - 1) {
        return false;
    }
    let upright = edges.upright_lines(shape);
    let stands_at = |x: i32| {
        let mut near = upright.iter().filter(|(at, _)| at.abs_diff(x) <= 1);
        near.any(|(_, rows)| rows.len() as u32 * 10 >= height * 6)
    };
    let is_pill = width * 2 >= height * 3 && !inner.is_empty();
    is_pill || (stands_at(shape.bounds.x) && stands_at(shape.bounds.right() - 1))
}

/// The hole in an O is larger than the label of a key.
fn is_round_key(bounds: Rect, inner: &[Rect]) -> bool {
    let is_label = |it: &Rect| it.height * 2 <= bounds.height;
    let is_central = |it: &Rect| it.center().y.abs_diff(bounds.center().y) * 10 <= bounds.height;
    bounds.height >= 2 * LINE
        && bounds.width.abs_diff(bounds.height) <= 2
        && inner.iter().all(is_label)
        && inner.iter().any(is_central)
}

/// A grid, a row of tabs, an underline or a separator.
fn is_ruling(edges: &Edges<'_>, shape: &Shape, inner: &[Rect]) -> bool {
    let Rect { width, height, .. } = shape.bounds;
    let is_dash = width <= LONGEST_DASH.min(height * 12) && height * 3 < width && height < 9;
    let has_line = || {
        // The bars of capitals that touch, as in FTW, are a line too.
        let halves = if shape.density() < 0.45 { 3 } else { 5 };
        let least = (height * halves / 2).max(LINE);
        width >= least
            && edges
                .level_lines(shape)
                .iter()
                .any(|it| it.length() >= least)
    };
    let are_boxes = || {
        let is_long = |it: &Run| it.length() >= 2 * LINE;
        let has_words = inner.len() > 2 || inner.iter().any(|it| it.width > it.height * 2);
        has_words && shape.density() < 0.35 && edges.level_lines(shape).iter().any(is_long)
    };
    height > TALLEST_LETTER
        || are_boxes()
        || (height > LINE && height > width * 14)
        || (shape.density() < 0.2 && (inner.len() > 2 || !edges.stands_free(shape.bounds)))
        || (!is_dash && has_line())
}

fn is_stroked(edges: &Edges<'_>, bounds: Rect) -> bool {
    let at = |down: i32| edges.colour(bounds.center().x, bounds.y + down);
    (0..2).any(|down| differ(at(down), at(-2)) && differ(at(down), at(3)))
}

/// Rules the shape, but for text that touches it.
fn take_apart(edges: &mut Edges<'_>, shape: &Shape, parts: &mut Parts) {
    let (level, upright) = (edges.level_lines(shape), edges.upright_lines(shape));
    let level: Vec<_> = level
        .into_iter()
        .filter(|run| run.length() >= LINE)
        .collect();
    let is_low = |run: &Run| run.y > shape.bounds.center().y;
    let is_underlined = !level.is_empty() && level.iter().all(is_low) && shape.density() >= 0.3;
    edges.rule(level.into_iter().flat_map(Run::pixels));
    let upright = upright
        .into_iter()
        .filter(|it| it.1.len() as u32 >= LINE && !is_underlined);
    edges.rule(upright.flat_map(|(x, rows)| rows.map(move |y| (x, y))));

    let is_text = |part: &Shape| {
        let Rect { width, height, .. } = part.bounds;
        let is_wide = width >= 5 && shape.bounds.width >= 2 * LINE;
        height >= 7 && (is_underlined || (is_wide && part.density() >= 0.4 && height <= 2 * LINE))
    };
    let (text, rest): (Vec<_>, Vec<_>) =
        edges.shapes_in(&shape.runs).into_iter().partition(is_text);
    edges.rule(rest.iter().flat_map(Shape::pixels));
    let is_clutter =
        |it: &&Shape| it.bounds.width.min(it.bounds.height) >= LINE && it.density() >= 0.2;
    parts
        .clutter
        .extend(rest.iter().filter(is_clutter).map(|it| it.bounds));
    parts.letters.extend(text);
}
